package conditional

import (
	"context"
	"errors"
	"math"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/risk"
)

// biasAllowance is the factor that widens a neighbourhood's standard error for its bias.
// The best neighbourhood has a bias of up to one standard error, and less once a surface is removed.
func (e *shaper) biasAllowance() float64 {
	switch {
	case e.cells == nil:
		return 1
	case len(e.fits) > 0:
		return 1.15
	}
	return 1.5
}

// varianceFactor corrects the variance that the surface's fits know of.
func (e *shaper) varianceFactor() float64 {
	factor := 1.0
	if e.directions != nil {
		factor *= 1.3 // they are the same in all folds, so no fit sees their error
	}
	if e.cells != nil {
		factor *= 0.7 // the nearby residuals take up the part of the error that they share
	}
	return factor
}

// A site is the law of the output at one point.
type site struct {
	*shaper
	law             law
	location, scale float64
	// variance is that of the surface's error at a residual, in the units of the fits.
	variance func(z float64) float64
	slices   []slice
	// failed is the share of the runs nearby that failed, and miss how far held-out runs were from the level at hand.
	failed, miss float64
	// drift is how far the mean of that level's tail of residuals seems to be off.
	drift float64
}

// reach is how many standard errors an interval extends below and above its value.
type reach struct{ below, above float64 }

// answer implements estimator.
func (e *shaper) answer(ctx context.Context, q *question, points [][]float64, result *Result) error {
	middle := site{shaper: e, law: e.pool.whole(), location: typical(e.location), scale: typical(e.scale)}
	reaches, err := middle.reaches(q, result)
	if err != nil {
		return err
	}
	calibrations, err := e.runs.calibrate(ctx, e, q.Levels, len(e.z))
	if err != nil {
		return err
	}
	misses, drifts := make([]float64, len(calibrations)), e.drifts(q)
	for k, c := range calibrations {
		misses[k] = c.miss()
	}
	parallel.Chunks(len(points), 240, func(lo, hi int) {
		if ctx.Err() != nil {
			return
		}
		columns := num.Transpose(points[lo:hi])
		place, s := e.at(columns), middle
		s.slices = nil
		var v *view
		if e.cells != nil {
			v = e.cells.view()
		}
		for i, row := range result.Values[lo:hi] {
			if v != nil {
				v.lookFrom(v.frame.point(columns, i), -1)
				s.law = e.near(v, e.neighbours)
			}
			s.location, s.scale = place.location[i], place.scale[i]
			s.variance = func(z float64) float64 { return e.varianceFactor() * place.variance(i, z) }
			point := e.frame.point(columns, i)
			for k, level := range q.Levels {
				s.failed, s.miss, s.drift = q.failedAt(lo+i), misses[k], drifts[k].at(point)
				s.measure(q, level, reaches[k*(1+len(q.generators)):], q.level(row, k))
			}
		}
		q.meter.Advance(float64(hi-lo) / float64(len(points)))
	})
	return ctx.Err()
}

// reaches returns those of each measure for the whole pool at a typical point. Package
// risk knows how skewed the intervals of a sample are, and when a bound does not exist.
func (s *site) reaches(q *question, result *Result) ([]reach, error) {
	sample := make([]float64, len(s.z))
	for i, z := range s.z {
		sample[i] = s.restore(s.location + s.scale*z)
	}
	estimates, err := risk.Measure(sample, q.Options)
	if err != nil && !errors.Is(err, risk.ErrDomain) {
		return nil, err
	}
	reaches := make([]reach, len(estimates))
	for m, estimate := range estimates {
		if reaches[m] = (reach{q.below, q.above}); math.IsNaN(estimate.Value) {
			continue
		}
		if g := m%(1+len(q.generators)) - 1; g >= 0 {
			s.slices = s.law.tail(s.slices[:0], estimate.Level, q.upper(estimate.Level))
			if _, spread := s.tailMean(q.generators[g], estimate.Level, q.share(estimate.Level)); spread > 0 {
				reaches[m] = reach{(estimate.Value - estimate.Low) / spread, (estimate.High - estimate.Value) / spread}
			}
		}
		if math.IsInf(estimate.Low, 0) {
			reaches[m].below = math.Inf(1)
		}
		if math.IsInf(estimate.High, 0) {
			reaches[m].above = math.Inf(1)
		}
		for _, warning := range estimate.Warnings {
			result.warn("at level %v, %s", estimate.Level, warning)
		}
	}
	return reaches, nil
}

// measure writes the quantile and the means of the tail at one level.
func (s *site) measure(q *question, level float64, reaches []reach, values []Interval) {
	z := s.law.quantile(level)
	under, over := s.levelGap(z, level, -reaches[0].below), s.levelGap(z, level, reaches[0].above)
	values[0] = s.interval(q, s.output(s.location, s.scale, z), z, under, over)

	s.slices = s.law.tail(s.slices[:0], level, q.upper(level))
	// Skewness grows as a neighbourhood shrinks.
	stretch := math.Sqrt(float64(len(s.z)) / s.law.runs)
	gap := func(pooled, normal, spread, ofQuantile float64) float64 {
		if math.IsInf(pooled, 1) {
			return pooled
		}
		own := spread * max(normal/2, min(normal+(pooled-normal)*stretch, max(pooled, 3*normal)))
		return max(own*s.biasAllowance(), ofQuantile/2)
	}
	for m, g := range q.generators {
		mean, spread := s.tailMean(g, level, q.share(level))
		residual := (s.reduce(mean) - s.location) / s.scale
		// The drift was shrunk, and may well be twice as large.
		below := gap(reaches[1+m].below, q.below, spread, under) + s.distance(residual, residual+min(0, 2*s.drift))
		above := gap(reaches[1+m].above, q.above, spread, over) + s.distance(residual, residual+max(0, 2*s.drift))
		values[1+m] = s.interval(q, mean, residual, below, above)
	}
}

// levelGap returns how far from the quantile z a bound lies, in the output's units. It
// moves the level to the end of Wilson's interval, for a signed number of standard errors.
func (s *site) levelGap(z, level, errors float64) float64 {
	if math.IsInf(errors, 0) {
		return math.Inf(1)
	}
	errors *= s.biasAllowance()
	n := s.law.runs
	moved := (level + errors*errors/(2*n) + errors*math.Sqrt(level*(1-level)/n+errors*errors/(4*n*n))) / (1 + errors*errors/n)
	if errors < 0 {
		moved -= s.failed
	}
	if moved = moved/(1-s.failed) + math.Copysign(s.miss, errors); !(moved > 0 && moved < 1) {
		return math.Inf(1)
	}
	return s.distance(z, s.law.quantile(moved))
}

// distance returns that between the outputs for which two residuals stand.
func (s *site) distance(z, other float64) float64 {
	return math.Abs(s.output(s.location, s.scale, other) - s.output(s.location, s.scale, z))
}

// interval joins the gaps that the residuals' sampling leaves to the error of the surface at the residual z.
func (s *site) interval(q *question, value, z, under, over float64) Interval {
	spread, floor := math.Sqrt(s.variance(z))/s.scale, s.floor
	if s.log {
		floor = max(floor, 0)
	}
	under, over = math.Hypot(under, s.distance(z, z-q.below*spread)), math.Hypot(over, s.distance(z, z+q.above*spread))
	// The fewer the runs, the likelier it is that an effect is too faint to be found, yet as large as the error.
	unseen := math.Sqrt(1 + 300/float64(100+len(s.z)))
	return Interval{value, max(floor, value-unseen*under), min(s.ceiling, value+unseen*over)}
}

// tailMean returns the Bregman mean of the site's slices, and its standard error.
func (s *site) tailMean(g risk.Generator, level, share float64) (mean, spread float64) {
	// If no run left the domain, it is the estimate that strays from it and not the output.
	confined := g.Domain != nil && g.Domain(s.lowest) && g.Domain(s.highest)
	output := func(z float64) float64 {
		y := s.output(s.location, s.scale, z)
		if confined && !g.Domain(y) {
			return max(s.lowest, min(y, s.highest))
		}
		return y
	}
	edge, extreme := output(s.law.quantile(level)), output(s.slices[len(s.slices)-1].mean)
	low, high := min(edge, extreme), max(edge, extreme)
	if !g.Contains(low) || !g.Contains(high) {
		return math.NaN(), math.NaN()
	}
	h, inverse := g.About(low, high)
	base := h(edge)
	unit := h(extreme) - base
	if unit == 0 {
		return edge, 0
	}
	var sum, squares float64
	for _, part := range s.slices {
		excess := (h(output(part.mean)) - base) / unit
		sum, squares = sum+part.share*excess, squares+part.share*excess*excess
	}
	mean = max(low, min(inverse(base+unit*sum), high))
	// A short step towards the edge gives the slope of the inverse.
	step := 1e-3 * sum
	if step == 0 {
		return mean, 0
	}
	slope := math.Abs(inverse(base+unit*sum)-inverse(base+unit*(sum-step))) / step
	return mean, slope * math.Sqrt(max(0, squares/share-sum*sum)/s.law.runs)
}
