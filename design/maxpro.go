package design

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// MaxPro returns a Latin hypercube that minimises Joseph, Gul and Ba's maximum
// projection criterion, and so stays well spread whichever inputs turn out not
// to matter. It takes up to 4,000 points.
func MaxPro(ctx context.Context, request Request) ([][]float64, error) {
	return search(ctx, request, 4000, func(j *job) ([][]float64, error) {
		cells := j.n * j.dim
		trades := j.afford(7e8, 40+3*float64(j.total())+j.checkCost()/2, 10*cells, 1000*cells*j.n)
		chains := chainsFor(trades, 2000*cells)
		return j.bestOf(chains, func(i int) candidate {
			random := j.random("maxpro", i)
			points, err := j.centred(random)
			if err != nil {
				return candidate{err: err}
			}
			return j.newProjector(points, random).anneal(trades/chains, 1/float64(chains))
		})
	})
}

// gapScale makes the geometric mean of the gaps between uniform numbers 1, so
// that their product stays in range over many inputs. It is exp(3/2).
const gapScale = 4.4816890703380645

// pad is added to each gap along an axis, so that equal discrete values do not
// give an infinite criterion (Joseph, Gul and Ba, 2020).
func (a *axis) pad() float64 {
	if a.discrete == nil {
		return 0
	}
	return 1 / a.discrete.Count()
}

// projectedGap is the factor of the MaxPro criterion's denominator that an axis gives, before squaring.
func (a *axis) projectedGap(u, v, pad float64) float64 {
	if a.unordered && u != v {
		return gapScale * (1 + pad)
	}
	return gapScale * (math.Abs(u-v) + pad)
}

// A projector anneals the sum over pairs of 1/Π gap².
type projector struct {
	hypercube
	// terms has a row for each new point, over the new and the existing points.
	terms, columns [][]float64
	pads, sides    []float64
}

func (j *job) newProjector(points [][]float64, random *rand.Rand) *projector {
	p := &projector{
		hypercube: j.newHypercube(points, random),
		terms:     num.Zeros(j.n, j.total()), sides: make([]float64, j.total()),
	}
	all := j.withExisting(points)
	for k := range j.axes {
		// Constraints and existing points can leave continuous values equal.
		p.pads, p.columns = append(p.pads, max(j.axes[k].pad(), 1e-9)), append(p.columns, num.Column(all, k))
	}
	for i := 0; i < j.n && j.working(); i++ {
		for m := i + 1; m < len(all); m++ {
			product := 1.0
			for k := range j.axes {
				product *= j.axes[k].projectedGap(all[i][k], all[m][k], p.pads[k])
			}
			if p.terms[i][m] = 1 / max(product*product, 1e-250); m < j.n {
				p.terms[m][i] = p.terms[i][m]
			}
		}
	}
	return p
}

func (p *projector) sum() (sum float64) {
	for i, row := range p.terms {
		sum += floats.Sum(row[i+1:])
	}
	return sum
}

func (p *projector) anneal(trades int, share float64) candidate {
	stages := min(max(trades/(p.n+100), 8), 300+trades>>14)
	thresholds := exponentials()
	for stage := 0; stage < stages && p.advance(share/float64(stages)); stage++ {
		sum, accepted := p.sum(), 0
		heat := between(0.7, 0.02, float64(stage)/float64(stages)) / float64(p.n)
		for i := 0; i < trades/stages && (i%4096 > 0 || p.working()); i++ {
			t, luck := p.propose()
			if change, ok := p.try(t, sum*heat*float64(thresholds[luck])); ok {
				sum, accepted = sum+change, accepted+1
			}
		}
		p.steer(accepted, trades/stages)
	}
	return candidate{points: p.points, loss: p.sum()}
}

// try makes a trade if it raises the sum by no more than allowed, and returns the change.
func (p *projector) try(t trade, allowed float64) (change float64, ok bool) {
	own, pad := p.columns[t.k], p.pads[t.k]
	values, from, to := own, own[t.a], own[t.b]
	if from == to {
		return 0, false
	}
	if p.axes[t.k].unordered {
		values, from, to = labelSides(p.sides, own, from, to), 1, -1
		pad *= 2
	}
	rowA, rowB := p.terms[t.a][:len(values)], p.terms[t.b][:len(values)]
	between := rowA[t.b]
	rowA[t.b], rowB[t.a] = 0, 0
	for m, x := range values {
		near, far := math.Abs(from-x)+pad, math.Abs(to-x)+pad
		near, far = near*near, far*far
		change += (near - far) * (rowA[m]*near - rowB[m]*far) / (near * far)
	}
	if ok = change <= allowed && p.swap(t); ok {
		for m, x := range values {
			ratio := (math.Abs(from-x) + pad) / (math.Abs(to-x) + pad)
			rowA[m], rowB[m] = rowA[m]*ratio*ratio, rowB[m]/(ratio*ratio)
		}
		for m, row := range p.terms {
			row[t.a], row[t.b] = rowA[m], rowB[m]
		}
		own[t.a], own[t.b] = own[t.b], own[t.a]
	}
	rowA[t.b], rowB[t.a] = between, between
	return change, ok
}
