package kriging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/rng"
)

// Fit returns a model of the outputs y at the points x.
func Fit(ctx context.Context, x [][]float64, y []float64, options Options) (*Model, error) {
	if len(x) == 0 {
		return nil, errors.New("there are no runs to fit")
	}
	d := len(x[0])
	if d == 0 || d > MaxInputs {
		return nil, fmt.Errorf("a model takes from 1 to %d inputs, not %d", MaxInputs, d)
	}
	if err := cmp.Or(checkRuns(x, y, d), options.check(len(x), d)); err != nil {
		return nil, err
	}
	f := &fitter{ctx: ctx, Options: options, frame: newFrame(x, y, &options), x: clonePoints(x), y: slices.Clone(y)}
	if w := f.Warm; w != nil {
		f.Kernels, f.Trends = []Kernel{w.Kernel()}, []Trend{w.Trend()}
		if f.Noise == ChooseNoise {
			if f.Noise = NoNoise; w.Noise() > 0 {
				f.Noise = EstimateNoise
			}
		}
	}
	if f.Kernels == nil {
		f.Kernels = []Kernel{Matern52, Gaussian, Matern52Product, Matern32}
	}
	if f.Trends == nil {
		f.Trends = []Trend{Constant}
	}
	if f.Trends[0] == Known {
		f.frame.Offset = f.Mean
	}
	s := newSites(&f.frame, x, y, f.NoiseVariances)
	noisy := f.NoiseVariances == nil && (s.conflict || f.Noise == EstimateNoise)
	if noisy {
		s = newSites(&f.frame, x, y, filled(len(y), f.frame.Spread*f.frame.Spread))
	}
	var best *Model
	for _, kernel := range f.Kernels {
		for _, trend := range f.Trends {
			m, err := f.fit(form{kernel, trend, trend.terms(s.x), noisy}, s)
			if err != nil {
				return nil, err
			}
			if best == nil || m.LogLikelihood() > best.LogLikelihood() {
				best = m
			}
		}
	}
	return best, nil
}

type fitter struct {
	Options
	ctx   context.Context
	frame frame
	x     [][]float64
	y     []float64
}

func (f *fitter) fit(shape form, s *sites) (*Model, error) {
	d, spread := len(f.x[0]), f.frame.Spread*f.frame.Spread
	profiled := f.NoiseVariances == nil && f.Variance == Bounds{}
	low, high, start := make([]float64, d+2), make([]float64, d+2), make([]float64, d+2)
	center := math.Log(0.5 * math.Sqrt(float64(d)))
	for k, scale := range f.frame.Scale {
		var b Bounds
		if f.Ranges != nil {
			b = f.Ranges[k]
		}
		if start[k] = center; scale > 0 {
			low[k], high[k] = b.logs(scale, Bounds{1e-3, 1e4})
			if f.Warm != nil && f.Warm.frame.Scale[k] > 0 {
				start[k] = math.Log(f.Warm.Ranges()[k] / scale)
			}
		}
	}
	if shape.noisy {
		low[d], high[d], start[d] = math.Log(1e-12), math.Log(1e4), math.Log(1e-3)
		if f.Warm != nil && f.Warm.Noise() > 0 {
			start[d] = math.Log(f.Warm.Noise() / f.Warm.Variance())
		}
	}
	if !profiled {
		low[d+1], high[d+1] = f.Variance.logs(spread, Bounds{1e-8, 1e10})
	}
	o := newObjective(f.ctx, shape, s, f.Estimator, profiled)
	penalized := func(theta, gradient []float64) float64 {
		value := o.evaluate(theta, gradient)
		for k := 0; f.Estimator == Penalized && k < d; k++ {
			z := (theta[k] - center) / 2
			value += z * z / 2
			gradient[k] += z / 2
		}
		return value
	}
	starts, options := cmp.Or(f.Starts, 3), boxopt.Options{ValueTolerance: 0.01, GradientTolerance: 0.02, MaxStep: 2}
	if f.Warm != nil {
		starts, options.MaxEvaluations, options.FirstStep = 1, 25, 0.2
	}
	best := boxopt.Minimize(penalized, start, low, high, options)
	random := rng.New(0, "kriging starts", 0)
	for range starts - 1 {
		for k := range d {
			start[k] = center - 0.7 + 0.7*random.NormFloat64()
		}
		if result := boxopt.Minimize(penalized, start, low, high, options); result.F < best.F {
			best = result
		}
	}
	o.evaluate(best.X, nil)
	values := exps(best.X)
	p := parameters{
		Kernel: shape.kernel, Trend: shape.trend, Terms: shape.terms, Ranges: values[:d],
		Variance: o.variance, Jitter: leastJitter(len(s.x)), Calibration: 1,
	}
	if profiled && floats.Norm(s.y, math.Inf(1)) < 1e-15*math.Abs(f.frame.Offset)+1e-150 && s.squares == 0 {
		p.Variance = 0
	}
	noise := slices.Clone(f.NoiseVariances)
	if noise == nil {
		if shape.noisy {
			p.Noise = values[d] * p.Variance
		}
		noise = filled(len(f.y), p.Noise*spread)
	}
	return newModel(f.ctx, f.frame, p, f.x, f.y, noise)
}
