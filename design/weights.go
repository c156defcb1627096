package design

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/num"
)

// optimalWeights returns a certified plan with free weights, and reports share of the job's work.
func optimalWeights(ctx context.Context, model Model, request Request, share float64) (*planner, *plan, error) {
	p, err := newPlanner(ctx, model, request)
	if err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	size := len(model.Parameters)
	d := p.greedy(2*size, p.share()/float64(2*size), roughStep, 0)
	if _, err := p.refresh(d); err != nil {
		return nil, nil, cmp.Or(ctx.Err(), err)
	}
	const fewestRounds = 3
	budget, rounds := p.effort*2e9, p.afford(1, 1, 40, 40)+10
	for round, done := 1, 0.0; ; round++ {
		d = p.reweigh(d)
		d = p.simplify(d, p.round(d))
		d = p.simplify(d, p.gather(d))
		peaks := p.certify(d)
		spent := min(max(p.work/budget, float64(round)/float64(rounds)), float64(round)/fewestRounds, 1)
		if d.bound > 1-1e-7 {
			spent = 1
		}
		if !p.advance(share*(spent-done)) || spent == 1 {
			return p, d, ctx.Err()
		}
		done = spent
		p.exchange(d, nil, fineStep, nil)
		for _, peak := range peaks {
			d.put(peak.u, peak.grad, 0)
		}
	}
}

// reweigh merges the points that have met, optimises the weights, and drops the points that get none.
func (p *planner) reweigh(d *plan) *plan {
	d = d.merge(1e-3)
	n, size := len(d.points), float64(len(p.model.Parameters))
	set := func(v []float64) { floats.ScaleTo(d.weights, p.share()/floats.Sum(v), v) }
	start := floats.ScaleTo(make([]float64, n), size/p.share(), d.weights)
	result := boxopt.Minimize(func(v, grad []float64) float64 {
		set(v)
		sensitivities, err := p.refresh(d)
		if err != nil || !p.working() {
			return math.Inf(1)
		}
		mean, total := floats.Dot(d.weights, sensitivities[:n]), floats.Sum(v)
		for i := range grad {
			grad[i] = (mean - p.share()*sensitivities[i]) / total
		}
		return -d.info.logDet
	}, start, make([]float64, n), num.Filled(n, math.Inf(1)), boxopt.Options{
		MaxEvaluations: int(min(max(2e8/(float64(n)*p.rowCost()), 12), 60)), FirstStep: 0.1, MaxStep: 0.5,
	})
	set(result.X)
	// These weights were regular when the search tried them.
	_, _ = p.refresh(d)
	kept := d.pick(func(i int) bool { return d.weights[i] > 0 })
	kept.info = d.info
	return kept
}

// merge gives the weight of each point to a heavier one that tells the same,
// within a relative tolerance. It leaves the information unset.
func (d *plan) merge(tolerance float64) *plan {
	merged, whitened := &plan{}, [][]float64(nil)
	for _, i := range slices.Backward(order(d.weights)) {
		z := d.info.whiten(d.rows[i])
		near := tolerance * math.Sqrt(square(z))
		if d.weights[i] == 0 {
			// A new peak must get its chance, however near it is.
			near *= 1e-3
		}
		if twin := slices.IndexFunc(whitened, func(other []float64) bool { return within(z, other, near) }); twin >= 0 {
			merged.weights[twin] += d.weights[i]
		} else {
			whitened = append(whitened, z)
			merged.put(d.points[i], d.rows[i], d.weights[i])
		}
	}
	return merged
}

func within(a, b []float64, distance float64) bool {
	left := distance * distance
	for k := range a {
		if left -= (a[k] - b[k]) * (a[k] - b[k]); left < 0 {
			return false
		}
	}
	return true
}

// simplify prefers a simpler plan, if there is one and it is no worse once it has its best weights.
func (p *planner) simplify(d, simpler *plan) *plan {
	if simpler == nil {
		return d
	}
	if simpler = p.reweigh(simpler); simpler.info.logDet < d.info.logDet-1e-9 {
		return d
	}
	return simpler
}

// gather returns the plan with one point in place of each cluster, or nil.
func (p *planner) gather(d *plan) *plan {
	gathered := d.merge(0.05)
	if len(gathered.points) == len(d.points) || p.settle(gathered, nil, fineStep, 1e-9, p.work+5e7, nil) != nil {
		return nil
	}
	return gathered
}

// round returns the plan with the coordinates that are near a level moved onto it, or nil.
func (p *planner) round(d *plan) *plan {
	rounded, moved := d.clone(), false
	for i, u := range d.points {
		v := slices.Clone(u)
		for k, levels := range p.levels {
			if at := slices.IndexFunc(levels, func(level float64) bool { return math.Abs(level-u[k]) < 0.03 }); at >= 0 && p.axes[k].discrete == nil {
				v[k] = levels[at]
			}
		}
		if row := p.gradient(v); !slices.Equal(u, v) && num.AllFinite(row) && p.allows(v) {
			rounded.points[i], rounded.rows[i], moved = v, row, true
		}
	}
	if _, err := p.refresh(rounded); !moved || err != nil {
		return nil
	}
	return rounded
}

// certify sets a plan's bound from the largest sensitivity that it can find, and
// returns the peaks that deserve some weight.
func (p *planner) certify(d *plan) (peaks []*ascent) {
	size := len(p.model.Parameters)
	// The sensitivities of all runs have the mean size, and this is the new runs' part of it.
	part := float64(size)
	for _, row := range p.existingRows {
		part -= square(d.info.whiten(row)) / float64(p.total())
	}
	starts := slices.Concat(p.highest(d.info, d.points, d.rows, 8*size), p.highest(d.info, p.pool, p.poolRows, 16+2*size))
	// The highest points of the pool can all lie on one hill.
	random, high := p.random("certify", int(p.work)), len(starts)
	for range 16 + size {
		starts = append(starts, p.pool[random.IntN(len(p.pool))])
	}
	d.largest = 0
	for i, u := range starts {
		if !p.working() {
			break
		}
		a := p.newAscent(d.info, u, square)
		if i < high {
			a.climb(fineStep)
		}
		// A change of one coordinate can make another level best for an earlier one.
		if i >= high || a.best*p.share() < part {
			for leaps := 0; leaps < 4 && a.leap(); {
				leaps++
			}
			a.climb(fineStep)
		}
		if d.largest = max(d.largest, a.best); a.best*p.share() > part {
			peaks = append(peaks, a)
		}
	}
	d.bound = min(float64(size)/(float64(size)-part+p.share()*d.largest), 1)
	slices.SortStableFunc(peaks, func(a, b *ascent) int { return cmp.Compare(b.best, a.best) })
	return peaks[:min(len(peaks), 4*size)]
}

func (p *planner) sensitivities(info *Information, rows [][]float64) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = square(info.whiten(row))
	}
	p.work += float64(len(rows)) * p.rowCost()
	return values
}

// highest returns up to count points, those of the largest sensitivity.
func (p *planner) highest(info *Information, points, rows [][]float64, count int) (chosen [][]float64) {
	for _, i := range order(p.sensitivities(info, rows))[max(0, len(rows)-count):] {
		chosen = append(chosen, points[i])
	}
	return chosen
}
