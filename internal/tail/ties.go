package tail

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/study"
)

// fewestTies is how many equal outputs show that an output is clipped.
const fewestTies = 3

// Untie restates questions about an output that has masses, as a count or a rounded or clipped output
// has. A smooth model of it would put half of a mass on the wrong side of the tail's edge.
// The state that it returns is of the smooth response behind the output, if tied is true.
func Untie(state *study.State, output int, questions []Question) (_ *study.State, _ []Question, tied bool) {
	t := tally(state, output)
	if len(t.values) < 2 {
		return state, questions, false
	}
	questions = slices.Clone(questions)
	first, steps := &questions[0], t.staircase(state, output)
	floor, ceiling := t.clipped(questions, steps != nil)
	asked := *first
	if end := t.outermost(first.Sign); first.Measure == Probability && steps == nil {
		first.Capped = t.values[end] == first.Threshold && t.counts[end] >= fewestTies
	} else if first.Measure == Probability {
		first.Threshold = steps.riser(first.Threshold, first.Sign)
	}
	clipped := !math.IsInf(floor, 0) || !math.IsInf(ceiling, 0)
	if state.Stochastic {
		if clipped && asked.Measure == Probability && t.straddle(asked) {
			// No smooth law of noise has such a mass, so the runs that pass are counted.
			state = state.Indicated(output, asked.passes)
			first.Counted, first.Sign, first.Threshold = true, 1, 0.5
		}
		if first.Measure == Quantile {
			for i := range questions {
				questions[i].gauge = &gauge{steps: steps, floor: floor, ceiling: ceiling}
			}
		}
		return state, questions, false
	}
	if steps == nil && !clipped {
		return state, questions, false
	}
	free := slices.DeleteFunc(slices.Clone(t.values), func(y float64) bool { return y <= floor || y >= ceiling })
	g := &gauge{steps, floor, ceiling, clipped && (steps == nil || len(t.values) == 2) && len(free) < state.Space.Dim()+2}
	for i := range questions {
		questions[i].gauge = g
	}
	if clipped || !steps.fine() {
		state = state.Unwarped().Censored(g.within)
	} else if steps.tied {
		state = state.Censored(g.within)
	}
	return state, questions, true
}

// ties are an output's distinct values, in order, with the number of runs that gave each.
type ties struct {
	values []float64
	counts []int
}

func tally(state *study.State, output int) (t ties) {
	_, y := state.Finished(output)
	slices.Sort(y)
	for i, value := range y {
		if i == 0 || value != y[i-1] {
			t.values, t.counts = append(t.values, value), append(t.counts, 0)
		}
		t.counts[len(t.counts)-1]++
	}
	return t
}

// outermost is the place of the last value to a side.
func (t ties) outermost(side float64) int {
	if side > 0 {
		return len(t.values) - 1
	}
	return 0
}

// straddle reports that some runs pass the threshold and some do not.
func (t ties) straddle(q Question) bool {
	return q.passes(t.values[0]) != q.passes(t.values[len(t.values)-1])
}

// clipped returns the values past which the response is taken to go on unseen, or infinities. It does
// not count an end beyond which a question may lie: a further step may be there, or the threshold.
func (t ties) clipped(questions []Question, stepped bool) (floor, ceiling float64) {
	limit := func(side float64) float64 {
		end := t.outermost(side)
		for _, q := range questions {
			if q.Measure != Probability {
				if stepped && q.Sign == side {
					return math.Inf(int(side))
				}
			} else if !t.straddle(q) {
				// Only an end that lies away from the threshold can count.
				if q.passes(t.values[end]) == (q.Sign != side) {
					return math.Inf(int(side))
				}
			} else if at, found := slices.BinarySearch(t.values, q.Threshold); found && !stepped && q.Sign != side && t.counts[at] >= fewestTies {
				// Whatever lies behind a mass on the threshold does not bear on the answer.
				end = at
			}
		}
		if t.counts[end] < fewestTies {
			return math.Inf(int(side))
		}
		return t.values[end]
	}
	return limit(-1), limit(1)
}

// staircase returns nil unless the runs show one.
func (t ties) staircase(state *study.State, output int) *staircase {
	witnesses := t.witnesses(state, output)
	if len(witnesses) == 0 {
		return nil
	}
	// A repeated value shows the step, and best one between the ends, which no clipping explains.
	s, shown, inner, singles := &staircase{values: t.values, origin: t.values[0]}, false, 0, 0
	for _, y := range witnesses {
		switch i, _ := slices.BinarySearch(t.values, y); {
		case t.counts[i] == 1:
			singles++
		case i > 0 && i < len(t.values)-1:
			s.origin, shown, inner = y, true, inner+1
		case inner == 0:
			s.origin, shown = y, true
		}
	}
	gap := math.Inf(1)
	for i, y := range t.values[1:] {
		gap = min(gap, y-t.values[i])
	}
	for parts := 1.0; shown && parts <= 4 && s.step == 0; parts++ {
		if s.step = gap / parts; slices.ContainsFunc(t.values, s.between) {
			s.step = 0
		}
	}
	if s.step == 0 && !slices.ContainsFunc(t.values, fractional) {
		s.step = 1
	}
	if printed := t.printed(s.step); shown && printed != nil {
		return printed
	}
	ranked := inner > singles && !state.Stochastic && math.IsInf(state.Space.Count(), 1)
	for i, y := range t.values[1:] {
		// Where many runs tie on both sides of a wide gap, no step lies unseen in it.
		if ranked && min(t.counts[i], t.counts[i+1]) >= 2*fewestTies && y-t.values[i] > 1.5*s.step {
			s.step = 0
		}
	}
	if s.step == 0 && !ranked {
		return nil
	}
	s.tied = shown
	return s
}

// printed returns the staircase of an output with few significant digits, if that explains the values better than one step does.
func (t ties) printed(step float64) *staircase {
	const mostDigits, fewestValues = 9, 6
	s := &staircase{values: t.values, tied: true}
	for _, y := range t.values {
		s.digits = max(s.digits, digits(y))
	}
	coarser := 0
	for _, y := range t.values {
		if s.stepAt(y) > 2*step {
			coarser++
		}
	}
	if s.digits > mostDigits || coarser < fewestValues {
		return nil
	}
	return s
}

// witnesses returns the outputs that are not equal or round by accident, as those of a regular design can be.
func (t ties) witnesses(state *study.State, output int) (chosen []float64) {
	x, y := state.Finished(output)
	if state.Stochastic || !math.IsInf(state.Space.Count(), 1) {
		return y
	}
	for _, run := range state.Runs {
		if run.Status == study.Done && run.Origin == study.Adaptive {
			chosen = append(chosen, run.Outputs[output])
		}
	}
	// Without chosen runs it takes whole outputs of inputs that are not round, or many ties and an input that is on no grid.
	if chosen == nil && !slices.ContainsFunc(y, fractional) && slices.ContainsFunc(state.Runs[0].Inputs, func(x float64) bool { return digits(x) > 12 }) {
		return y
	}
	for k := 0; chosen == nil && k < len(x[0]) && 2*len(t.values) <= len(y); k++ {
		seen := map[float64]bool{}
		for _, point := range x {
			seen[point[k]] = true
		}
		if 2*len(seen) > len(x) {
			return y
		}
	}
	return chosen
}

// fractional also counts numbers too large for a step of 1 to matter.
func fractional(y float64) bool { return y != math.Trunc(y) || math.Abs(y) > 1e9 }

// digits is the number of significant digits that it takes to write a number.
func digits(y float64) int {
	mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(y), 'e', -1, 64), "e")
	return max(len(mantissa)-1, 1)
}
