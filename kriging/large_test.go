package kriging

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/testfunc"
)

// smallLarge returns a large model of few runs, with fixed parameters. Its first runs are the anchors.
func smallLarge(t *testing.T, x [][]float64, y []float64, anchors, neighbors int) *Model {
	options := fixedOptions(Matern52, Linear, nil)
	f := newFrame(cube(1, 30, 3), wave(cube(1, 30, 3)), &options)
	m, err := newFitter(t.Context(), options, f, runs{X: x[:anchors], Y: y[:anchors]}, newMeter(nil)).fitExact()
	if err != nil {
		t.Fatal(err)
	}
	p := parameters{Kernel: Matern32, Trend: Known, Ranges: []float64{0.2, 0.3, 0.4}, Variance: 0.3, Noise: 1e-3, Jitter: 1e-14, Weight: 1}
	m.local = newLocal(t.Context(), m, runs{x, y, num.Filled(len(y), m.squared(p.Noise))}, p, neighbors, indices(anchors))
	return m
}

func TestLargeModelIsConsistent(t *testing.T) {
	x, points := cube(1, 110, 3), append(cube(2, 5, 3), []float64{0.3, 1.4, 1.3})
	y := wave(x)
	whole := smallLarge(t, x, y, 30, 25)
	checkConsistency(t, whole, points, 1e-6)

	grown, err := smallLarge(t, x[:100], y[:100], 30, 25).Condition(x[100:], y[100:], nil)
	if err != nil {
		t.Fatal(err)
	}
	near(t, "conditioned", predictions(grown, points), predictions(whole, points), 1e-9)

	mean, variance := whole.LeaveOneOut()
	for i, anchors := range map[int]int{3: 29, 70: 30} {
		wantMean, wantVariance := smallLarge(t, slices.Concat(x[:i], x[i+1:]), slices.Concat(y[:i], y[i+1:]), anchors, 25).PredictRuns(x[i : i+1])
		near(t, "left out", []float64{mean[i], variance[i]}, append(wantMean, wantVariance...), 1e-9)
	}
}

func TestVecchiaIsExactWithAllNeighbors(t *testing.T) {
	x, points := cube(1, 100, 3), cube(2, 7, 3)
	m := smallLarge(t, x, wave(x), 30, len(x))
	m.parameters.Variance = 1e-9
	l := m.local
	f := m.frame
	f.Offset = 0
	left := floats.ScaleTo(make([]float64, len(x)), f.Spread, l.sites.y)
	exact, err := newModel(t.Context(), f, runs{x, left, l.runs.Noise}, []parameters{l.parameters})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "log-likelihood", []float64{m.LogLikelihood()}, []float64{exact.LogLikelihood()}, 1e-9)
	p, want := m.At(points), exact.At(points)
	near(t, "covariance", slices.Concat(p.Covariance(p)...), slices.Concat(want.Covariance(want)...), 1e-9)

	v := newVecchia(t.Context(), form{kernel: Matern32, trend: Known, noisy: true}, l.sites, groups(l.tree, l.metric, l.sites.x, 3), true)
	theta, gradient := []float64{-1, -0.5, -0.8, 1, 0, 0, 0, 0, 0}, make([]float64, 9)
	v.evaluate(theta, gradient)
	near(t, "gradient", gradient, differences(func(at []float64) float64 { return v.evaluate(at, make([]float64, 9)) }, theta), 1e-5)
}

func TestLargeFitBeatsItsGuide(t *testing.T) {
	if testing.Short() {
		t.Skip("fits 1,200 runs")
	}
	x, y := sampled(testfunc.Hartmann4, 1200, 4, 1)
	points, truth := sampled(testfunc.Hartmann4, 400, 4, 2)
	var shares []float64
	m := mustFit(t, x, y, Options{ExactLimit: 200, Progress: func(share float64) { shares = append(shares, share) }})
	mean, variance := m.PredictRuns(points)
	inside := 0
	for i := range truth {
		if math.Abs(mean[i]-truth[i]) <= 1.96*math.Sqrt(variance[i]) {
			inside++
		}
	}
	if own, base := relativeError(m, points, truth), relativeError(m.Guide(), points, truth); m.Neighbors() == 0 || m.Len() != 1200 || own > base/2 || inside < 360 || inside > 396 {
		t.Errorf("error %.3g against the guide's %.3g, with %d of 400 in their intervals", own, base, inside)
	}
	if !slices.IsSorted(shares) || shares[len(shares)-1] < 0.9 || shares[len(shares)-1] > 1 {
		t.Errorf("progress falls back, or ends at %g", shares[len(shares)-1])
	}
}

func TestJuryStandsForAllSites(t *testing.T) {
	left := wave(cube(1, 5000, 3))
	left[77] = 300
	j, sum := newJury(left, []int{4, 9}, 300), 0.0
	for i, site := range j.sites {
		sum += j.weights[i] * left[site] * left[site]
	}
	if len(j.sites) > 450 || !slices.Contains(j.sites, 9) || !slices.Contains(j.sites, 77) {
		t.Errorf("the jury is %v", j.sites)
	}
	near(t, "count and squares", []float64{floats.Sum(j.weights), sum}, []float64{5000, floats.Dot(left, left)}, 0.003)
}
