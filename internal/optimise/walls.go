package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
)

// A curve is a function of the design. It returns its value, and a function that writes its gradient there.
type curve func(design []float64) (value float64, slope func(gradient []float64))

// differenced gives f the gradient of its differences.
func (s *scene) differenced(f func(design []float64) float64) curve {
	return func(design []float64) (float64, func([]float64)) {
		value := f(design)
		return value, func(gradient []float64) { s.differences(f, value, design, gradient, 1e-6) }
	}
}

// differences writes the gradient of f, which has the given value at the design, by steps that stay in the box.
func (s *scene) differences(f func(design []float64) float64, value float64, design, gradient []float64, step float64) {
	clear(gradient)
	moved := slices.Clone(design)
	for _, k := range s.free {
		h := math.Copysign(step, 0.5-design[k])
		moved[k] += h
		gradient[k], moved[k] = (f(moved)-value)/h, design[k]
	}
}

// walls returns the constraints on the chosen inputs, each divided by its usual size. None may exceed 0.
func (s *scene) walls() (walls []curve) {
	if len(s.Walls) == 0 {
		return nil
	}
	usual := s.scatter(16, rng.New(s.state.Seed, "walls", 0))
	for i := range s.Walls {
		excess := func(design []float64) float64 { return s.Excess(&s.Walls[i], s.state.Space.FromModel(design)) }
		size := 0.0
		for _, design := range usual {
			if v := excess(design); num.Finite(v) {
				size += math.Abs(v) / float64(len(usual))
			}
		}
		walls = append(walls, s.differenced(func(design []float64) float64 {
			if v := excess(design) / cmp.Or(size, 1); !math.IsNaN(v) {
				return v
			}
			return 1e6
		}))
	}
	return walls
}

// wayIn adds runs to the proposals until there are n, where the walls leave so
// little room that random points miss it. It descends to that room from such points.
func (s *scene) wayIn(proposals []study.Proposal, n int) []study.Proposal {
	const margin = 1e-3
	inputs, walls, outward := s.state.Space, s.walls(), make([]float64, len(s.low))
	trespass := func(design, gradient []float64) (sum float64) {
		clear(gradient)
		for _, wall := range walls {
			if excess, slope := wall(design); excess > -margin {
				slope(outward)
				floats.AddScaled(gradient, 2*(excess+margin), outward)
				sum += (excess + margin) * (excess + margin)
			}
		}
		return sum
	}
	var taken [][]float64
	for _, run := range s.state.Runs {
		taken = append(taken, inputs.ToModel(nil, run.Inputs))
	}
	for _, proposal := range proposals {
		taken = append(taken, inputs.ToModel(nil, proposal.Inputs))
	}
	random := rng.New(s.state.Seed, "way in", len(taken))
	for len(proposals) < n && s.ctx.Err() == nil {
		var best []float64
		widest := 0.0
		for try, u := range qmc.LatinHypercube(64, inputs.Dim(), random) {
			if try >= 8 && best != nil || s.ctx.Err() != nil {
				break
			}
			point := inputs.ToModel(nil, inputs.FromDesign(u, 1))
			low, high := s.box(point, false)
			s.place(boxopt.Minimize(trespass, point, low, high, boxopt.Options{FirstStep: 0.1, MaxEvaluations: 100}).X, [][]float64{point})
			x := s.rounded(inputs.FromModel(point))
			if gap := num.Gap(inputs.ToModel(nil, x), taken); gap > widest && s.Allowed(x) {
				best, widest = x, gap
			}
		}
		if best == nil {
			break
		}
		proposals, taken = append(proposals, study.Proposal{Inputs: best, Origin: study.Initial}), append(taken, inputs.ToModel(nil, best))
	}
	return proposals
}

// rounded moves physical values in place to those that the simulator will read.
func (s *scene) rounded(x []float64) []float64 {
	if s.state.Round != nil {
		s.state.Round(x)
	}
	return x
}
