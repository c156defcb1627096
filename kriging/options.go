package kriging

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/num"
)

// Limits on a model.
const (
	MaxInputs = 200
	MaxRuns   = 1_000_000
	// MaxTerms bounds the coefficients of a trend.
	MaxTerms = 500
	// MaxStarts and MaxExactLimit bound Options.Starts and Options.ExactLimit.
	MaxStarts     = 1000
	MaxExactLimit = 20_000
)

// DefaultExactLimit is the default of Options.ExactLimit.
const DefaultExactLimit = 5000

// Noise says whether outputs carry noise of an unknown size.
type Noise int

// The choices of noise. Runs that repeat a point with different outputs are noisy whatever the choice.
const (
	// ChooseNoise lets the data decide.
	ChooseNoise Noise = iota
	// NoNoise makes the model pass through the runs.
	NoNoise
	// EstimateNoise estimates one variance for all runs.
	EstimateNoise
)

var noiseNames = []string{"auto", "none", "estimate"}

func (n Noise) String() string { return name(noiseNames, int(n)) }

// MarshalText returns the choice's name.
func (n Noise) MarshalText() ([]byte, error) { return []byte(n.String()), nil }

// UnmarshalText reads a choice's name.
func (n *Noise) UnmarshalText(text []byte) error { return parse(n, "noise", noiseNames, text) }

// An Estimator is what the search for the parameters maximises.
type Estimator int

// The estimators.
const (
	// Penalized is the restricted likelihood with a weak prior on the ranges, which steadies fits to few runs.
	Penalized Estimator = iota
	// Likelihood is the plain likelihood.
	Likelihood
	// Restricted is the likelihood of what the trend leaves.
	Restricted
	// LeaveOneOut is the density of each run as the others predict it.
	LeaveOneOut
)

var estimatorNames = []string{"penalized", "likelihood", "restricted", "leave-one-out"}

func (e Estimator) String() string { return name(estimatorNames, int(e)) }

// MarshalText returns the estimator's name.
func (e Estimator) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads an estimator's name.
func (e *Estimator) UnmarshalText(text []byte) error {
	return parse(e, "estimator", estimatorNames, text)
}

// Bounds limit a positive parameter. A side left at zero takes its default, and equal sides fix the parameter.
type Bounds struct{ Low, High float64 }

// Fixed returns the bounds that fix a parameter.
func Fixed(value float64) Bounds { return Bounds{value, value} }

func (b Bounds) valid() bool {
	return b.Low >= 0 && b.High >= 0 && num.Finite(b.Low+b.High) && (b.High == 0 || b.Low <= b.High)
}

func (b Bounds) fixed() bool { return b.Low > 0 && b.Low == b.High }

// logs returns the logarithms of the bounds over unit. The defaults are already over unit.
func (b Bounds) logs(unit float64, defaults Bounds) (low, high float64) {
	low, high = defaults.Low, defaults.High
	if b.Low > 0 {
		low = b.Low / unit
		high = max(high, low)
	}
	if b.High > 0 {
		high = b.High / unit
		low = min(low, high)
	}
	// Nothing changes beyond these, and the equations would overflow.
	return math.Log(min(max(low, 1e-50), 1e50)), math.Log(min(max(high, 1e-50), 1e50))
}

// Options steer Fit. The zero value chooses everything from the data. All
// quantities are in the units of the inputs and the output.
type Options struct {
	// Kernels and Trends list what Fit may choose from. One entry fixes the choice.
	Kernels []Kernel
	Trends  []Trend
	// Plain asks for one process of the output as it is. Without it, a Penalized
	// fit that chooses its kernel may model a logarithm of the output, bend the
	// inputs, and average the means of the models that the runs cannot tell apart.
	Plain bool
	// Bend estimates a smooth rising map of each input along with its range, for
	// a response that changes faster at one end of an input than at the other.
	Bend bool
	// Mean is the value of the Known trend.
	Mean float64

	Noise Noise
	// NoiseVariances gives each run's known noise, and overrides Noise.
	NoiseVariances []float64

	Estimator Estimator
	// Ranges bounds each input's range: by default from 0.001 to 10,000 times
	// its scale, or a million times for Likelihood.
	Ranges []Bounds
	// RangePrior, if set, takes the logarithms of the ranges over their scales. It
	// returns minus their log density and adds its gradient to gradient. It is added
	// to any estimator, in place of Penalized's own, and is called concurrently.
	RangePrior func(logRanges, gradient []float64) float64
	// Variance bounds the variance of the response around its trend.
	Variance Bounds
	// Scale gives the width of each input's domain: by default, that of the runs.
	Scale []float64

	// Starts is the number of searches for the parameters: by default more with few runs.
	Starts int
	// Warm is an earlier model of the same response. Fit keeps its kernel and trend,
	// whether it is bent, and whether it has noise unless Noise says, and makes one
	// short search from its parameters. It implies Plain and PlugIn.
	Warm *Model
	// PlugIn treats the estimated parameters as exact, as every estimator but
	// Penalized does. Without it, Fit scales the model's variances to the errors
	// that it makes on runs held out of the estimation.
	PlugIn bool

	// ExactLimit is the most distinct points that are fitted without Vecchia's approximation.
	ExactLimit int
	// Progress, if set, is told what share of the work is done, from one goroutine at a time.
	Progress func(share float64)
}

func (o *Options) check(n, d int) error {
	switch {
	case slices.ContainsFunc(o.Kernels, func(k Kernel) bool { return !k.defined() }),
		slices.ContainsFunc(o.Trends, func(t Trend) bool { return !named(trendNames, int(t)) }),
		!named(noiseNames, int(o.Noise)), !named(estimatorNames, int(o.Estimator)):
		return errors.New("unknown kernel, trend, noise or estimator")
	case !moderate(o.Mean):
		return errors.New("the known mean is not a number between -1e150 and 1e150")
	case slices.ContainsFunc(o.Trends, func(t Trend) bool { return t.size(d) > MaxTerms }):
		return fmt.Errorf("a quadratic trend in %d inputs has %d coefficients, and the limit is %d", d, Quadratic.size(d), MaxTerms)
	case o.Ranges != nil && len(o.Ranges) != d:
		return fmt.Errorf("%d ranges for %d inputs", len(o.Ranges), d)
	case !o.Variance.valid() || slices.ContainsFunc(o.Ranges, func(b Bounds) bool { return !b.valid() }):
		return errors.New("bounds must be positive, finite and in order")
	case o.Scale != nil && len(o.Scale) != d:
		return fmt.Errorf("%d scales for %d inputs", len(o.Scale), d)
	case slices.ContainsFunc(o.Scale, notSize):
		return errors.New("a scale is negative or not finite")
	case o.Warm != nil && o.Warm.Dim() != d:
		return fmt.Errorf("the warm model has %d inputs, and the runs %d", o.Warm.Dim(), d)
	case o.Starts < 0 || o.Starts > MaxStarts:
		return fmt.Errorf("the number of starts must be from 1 to %d, not %d", MaxStarts, o.Starts)
	case o.ExactLimit != 0 && (o.ExactLimit < leastExactLimit || o.ExactLimit > MaxExactLimit):
		return fmt.Errorf("the exact limit must be from %d to %d, not %d", leastExactLimit, MaxExactLimit, o.ExactLimit)
	}
	return checkNoise(o.NoiseVariances, n)
}

func checkNoise(variances []float64, n int) error {
	if variances != nil && len(variances) != n {
		return fmt.Errorf("%d noise variances for %d runs", len(variances), n)
	}
	if i := slices.IndexFunc(variances, notSize); i >= 0 {
		return fmt.Errorf("run %d has the noise variance %g", i+1, variances[i])
	}
	return nil
}

func checkRuns(x [][]float64, y []float64, d int) error {
	if d == 0 || d > MaxInputs {
		return fmt.Errorf("a model takes from 1 to %d inputs, not %d", MaxInputs, d)
	}
	if len(x) > MaxRuns {
		return fmt.Errorf("a model takes at most %d runs, not %d", MaxRuns, len(x))
	}
	if len(x) != len(y) {
		return fmt.Errorf("%d points for %d outputs", len(x), len(y))
	}
	for i, point := range x {
		if len(point) != d {
			return fmt.Errorf("run %d has %d inputs, not %d", i+1, len(point), d)
		}
		if !moderate(y[i]) || slices.ContainsFunc(point, func(v float64) bool { return !moderate(v) }) {
			return fmt.Errorf("run %d has a value that is not a number between -1e150 and 1e150", i+1)
		}
	}
	return nil
}

func notSize(v float64) bool  { return v < 0 || !num.Finite(v) }
func moderate(v float64) bool { return math.Abs(v) <= 1e150 }
