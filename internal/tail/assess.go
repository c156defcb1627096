package tail

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
)

// Result is what the runs say about a question, in the output's units or as a probability.
type Result struct {
	// OfMean is the measure of the kriging mean, and Expected the mean of the
	// measure over conditional simulations.
	OfMean, Expected float64
	// Low and High allow for the model, for sampling and for where the simulator fails.
	Low, High float64
	// Failing is the probability of the region where the simulator fails.
	Failing float64
	// Outside is the share of the tail that lies beyond the runs' range in some input.
	Outside float64
}

// assess gives an interval that misses with the chances below and above.
func (v *view) assess(ctx context.Context, below, above float64, random *rand.Rand) (Result, error) {
	block, size, paths := 2048, 1024, 1024
	if v.state.Rough {
		block, size, paths = 256, 256, 256
	}
	p, err := v.explore(block, random)
	if err != nil {
		return Result{}, err
	}
	g := v.gain(p.edge)
	errs := v.modelErrors(p, g, size, paths, random)
	bias := stat.Mean(errs, nil)
	for i, e := range errs {
		errs[i] = bias + v.surrogate.DrawScale(random)*(e-bias)
	}
	slices.Sort(errs)
	scatter := (errs[len(errs)*5/6] - errs[len(errs)/6]) / 2
	value, se, err := v.integrate(ctx, p, g, scatter/4, random)
	if err != nil {
		return Result{}, err
	}
	noise := distuv.StudentsT{Sigma: se, Nu: rounds - 1, Src: random}
	for i := range errs {
		errs[i] += noise.Rand()
	}
	slices.Sort(errs)
	if v.Sign < 0 && v.Measure != Probability {
		below, above = above, below
	}
	result := Result{Outside: v.outside(p)}
	var lower, higher float64
	result.Failing, lower, higher = v.failureShifts(p, g)
	// The interval holds both estimates, whatever the simulations' skew.
	low, high := value+lower+min(-reachOf(errs, -1, below), bias, 0), value+higher+max(reachOf(errs, 1, above), bias, 0)
	convert := v.converter(g)
	result.OfMean, result.Expected = convert(value), convert(value+bias)
	result.Low, result.High = min(convert(low), convert(high)), max(convert(low), convert(high))
	return result, nil
}

// reachOf is how far the sorted errors go to one side, but for the given chance.
func reachOf(errs []float64, side, chance float64) float64 {
	if chance == 0 {
		return math.Inf(1)
	}
	at := func(chance float64) float64 {
		return side * stat.Quantile(0.5+side*(0.5-chance), stat.LinInterp, errs, nil)
	}
	// Beyond what the simulations resolve, the tail is continued as an exponential.
	if last := 8 / float64(len(errs)); chance < last {
		return at(last) + (at(last)-at(4*last))*math.Log(last/chance)/math.Log(4)
	}
	return at(chance)
}

// converter maps what measure returns to the user's units, and keeps a missing bound missing.
func (v *view) converter(g gain) func(float64) float64 {
	return func(value float64) float64 {
		switch {
		case v.Measure == Probability:
			return min(max(value, 0), 1)
		case math.IsInf(value, 0):
			return v.Sign * value
		case v.Measure == Superquantile:
			return g.output(value)
		}
		return v.output(value)
	}
}

// modelErrors draws the true measure less that of the kriging mean, by
// conditional simulation of each of the surrogate's rivals on a band.
func (v *view) modelErrors(p *pool, g gain, size, paths int, random *rand.Rand) []float64 {
	spread := make([]float64, len(p.x))
	for _, rival := range v.surrogate.Rivals {
		mean, variance := rival.Model.Predict(p.x)
		for j := range spread {
			bias := v.Sign*mean[j] - p.mean[j]
			spread[j] += rival.Weight * (bias*bias + variance[j])
		}
	}
	for j := range spread {
		spread[j] = math.Sqrt(spread[j])
	}
	b := v.band(p, spread, size, random.Float64())
	if len(b.x) == 0 {
		return make([]float64, paths)
	}
	centre := v.surrogate.Mean(b.x)
	measure := func(errs []float64) float64 {
		atoms := make([]atom, len(errs))
		for j, e := range errs {
			atoms[j] = atom{b.edge + b.gap[j] + v.Sign*e, b.weight[j]}
		}
		return v.measure(atoms, b.mass, g)
	}
	base, seed := measure(make([]float64, len(centre))), random.Uint64()
	drawn := make([][]float64, len(v.surrogate.Rivals))
	parallel.For(len(drawn), func(r int) {
		rival, random := v.surrogate.Rivals[r], rng.New(seed, "paths", r)
		posterior := rival.Model.At(b.x)
		for _, path := range posterior.Simulate(random, int(math.Ceil(rival.Weight*float64(paths)))) {
			floats.Sub(path, centre)
			drawn[r] = append(drawn[r], measure(path)-base)
		}
	})
	return slices.Concat(drawn...)
}

// failureShifts returns the probability of the region where the simulator
// fails, and how far the measure moves if all of it is outside the tail, or inside.
func (v *view) failureShifts(p *pool, g gain) (failing, lower, higher float64) {
	chances := v.failures.Chances(p.x)
	if failing = floats.Dot(chances, p.weight); failing == 0 {
		return 0, 0, 0
	}
	working := p.atoms()
	for j := range working {
		working[j].weight *= 1 - chances[j]
	}
	base := v.measure(p.atoms(), v.Mass, g)
	lower, higher = v.measure(working, v.Mass, g)-base, math.Inf(1)
	switch {
	case v.Measure == Probability:
		higher = lower + failing
	case v.Measure == Quantile && failing < v.Mass:
		higher = cut(working, v.Mass-failing) - base
	}
	if v.Measure != Probability && failing > 1-v.Mass {
		lower = math.Inf(-1)
	}
	return min(failing, 1), min(lower, 0), max(higher, 0)
}

func (v *view) outside(p *pool) (share float64) {
	low, high := v.surrogate.Extent()
	for j, weight := range p.tailWeights(0) {
		for k, m := range p.x[j] {
			if m < low[k] || m > high[k] {
				share += weight
				break
			}
		}
	}
	return min(share, 1)
}
