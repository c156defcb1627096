package design

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/parallel"
)

// greedy is Wynn's algorithm: n points of a given weight, each placed where the
// sensitivity is largest. It reports share of the job's work.
func (p *planner) greedy(n int, weight, shortest, share float64) *plan {
	// A trace of information from everywhere orders the first points, which alone are singular.
	info := p.spread.scaled(1e-6 * weight)
	for _, row := range p.existingRows {
		info.add(row, 1/float64(p.total()))
	}
	d, points, rows := &plan{}, slices.Clone(p.pool), slices.Clone(p.poolRows)
	sensitivities := p.sensitivities(info, rows)
	for len(d.points) < n && p.advance(share/float64(n)) {
		top := floats.MaxIdx(sensitivities)
		a := p.newAscent(info, points[top], square)
		a.leap()
		a.climb(shortest)
		d.put(a.u, a.grad, weight)
		// The summit stands in for its start from now on.
		points[top], rows[top], sensitivities[top] = a.u, a.grad, a.best
		lost := info.add(a.grad, weight)
		for i, row := range rows {
			along := floats.Dot(row, lost)
			sensitivities[i] -= along * along
		}
	}
	return d
}

// sequence returns the job's points by Wynn's algorithm.
func (p *planner) sequence(shortest, share float64) (*plan, error) {
	d := p.greedy(p.n, 1/float64(p.total()), shortest, share)
	_, err := p.refresh(d)
	return d, err
}

// exchange moves each point of a plan in turn to where it raises det M most. It also tries a few of the offers.
func (p *planner) exchange(d *plan, offers [][]float64, shortest float64, random *rand.Rand) {
	for i, weight := range d.weights {
		if p.stopped() {
			return
		}
		own := d.info.whiten(d.rows[i])
		rest := 1 - weight*square(own)
		// This is Fedorov's ratio of the determinants.
		a := p.newAscent(d.info, d.points[i], func(z []float64) float64 {
			shared := weight * floats.Dot(z, own)
			return rest*(1+weight*square(z)) + shared*shared
		})
		for range min(2*len(offers), 8) {
			a.jump(offers[random.IntN(len(offers))])
		}
		a.leap()
		if a.climb(shortest); !slices.Equal(a.u, d.points[i]) {
			d.info.add(a.grad, weight)
			d.info.add(d.rows[i], -weight)
			d.points[i], d.rows[i] = a.u, a.grad
			p.work += 6 * p.rowCost()
		}
	}
}

// settle exchanges until a sweep gains less than a tolerance, or the work reaches a limit.
func (p *planner) settle(d *plan, offers [][]float64, shortest, tolerance, limit float64, random *rand.Rand) error {
	for before := math.Inf(-1); ; p.exchange(d, offers, shortest, random) {
		_, err := p.refresh(d)
		if err != nil || d.info.logDet < before+tolerance || p.work > limit || !p.working() {
			return err
		}
		before = d.info.logDet
	}
}

// exchanges returns the best design of several chains, which shake and settle their points again and again.
func (p *planner) exchanges(best *plan) (*plan, error) {
	const chains = 4
	start, err := p.sequence(roughStep, 0.05)
	if err != nil {
		return nil, err
	}
	found := make([]*plan, chains)
	parallel.For(chains, func(i int) {
		chain := *p
		found[i] = chain.hop(start, best, p.random("exchange", i), 0.45/chains)
	})
	d := slices.MaxFunc(found, func(a, b *plan) int { return cmp.Compare(a.info.logDet, b.info.logDet) })
	if err := p.settle(d, nil, fineStep, 1e-11, p.work+p.effort*3e8+1e7, nil); err != nil {
		return nil, err
	}
	d.sort()
	return d, nil
}

func (p *planner) hop(start, ideal *plan, random *rand.Rand, share float64) *plan {
	budget, hops := p.effort*3e8, p.afford(1, 1, 10*len(start.points), 10*len(start.points))
	p.work = 0
	current, best := start, start
	for hop, done := 0, 0.0; done < 1 && ideal.boundFor(best.info) < 1-1e-7; hop++ {
		next := current.clone()
		for range min(hop, 1+random.IntN(4)) {
			i, from := random.IntN(p.n), random.IntN(len(p.pool))
			next.points[i], next.rows[i] = p.pool[from], p.poolRows[from]
		}
		// A slightly worse design may lead on to a better one.
		if p.settle(next, ideal.points, roughStep, 1e-3, budget, random) == nil && next.info.logDet > current.info.logDet-0.1*random.ExpFloat64() {
			current = next
		}
		if current.info.logDet > best.info.logDet {
			best = current
		}
		spent := min(max(p.work/budget, float64(hop+1)/float64(hops)), 1)
		if !p.advance(share * (spent - done)) {
			break
		}
		done = spent
	}
	return best
}
