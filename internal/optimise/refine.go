package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// refine returns the criterion that improves on the best design so far.
func (s *scene) refine() (study.Criterion, error) {
	ending := s.ending(1)
	switch {
	case s.Uncertain():
		return &lesson{scene: s, refining: true}, nil
	case len(s.Objectives) > 1:
		return s.global(1)
	case s.state.Stochastic && ending:
		return s.global(0.5)
	case s.state.Stochastic || !s.continuous():
		return s.global(1)
	}
	best := s.bestRun()
	if best < 0 {
		return s.global(1)
	}
	daring := 0.5
	if ending {
		daring = 0.2
	}
	near, err := s.near(best)
	if err != nil {
		return nil, err
	}
	c := near.improvement(daring, 24)
	if c == nil {
		return s.global(1)
	}
	if !ending && near.spent(s, best) {
		return s.global(1)
	}
	return c, nil
}

// bestRun returns the position of the best feasible run, or −1.
func (s *scene) bestRun() int {
	best := -1
	for j, run := range s.runs {
		if s.holds(run) && (best < 0 || run.Outputs[0] < s.runs[best].Outputs[0]) {
			best = j
		}
	}
	return best
}

func (s *scene) spent(whole *scene, best int) bool {
	return floats.Distance(s.low, s.high, math.Inf(1)) < 0.005
}

// near returns the scene of the runs nearest to one, with models of their own, in a box around it.
func (s *scene) near(centre int) (*scene, error) {
	d, x := len(s.free), s.designs[centre]
	widths := s.terms[0].surrogate.Ranges()
	mean := 0.0
	for _, r := range widths {
		mean += math.Log(r) / float64(d)
	}
	for i, r := range widths {
		widths[i] = min(max(r/math.Exp(mean), 1/2), 2)
	}
	distances := make([]float64, len(s.designs))
	for j, design := range s.designs {
		for i, v := range design {
			distances[j] += (v - x[i]) * (v - x[i]) / (widths[i] * widths[i])
		}
	}
	nearest := order(len(distances), func(a, b int) int { return cmp.Compare(distances[a], distances[b]) })
	radius := 1 * math.Sqrt(distances[nearest[min(len(nearest)-1, int(2+0.5*float64(d)))]]/float64(d))
	nearest = nearest[:min(len(nearest), int(10+4*float64(d)))]
	near := *s
	near.low, near.high = slices.Clone(s.low), slices.Clone(s.high)
	for i, width := range widths {
		near.low[i], near.high[i] = max(s.low[i], x[i]-radius*width), min(s.high[i], x[i]+radius*width)
	}
	if len(nearest) == len(s.runs) {
		return &near, nil
	}
	near.runs, near.designs, near.terms = pick(s.runs, nearest), pick(s.designs, nearest), nil
	for i, e := range s.terms {
		y := make([]float64, len(nearest))
		for j, run := range near.runs {
			y[j] = e.surrogate.Warp.Forward(run.Outputs[i])
		}
		model, err := kriging.Fit(s.ctx, near.designs, y, kriging.Options{Warm: e.surrogate.Model})
		if err != nil {
			return nil, err
		}
		near.terms = append(near.terms, near.newEstimate(i, &study.Surrogate{Model: model, Warp: e.surrogate.Warp}))
	}
	return &near, nil
}
