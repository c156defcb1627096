package parametric

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/mat"

	"example.com/sonde/design"
	"example.com/sonde/study"
)

// Gaussians are 0.7 times as wide as their first centres are apart. Much wider
// ones, with a centre on each new point, would be kriging in all but name.
const (
	fixedWidth   = 0.7 / 4
	growingWidth = 0.7 / Initial
)

func gaussian(z float64) float64 { return math.Exp(-z * z) }

// bumps writes the value at x of a Gaussian on each centre.
func bumps(dst []float64, x float64, centres []float64, width float64) []float64 {
	for i, centre := range centres {
		dst[i] = gaussian((x - centre) / width)
	}
	return dst
}

func fixedBumps(x, heights, gradient []float64) float64 {
	return floats.Dot(heights, bumps(gradient, x[0], []float64{0, 0.25, 0.5, 0.75, 1}, fixedWidth))
}

// growingBumps is the goal that has a centre at each distinct run, and runs next at the D-optimal point.
type growingBumps struct{}

func (growingBumps) Check(study.Config) error { return nil }

func (growingBumps) Assess(context.Context, *study.State) (study.Answer, error) {
	return study.Answer{}, nil
}

func (growingBumps) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	if len(state.Runs) < state.Initial {
		return state.Choose(ctx, n, study.Plan{})
	}
	var points [][]float64
	for _, run := range state.Runs {
		points = append(points, run.Inputs)
	}
	centres := distinct(slices.Concat(points...))
	model := design.Model{Parameters: make([]string, len(centres)), Gradient: func(x, gradient []float64) { bumps(gradient, x[0], centres, growingWidth) }}
	next, err := design.DOptimalSequence(ctx, model, design.Request{N: 1, Space: state.Space, Existing: points, Effort: 0.01})
	if err != nil {
		return nil, err
	}
	return []study.Proposal{{Inputs: next.Points[0], Origin: study.Adaptive}}, nil
}

// throughRuns is the least-squares fit of growingBumps, which meets every run.
func throughRuns(runs []float64) (func(x float64) float64, error) {
	centres := distinct(runs)
	n := len(centres)
	values, outputs := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i, x := range centres {
		bumps(values.RawRowView(i), x, centres, growingWidth)
		outputs.SetVec(i, Response(x))
	}
	var heights mat.VecDense
	err := heights.SolveVec(values, outputs)
	return func(x float64) float64 {
		return floats.Dot(heights.RawVector().Data, bumps(make([]float64, n), x, centres, growingWidth))
	}, err
}

var legendreRule = sync.OnceValues(func() (nodes, weights []float64) {
	nodes, weights = make([]float64, 32), make([]float64, 32)
	quad.Legendre{}.FixedLocations(nodes, weights, 0, 1)
	return nodes, weights
})

// dense is θ₃ + ∫ θ₂θ₄ cos(eᵗ) / (1 + θ₄² − cos θ₂t) dt from 0 to x + θ₁, a family
// of four parameters that comes as near as wanted to any continuous function.
// θ₂ and x + θ₁ must not be negative.
func dense(x, theta, gradient []float64) float64 {
	end, frequency, width := x[0]+theta[0], theta[1], theta[3]
	integrand := func(t float64) (value, byFrequency, byWidth float64) {
		sin, cos := math.Sincos(frequency * t)
		below := 1 + width*width - cos
		value = frequency * width * math.Cos(math.Exp(t)) / below
		return value, value * (1/frequency - t*sin/below), value * (1/width - 2*width/below)
	}
	gradient[0], _, _ = integrand(end)
	gradient[1], gradient[2], gradient[3] = 0, 1, 0
	nodes, weights := legendreRule()
	sum := theta[2]
	// The integrand peaks at each multiple of the period, where the rule's nodes crowd.
	for from, period := 0.0, 2*math.Pi/frequency; from < end; from += period {
		length := min(period, end-from)
		for i, node := range nodes {
			value, byFrequency, byWidth := integrand(from + node*length)
			sum += weights[i] * length * value
			gradient[1] += weights[i] * length * byFrequency
			gradient[3] += weights[i] * length * byWidth
		}
	}
	return sum
}
