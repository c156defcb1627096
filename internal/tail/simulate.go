package tail

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
)

// modelErrors draws the true measure less that of the kriging mean, by
// conditional simulation of each of the surrogate's rivals on a band.
func (v *view) modelErrors(p *pool, g gain, size, paths int, random *rand.Rand) []float64 {
	rivals := v.surrogate.Rivals
	noises := []*noise{v.noise}
	for _, rival := range rivals[1:] {
		noises = append(noises, fitNoise(rival.Model))
	}
	// A rival may have noise where the pool has no score for it.
	scores := make([]float64, len(p.z))
	for j, z := range p.z {
		if scores[j] = z[len(z)-1]; v.noise == nil {
			scores[j] = random.NormFloat64()
		}
	}
	b := v.band(p, v.disagreement(p, noises, scores, random), size, random.Float64())
	if len(b.x) == 0 {
		return make([]float64, paths)
	}
	measure := func(atoms []atom, path []float64) float64 {
		for i, j := range b.index {
			atoms[i] = atom{b.edge + b.gap[i], b.weight[i]}
			if path != nil {
				atoms[i].value += v.Sign*path[i] - p.mean[j]
			}
		}
		return v.measure(atoms, b.mass, g)
	}
	base, seed := measure(make([]atom, len(b.x)), nil), random.Uint64()
	drawn := make([][]float64, len(rivals))
	parallel.For(len(rivals), func(r int) {
		posterior, random, atoms := rivals[r].Model.At(b.x), rng.New(seed, "paths", r), make([]atom, len(b.x))
		for _, path := range posterior.Simulate(random, int(math.Ceil(rivals[r].Weight*float64(paths)))) {
			noises[r].add(path, noises[r].draw(random), b.x, posterior.Mean(), func(i int) float64 { return scores[b.index[i]] })
			drawn[r] = append(drawn[r], measure(atoms, path)-base)
		}
	})
	return slices.Concat(drawn...)
}

// disagreement is the root mean square, over the rivals and their uncertainty,
// of the error in each of the pool's values.
func (v *view) disagreement(p *pool, noises []*noise, scores []float64, random *rand.Rand) []float64 {
	spread := make([]float64, len(p.x))
	for r, rival := range v.surrogate.Rivals {
		mean, variance := rival.Model.Predict(p.x)
		floats.AddScaled(spread, rival.Weight, variance)
		draws := 1
		if noises[r] != nil {
			draws = 1 + int(7*rival.Weight)
		}
		for range draws {
			values := slices.Clone(mean)
			noises[r].add(values, noises[r].draw(random), p.x, mean, func(j int) float64 { return scores[j] })
			for j, value := range values {
				bias := v.Sign*value - p.mean[j]
				spread[j] += rival.Weight * bias * bias / float64(draws)
			}
		}
	}
	for j := range spread {
		spread[j] = math.Sqrt(spread[j])
	}
	return spread
}
