package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/kriging"
)

// A form is a fitted kind of model. Its score is the log density of the outputs
// in their own units, less a price for each part beyond the plainest.
type form struct {
	model *kriging.Model
	warp  Warp
	score float64
	err   error
}

// with adds runs, and keeps the parameters and the score.
func (f form) with(d data) form {
	y, _ := f.warp.apply(d.y)
	var noise []float64
	if d.ranges != nil {
		y, noise = d.standIns(f.model, f.warp)
	}
	if f.model, f.err = f.model.Condition(d.x, y, noise); f.err != nil {
		f.score = math.Inf(-1)
	}
	return f
}

const (
	warpPrice  = 3
	noisePrice = 2
	bendPrice  = 0.5
)

type fitter struct {
	ctx        context.Context
	scale      []float64
	stochastic bool
	// coarse says that the runs give only ranges, behind which an input's effect can hide.
	coarse bool
	habits
}

func (s *State) fitter(ctx context.Context) fitter {
	return fitter{ctx: ctx, scale: num.Filled(s.Space.ModelDim(), 1), stochastic: s.Stochastic, habits: s.habits}
}

func (f fitter) fit(d data, warp Warp, options kriging.Options) form {
	if d.ranges != nil {
		return f.propagate(d, warp, options)
	}
	y, score := warp.apply(d.y)
	options.Scale, options.PlugIn = f.scale, true
	if options.Estimator = kriging.Restricted; f.optima {
		options.RangePrior = AlikeRanges
	} else if f.coarse {
		options.RangePrior = faintlyAlikeRanges
	}
	if noisy := options.Noise == kriging.EstimateNoise || options.Warm != nil && options.Warm.Noise() > 0; noisy && options.Ranges == nil {
		// Shorter ranges would pass noise off as part of the response.
		options.Ranges = slices.Repeat([]kriging.Bounds{{Low: 0.1}}, len(f.scale))
	}
	model, err := kriging.Fit(f.ctx, d.x, y, options)
	if err != nil {
		return form{score: math.Inf(-1), err: err}
	}
	if warp != (Warp{}) {
		score -= warpPrice
	}
	if model.Noise() > 0 {
		score -= noisePrice
	}
	if model.Trend() == kriging.Linear {
		score -= float64(model.Dim())
	}
	for _, bend := range model.Bends() {
		score -= bendPrice + 2.5*bend*bend
	}
	return form{model: model, warp: warp, score: score + min(model.LogLikelihood(), math.MaxFloat32)}
}

func (f fitter) fresh(d data, warp Warp, kernel kriging.Kernel, trend kriging.Trend, noisy bool) form {
	options := kriging.Options{Kernels: []kriging.Kernel{kernel}, Trends: []kriging.Trend{trend}, Noise: kriging.NoNoise, Starts: 1}
	if noisy || f.stochastic {
		options.Noise = kriging.EstimateNoise
	}
	return f.fit(d, warp, options)
}

func (f fitter) refit(d data, old form, warp Warp) form {
	return f.fit(d, warp, kriging.Options{Warm: old.model})
}

// rewarp changes the warp and holds the kernel's ranges, which takes no search for them.
func (f fitter) rewarp(d data, old form, warp Warp) form {
	return f.fit(d, warp, kriging.Options{Warm: old.model, Ranges: heldRanges(old.model)})
}

func heldRanges(model *kriging.Model) (held []kriging.Bounds) {
	for _, r := range model.Ranges() {
		held = append(held, kriging.Fixed(min(r, 1e4)))
	}
	return held
}

// all runs the fits in parallel and ranks them.
func (f fitter) all(fits ...func() form) ([]form, error) {
	forms := make([]form, len(fits))
	parallel.For(len(fits), func(i int) { forms[i] = fits[i]() })
	return f.ranked(forms)
}

func (f fitter) each(old []form, change func(form) form) ([]form, error) {
	forms := make([]form, len(old))
	parallel.For(len(old), func(i int) { forms[i] = change(old[i]) })
	return f.ranked(forms)
}

// extended adds runs to each form.
func (f fitter) extended(forms []form, d data) (_ []form, err error) {
	for at := 0; at < len(d.y) && err == nil; at += mostAtOnce {
		part := d.part(at, min(at+mostAtOnce, len(d.y)))
		forms, err = f.each(forms, func(old form) form { return old.with(part) })
	}
	return forms, err
}

// ranked returns the forms that could be fitted, best first.
func (f fitter) ranked(forms []form) ([]form, error) {
	slices.SortStableFunc(forms, func(a, b form) int { return cmp.Compare(b.score, a.score) })
	if err := cmp.Or(f.ctx.Err(), forms[0].err); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(forms, func(f form) bool { return f.err != nil }), nil
}

// smoothest fits the two smoothest kernels.
func (f fitter) smoothest(d data, warp Warp) ([]form, error) {
	return f.all(
		func() form { return f.fresh(d, warp, kriging.Gaussian, kriging.Constant, false) },
		func() form { return f.fresh(d, warp, kriging.Matern52, kriging.Constant, false) },
	)
}

// warped returns the smoothest kernels under the warp that suits them best.
func (f fitter) warped(d data) ([]form, error) {
	forms, err := f.smoothest(d, Warp{})
	if err != nil || f.unwarped {
		return forms, err
	}
	sides, _ := f.all(func() form { return f.bestWarp(d, forms[0], 1) }, func() form { return f.bestWarp(d, forms[0], -1) })
	if len(sides) == 0 || sides[0].warp == (Warp{}) || sides[0].score <= forms[0].score-warpPrice {
		return forms, f.ctx.Err()
	}
	warped, err := f.smoothest(d, sides[0].warp)
	if err != nil {
		return nil, err
	}
	warp := f.bestWarp(d, warped[0], warped[0].warp.side).warp
	if warped, err = f.each(warped, func(old form) form { return f.refit(d, old, warp) }); err == nil && warped[0].score > forms[0].score {
		return warped, nil
	}
	return forms, f.ctx.Err()
}

// compare chooses the warp, then fits each kind of model under it, and the two best again with bent inputs.
func (f fitter) compare(d data) (forms []form, err error) {
	if d.ranges == nil || f.unwarped {
		forms, err = f.warped(d)
	} else if forms, err = f.warped(distinct(d)); err == nil {
		forms, err = f.smoothest(d, forms[0].warp)
	}
	if err != nil {
		return nil, err
	}
	with := func(warp Warp, kernel kriging.Kernel, trend kriging.Trend, noisy bool) func() form {
		return func() form { return f.fresh(d, warp, kernel, trend, noisy) }
	}
	warp, kernel := forms[0].warp, forms[0].model.Kernel()
	fits := []func() form{with(warp, kriging.Matern32, kriging.Constant, false), with(warp, kriging.Matern52Product, kriging.Constant, false)}
	if len(d.y) > 2*len(f.scale)+4 {
		fits = append(fits, with(warp, kernel, kriging.Linear, false))
	}
	mayBeNoisy := !f.stochastic && d.ranges == nil
	if mayBeNoisy {
		fits = append(fits, with(warp, kriging.Gaussian, kriging.Constant, true))
	}
	others, _ := f.all(fits...)
	if len(others) > 0 && others[0].model.Trend() == kriging.Linear && others[0].score > forms[0].score && mayBeNoisy {
		others = append(others, f.fresh(d, warp, kriging.Gaussian, kriging.Linear, true))
	}
	if forms, err = f.ranked(append(forms, others...)); err != nil || len(d.y) < 4*len(f.scale) {
		return forms, err
	}
	bent, _ := f.each(forms[:min(2, len(forms))], func(old form) form { return f.fit(d, warp, kriging.Options{Warm: old.model, Bend: true}) })
	return f.ranked(append(forms, bent...))
}

// bestWarp searches for the pole on one side: on a coarse grid, then around its best.
func (f fitter) bestWarp(d data, old form, side float64) form {
	edge, narrowest, widest, ok := warpRange(d.y, side)
	if !ok {
		return old
	}
	if f.optima {
		narrowest = max(narrowest, crowdedGap(d.y, edge))
	}
	low, high := math.Log(narrowest), math.Log(widest)
	best, at, step := form{score: math.Inf(-1), warp: old.warp, model: old.model}, high, (high-low)/4
	try := func(logGap float64) {
		if logGap >= low-1e-9 && logGap <= high+1e-9 {
			if trial := f.rewarp(d, old, Warp{side, edge, math.Exp(logGap)}); trial.score > best.score {
				best, at = trial, logGap
			}
		}
	}
	for i := range 5 {
		try(low + float64(i)*step)
	}
	for step /= 2; step > 0.03 && old.warp.side != 0 || step > 0.5; step /= 2 {
		centre := at
		if try(centre - step); at == centre {
			try(centre + step)
		}
	}
	return best
}

// AlikeRanges is a kriging.Options.RangePrior under which the inputs' ranges are
// alike. With few runs for each input, the likelihood alone takes some inputs for
// idle, and a search then never moves them. Its tails are Student's, so the runs can overrule it.
func AlikeRanges(logRanges, gradient []float64) (value float64) {
	const width, freedom, commonWidth = 0.3, 3, 1.5
	d := float64(len(logRanges))
	common, pull := floats.Sum(logRanges)/d, 0.0
	for k, r := range logRanges {
		z := (r - common) / width
		slope := (freedom + 1) * z / (freedom + z*z) / width
		value += (freedom + 1) * math.Log1p(z*z/freedom) / 2
		gradient[k] += slope
		pull += slope
	}
	z := (common - math.Log(0.3*math.Sqrt(d))) / commonWidth
	floats.AddConst((z/commonWidth-pull)/d, gradient)
	return value + z*z/2
}

// faintlyAlikeRanges keeps a model of steps from trading an input for wiggles along another. The full prior would be slow to find idle inputs.
func faintlyAlikeRanges(logRanges, gradient []float64) float64 {
	const weight = 0.35
	full := make([]float64, len(gradient))
	value := AlikeRanges(logRanges, full)
	floats.AddScaled(gradient, weight, full)
	return weight * value
}
