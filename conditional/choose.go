package conditional

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/series"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
)

// An estimator is one method, ready to answer.
type estimator interface {
	// heldOut visits the first count runs, in any order, with their quantiles as the other runs give them.
	heldOut(ctx context.Context, levels []float64, count int, visit func(run int, quantiles []float64)) error
	// answer fills in the result's values at the points.
	answer(ctx context.Context, q *question, points [][]float64, result *Result) error
}

// judgedLevels are those by which methods are compared. They do not depend on
// the levels that are asked for, so answers to separate questions agree.
var judgedLevels = []float64{0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98}

// Pinball is the loss of a predicted quantile at a level, given the output. The true quantile has the least mean.
func Pinball(level, quantile, output float64) float64 {
	miss := output - quantile
	return level*miss + (math.Abs(miss)-miss)/2
}

// A workshop holds what the methods share while they are fitted.
type workshop struct {
	runs
	options Options
	frame   frame
	basis   *series.Basis
	points  *series.Points
	// centre and unit are the output's middle and spread.
	centre, unit float64
	// levelWeights make each judged level count alike for normal noise, and free the loss of its units.
	levelWeights []float64
	// best is the best method so far, and least its loss on each run.
	best  estimator
	least []float64
	meter *parallel.Meter
}

func newWorkshop(r runs, f frame, options Options) *workshop {
	w := &workshop{runs: r, options: options, frame: f, basis: series.NewBasis(r.columns, options.Unordered), centre: typical(r.y), unit: 1}
	w.meter = parallel.NewMeter(options.Progress)
	w.points = w.basis.Locate(r.columns)
	if low, high := inner(r.y); high > low {
		w.unit = high - low
	}
	for _, level := range judgedLevels {
		w.levelWeights = append(w.levelWeights, 1/special.NormalPDF(special.NormalQuantile(level)))
	}
	floats.Scale(1/floats.Sum(w.levelWeights)/w.unit, w.levelWeights)
	return w
}

func (w *workshop) loss(y float64, quantiles []float64) (loss float64) {
	for k, quantile := range quantiles {
		loss += w.levelWeights[k] * Pinball(judgedLevels[k], quantile, y)
	}
	return loss
}

// losses returns those of the first count runs, each held out.
func (w *workshop) losses(ctx context.Context, e estimator, count int) ([]float64, error) {
	losses := make([]float64, count)
	err := e.heldOut(ctx, judgedLevels, count, func(run int, quantiles []float64) { losses[run] = w.loss(w.y[run], quantiles) })
	return losses, err
}

// A gain sums how much less loss each run has under one method than under another.
type gain struct{ sum, squares float64 }

func (g *gain) add(difference float64) {
	g.sum += difference
	g.squares += difference * difference
}

// exceeds reports whether the gain is more than so many standard errors.
func (g gain) exceeds(errors float64) bool { return g.sum > errors*math.Sqrt(g.squares) }

const (
	// Kriging is tried unasked on up to so many runs and inputs. Its ranges start from a
	// fit to all the runs, which would flatter its held-out loss if they were many.
	triedKrigingRuns, triedKrigingInputs = 1000, 20
	// recursionTrials is the number of runs on which the recursion is judged, since each takes a pass over all.
	recursionTrials = 96
)

// errTrails spares a contender the rest of its work.
var errTrails = errors.New("another method does better")

// A contender is a method with the lead, in standard errors, that it needs over those before it, and its share of the work.
type contender struct {
	method     Method
	log        bool
	lead, work float64
}

func (w *workshop) contenders() []contender {
	all := []contender{{LocationScale, false, 0, 16}, {Neighbours, false, 1, 3}, {ScaleFree, false, 3, 1}}
	switch {
	case w.options.Method != Auto && !w.options.Method.streams():
		all = []contender{{w.options.Method, false, 0, 1}}
	case floats.Min(w.y) == floats.Max(w.y):
		all = all[1:2]
	case len(w.y) <= triedKrigingRuns && len(w.frame) <= triedKrigingInputs:
		all = slices.Insert(all, 1, contender{Kriging, false, 0, 40})
	}
	// A recursion takes its intervals from the best of the others.
	if w.options.Method.streams() {
		all = append(slices.DeleteFunc(all, func(c contender) bool { return c.method.streams() }), contender{w.options.Method, false, 0, 1})
	}
	// A positive output with a long upper side often has effects that multiply.
	low, high := inner(w.y)
	if first := all[0]; (first.method == LocationScale || first.method == Kriging) && floats.Min(w.y) > 0 && high > 10*low && high-w.centre > 3*(w.centre-low) {
		// Over decades the loss hardly sees the small outputs, which the logarithm fits better, so it then wins a tie.
		if first.log = true; high > 100*low {
			all[0].lead = 1
		}
		all = slices.Insert(all, 0, first)
	}
	return all
}

// settleLog chooses on a part of many runs between two contenders that differ in the logarithm alone, and drops the other.
func (w *workshop) settleLog(ctx context.Context, all []contender) ([]contender, error) {
	if !all[0].log || len(w.y) <= 4*searchRuns {
		return all, nil
	}
	// Just over twice searchRuns are fitted in two folds, each in one stage.
	part, size := *w, 2*searchRuns+1
	part.runs, part.points, part.meter = runs{sliceColumns(w.columns, 0, size), w.y[:size]}, w.points.Slice(0, size), nil
	var m Model
	err := part.compare(ctx, all[:2], &m)
	all[1].log = m.choice.Log
	return all[1:], err
}

// choose fits each method, and gives the model the one with the least loss on held-out runs.
func (w *workshop) choose(ctx context.Context, m *Model) error {
	all, err := w.settleLog(ctx, w.contenders())
	if err != nil {
		return err
	}
	return w.compare(ctx, all, m)
}

func (w *workshop) compare(ctx context.Context, all []contender, m *Model) error {
	total := 0.0
	for _, c := range all {
		total += c.work
	}
	w.best, w.least = nil, nil
	for _, c := range all {
		c.work /= total
		c.log = c.log || c.method == Kriging && m.choice.Method == LocationScale && m.choice.Log
		e, err := w.build(ctx, c)
		if err != nil && w.least != nil && ctx.Err() == nil && c.method != w.options.Method {
			continue // one method that cannot fit these runs need not stop the others
		} else if err != nil {
			return err
		}
		count := len(w.y)
		if c.method.streams() {
			count = min(count, recursionTrials)
		}
		losses, err := w.losses(ctx, e, count)
		if err != nil {
			return err
		}
		trial, g := Trial{c.method, c.log, stat.Mean(losses, nil) * w.unit, count}, gain{}
		if w.least != nil {
			for i, loss := range losses {
				g.add(w.least[i] - loss)
			}
			// A method that was judged on a few runs is put on the footing of the best so far.
			if part := stat.Mean(w.least[:count], nil); part > 0 {
				trial.Loss *= stat.Mean(w.least, nil) / part
			}
		}
		if m.choice.Trials = append(m.choice.Trials, trial); w.least == nil || g.exceeds(c.lead) || c.method.streams() && c.method == w.options.Method {
			w.least, w.best, m.estimator, m.choice.Method, m.choice.Log = losses, e, e, c.method, c.log
		}
	}
	return ctx.Err()
}

func (w *workshop) build(ctx context.Context, c contender) (estimator, error) {
	if c.method.streams() {
		w.meter.Advance(c.work)
		options := w.options
		options.Method = c.method
		return &replay{w.runs, options, w.best}, nil
	}
	s, y := w.newSurface(c)
	location, scale, err := w.fitSurface(ctx, c.method, s, y, func(share float64) { w.meter.Advance(0.8 * c.work * share / float64(w.folds())) })
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	e := newShaper(w, s, y, location, scale)
	other := num.Filled(len(w.columns), 1)
	if c.method != Neighbours {
		other = s.importance(len(w.columns))
	}
	if len(w.columns) == 1 {
		e.localise(ctx, w, []float64{1})
	} else {
		e.localise(ctx, w, e.dependence(w.points), other)
	}
	w.meter.Advance(0.2 * c.work)
	return e, ctx.Err()
}

// newSurface returns one without fits, and the outputs in its units.
func (w *workshop) newSurface(c contender) (*surface, []float64) {
	s := &surface{basis: w.basis, frame: w.frame, centre: w.centre, unit: w.unit, log: c.log}
	if c.log {
		low, high := inner(w.y)
		s.centre, s.unit = math.Log(w.centre), math.Log(high)-math.Log(low)
	} else if c.method == Neighbours {
		// Scaling by a power of two keeps the outputs exact.
		_, exponent := math.Frexp(w.unit)
		s.centre, s.unit = 0, math.Ldexp(1, exponent)
	}
	y := make([]float64, len(w.y))
	for i, value := range w.y {
		y[i] = s.reduce(value)
	}
	return s, y
}

// fitSurface returns each run's held-out location and scale. tick is told of shares of one fold's work.
func (w *workshop) fitSurface(ctx context.Context, method Method, s *surface, y []float64, tick func(share float64)) (location, scale []float64, err error) {
	switch method {
	case LocationScale:
		points := s.findDirections(ctx, w, y)
		return s.crossFit(w, points, func(lo, hi int) (*fit, error) {
			return learnSeries(ctx, s.basis, points.Without(lo, hi), series.Without(y, lo, hi), tick), nil
		})
	case Kriging:
		if len(y) > MaxKrigingRuns {
			return nil, nil, fmt.Errorf("there are %d runs, and the limit for kriging is %d", len(y), MaxKrigingRuns)
		}
		x := w.frame.rows(w.columns)
		warm, err := kriging.Fit(ctx, x, y, krigingOptions())
		if err != nil {
			return nil, nil, err
		}
		whole := newSketch(warm, y)
		// The sketch has more runs than a fold's fit, and so is flattered.
		if e, ok := w.best.(*shaper); ok && e.log == s.log && whole.trails(e) {
			return nil, nil, errTrails
		}
		return s.crossFit(w, w.points, func(lo, hi int) (*fit, error) {
			defer tick(1)
			start := sketch{warm, series.Without(whole.residuals, lo, hi), series.Without(whole.variances, lo, hi)}
			return learnKriging(ctx, w.basis, w.points.Without(lo, hi), series.Without(x, lo, hi), series.Without(y, lo, hi), start)
		})
	default:
		tick(float64(w.folds()))
		flat := s.at(w.columns)
		return flat.location, flat.scale, nil
	}
}
