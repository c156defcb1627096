package conditional

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/series"
)

// A shaper takes the law of the output at a point to be the surface's location,
// plus its scale times the law of the nearby residuals.
type shaper struct {
	*surface
	runs runs
	// location and scale are each run's, by the fit that held it out, and z is its residual.
	location, scale, z []float64
	pool               *pool
	binOf              []uint8
	// neighbours is the number of nearby residuals. If cells is nil, all count alike.
	cells      *cells
	neighbours int
	weights    []float64
	// floor and ceiling are values at which outputs pile up and stop, or else infinite.
	floor, ceiling float64
	// lowest and highest are the runs' extreme outputs.
	lowest, highest float64
}

func newShaper(w *workshop, s *surface, y, location, scale []float64) *shaper {
	e := &shaper{surface: s, runs: w.runs, location: location, scale: scale, z: make([]float64, len(y)), neighbours: len(y)}
	floats.Div(floats.SubTo(e.z, y, location), scale)
	e.pool = newPool(e.z)
	e.binOf = e.pool.binsOf(e.z)
	e.lowest, e.highest = floats.Min(w.y), floats.Max(w.y)
	e.floor, e.ceiling = pile(w.y, e.lowest, math.Inf(-1)), pile(w.y, e.highest, math.Inf(1))
	return e
}

// pile returns an extreme output if a good many runs share it, as with a queue that is often empty.
func pile(y []float64, extreme, otherwise float64) float64 {
	if floats.Count(func(value float64) bool { return value == extreme }, y) >= max(5, len(y)/100) {
		return extreme
	}
	return otherwise
}

// output returns the one that a residual stands for.
func (e *shaper) output(location, scale, z float64) float64 {
	y := e.restore(location + scale*z)
	if y < e.floor {
		return e.floor
	} else if y > e.ceiling {
		return e.ceiling
	}
	return y
}

// prior is the weight, in runs, of the whole pool in a local law. It carries
// that law beyond its own few runs, which makes sense only for scaled residuals.
func (e *shaper) prior() float64 {
	if len(e.fits) == 0 {
		return 0
	}
	return 0.5
}

func (e *shaper) near(v *view, neighbours int) law {
	h, runs := v.nearest(neighbours)
	return e.pool.law(&h, runs, e.prior())
}

// eachLaw visits the first count runs in groups, each with a law that uses neither its cell nor its fold.
func (e *shaper) eachLaw(count int, visit func(l *law, runs []int32)) {
	if e.cells != nil {
		v := e.cells.view()
		for cell, members := range e.cells.members {
			v.lookFromCell(cell)
			end, _ := slices.BinarySearch(members, int32(count))
			visit(new(e.near(v, e.neighbours)), members[:end])
		}
		return
	}
	var runs []int32
	for k := range e.runs.folds() {
		lo, hi := e.runs.fold(k)
		var h histogram
		for _, b := range series.Without(e.binOf, lo, hi) {
			*h.bin(int(b))++
		}
		for runs = runs[:0]; lo < min(hi, count); lo++ {
			runs = append(runs, int32(lo))
		}
		visit(new(e.pool.law(&h, 1, 0)), runs)
	}
}

// heldOut implements estimator. A run's location and scale are those of a fit that did not see it.
func (e *shaper) heldOut(_ context.Context, levels []float64, count int, visit func(run int, quantiles []float64)) error {
	z, quantiles := make([]float64, len(levels)), make([]float64, len(levels))
	e.eachLaw(count, func(l *law, runs []int32) {
		for k, level := range levels {
			z[k] = l.quantile(level)
		}
		for _, run := range runs {
			for k := range z {
				quantiles[k] = e.output(e.location[run], e.scale[run], z[k])
			}
			visit(int(run), quantiles)
		}
	})
	return nil
}

// dependence returns how fast the residuals' law changes with each input.
func (e *shaper) dependence(points *series.Points) []float64 {
	n := min(len(e.z), 10*searchRuns)
	var columns [][]float64
	whole := e.pool.whole()
	for _, level := range []float64{0.03, 0.15, 0.5, 0.85, 0.97} {
		cut, below := whole.quantile(level), make([]float64, n)
		for i, z := range e.z[:n] {
			if z <= cut {
				below[i] = 1
			}
		}
		floats.AddConst(-stat.Mean(below, nil), below)
		columns = append(columns, below)
	}
	return points.Slice(0, n).Dependence(columns)
}

// localise takes the weights of the inputs and the number of neighbours that give
// the least loss on held-out runs, unless the whole pool does about as well.
func (e *shaper) localise(ctx context.Context, w *workshop, weightings ...[]float64) {
	all := make([]*cells, len(weightings))
	parallel.For(len(all), func(i int) {
		if f := w.frame.weighted(weightings[i]); len(f) > 0 && ctx.Err() == nil {
			all[i] = newCells(f, w.columns, e.binOf)
		}
	})
	type choice struct {
		weighting, neighbours int
		gain                  gain
	}
	// search returns the choice that gains most on some losses, among those that gain so many standard errors.
	search := func(losses []float64, stride int, errors float64) (best *choice) {
		counts, gains := make([][]int, len(all)), make([][]gain, len(all))
		parallel.For(len(all), func(i int) {
			if all[i] != nil {
				counts[i] = e.neighbourCounts(len(all[i].members))
				gains[i] = e.gains(ctx, w, all[i], counts[i], losses, stride)
			}
		})
		for i := range gains {
			for k, g := range gains[i] {
				if g.exceeds(errors) && (best == nil || g.sum > best.gain.sum) {
					best = &choice{i, counts[i][k], g}
				}
			}
		}
		return best
	}
	var best *choice
	// Where a part of the runs shows that the method has lost, a rough choice will do.
	if w.least != nil && len(e.fits) == 0 && len(e.z) >= 1000 {
		best = search(w.least, 7, -math.MaxFloat32)
	}
	if best == nil || best.gain.exceeds(-4) {
		pooled, _ := w.losses(ctx, e, len(e.z))
		best = search(pooled, 1, 2.5)
	}
	if best != nil {
		e.cells, e.neighbours, e.weights = all[best.weighting], best.neighbours, weightings[best.weighting]
	}
}

// neighbourCounts returns the sizes of neighbourhood that are worth a trial.
func (e *shaper) neighbourCounts(cells int) (counts []int) {
	n, least := len(e.z), 40
	if len(e.fits) == 0 {
		least = min(10, n/2)
	}
	for count := n / 2; count >= max(least, 2*n/cells); count = count * 4 / 7 {
		counts = append(counts, count)
	}
	return counts
}

// gains returns by how much each size of neighbourhood lowers the losses of the runs in every so many cells.
func (e *shaper) gains(ctx context.Context, w *workshop, c *cells, counts []int, losses []float64, stride int) []gain {
	gains, v := make([]gain, len(counts)), c.view()
	z, quantiles := num.Zeros(len(counts), len(judgedLevels)), make([]float64, len(judgedLevels))
	for cell := 0; cell < len(c.members) && len(counts) > 0 && ctx.Err() == nil; cell += stride {
		members := c.members[cell]
		v.lookFromCell(cell)
		for k, count := range counts {
			l := e.near(v, count)
			for j, level := range judgedLevels {
				z[k][j] = l.quantile(level)
			}
		}
		for _, run := range members[:min(len(members), 256)] {
			for k := range counts {
				for j := range quantiles {
					quantiles[j] = e.output(e.location[run], e.scale[run], z[k][j])
				}
				gains[k].add(losses[run] - w.loss(w.y[run], quantiles))
			}
		}
	}
	return gains
}

// typical returns the median of values in random order.
func typical(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values[:min(len(values), 4096)]))
	return sorted[len(sorted)/2]
}
