package kriging

import (
	"math"
	"slices"
	"testing"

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
