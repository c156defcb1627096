package kriging

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
)

func cube(seed uint64, n, d int) [][]float64 {
	random, points := rng.New(seed, "test", 0), num.Zeros(n, d)
	for _, point := range points {
		for k := range point {
			point[k] = random.Float64()
		}
	}
	return points
}

func wave(points [][]float64) []float64 {
	y := make([]float64, len(points))
	for i, x := range points {
		y[i] = 3 + math.Sin(5*x[0])*(1+x[len(x)-1]) + x[len(x)/2]*x[len(x)/2]
	}
	return y
}

func near(t *testing.T, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range want {
		if !(math.Abs(got[i]-want[i]) <= tolerance*max(1, math.Abs(want[i]))) {
			t.Fatalf("%s[%d] = %.12g, want %.12g", what, i, got[i], want[i])
		}
	}
}

func differences(f func([]float64) float64, at []float64) []float64 {
	const step = 1e-5
	slopes := make([]float64, len(at))
	for k := range at {
		up, down := slices.Clone(at), slices.Clone(at)
		up[k], down[k] = at[k]+step, at[k]-step
		slopes[k] = (f(up) - f(down)) / (2 * step)
	}
	return slopes
}

func TestObjectiveGradient(t *testing.T) {
	x := cube(1, 53, 3)
	y := wave(x)
	x[7], x[30] = x[2], x[2]
	f := newFrame(x, y, &Options{})
	s := newSites(&f, x, y, num.Filled(len(y), 0.01))
	theta := []float64{-1, -0.5, -0.8, -2, 0.3, 0.4, 0.3, -0.6, 0}
	for i, kernel := range Kernels() {
		for estimator := Likelihood; estimator <= LeaveOneOut; estimator++ {
			for _, c := range []struct{ noisy, profiled bool }{{true, true}, {true, false}, {false, false}} {
				trend := Known + Trend(i%4)
				o := newObjective(t.Context(), form{kernel, trend, trend.terms(s.x), c.noisy, c.noisy, c.profiled && estimator != LeaveOneOut}, s, estimator, c.profiled)
				o.warp = warp{Half: 4}
				gradient := make([]float64, len(theta))
				o.evaluate(theta, gradient)
				near(t, kernel.String()+" "+estimator.String(), gradient, differences(func(at []float64) float64 { return o.evaluate(at, nil) }, theta), 1e-5)
			}
		}
	}
}

func TestInformationMatchesItsDefinition(t *testing.T) {
	x := cube(1, 30, 2)
	f := newFrame(x, wave(x), &Options{})
	s := newSites(&f, x, wave(x), num.Filled(len(x), 0.01))
	theta := []float64{-1, -0.5, -2, 0.3, 0, 0.3, -0.6}
	for _, kernel := range Kernels() {
		o := newObjective(t.Context(), form{kernel, Linear, Linear.terms(s.x), true, true, false}, s, Restricted, false)
		// P's derivative is −P·dC·P, so α = Py moves by −Pv, and vᵀPv is the square of that under C.
		var moves [][]float64
		for k := range theta {
			move := make([]float64, len(x))
			for _, step := range []float64{1e-5, -1e-5} {
				at := slices.Clone(theta)
				at[k] += step
				o.evaluate(at, nil)
				floats.AddScaled(move, 1/(2*step*o.variance), o.system.weights[:len(x)])
			}
			moves = append(moves, move)
		}
		got, want := num.Zeros(len(theta), len(theta)), num.Zeros(len(theta), len(theta))
		o.evaluate(theta, make([]float64, len(theta)))
		o.inform(got, 1)
		for i, a := range s.x {
			for j, b := range s.x {
				c := correlation(o.system.metric, a, b)
				if i == j {
					c += o.system.nuggets[i]
				}
				for k, move := range moves {
					floats.AddScaled(want[k], o.variance*c*move[i]/2, num.Column(moves, j))
				}
			}
		}
		near(t, kernel.String(), slices.Concat(got...), slices.Concat(want...), 1e-4)
	}
}

func TestDescentKeepsToBounds(t *testing.T) {
	var last []float64
	// The information is ten times too large, and lacks the coupling.
	theta, value := descent{
		low: []float64{-9, 0.5, 2}, high: []float64{9, 9, 2}, effort: effort{evaluations: 40, tolerance: 1e-12},
		evaluate: func(x, gradient []float64) float64 {
			last, gradient[0], gradient[1] = slices.Clone(x), math.Sinh(x[0]-x[1]), 2*x[1]-math.Sinh(x[0]-x[1])
			return math.Cosh(x[0]-x[1]) + x[1]*x[1] + x[2]
		},
		inform: func(_ []float64, matrix [][]float64) { matrix[0][0], matrix[1][1] = 10, 30 },
	}.from([]float64{-3, 4, 0})
	near(t, "minimum", append(theta, value), []float64{0.5, 0.5, 2, 3.25}, 1e-5)
	near(t, "last evaluation", last, theta, 0)
}
