package tail

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/domain"
)

// counted answers a Counted question by the mean of the model over the input law. Its
// interval is Clopper and Pearson's, for the number of draws that would give the model's doubt.
func (v *view) counted(below, above float64, random *rand.Rand) Result {
	points := domain.New(v.state.Space).Sample(512, random)
	var means, weights []float64
	for _, rival := range v.surrogate.Rivals {
		for _, path := range rival.Model.At(points).Simulate(random, 256) {
			means, weights = append(means, stat.Mean(path, nil)), append(weights, rival.Weight)
		}
	}
	value, variance := stat.PopMeanVariance(means, weights)
	runs := float64(v.surrogate.Len())
	// A model of zeros and ones may stray past them.
	value = min(max(value, 0.1/runs), 1-0.1/runs)
	// Its one level of noise is too low where runs pass by chance, and too high where none does.
	draws := min(max(value*(1-value)/variance, runs/4), runs)
	failing := stat.Mean(v.failures.Chances(points), nil)
	return Result{
		OfMean: value, Expected: value, Failing: failing,
		Low:  max(distuv.Beta{Alpha: draws * value, Beta: draws*(1-value) + 1}.Quantile(below)-failing, 0),
		High: min(distuv.Beta{Alpha: draws*value + 1, Beta: draws * (1 - value)}.Quantile(1-above)+failing, 1),
	}
}
