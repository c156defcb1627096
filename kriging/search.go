package kriging

import (
	"cmp"
	"math"
	"slices"

	"example.com/sonde/internal/rng"
)

// A candidate is a form with the parameters that a search found for it.
type candidate struct {
	form
	theta []float64
	warp  warp
	// value is the estimator's minimum, or +Inf if the equations had no solution.
	value, variance float64
	// squaredError is the mean of the leave-one-out errors' squares, in the frame.
	squaredError float64
	// score ranks candidates, the lowest first, and weight is a share of the model's mean.
	score, weight float64
}

func (c *candidate) parameters(sites int) parameters {
	d := (len(c.theta) - extras) / 2
	p := parameters{
		Kernel: c.kernel, Trend: c.trend, Terms: c.terms, Ranges: exps(c.theta[:d]), Bends: c.bends(c.theta),
		Variance: c.variance, Jitter: leastJitter(sites), Weight: c.weight,
	}
	if c.noisy {
		p.Noise = math.Exp(c.theta[d+logNugget]) * p.Variance
	}
	return p
}

// usualLogRange is about that of a response whose every input matters.
func usualLogRange(d int) float64 { return math.Log(0.5 * math.Sqrt(float64(d))) }

const leastLogNugget, usualLogNugget, mostLogNugget = -12 * math.Ln10, -3 * math.Ln10, 4 * math.Ln10

// start returns the θ of the warm model, or else the usual one.
func (f *fitter) start() []float64 {
	d := f.dim()
	theta := make([]float64, 2*d+extras)
	for k, scale := range f.frame.Scale {
		if theta[k] = usualLogRange(f.varying()); f.Warm != nil && scale > 0 && f.Warm.frame.Scale[k] > 0 {
			theta[k] = math.Log(f.Warm.parameters.Ranges[k] * f.Warm.frame.Scale[k] / scale)
		}
	}
	theta[d+logNugget] = usualLogNugget
	if w := f.Warm; w != nil {
		copy(theta[d+extras:], w.parameters.Bends)
		if w.parameters.Noise > 0 {
			theta[d+logNugget] = math.Log(w.parameters.Noise / w.parameters.Variance)
		}
		if w.Variance() > 0 {
			theta[d+logVariance] = math.Log(w.Variance() / f.frame.Spread / f.frame.Spread)
		}
	}
	return theta
}

// coldStarts returns some θs that owe nothing to any fit.
func (f *fitter) coldStarts(count int) [][]float64 {
	starts, random := [][]float64{f.start()}, rng.New(0, "kriging starts", 0)
	for i := 1; i < count; i++ {
		theta := f.start()
		for k := range f.dim() {
			if theta[k]--; i > 1 {
				theta[k] += 0.3 + 0.8*random.NormFloat64()
			}
		}
		starts = append(starts, theta)
	}
	return starts
}

// bounds returns those of θ. What a form lacks is held at 0.
func (f *fitter) bounds(shape form) (low, high []float64) {
	d := f.dim()
	low, high = make([]float64, 2*d+extras), make([]float64, 2*d+extras)
	usual := Bounds{1e-3, 1e4}
	if f.Estimator == Likelihood {
		// Its maximum is what other programs report, and for an idle input that is at infinity.
		usual.High = 1e6
	}
	for k, scale := range f.frame.Scale {
		if scale == 0 {
			continue
		}
		var b Bounds
		if f.Ranges != nil {
			b = f.Ranges[k]
		}
		if low[k], high[k] = b.logs(scale, usual); shape.bent {
			low[d+extras+k], high[d+extras+k] = -mostBend, mostBend
		}
	}
	if shape.noisy {
		low[d+logNugget], high[d+logNugget] = leastLogNugget, mostLogNugget
	}
	if !f.profiled() {
		low[d+logVariance], high[d+logVariance] = f.Variance.logs(f.frame.Spread*f.frame.Spread, Bounds{1e-8, 1e10})
	}
	if shape.warped {
		low[d+warpAngle], high[d+warpAngle] = f.angles[0], f.angles[1]
		if !f.steep {
			low[d+warpAngle], high[d+warpAngle] = max(f.angles[0], -mildAngle), min(f.angles[1], mildAngle)
		}
	}
	return low, high
}

// prior returns minus the log density of θ, and adds its gradient.
func (f *fitter) prior(shape form, theta, gradient []float64) (value float64) {
	d := f.dim()
	byBend := shape.bends(gradient)
	for k, bend := range shape.bends(theta) {
		const deviation = 0.45
		value += bend * bend / (2 * deviation * deviation)
		byBend[k] += bend / (deviation * deviation)
	}
	if f.RangePrior != nil {
		return value + f.RangePrior(theta[:d], gradient[:d])
	}
	usual := usualLogRange(f.varying()) - 0.3
	for k, scale := range f.frame.Scale {
		if f.Estimator != Penalized || scale == 0 {
			continue
		}
		// The tail of long ranges is heavy, because many inputs hardly matter.
		if z := theta[k] - usual; z < 0 {
			value, gradient[k] = value+z*z/2, gradient[k]+z
		} else {
			value, gradient[k] = value+0.7*math.Log1p(z*z/2), gradient[k]+0.7*z/(1+z*z/2)
		}
	}
	return value
}

// informPrior adds the prior's second derivatives to a matrix's diagonal, where they are positive.
func (f *fitter) informPrior(shape form, theta []float64, matrix [][]float64) {
	const step = 0.01
	moved, base, gradient := slices.Clone(theta), make([]float64, len(theta)), make([]float64, len(theta))
	f.prior(shape, theta, base)
	for k := range theta {
		clear(gradient)
		moved[k] += step
		f.prior(shape, moved, gradient)
		moved[k], matrix[k][k] = theta[k], matrix[k][k]+max(gradient[k]-base[k], 0)/step
	}
}

// A job is a search for a form's parameters from one θ.
type job struct {
	form
	start []float64
	// heldWarp says that the start's warp stays.
	heldWarp bool
	// A field of effort that is left at zero takes its default.
	effort
}

// search does a job on some sites, and returns the objective that it used.
func (f *fitter) search(j job, s *sites) (*candidate, *objective) {
	j.terms = j.trend.terms(s.x)
	o := newObjective(f.ctx, j.form, s, f.Estimator, f.profiled())
	if j.warped {
		o.warp = f.span
	}
	low, high := f.bounds(j.form)
	if at := f.dim() + warpAngle; j.heldWarp {
		low[at], high[at] = j.start[at], j.start[at]
	}
	// With many runs, a unit of log-likelihood is a small change in the predictions.
	j.tolerance = max(j.tolerance, 0.01, 0.01*math.Pow(float64(len(s.y))/500, 2))
	j.evaluations = cmp.Or(j.evaluations, 100)
	fixed := slices.Equal(low, high)
	theta, value := descent{
		low: low, high: high, effort: j.effort,
		evaluate: func(theta, gradient []float64) float64 {
			f.meter.step(0.05)
			if fixed {
				return o.evaluate(theta, nil) + f.prior(j.form, theta, gradient)
			}
			return o.evaluate(theta, gradient) + f.prior(j.form, theta, gradient)
		},
		inform: func(theta []float64, matrix [][]float64) {
			if o.inform(matrix, 1); o.profiled {
				profile(matrix, f.dim()+logVariance)
			}
			f.informPrior(j.form, theta, matrix)
		},
	}.from(j.start)
	return &candidate{form: j.form, theta: theta, warp: o.warp, value: value, variance: o.variance, score: value, weight: 1}, o
}

func byScore(a, b *candidate) int { return cmp.Compare(a.score, b.score) }
