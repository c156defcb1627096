package tail

import (
	"math"
	"slices"

	"example.com/sonde/study"
)

// fewestTies is how many equal outputs show that an output is clipped.
const fewestTies = 3

// Untie restates questions about an output that has masses, as a count or a rounded or clipped output
// has. A smooth model of it would put half of a mass on the wrong side of the tail's edge.
// The state that it returns is of the smooth response behind the output, and the remark says so.
func Untie(state *study.State, output int, questions []Question) (_ *study.State, _ []Question, remark string) {
	t := tally(state, output)
	if len(t.values) < 2 {
		return state, questions, ""
	}
	questions = slices.Clone(questions)
	first, steps := &questions[0], t.staircase(state)
	if steps != nil && first.Measure == Probability {
		first.Threshold = steps.riser(first.Threshold, first.Sign)
	}
	floor, ceiling := t.clipped(questions, steps != nil)
	if end := t.outermost(first.Sign); first.Measure == Probability {
		first.Capped = t.values[end] == first.Threshold && t.counts[end] >= fewestTies
	}
	clipped := !math.IsInf(floor, 0) || !math.IsInf(ceiling, 0)
	if state.Stochastic {
		if q := *first; clipped && q.Measure == Probability && t.straddle(q) {
			// No smooth law of noise has such a mass, so the runs that pass are counted.
			state = state.Indicated(output, q.passes)
			first.Counted, first.Sign, first.Threshold = true, 1, 0.5
		}
		return state, questions, ""
	}
	if steps == nil && !clipped {
		return state, questions, ""
	}
	g := &gauge{steps, floor, ceiling}
	for i := range questions {
		questions[i].gauge = g
	}
	if remark = "is clipped"; steps != nil {
		remark = "moves in steps"
	}
	if g.coarse() {
		state = state.Censored(g.within)
	}
	return state, questions, remark
}

// ties are an output's distinct values, in order, with the number of runs that gave each.
type ties struct {
	values []float64
	counts []int
	runs   int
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
	t.runs = len(y)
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
			} else if at, found := slices.BinarySearch(t.values, q.Threshold); found && q.Sign != side && t.counts[at] >= fewestTies {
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
func (t ties) staircase(state *study.State) *staircase {
	if !t.telling(state) {
		return nil
	}
	// The commonest value, and one between the ends if any of those is repeated, shows the step.
	commonest, repeats, singles := 0, 0, 0
	inner := func(i int) bool { return i > 0 && i < len(t.values)-1 && t.counts[i] > 1 }
	for i, count := range t.counts {
		if inner(i) && !inner(commonest) || inner(i) == inner(commonest) && count > t.counts[commonest] {
			commonest = i
		}
		if count == 1 {
			singles++
		} else if inner(i) {
			repeats += count
		}
	}
	s, gap := &staircase{values: t.values, origin: t.values[commonest]}, math.Inf(1)
	// An output printed with few digits has finer steps nearer to zero.
	decade := 0.0
	if inner(commonest) {
		decade = math.Pow(10, math.Floor(math.Log10(math.Abs(s.origin))))
	}
	coarse := slices.DeleteFunc(slices.Clone(t.values), func(y float64) bool { return math.Abs(y) < decade })
	if len(coarse) < 4 {
		coarse = t.values
	}
	for i := range coarse[1:] {
		gap = min(gap, coarse[i+1]-coarse[i])
	}
	for parts := 1.0; parts <= 4 && t.counts[commonest] > 1; parts++ {
		if s.step = gap / parts; !slices.ContainsFunc(coarse, s.between) {
			return s
		}
	}
	if s.step = 1; s.origin == math.Trunc(s.origin) && !slices.ContainsFunc(t.values, s.between) {
		return s
	}
	if s.step = 0; repeats > singles {
		return s
	}
	return nil
}

// telling reports that equal or round outputs are no accident, as they can be on a grid of round inputs.
func (t ties) telling(state *study.State) bool {
	x, _ := state.Finished(0)
	if state.Stochastic || !math.IsInf(state.Space.Count(), 1) ||
		slices.ContainsFunc(state.Runs, func(run study.Run) bool { return run.Status == study.Done && run.Origin == study.Adaptive }) {
		return true
	}
	for k := 0; k < len(x[0]) && 2*len(t.values) <= t.runs; k++ {
		seen := map[float64]bool{}
		for _, point := range x {
			seen[point[k]] = true
		}
		if 2*len(seen) > len(x) {
			return true
		}
	}
	return false
}
