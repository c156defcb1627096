package boxopt

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize/functions"
)

func rosenbrock(x, grad []float64) float64 {
	functions.ExtendedRosenbrock{}.Grad(grad, x)
	return functions.ExtendedRosenbrock{}.Func(x)
}

func TestMinimize(t *testing.T) {
	fill := func(n int, v float64) []float64 { return slices.Repeat([]float64{v}, n) }
	barrier := func(x, grad []float64) float64 {
		grad[0] = 1 - 0.01/x[0]
		return x[0] - 0.01*math.Log(x[0])
	}
	for name, c := range map[string]struct {
		f                      Func
		start, low, high, want []float64
	}{
		"interior":       {rosenbrock, fill(8, -1.2), fill(8, -5), fill(8, 5), fill(8, 1)},
		"on a bound":     {rosenbrock, []float64{-1.2, 1}, fill(2, -2), []float64{0.5, 2}, []float64{0.5, 0.25}},
		"undefined part": {barrier, fill(1, 3), fill(1, -10), fill(1, math.Inf(1)), fill(1, 0.01)},
	} {
		got := Minimize(c.f, c.start, c.low, c.high, Options{MaxEvaluations: 120})
		if !floats.EqualApprox(got.X, c.want, 1e-6) {
			t.Errorf("%s: %+v, want %v", name, got, c.want)
		}
	}
}
