package conditional

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/series"
	"example.com/sonde/kriging"
)

// A surface is the location and the scale of the output at any input. It is
// the mean of fits that each held out one fold of the runs. With no fits, the
// location is the centre and the scale is the unit.
type surface struct {
	basis *series.Basis
	frame frame
	// directions are weights of the frame's coordinates, whose sums the basis has after the inputs.
	directions [][]float64
	// The fits are of (output − centre) / unit or, if log is set, of the same with the output's logarithm.
	centre, unit float64
	log          bool
	fits         []*fit
}

// reduce returns an output in the units of the fits, and restore undoes that.
func (s *surface) reduce(y float64) float64 {
	if s.log {
		y = math.Log(y)
	}
	return (y - s.centre) / s.unit
}

func (s *surface) restore(reduced float64) float64 {
	y := s.centre + s.unit*reduced
	if s.log {
		// The logarithm of the largest float is 709.
		return math.Exp(min(y, 700))
	}
	return y
}

// A fit is the location and scale that some runs give.
type fit struct {
	// The location is that of series or, if that is nil, of kriging.
	series   *series.Model
	kriging  *kriging.Model
	logScale *series.Model
	// The log scale is kept within what it is at the runs.
	lowest, highest float64
	// shift and stretch standardise the residuals, so that those of all fits can be pooled.
	shift, stretch float64
}

// place is a surface at some points, and the error of each fit there.
type place struct {
	location, scale []float64
	fits            []fitted
}

type fitted struct {
	location, scale []float64
	// The scale multiplies distances from the anchor. The variances are those of the anchor and the log scale.
	anchor, anchorVariance, logScaleVariance []float64
}

func (s *surface) fitted(f *fit, columns [][]float64, points *series.Points, withErrors bool) (v fitted) {
	if f.series == nil {
		v.anchor, v.anchorVariance = f.kriging.Predict(s.frame.rows(columns))
	} else if v.anchor = f.series.At(points); withErrors {
		v.anchorVariance = f.series.Errors(points)
	}
	if withErrors {
		v.logScaleVariance = f.logScale.Errors(points)
	}
	v.location, v.scale = make([]float64, points.Len()), f.logScale.At(points)
	for i, logScale := range v.scale {
		scale := math.Exp(max(f.lowest, min(logScale, f.highest)))
		v.location[i], v.scale[i] = v.anchor[i]+f.shift*scale, f.stretch*scale
	}
	return v
}

// at returns the surface at points, in the units of the fits.
func (s *surface) at(columns [][]float64) place {
	n := len(columns[0])
	p := place{location: make([]float64, n), scale: make([]float64, n)}
	if len(s.fits) == 0 {
		floats.AddConst(1, p.scale)
		return p
	}
	points := s.locate(columns)
	for _, f := range s.fits {
		v := s.fitted(f, columns, points, true)
		floats.AddScaled(p.location, 1/float64(len(s.fits)), v.location)
		floats.AddScaled(p.scale, 1/float64(len(s.fits)), v.scale)
		p.fits = append(p.fits, v)
	}
	return p
}

// variance returns that of the error in location + scale × z at point i: what
// each fit knows of its own error, scaled to all the runs, and part of the jackknife's
// variance, which sees the choice of terms too.
func (p place) variance(i int, z float64) (variance float64) {
	k := float64(len(p.fits))
	for _, f := range p.fits {
		value := f.location[i] + f.scale[i]*z
		arm, gap := value-f.anchor[i], value-p.location[i]-p.scale[i]*z
		variance += ((f.anchorVariance[i]+arm*arm*f.logScaleVariance[i])/k + 0.5*gap*gap) * (k - 1) / k
	}
	return variance
}

// importance returns how much each input matters to the location and the scale.
func (s *surface) importance(inputs int) []float64 {
	importance := make([]float64, inputs)
	add := func(shares []float64) {
		if total := floats.Sum(shares); total > 0 {
			floats.AddScaled(importance, 1/total, shares)
		}
	}
	for _, f := range s.fits {
		if add(s.overInputs(f.logScale.Importance())); f.series != nil {
			add(s.overInputs(f.series.Importance()))
			continue
		}
		shares := make([]float64, inputs)
		for k, length := range f.kriging.Ranges() {
			shares[s.frame[k].input] += 1 / (length * length)
		}
		add(shares)
	}
	return importance
}

// crossFit gives the surface a fit for each fold, and returns the location and
// the scale of each run by the fit that did not see it.
func (s *surface) crossFit(w *workshop, points *series.Points, learn func(lo, hi int) (*fit, error)) (location, scale []float64, err error) {
	s.fits = make([]*fit, w.folds())
	location, scale = make([]float64, len(w.y)), make([]float64, len(w.y))
	errs := make([]error, len(s.fits))
	parallel.For(len(s.fits), func(k int) {
		lo, hi := w.fold(k)
		if s.fits[k], errs[k] = learn(lo, hi); errs[k] == nil {
			v := s.fitted(s.fits[k], sliceColumns(w.columns, lo, hi), points.Slice(lo, hi), false)
			copy(location[lo:], v.location)
			copy(scale[lo:], v.scale)
		}
	})
	return location, scale, errors.Join(errs...)
}

// A learner improves a fit on its runs.
type learner struct {
	*fit
	points                 *series.Points
	y                      []float64
	location, logs, weight []float64
}

// on returns a learner for other runs, which goes on from the same fit.
func (f *fit) on(points *series.Points, y []float64) *learner {
	l := &learner{fit: f, points: points, y: y, logs: f.logScale.At(points), weight: make([]float64, len(y))}
	if f.series != nil {
		l.location = f.series.At(points)
	}
	l.reweigh()
	return l
}

func (l *learner) reweigh() {
	// A scale that collapsed on a few runs would give them all the weight.
	typical := slices.Sorted(slices.Values(l.logs[:min(len(l.logs), 256)]))
	l.lowest, l.highest = max(floats.Min(l.logs), typical[len(typical)/10]-4), floats.Max(l.logs)
	for i, logScale := range l.logs {
		l.weight[i] = math.Exp(-max(l.lowest, logScale))
	}
}

func (l *learner) fitLocation(ctx context.Context, loss series.Loss, rounds, searches int) []float64 {
	problem := series.Problem{Points: l.points, Values: l.y, InverseScale: l.weight, Loss: loss, Rounds: rounds, Searches: searches}
	l.series.Fit(ctx, problem, l.location)
	return l.series.Residuals(problem, l.location)
}

// tiny is the least size of a residual, in units of the output's spread.
const tiny = 1e-12

// fitScale fits the log scale as the location of the residuals' log sizes.
func (l *learner) fitScale(ctx context.Context, residuals []float64, rounds, searches int) {
	sizes, ones := make([]float64, len(residuals)), num.Filled(len(residuals), 1)
	for i, residual := range residuals {
		sizes[i] = math.Log(max(tiny, math.Abs(residual)))
	}
	l.logScale.Fit(ctx, series.Problem{Points: l.points, Values: sizes, InverseScale: ones, Loss: series.AdaptiveLog, Rounds: rounds, Searches: searches}, l.logs)
	l.reweigh()
}

// standardise gives the scaled residuals a mean of 0 and a mean size of 1, outliers apart.
func (l *learner) standardise(residuals []float64) *fit {
	z := floats.MulTo(make([]float64, len(residuals)), residuals, l.weight)
	low, high := inner(z)
	for i := range z {
		z[i] = max(low, min(z[i], high))
	}
	l.shift = stat.Mean(z, nil)
	floats.AddConst(-l.shift, z)
	l.stretch = max(floats.Norm(z, 1)/float64(len(z)), tiny)
	return l.fit
}

// inner returns the range of values in random order, without their outermost 2% on each side unless no range is then left.
func inner(values []float64) (low, high float64) {
	sorted := slices.Sorted(slices.Values(values[:min(len(values), 4096)]))
	if low, high = sorted[len(sorted)/50], sorted[len(sorted)-1-len(sorted)/50]; low < high {
		return low, high
	}
	return floats.Min(values), floats.Max(values)
}

// searchRuns is how many runs are enough to find most of the terms of a series.
const searchRuns = 20_000

// learnSeries fits the location and the scale in turn. With many runs it does most of that on a part of them.
func learnSeries(ctx context.Context, basis *series.Basis, points *series.Points, y []float64, tick func(share float64)) *fit {
	var sizes []int
	for size := searchRuns; 2*size <= len(y); size *= 4 {
		sizes = append(sizes, size)
	}
	sizes = append(sizes, len(y))
	f := &fit{series: basis.NewModel(0), logScale: basis.NewModel(0)}
	var l *learner
	var residuals []float64
	for stage, size := range sizes {
		l = f.on(points.Slice(0, size), y[:size])
		rounds := 4
		if stage == 0 {
			l.fitScale(ctx, l.fitLocation(ctx, series.Huber, 8, 8), 3, 3)
			l.fitScale(ctx, l.fitLocation(ctx, series.Adaptive, 4, 4), 2, 2)
		} else {
			// A large model on many runs has time only to refine the terms it has.
			const affordable = 7e7
			rounds = int(max(1, min(affordable/(float64(size)*(50+f.series.Freedom()+f.logScale.Freedom())), 4)))
		}
		residuals = l.fitLocation(ctx, series.Adaptive, rounds, rounds-1)
		l.fitScale(ctx, residuals, rounds, rounds-1)
		tick(1 / float64(len(sizes)))
	}
	return l.standardise(residuals)
}

func krigingOptions() kriging.Options {
	return kriging.Options{Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.EstimateNoise, PlugIn: true, Starts: 2}
}

// A sketch is kriging with one noise on all the runs, and what it makes of each when that is left out.
type sketch struct {
	model                *kriging.Model
	residuals, variances []float64
}

func newSketch(model *kriging.Model, y []float64) sketch {
	means, variances := model.LeaveOneOut()
	return sketch{model, floats.SubTo(means, y, means), variances}
}

// trails reports whether the sketch's residuals are larger than another method's, on that method's scale.
func (k sketch) trails(e *shaper) bool {
	var g gain
	for i, z := range e.z {
		own := k.residuals[i] / e.scale[i]
		g.add(min(own*own, 16) - min(z*z, 16))
	}
	return g.exceeds(3)
}

// learnKriging fits the scale of a sketch's residuals, and then kriging with that scale as its noise.
func learnKriging(ctx context.Context, basis *series.Basis, points *series.Points, x [][]float64, y []float64, start sketch) (*fit, error) {
	l := (&fit{logScale: basis.NewModel(0)}).on(points, y)
	options := krigingOptions()
	options.Warm = start.model
	if l.fitScale(ctx, start.residuals, 3, 3); l.lowest < l.highest {
		z := floats.MulTo(make([]float64, len(y)), start.residuals, l.weight)
		// The rest of a residual is the model's own error.
		noise := floats.Dot(z, z) / floats.Sum(start.variances) * start.model.Noise()
		for _, weight := range l.weight {
			options.NoiseVariances = append(options.NoiseVariances, noise/(weight*weight))
		}
	}
	var err error
	if l.kriging, err = kriging.Fit(ctx, x, y, options); err != nil {
		return nil, err
	}
	residuals := newSketch(l.kriging, y).residuals
	l.fitScale(ctx, residuals, 3, 3)
	return l.standardise(residuals), nil
}
