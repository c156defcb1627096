package goal

import (
	"context"
	"math"
	"slices"

	"example.com/sonde/internal/tail"
	"example.com/sonde/study"
)

// fewestTies is how many equal outputs show a mass.
const fewestTies = 3

// untied restates a probability whose output has a mass at or near its threshold, as a count
// or a clipped output has. A smooth model would put half of that mass on the wrong side.
// Other goals, and other outputs, stay as they are.
func (g tailGoal) untied(ctx context.Context, state *study.State) (tailGoal, *study.State, error) {
	q := g.questions[0]
	if q.Measure != tail.Probability {
		return g, state, nil
	}
	output, _ := state.Output(g.output)
	var values []float64
	// A table of round inputs may give round outputs by accident.
	whole, telling := true, state.Stochastic || !math.IsInf(state.Space.Count(), 1)
	for _, run := range state.Runs {
		if run.Status == study.Done {
			y := run.Outputs[output]
			values, whole, telling = append(values, y), whole && y == math.Trunc(y), telling || run.Origin == study.Adaptive
		}
	}
	slices.Sort(values)
	distinct := slices.Compact(slices.Clone(values))
	if len(distinct) < 2 {
		return g, state, nil
	}
	if whole && telling {
		q.Threshold = q.Sign * (math.Floor(q.Sign*q.Threshold) + 0.5)
	}
	if n := len(values); n >= fewestTies {
		outermost := values[:fewestTies]
		if q.Sign > 0 {
			outermost = values[n-fewestTies:]
		}
		q.Capped = outermost[0] == q.Threshold && outermost[fewestTies-1] == q.Threshold
	}
	var err error
	limit, next, found := clipping(values, distinct, q.Question)
	switch halfway := (limit.Value + next) / 2; {
	case !found:
	case state.Stochastic:
		// No smooth law of noise has such a mass, so the runs that pass are counted, if there are any.
		passes := func(y float64) bool { return q.Sign*y > q.Sign*q.Threshold }
		if q.Counted = passes(values[0]) != passes(values[len(values)-1]); q.Counted {
			state, q.Sign, q.Threshold = state.Indicated(output, passes), 1, 0.5
		}
	case len(distinct) > fewestRuns:
		state, err = state.Unclipped(ctx, output, limit)
	case limit.Side*(halfway-q.Threshold) > 0:
		q.Threshold = halfway
	}
	g.questions = []question{q}
	return g, state, err
}

// clipping finds an end of the sorted values at which several tie, and the next value. It does
// not count an end whose runs would change sides of the threshold if they lay further out.
func clipping(values, distinct []float64, q tail.Question) (limit study.Limit, next float64, found bool) {
	most := fewestTies - 1
	for _, end := range [][3]float64{{distinct[0], distinct[1], 1}, {distinct[len(distinct)-1], distinct[len(distinct)-2], -1}} {
		value, side, ties := end[0], end[2], 0
		for _, y := range values {
			if y == value {
				ties++
			}
		}
		if inside := side*(q.Threshold-value) > 0 || q.Threshold == value && side == q.Sign; inside && ties > most {
			limit, next, found, most = study.Limit{Value: value, Side: side}, end[1], true, ties
		}
	}
	return limit, next, found
}
