package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// settledBox is the width of the box around the best run from which refining it waits for the ending.
const settledBox = 0.015

// A local model has so many runs for each input. Few follow a rugged response, and many a curved valley.
const narrow, wide = 4, 10

// refine returns a turn that improves on the best designs so far.
func (s *scene) refine(breadth int) func() (study.Criterion, error) {
	return func() (study.Criterion, error) { return s.refinement(breadth) }
}

func (s *scene) refinement(breadth int) (study.Criterion, error) {
	ending, best := s.ending(1), s.bestRun(len(s.runs))
	switch {
	case s.Uncertain():
		return &lesson{scene: s, refining: true}, nil
	case s.state.Stochastic && len(s.terms) == 1 && s.terms[0].surrogate.Noise() > 0:
		return s.knowledge(), nil
	case s.state.Stochastic && ending:
		return s.global(0.5), nil
	case s.state.Stochastic || best < 0:
		return s.global(1), nil
	case len(s.Objectives) > 1 || !s.continuous():
		return s.global(timid), nil
	}
	near, err := s.near(best, 10+breadth*len(s.free))
	if err != nil {
		return nil, err
	}
	daring := 0.5
	if ending {
		daring = 0.2
	}
	if ending || floats.Distance(near.low, near.high, math.Inf(1)) > settledBox {
		if c := near.improvement(daring, 24); c != nil {
			return c, nil
		}
	}
	return s.global(1), nil
}

// bestRun returns, of the first n runs, the position of the feasible one with the least first objective, or −1.
func (s *scene) bestRun(n int) int {
	best := -1
	for j, run := range s.runs[:n] {
		if s.holds(run) && (best < 0 || run.Outputs[0] < s.runs[best].Outputs[0]) {
			best = j
		}
	}
	return best
}

// near returns the scene of the count runs nearest to one, with models of their own, in
// a box around it. The box shrinks as runs gather there and grows when the best
// one moves on, as a trust region does, but it is a function of the runs alone.
func (s *scene) near(centre, count int) (*scene, error) {
	d, x, widths := len(s.free), s.designs[centre], s.proportions()
	distances := make([]float64, len(s.designs))
	for j, design := range s.designs {
		for k, v := range design {
			distances[j] += (v - x[k]) * (v - x[k]) / (widths[k] * widths[k])
		}
	}
	nearest := order(len(distances), func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	radius := 1.1 * math.Sqrt(distances[nearest[min(len(nearest)-1, 2+d/2)]]/float64(d))
	if before := s.bestRun(centre); before >= 0 && centre >= len(s.runs)-2 {
		for k, v := range s.designs[before] {
			radius = max(radius, min(2.5*math.Abs(v-x[k])/widths[k], 0.3))
		}
	}
	near := *s
	near.low, near.high = slices.Clone(s.low), slices.Clone(s.high)
	for k, width := range widths {
		near.low[k], near.high[k] = max(s.low[k], x[k]-radius*width), min(s.high[k], x[k]+radius*width)
	}
	if count >= len(s.runs) {
		return &near, nil
	}
	near.runs, near.designs, near.terms = num.Pick(s.runs, nearest[:count]), num.Pick(s.designs, nearest[:count]), nil
	for i, e := range s.terms {
		y := make([]float64, count)
		for j, run := range near.runs {
			y[j] = e.surrogate.Warp.Forward(run.Outputs[i])
		}
		model, err := kriging.Fit(s.ctx, near.designs, y, kriging.Options{
			Warm: e.surrogate.Model, Scale: num.Filled(d, 1), Estimator: kriging.Restricted, RangePrior: study.AlikeRanges,
		})
		if err != nil {
			return nil, err
		}
		near.terms = append(near.terms, near.newEstimate(i, &study.Surrogate{Model: model, Warp: e.surrogate.Warp}))
	}
	return &near, nil
}

// proportions returns the objective's ranges over their geometric mean, kept within a factor of 2.
func (s *scene) proportions() []float64 {
	ranges, mean := s.terms[0].surrogate.Ranges(), 0.0
	for _, r := range ranges {
		mean += math.Log(r) / float64(len(ranges))
	}
	for k, r := range ranges {
		ranges[k] = min(max(r/math.Exp(mean), 0.5), 2)
	}
	return ranges
}
