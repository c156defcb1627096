package tail

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
	"example.com/sonde/risk"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// The slow twin fits a new model for each of many outputs of the candidate run, and measures that model.
func TestCriteriaAgreeWithRefitting(t *testing.T) {
	random := rng.New(1, "twin", 0)
	x, points := qmc.LatinHypercube(8, 2, random), qmc.LatinHypercube(60, 2, random)
	var y []float64
	for _, point := range x {
		y = append(y, testfunc.Branin(point))
	}
	fit := func(x [][]float64, y []float64) *kriging.Model {
		model, err := kriging.Fit(t.Context(), x, y, kriging.Options{
			Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.NoNoise, PlugIn: true, Starts: 1,
			Ranges: []kriging.Bounds{kriging.Fixed(0.5), kriging.Fixed(0.7)}, Variance: kriging.Fixed(3000),
		})
		if err != nil {
			t.Fatal(err)
		}
		return model
	}
	const mass, threshold = 9.5, 90.0
	model, candidate := fit(x, y), []float64{0.7, 0.85}
	mean, variance := model.Predict([][]float64{candidate})

	var quantiles, superquantiles, masses, excesses, weights []float64
	for z := -6.0; z <= 6; z += 0.02 {
		next := fit(append(slices.Clip(x), candidate), append(slices.Clip(y), mean[0]+z*math.Sqrt(variance[0])))
		means, variances := next.Predict(points)
		var atoms []atom
		for _, m := range means {
			atoms = append(atoms, atom{m, 1})
		}
		above := func(level float64) (sum float64) {
			for j, m := range means {
				sum += special.NormalCDF((m - level) / math.Sqrt(variances[j]))
			}
			return sum
		}
		level, top := sortedTop(atoms, mass)
		quantiles, superquantiles, weights = append(quantiles, level), append(superquantiles, top), append(weights, special.NormalPDF(z))
		masses, excesses = append(masses, above(threshold)), append(excesses, above(level))
	}

	b := band{x: points, gap: model.Mean(points), weight: slices.Repeat([]float64{1}, len(points)), edge: threshold, mass: mass}
	floats.AddConst(-threshold, b.gap)
	for _, c := range []struct {
		measure         Measure
		rule            Rule
		want, tolerance float64
	}{
		{Quantile, ByVariance, stat.PopVariance(quantiles, weights), 1e-3},
		{Quantile, ByProbability, 1 / math.Abs(stat.Mean(excesses, weights)-mass), 1e-2},
		{Superquantile, ByVariance, stat.PopVariance(superquantiles, weights), 1e-3},
		{Probability, ByVariance, stat.PopVariance(masses, weights), 2e-2},
	} {
		v := view{Question{Measure: c.measure, Sign: 1, Generator: risk.Classical}, &Subject{surrogate: &study.Surrogate{Model: model}}}
		if got := math.Exp(v.criterionOn(b, c.rule).Score([][]float64{candidate})[0]); math.Abs(got/c.want-1) > c.tolerance {
			t.Errorf("measure %d by rule %d scores %v, and by refitting %v", c.measure, c.rule, got, c.want)
		}
	}
}

func TestSmoothMassOfANormalTail(t *testing.T) {
	random := rng.New(1, "smooth", 0)
	const n = 4096
	var atoms []atom
	for range rounds {
		for _, u := range qmc.LatinHypercube(n, 1, random) {
			atoms = append(atoms, atom{special.NormalQuantile(u[0]), 1.0 / (rounds * n)})
		}
	}
	mass, density, se := smoothMass(atoms, 1)
	if miss := math.Abs(mass - special.NormalCDF(-1)); miss > 4*se || se > 1e-5 || math.Abs(density-special.NormalPDF(1)) > 1e-3 {
		t.Errorf("the mass is %v ± %v and the density %v", mass, se, density)
	}
}

func TestNoiseFindsSkewAndSpread(t *testing.T) {
	random := rng.New(1, "noise", 0)
	x := qmc.LatinHypercube(400, 1, random)
	var y []float64
	for _, point := range x {
		y = append(y, math.Exp(point[0])*(random.ExpFloat64()-1))
	}
	model, err := kriging.Fit(t.Context(), x, y, kriging.Options{
		Kernels: []kriging.Kernel{kriging.Gaussian}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.EstimateNoise,
		Ranges: []kriging.Bounds{kriging.Fixed(1)}, PlugIn: true, Starts: 1,
	})
	if err != nil {
		t.Fatal(err)
	}
	n, _ := fitNoise(t.Context(), model)
	got := make([]float64, 2)
	n.add(got, n.likeliest(), [][]float64{{0.2}, {0.8}}, []float64{0, 0}, func(int) float64 { return special.NormalQuantile(0.99) })
	// A normal law of one deviation would give 4.2 at both.
	for i, at := range []float64{0.2, 0.8} {
		if want := math.Exp(at) * (math.Log(100) - 1); math.Abs(got[i]/want-1) > 0.25 {
			t.Errorf("the 99%% quantile at %v is %v, want %v", at, got[i], want)
		}
	}
}
