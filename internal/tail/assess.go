package tail

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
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
	// Undefined says that the tail leaves a Bregman measure's domain, so that there is no answer.
	Undefined bool
	// Heavy says that the tail may be too heavy to have a mean.
	Heavy bool
	// Unreached says that the model is sure of never passing a threshold, so that more runs would not help.
	Unreached bool
}

// assess gives an interval that misses with the chances below and above.
func (v *view) assess(below, above float64, random *rand.Rand) (Result, error) {
	if v.surrogate.Variance() == 0 {
		return v.constant(below, above), nil
	}
	if v.Counted {
		return v.counted(below, above, random), nil
	}
	block, size, paths := v.affordable(1024, 256), 1024, 512
	if v.state.Rough {
		block, size, paths = 256, 256, 256
	}
	p, err := v.explore(block, random)
	if err != nil {
		return Result{}, err
	}
	g := v.gain(p.edge)
	if g.undefined {
		return Result{Undefined: true}, nil
	}
	errs, err := v.modelErrors(p, g, size, paths, random)
	if err != nil {
		return Result{}, err
	}
	bias := centre(errs)
	stretch, err := v.extrapolation(p.edge)
	if err != nil {
		return Result{}, err
	}
	errs = slices.Repeat(errs, 4)
	for i, e := range errs {
		errs[i] = bias + stretch*v.drawScale(random)*(e-bias)
	}
	slices.Sort(errs)
	scatter := (errs[len(errs)*5/6] - errs[len(errs)/6]) / 2
	value, se, err := v.integrate(p, g, max(scatter/2, v.finest(p, g)), random)
	if err != nil {
		return Result{}, err
	}
	sampling := distuv.StudentsT{Sigma: se, Nu: rounds - 1, Src: random}
	for i := range errs {
		errs[i] += sampling.Rand()
	}
	slices.Sort(errs)
	if v.Sign < 0 && v.Measure != Probability {
		below, above = above, below
	}
	result := Result{Outside: v.outside(p)}
	var lower, higher float64
	result.Failing, lower, higher = v.failureShifts(p, g)
	if result.Heavy = v.Measure == Superquantile && v.tailIndex(p, g) > 0.8; result.Heavy {
		higher = math.Inf(1)
	}
	if v.Measure == Superquantile && v.gauge != nil && v.gauge.blind {
		higher = math.Inf(1)
	}
	// The interval holds both estimates, whatever the simulations' skew.
	low, high := value+lower+min(-reachOf(errs, -1, below), bias, 0), value+higher+max(reachOf(errs, 1, above), bias, 0)
	convert := v.converter(g)
	result.OfMean, result.Expected = convert(value), convert(value+bias)
	result.Low, result.High = min(convert(low), convert(high)), max(convert(low), convert(high))
	if v.Measure == Probability && value == 0 {
		byModel, bySample := v.unseen(p, above)
		result.Unreached = max(result.High, byModel) <= max(bySample, negligible)
		result.High, result.Outside = min(max(result.High, byModel, bySample), 1), 0
	}
	if v.Capped {
		result.OfMean, result.Expected, result.Low = 0, 0, 0
	}
	return result, nil
}

// negligible is a probability too small to spend runs on.
const negligible = 1e-9

// unseen bounds the probability of a threshold that no point of the pool passes. The model may be
// wrong: that bound is Markov's, for errors with Student's tails. Or the tail may lie between the points.
func (v *view) unseen(p *pool, chance float64) (byModel, bySample float64) {
	const freedom, scale, points = 8, 2, 4
	edge, atoms := v.edge(nil), p.atoms()
	for j, sd := range p.sd {
		// This falls as Student's tail does, and lies above it.
		t := (edge - p.mean[j]) / (scale * sd)
		if sd > 0 {
			byModel += p.weight[j] * math.Pow(1+t*t/freedom, -freedom/2) / 2
		}
		atoms[j].weight = 1
	}
	top, count := cut(atoms, points), 0
	for j, mean := range p.mean {
		if mean >= top && count < points {
			bySample, count = bySample+p.weight[j], count+1
		}
	}
	return byModel / chance, max(bySample, 1e-12)
}

// centre is the mean of the errors, or their median if a few wild paths of an unlikely
// rival have carried the mean away from all the rest.
func centre(errs []float64) float64 {
	mean, sorted, n := stat.Mean(errs, nil), slices.Sorted(slices.Values(errs)), len(errs)
	if median := sorted[n/2]; math.Abs(mean-median) > sorted[n-1-n/20]-sorted[n/20] {
		return median
	}
	return mean
}

// constant answers when every run gave one output. The runs then bound only the
// probability of other outputs, as a sample of their size would.
func (v *view) constant(below, above float64) Result {
	_, y := v.surrogate.Runs()
	unseen := 1 - math.Pow(max(below, above), 1/float64(len(y)))
	if float64(len(y)) >= v.state.Space.Count() && !v.state.Stochastic {
		unseen = 0
	}
	value, low, high := y[0], y[0], y[0]
	if v.Measure == Probability {
		value = massAbove([]atom{{v.Sign * y[0], 1}}, v.Sign*v.Threshold)
		return Result{OfMean: value, Expected: value, Low: max(value-unseen, 0), High: min(value+unseen, 1)}
	}
	if unseen > v.Mass || unseen > 0 && v.Measure == Superquantile {
		low, high = min(low, math.Inf(int(v.Sign))), max(high, math.Inf(int(v.Sign)))
	}
	if unseen > 1-v.Mass {
		low, high = min(low, math.Inf(-int(v.Sign))), max(high, math.Inf(-int(v.Sign)))
	}
	return Result{OfMean: value, Expected: value, Low: low, High: high}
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
	if last := 16 / float64(len(errs)); chance < last {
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

// failureShifts returns the probability of the region where the simulator
// fails, and how far the measure moves if all of it is outside the tail, or inside.
func (v *view) failureShifts(p *pool, g gain) (failing, lower, higher float64) {
	chances := v.failures.Chances(p.x)
	if failing = floats.Dot(chances, p.weight); failing == 0 {
		return 0, 0, 0
	}
	base := v.measure(p.atoms(), v.Mass, g)
	working := p.atoms()
	for j := range working {
		working[j].weight *= 1 - chances[j]
	}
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

// tailIndex is Pickands' estimate, deep in the tail of the gain. From 1 up the mean is infinite.
func (v *view) tailIndex(p *pool, g gain) float64 {
	atoms := p.atoms()
	at := func(share float64) float64 { return g.of(cut(atoms, share*v.Mass)) }
	// An infinite mean is reached by ever larger steps, so each of two must show it.
	first, second, third, fourth := at(1), at(0.1), at(0.01), at(0.001)
	return math.Log10(min((third-second)/(second-first), (fourth-third)/(third-second)))
}

func (v *view) outside(p *pool) (share float64) {
	low, high := v.extent()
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

// extent returns the smallest box of model coordinates that holds the runs.
func (v *view) extent() (low, high []float64) {
	x, _ := v.surrogate.Runs()
	low, high = slices.Clone(x[0]), slices.Clone(x[0])
	for _, point := range x {
		for k, m := range point {
			low[k], high[k] = min(low[k], m), max(high[k], m)
		}
	}
	return low, high
}
