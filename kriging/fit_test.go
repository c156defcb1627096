package kriging

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/testfunc"
)

// The peers' values come from bench/peers/kriging_fixed.py and kriging_fixed.R.
func TestAgreesWithPeers(t *testing.T) {
	text, err := os.ReadFile("testdata/peers.jsonl")
	if err != nil || len(text) == 0 {
		t.Fatal("no values", err)
	}
	points := num.Zeros(34, 3)
	for i, point := range points {
		for k, prime := range []float64{2, 3, 5} {
			point[k] = math.Mod(float64(i+1)*math.Sqrt(prime), 1)
		}
	}
	for row := range bytes.Lines(text) {
		var want struct {
			Peer           string
			Kernel         Kernel
			Trend          Trend
			Mean, Variance []float64
		}
		if err := json.Unmarshal(row, &want); err != nil {
			t.Fatal(err)
		}
		mean, variance := mustFit(t, points[:30], wave(points[:30]), fixedOptions(want.Kernel, want.Trend, nil)).Predict(points[30:])
		near(t, want.Peer+" "+want.Kernel.String(), slices.Concat(mean, variance), slices.Concat(want.Mean, want.Variance), 1e-10)
	}
}

func TestDefaultReadsTheData(t *testing.T) {
	random := rng.New(1, "test", 0)
	for _, c := range []struct {
		name  string
		f     func(x []float64) float64
		holds func(m *Model) bool
	}{
		{"noise", func(x []float64) float64 { return math.Sin(4*x[0]) + x[1] + 0.1*random.NormFloat64() }, func(m *Model) bool {
			return math.Abs(math.Sqrt(m.Noise())-0.1) < 0.03
		}},
		{"kinks", testfunc.SobolG, func(m *Model) bool { return m.Kernel() != Gaussian && m.Noise() == 0 }},
		{"a plane", func(x []float64) float64 { return 1 + 2*x[0] - x[1] }, func(m *Model) bool {
			return math.Abs(m.Mean([][]float64{{50, 0}})[0]-101) < 1e-6
		}},
		{"an exponential", func(x []float64) float64 { return 5 + math.Exp(3*math.Sin(5*x[0])*x[1]) }, func(m *Model) bool {
			pole, ok := m.Pole()
			return ok && math.Abs(pole-5) < 0.05
		}},
	} {
		x, y := sampled(c.f, 45, 2, 1)
		if m := mustFit(t, x, y, Options{PlugIn: true}); !c.holds(m) {
			t.Errorf("%s: chose %+v with %+v", c.name, m.parameters, m.frame.Warp)
		}
	}
}

func TestIntervalsAllowForEstimation(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many tables")
	}
	points, truth := sampled(testfunc.Piston, 500, 7, 99)
	const tables = 8
	coverage := func(options Options) (share float64) {
		for seed := range uint64(tables) {
			x, y := sampled(testfunc.Piston, 35, 7, seed)
			mean, variance := mustFit(t, x, y, options).PredictRuns(points)
			for i := range truth {
				if math.Abs(mean[i]-truth[i]) <= 1.96*math.Sqrt(variance[i]) {
					share += 1 / float64(tables*len(truth))
				}
			}
		}
		return share
	}
	if allowed, plugged := coverage(Options{}), coverage(Options{PlugIn: true}); allowed < 0.9 || allowed > 0.995 || plugged > 0.88 {
		t.Errorf("coverage %.3f, and %.3f with plug-in parameters", allowed, plugged)
	}
}

func TestEstimatorsKeepToBounds(t *testing.T) {
	x := cube(1, 30, 3)
	likelihoods := map[Estimator]float64{}
	for estimator := Penalized; estimator <= LeaveOneOut; estimator++ {
		m := mustFit(t, x, wave(x), Options{
			Kernels: []Kernel{Matern52}, Trends: []Trend{Constant}, Noise: NoNoise, Estimator: estimator,
			Ranges: []Bounds{{}, {High: 0.7}, Fixed(2)}, Variance: Bounds{0.5, 3},
		})
		near(t, "ranges", m.Ranges()[1:], []float64{0.7, 2}, 1e-12)
		if likelihoods[estimator] = m.LogLikelihood(); m.Variance() < 0.5-1e-9 || m.Variance() > 3+1e-9 {
			t.Errorf("%s: variance %g", estimator, m.Variance())
		}
	}
	for estimator, likelihood := range likelihoods {
		if likelihood > likelihoods[Likelihood]+0.01 {
			t.Errorf("%s beats the likelihood at its own measure", estimator)
		}
	}
}

func TestWarmFitKeepsTheFormAndBends(t *testing.T) {
	x, y := sampled(func(x []float64) float64 { return math.Sin(5*math.Sqrt(x[0]+0.05)) * (1 + x[1]) }, 30, 2, 1)
	straight := mustFit(t, x, y, Options{Kernels: []Kernel{Matern52Product}, Trends: []Trend{Constant}, Noise: NoNoise, Estimator: Restricted})
	bent := mustFit(t, x, y, Options{Warm: straight, Bend: true, Estimator: Restricted})
	again := mustFit(t, x[:28], y[:28], Options{Warm: bent, Estimator: Restricted})
	if straight.Bends() != nil || again.Kernel() != Matern52Product || again.Bends()[0] > -0.3 || bent.LogLikelihood() < straight.LogLikelihood()+5 {
		t.Errorf("bends %v, log-likelihood from %g to %g", again.Bends(), straight.LogLikelihood(), bent.LogLikelihood())
	}
}

// rich returns a model with a warp, bends and a companion.
func rich(t *testing.T, x [][]float64, y []float64) *Model {
	f := newFrame(cube(1, 30, 3), wave(cube(1, 30, 3)), &Options{})
	f.Warp = warp{Middle: 0.2, Half: 1.5, Curve: -0.7}
	leader := parameters{Kernel: Matern52Product, Trend: Constant, Terms: []term{{-1, -1}}, Ranges: testRanges, Bends: []float64{0.5, -0.3, 0}, Variance: 2, Jitter: 1e-14, Weight: 0.6}
	other := parameters{Kernel: Gaussian, Trend: Linear, Terms: []term{{-1, -1}, {1, -1}}, Ranges: testRanges, Variance: 1, Jitter: 1e-14, Weight: 0.4}
	m, err := newModel(t.Context(), f, runs{x, y, make([]float64, len(y))}, []parameters{leader, other})
	if err != nil {
		t.Fatal(err)
	}
	m.calibration = 1.5
	return m
}

func predictions(m *Model, points [][]float64) []float64 {
	mean, variance := m.Predict(points)
	return append(mean, variance...)
}

// checkConsistency holds a model's gradients, covariances and saved form to its predictions.
func checkConsistency(t *testing.T, m *Model, points [][]float64, tolerance float64) {
	t.Helper()
	near(t, "reloaded", predictions(reloaded(t, m), points), predictions(m, points), 0)
	p := m.At(points)
	near(t, "posterior", slices.Concat(p.Mean(), p.Variance()), predictions(m, points), 0)
	covariance := p.Covariance(p)
	for i, point := range points {
		near(t, "diagonal", []float64{covariance[i][i] / p.Variance()[i], covariance[i][0]}, []float64{1, covariance[0][i]}, tolerance)
		mean, variance, byMean, byVariance := m.PredictGradient(point)
		near(t, "values", []float64{mean, variance / p.Variance()[i]}, []float64{p.Mean()[i], 1}, tolerance)
		near(t, "mean's gradient", byMean, differences(func(at []float64) float64 { return m.Mean([][]float64{at})[0] }, point), tolerance)
		for k := range byVariance {
			byVariance[k] /= variance
		}
		near(t, "variance's gradient", byVariance, differences(func(at []float64) float64 { return predictions(m, [][]float64{at})[1] / variance }, point), 100*tolerance)
	}
}

func TestWarpedBlendIsConsistent(t *testing.T) {
	x, points := cube(1, 30, 3), append(cube(2, 6, 3), []float64{0.3, 1.4, 1.3})
	y := wave(x)
	whole, fewer := rich(t, x, y), rich(t, x[:29], y[:29])
	checkConsistency(t, whole, points, 1e-6)
	near(t, "at the runs", whole.Mean(x), y, 1e-9)
	grown, err := fewer.Condition(x[29:], y[29:], nil)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "conditioned", predictions(grown, points), predictions(whole, points), 1e-9)
	mean, variance := whole.LeaveOneOut()
	near(t, "left out", []float64{mean[29], variance[29]}, predictions(fewer, x[29:]), 1e-9)
}

func TestSameModelOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x, y := sampled(testfunc.Hartmann4, 30, 4, 1)
	var texts [2][]byte
	for i, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		texts[i], _ = json.Marshal(mustFit(t, x, y, Options{}))
	}
	if !bytes.Equal(texts[0], texts[1]) {
		t.Error("the models differ")
	}
}

func TestAnySmallTableGivesFinitePredictions(t *testing.T) {
	if testing.Short() {
		t.Skip("fits many tables")
	}
	value := rapid.OneOf(rapid.SampledFrom([]float64{0, 1, 1 + 1e-9, -3e7, 1e-8, 1e100}), rapid.Float64Range(-1, 1))
	rapid.Check(t, func(r *rapid.T) {
		n, d := rapid.IntRange(1, 14).Draw(r, "n"), rapid.IntRange(1, 3).Draw(r, "d")
		x, y := rapid.SliceOfN(rapid.SliceOfN(value, d, d), n+1, n+1).Draw(r, "x"), rapid.SliceOfN(value, n, n).Draw(r, "y")
		m, err := Fit(t.Context(), x[:n], y, Options{})
		if err != nil {
			r.Fatal(err)
		}
		mean, variance := reloaded(t, m).PredictRuns(x)
		left, _ := m.LeaveOneOut()
		if slices.ContainsFunc(variance, math.IsNaN) || slices.ContainsFunc(slices.Concat(mean, left, []float64{m.LogLikelihood()}), func(v float64) bool { return !num.Finite(v) }) {
			r.Fatal(mean, variance, left, m.LogLikelihood())
		}
	})
}

func TestFitRefuses(t *testing.T) {
	x := cube(1, 3, 2)
	for want, options := range map[string]Options{
		"1 ranges for 2":    {Ranges: []Bounds{{}}},
		"in order":          {Variance: Bounds{2, 1}},
		"noise variance -1": {NoiseVariances: []float64{0, -1, 0}},
		"unknown kernel":    {Kernels: []Kernel{"none"}},
		"more than 3":       {Trends: []Trend{Linear}},
		"exact limit":       {ExactLimit: 3},
	} {
		if _, err := Fit(t.Context(), x, wave(x), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	if _, err := Fit(t.Context(), x, []float64{1, math.NaN(), 2}, Options{}); err == nil {
		t.Error("fitted a NaN")
	}
	ctx, stop := context.WithCancel(t.Context())
	x = cube(1, 300, 2)
	if _, err := Fit(ctx, x, wave(x), Options{ExactLimit: 200, Progress: func(float64) { stop() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("a stopped fit returned %v", err)
	}
}

func TestATrendIsTriedOnALikelyKernel(t *testing.T) {
	// A parabola along one input, and a wave along the other, which only a Gaussian kernel on a quadratic trend takes apart.
	f := func(x []float64) float64 {
		offset := 15*x[1] - 29*x[0]*x[0] + 43*x[0] - 17
		return offset*offset + 10*math.Cos(15*x[0])
	}
	for seed := range 6 {
		x, y := qmc.LatinHypercube(30, 2, rng.New(1, "z", seed)), []float64{}
		for _, point := range x {
			y = append(y, f(point))
		}
		if m, err := Fit(t.Context(), x, y, Options{PlugIn: true}); err != nil || m.Kernel() != Gaussian || m.Trend() != Quadratic {
			t.Errorf("seed %d: %v with a %v trend: %v", seed, m.Kernel(), m.Trend(), err)
		}
	}
}
