package optimise

import (
	"math"
	"math/rand/v2"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
)

// snap moves a design to the nearest that can be run.
func (s *scene) snap(design []float64) []float64 {
	if s.discrete {
		return s.state.Space.ToModel(nil, s.state.Space.FromModel(design))
	}
	return design
}

func (s *scene) snapped(designs [][]float64) [][]float64 {
	for j, design := range designs {
		designs[j] = s.snap(design)
	}
	return designs
}

func (s *scene) random(purpose string) *rand.Rand {
	return rng.New(s.state.Seed, purpose, len(s.state.Runs)+len(s.designs))
}

// scatter returns n designs from all over the box. Some have inputs at their bounds, where optima often are.
func (s *scene) scatter(n int, random *rand.Rand) [][]float64 {
	designs := num.Zeros(n, len(s.low))
	for j, design := range designs {
		copy(design, s.low)
		beyond := 0.15 * float64(j%2)
		for _, k := range s.free {
			u := random.Float64()*(1+2*beyond) - beyond
			design[k] += min(max(u, 0), 1) * (s.high[k] - s.low[k])
		}
	}
	return designs
}

// around returns n designs near the centres, at distances from a thousandth of the box to half of it.
func (s *scene) around(centres [][]float64, n int, random *rand.Rand) [][]float64 {
	designs := num.Zeros(n, len(s.low))
	for j, design := range designs {
		copy(design, centres[j%len(centres)])
		u := random.Float64()
		step, moved := 0.5*math.Exp(-6*u*u), s.free[random.IntN(len(s.free))]
		for _, k := range s.free {
			if k == moved || random.IntN(len(s.free)) < 4 {
				design[k] += step * (s.high[k] - s.low[k]) * random.NormFloat64()
			}
			design[k] = min(max(design[k], s.low[k]), s.high[k])
		}
	}
	return designs
}

// continuous reports whether some chosen input can move by small steps.
func (s *scene) continuous() bool {
	return slices.ContainsFunc(s.state.Space.Inputs(), func(input space.Input) bool { return input.Chosen && !input.Discrete() })
}

// placed returns copies of points with the design's chosen inputs.
func (s *scene) placed(design []float64, points [][]float64) [][]float64 {
	copies := num.Zeros(len(points), len(design))
	for j, point := range points {
		copy(copies[j], point)
	}
	s.place(design, copies)
	return copies
}

func (s *scene) place(design []float64, points [][]float64) {
	for _, point := range points {
		for _, k := range s.free {
			point[k] = design[k]
		}
	}
}

// box returns the bounds of a descent from start, in which labels never move.
func (s *scene) box(start []float64, holdDiscrete bool) (low, high []float64) {
	low, high = slices.Clone(s.low), slices.Clone(s.high)
	for i, input := range s.state.Space.Inputs() {
		if first, end := s.state.Space.ModelRange(i); len(input.Labels) > 0 || holdDiscrete && input.Discrete() {
			copy(low[first:end], start[first:end])
			copy(high[first:end], start[first:end])
		}
	}
	return low, high
}
