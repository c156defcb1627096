package kriging

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
)

func mustFit(t testing.TB, x [][]float64, y []float64, options Options) *Model {
	t.Helper()
	m, err := Fit(t.Context(), x, y, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

var testRanges = []float64{0.3, 0.5, 0.2}

func fixedOptions(kernel Kernel, trend Trend, noise []float64) Options {
	return Options{
		Kernels: []Kernel{kernel}, Trends: []Trend{trend}, Mean: 2, Noise: NoNoise, NoiseVariances: noise,
		Ranges: []Bounds{Fixed(testRanges[0]), Fixed(testRanges[1]), Fixed(testRanges[2])}, Variance: Fixed(1.7),
	}
}

// covarianceOf is the one that fixedOptions describes.
func covarianceOf(kernel Kernel, a, b []float64) float64 {
	return 1.7 * correlation(newMetric(kernel, testRanges, nil), a, b)
}

// direct solves the bordered kriging equations as they are written.
func direct(t *testing.T, kernel Kernel, trend Trend, x [][]float64, y, noise []float64, points [][]float64) (mean []float64, covariance [][]float64) {
	n, size := len(x), len(x)+trend.size(3)
	column := func(p []float64) (c []float64) {
		for _, run := range x {
			c = append(c, covarianceOf(kernel, run, p))
		}
		return append(c, 1, p[0], p[1], p[2], p[0]*p[0], p[0]*p[1], p[0]*p[2], p[1]*p[1], p[1]*p[2], p[2]*p[2])[:size]
	}
	bordered, right := mat.NewSymDense(size, nil), mat.NewDense(size, len(points), nil)
	for i, run := range x {
		for j, v := range column(run) {
			bordered.SetSym(i, j, v)
		}
		bordered.SetSym(i, i, 1.7+noise[i])
	}
	for j, p := range points {
		right.SetCol(j, column(p))
	}
	var weights, explained mat.Dense
	if err := weights.Solve(bordered, right); err != nil {
		t.Fatal(err)
	}
	explained.Mul(right.T(), &weights)
	mean, covariance = num.Filled(len(points), 2), num.Zeros(len(points), len(points))
	for j, p := range points {
		for i := range n {
			mean[j] += weights.At(i, j) * (y[i] - 2)
		}
		for i, q := range points {
			covariance[i][j] = covarianceOf(kernel, p, q) - explained.At(i, j)
		}
	}
	return mean, covariance
}

// eachForm runs a check on every kernel and trend, with runs of which some are noisy.
func eachForm(t *testing.T, check func(t *testing.T, kernel Kernel, trend Trend, x [][]float64, y, noise []float64)) {
	for i, kernel := range Kernels() {
		for trend := Known; trend <= Quadratic; trend++ {
			x := cube(uint64(i+1), 22+9*int(trend), 3)
			noise := make([]float64, len(x))
			noise[3], noise[11] = 0.2, 0.01
			t.Run(kernel.String()+"/"+trend.String(), func(t *testing.T) { check(t, kernel, trend, x, wave(x), noise) })
		}
	}
}

func TestPosteriorMatchesDirectSolution(t *testing.T) {
	eachForm(t, func(t *testing.T, kernel Kernel, trend Trend, x [][]float64, y, noise []float64) {
		x[11], x[12] = x[3], x[3]
		noise[12] = 0.05
		points := append(cube(99, 29, 3), x[0], []float64{x[0][0] + 1e-9, x[0][1], x[0][2]})
		m := mustFit(t, x, y, fixedOptions(kernel, trend, noise))
		wantMean, want := direct(t, kernel, trend, x, y, noise, points)
		mean, variance := m.Predict(points)
		near(t, "mean", mean, wantMean, 1e-9)
		near(t, "Mean", m.Mean(points), mean, 0)
		p := m.At(points)
		for i, row := range p.Covariance(p) {
			near(t, "covariance", row, want[i], 1e-9)
			near(t, "variance", variance[i:i+1], row[i:i+1], 1e-13)
			if variance[i] < 0 {
				t.Errorf("variance %g", variance[i])
			}
		}
		near(t, "reloaded", reloaded(t, m).Mean(points), mean, 0)
		near(t, "subset", p.Covariance(p.Subset([]int{26}))[0], want[26], 1e-9)
	})
}

func TestConditionEqualsRefit(t *testing.T) {
	eachForm(t, func(t *testing.T, kernel Kernel, trend Trend, x [][]float64, y, noise []float64) {
		first := mustFit(t, x[:25], y[:25], fixedOptions(kernel, trend, noise[:25]))
		noise[25] = 0.1
		points := cube(99, 5, 3)
		before := first.Mean(points)
		grown, err := first.Condition(x[25:], y[25:], noise[25:])
		if err != nil {
			t.Fatal(err)
		}
		whole := mustFit(t, x, y, fixedOptions(kernel, trend, noise))
		summary := func(m *Model) []float64 {
			mean, variance := m.Predict(points)
			left, _ := m.LeaveOneOut()
			return slices.Concat(mean, variance, left, []float64{m.LogLikelihood()})
		}
		near(t, "conditioned", summary(grown), summary(whole), 1e-9)
		near(t, "original", first.Mean(points), before, 0)
	})
}

func TestLeaveOneOutEqualsRefit(t *testing.T) {
	eachForm(t, func(t *testing.T, kernel Kernel, trend Trend, x [][]float64, y, noise []float64) {
		mean, variance := mustFit(t, x, y, fixedOptions(kernel, trend, noise)).LeaveOneOut()
		for _, i := range []int{0, 3, len(x) - 1} {
			without := func(v []float64) []float64 { return slices.Concat(v[:i], v[i+1:]) }
			m, v := mustFit(t, slices.Concat(x[:i], x[i+1:]), without(y), fixedOptions(kernel, trend, without(noise))).Predict(x[i : i+1])
			near(t, "left out", []float64{mean[i], variance[i]}, []float64{m[0], v[0] + noise[i]}, 1e-9)
		}
	})
}

func TestGradient(t *testing.T) {
	eachForm(t, func(t *testing.T, kernel Kernel, trend Trend, x [][]float64, y, noise []float64) {
		m, at := mustFit(t, x, y, fixedOptions(kernel, trend, noise)), []float64{0.31, 0.62, 0.47}
		mean, variance := m.Gradient(at)
		near(t, "mean", mean, differences(func(p []float64) float64 { return m.Mean([][]float64{p})[0] }, at), 1e-6)
		near(t, "variance", variance, differences(func(p []float64) float64 { return m.At([][]float64{p}).Variance()[0] }, at), 1e-6)
	})
}

func TestSimulateHasThePosteriorsMoments(t *testing.T) {
	x := cube(1, 20, 3)
	points := slices.Concat(cube(2, 30, 3), cube(2, 3, 3), x[:2])
	p := mustFit(t, x, wave(x), fixedOptions(Gaussian, Constant, nil)).At(points)
	const paths = 5001
	checkMoments(t, p, p.Simulate(rng.New(1, "test", 0), paths))
	checkMoments(t, p, p.SimulateExactly(rng.New(1, "test", 0), paths))
}

func checkMoments(t *testing.T, p *Posterior, paths [][]float64) {
	draws := mat.NewDense(len(paths), p.Len(), slices.Concat(paths...))
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, draws, nil)
	for i, row := range p.Covariance(p) {
		near(t, "covariance", mat.Row(nil, i, &covariance), row, 0.08*math.Sqrt(p.Variance()[i])+1e-7)
		near(t, "mean", []float64{stat.Mean(mat.Col(nil, i, draws), nil)}, p.Mean()[i:i+1], 0.05*math.Sqrt(p.Variance()[i])+1e-7)
	}
}
