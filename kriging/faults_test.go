package kriging

import (
	"encoding/json"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/testfunc"
)

// These are the inputs on which users of other tools report faults.

func line(values ...float64) [][]float64 { return num.Rows(values, 1) }

func reloaded(t *testing.T, m *Model) *Model {
	t.Helper()
	text, err := json.Marshal(m)
	if err != nil {
		t.Fatal(err)
	}
	var loaded Model
	if err := json.Unmarshal(text, &loaded); err != nil {
		t.Fatal(err)
	}
	return &loaded
}

func sampled(f func([]float64) float64, n, d int, seed uint64) (x [][]float64, y []float64) {
	x = qmc.LatinHypercube(n, d, rng.New(seed, "test", n))
	for _, point := range x {
		y = append(y, f(point))
	}
	return x, y
}

func relativeError(m *Model, x [][]float64, y []float64) float64 {
	return floats.Distance(m.Mean(x), y, 2) / math.Sqrt(float64(len(y))) / stat.PopStdDev(y, nil)
}

func TestRepeatedPoints(t *testing.T) {
	for _, gap := range []float64{0, 1e-12} {
		m := mustFit(t, line(0, 0.25, 0.5, 0.5+gap, 1), []float64{0, 1, 2, 2, 0}, Options{})
		near(t, "mean", m.Mean(line(0.5)), []float64{2}, 1e-9)
		if m.Noise() != 0 || m.Conflicting() || m.Distinct() != 4 {
			t.Errorf("a copy of a run gave noise %g at %d points", m.Noise(), m.Distinct())
		}
		for _, noise := range []Noise{ChooseNoise, NoNoise} {
			m = mustFit(t, line(0, 0.25, 0.5, 0.5+gap, 1), []float64{0, 1, 2, 3, 0}, Options{Noise: noise})
			if mean := m.Mean(line(0.5))[0]; m.Noise() < 0.1 || !m.Conflicting() || mean < 1 || mean > 3 {
				t.Errorf("runs that differ at a point gave noise %g and mean %g", m.Noise(), mean)
			}
		}
	}
}

func TestGaussianKernelOnAStraightLine(t *testing.T) {
	var x, y []float64
	for i := range 30 {
		x, y = append(x, float64(i)/29), append(y, 2*float64(i)/29+1)
	}
	for _, trends := range [][]Trend{nil, {Constant}, {Linear}} {
		m := mustFit(t, line(x...), y, Options{Kernels: []Kernel{Gaussian}, Trends: trends})
		near(t, "mean", m.Mean(line(0.31, 0.99)), []float64{1.62, 2.98}, 1e-5)
		if !(m.Jitter() > 0 && m.Jitter() < 1e-9) {
			t.Errorf("jitter %g", m.Jitter())
		}
	}
}

func TestOutputsThatNeverVary(t *testing.T) {
	for _, n := range []int{1, 3, 40} {
		m := reloaded(t, mustFit(t, cube(1, n, 2), num.Filled(n, 0.1), Options{}))
		mean, variance := m.Predict(cube(2, 3, 2))
		left, _ := m.LeaveOneOut()
		near(t, "mean", slices.Concat(mean, left), num.Filled(3+n, 0.1), 0)
		near(t, "variance", append(variance, m.Variance()), num.Filled(4, 0), 0)
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	x, points := cube(1, 25, 2), cube(2, 20, 2)
	convert := func(units [][]float64) (points [][]float64) {
		for _, u := range units {
			points = append(points, []float64{3e7 + 1e6*u[0], 1e-8 * (1 + u[1]), 42})
		}
		return points
	}
	y, large := wave(x), wave(x)
	floats.Scale(1e7, large)
	floats.AddConst(1e9, large)
	wantMean, wantVariance := mustFit(t, x, y, Options{}).Predict(points)
	m := mustFit(t, convert(x), large, Options{})
	mean, variance := m.Predict(convert(points))
	// A variance is a difference from the prior one, whose rounding error a nearly singular matrix magnifies.
	rounding := 1e-11 * m.Variance() / 1e14
	for i := range mean {
		mean[i], variance[i] = (mean[i]-1e9)/1e7, (variance[i]/1e14+rounding)/(wantVariance[i]+rounding)
	}
	near(t, "mean", mean, wantMean, 1e-5)
	near(t, "ratio of variances", variance, num.Filled(len(points), 1), 0.02)
	if !math.IsInf(m.Ranges()[2], 1) {
		t.Errorf("a constant input has the range %g", m.Ranges()[2])
	}
}

func TestOutputsOfAnySizeKeepTheirVariance(t *testing.T) {
	x := cube(1, 25, 2)
	want := mustFit(t, x, wave(x), Options{}).Variance()
	for _, unit := range []float64{0x1p-300, 0x1p60, 0x1p300} {
		y := wave(x)
		floats.Scale(unit, y)
		if got := mustFit(t, x, y, Options{}).Variance() / unit / unit; math.Abs(got/want-1) > 1e-3 {
			t.Errorf("in units of %g the variance is %g, not %g", unit, got, want)
		}
	}
}

func TestFixedRangeIsInTheInputsUnits(t *testing.T) {
	m := mustFit(t, line(0, 100), []float64{0, 1}, Options{Kernels: []Kernel{Gaussian}, Trends: []Trend{Known}, Ranges: []Bounds{Fixed(50)}})
	want := []float64{math.Exp(-0.5) / (1 + math.Exp(-2))}
	near(t, "mean", m.Mean(line(50)), want, 1e-12)
	near(t, "reloaded", reloaded(t, m).Mean(line(50)), want, 1e-12)
}

func TestVarianceAtTheRuns(t *testing.T) {
	x, y := sampled(testfunc.Branin, 30, 2, 1)
	points := num.Clone(slices.Concat(x, x))
	for _, point := range points[:len(x)] {
		point[0] += 1e-9
	}
	m := mustFit(t, x, y, Options{})
	p := m.At(points)
	near(t, "mean", p.Mean()[len(x):], y, 1e-3)
	for i, row := range p.Covariance(p) {
		if v := p.Variance()[i]; v < 0 || v > 1e-6*stat.Variance(y, nil) || math.Abs(v-row[i]) > 1e-13*m.Variance()*m.Calibration() {
			t.Fatalf("point %d has the variance %g, and %g on the diagonal", i, v, row[i])
		}
	}
}

func TestKnownNoiseInAnyOrder(t *testing.T) {
	x := line(0, 0.2, 0.4, 0.6, 0.8, 1)
	y, noise := []float64{0, 5, 0, 5, 0, 5}, []float64{0, 4, 0, 4, 0, 4}
	for seed := range uint64(4) {
		order := rng.New(seed, "test", 0).Perm(6)
		m := mustFit(t, num.Pick(x, order), num.Pick(y, order), Options{
			Kernels: []Kernel{Matern52}, Trends: []Trend{Known}, NoiseVariances: num.Pick(noise, order), Ranges: []Bounds{Fixed(0.3)}, Variance: Fixed(1),
		})
		near(t, "mean", m.Mean(x), []float64{0, 0.190437, 0, 0.043650, 0, 0.412231}, 1e-6)
	}
}

func TestSearchDoesNotEndOnAFlatModel(t *testing.T) {
	if testing.Short() {
		t.Skip("fits 1,000 runs")
	}
	x, y := sampled(testfunc.Hartmann6, 1000, 6, 1)
	points, truth := sampled(testfunc.Hartmann6, 1000, 6, 2)
	m := mustFit(t, x, y, Options{Kernels: []Kernel{Matern52Product}, Trends: []Trend{Constant}, Noise: NoNoise, Estimator: Likelihood})
	if e := relativeError(m, points, truth); e > 0.18 {
		t.Errorf("relative error %.3f", e)
	}
}

// Runs that give what the model predicts leave its mean as it is, however many more they are than those it was fitted to.
func TestConditionOnFarMoreRuns(t *testing.T) {
	x, points := cube(1, 4, 2), cube(3, 50, 2)
	first := mustFit(t, x, wave(x), Options{Kernels: []Kernel{Gaussian}, Trends: []Trend{Constant}, Ranges: []Bounds{Fixed(2), Fixed(2)}, Noise: NoNoise, PlugIn: true})
	for _, size := range []int{1, 128} {
		m := first
		for more := range slices.Chunk(cube(2, 600, 2), size) {
			var err error
			if m, err = m.Condition(more, m.Mean(more), nil); err != nil {
				t.Fatalf("%d at a time: %v", size, err)
			}
		}
		near(t, "the mean", m.Mean(points), first.Mean(points), 1e-4)
	}
}
