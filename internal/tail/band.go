package tail

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/space"
)

// A band is the few points of a pool that decide the answer, reweighted to stand for all of it.
type band struct {
	x [][]float64
	// index is each point's place in the pool.
	index []int
	// gap is the signed mean less the tail's edge.
	gap, weight []float64
	edge        float64
	// mass is the band's part of the tail.
	mass float64
}

func (b band) atoms() []atom {
	atoms := make([]atom, len(b.gap))
	for i, gap := range b.gap {
		atoms[i] = atom{b.edge + gap, b.weight[i]}
	}
	return atoms
}

// inland returns the box that leaves out the ends of bounded inputs, but for those at which the band gathers.
func (b band) inland(inputs *space.Space) (low, high []float64) {
	// These are the model coordinates of a uniform law's outer 2.5%.
	const shore = 0.015
	low, high = inputs.ModelBounds()
	atoms, outer := make([]atom, len(b.x)), 0.04*float64(len(b.x))
	for input := range inputs.Dim() {
		k, _ := inputs.ModelRange(input)
		for i, x := range b.x {
			atoms[i] = atom{x[k], 1}
		}
		first, last := inputs.Ends(input)
		if !math.IsInf(first, 0) {
			low[k] = min(shore, cut(atoms, float64(len(atoms))-outer))
		}
		if !math.IsInf(last, 0) {
			high[k] = max(1-shore, cut(atoms, outer))
		}
	}
	return low, high
}

// band picks at most size points, for model errors of deviation sd.
//
// A good model is unsure of a layer around the edge that is too thin to hold
// many points of the pool. So points from a thicker layer are moved into the
// thin one, and their weights shrunk alike, which keeps the density at the edge.
func (v *view) band(p *pool, sd []float64, size int, offset float64) band {
	n := len(p.mean)
	thickness := 0.0
	if v.Measure != Superquantile {
		nearest := p.atoms()
		for j := range nearest {
			nearest[j] = atom{-math.Abs(p.mean[j] - p.edge), 1}
		}
		thickness = -cut(nearest, float64(min(size/2, n/32)))
	}
	shrink, doubt, density := make([]float64, n), make([]float64, n), make([]float64, n)
	for j := range n {
		width := max(sd[j], thickness)
		if sd[j] <= 0 {
			continue
		}
		e := (p.mean[j] - p.edge) / width
		if shrink[j] = sd[j] / width; v.Measure == Superquantile && e > -5 {
			density[j] = p.weight[j] * chanceAbove(e, 1.5)
			doubt[j] = density[j] * sd[j]
		} else if math.Abs(e) < 5 {
			density[j] = p.weight[j] * math.Exp(-e*e/2.5) / width
			doubt[j] = density[j] * sd[j]
		}
	}
	floats.Add(normalized(doubt), normalized(density))
	// In the order of their gaps, the points are resampled evenly across the edge.
	type place struct {
		depth float64
		index int
	}
	order := make([]place, 0, n)
	for j, importance := range doubt {
		if importance > 0 {
			order = append(order, place{(p.mean[j] - p.edge) * shrink[j] / sd[j], j})
		}
	}
	slices.SortFunc(order, func(a, b place) int { return cmp.Compare(a.depth, b.depth) })
	importance := density[:len(order)]
	for i, a := range order {
		importance[i] = doubt[a.index]
	}
	picks := resample(importance, size, offset)
	b := band{edge: p.edge}
	for _, pick := range picks {
		j := order[pick.index].index
		b.x, b.index = append(b.x, p.x[j]), append(b.index, j)
		b.gap = append(b.gap, (p.mean[j]-p.edge)*shrink[j])
		b.weight = append(b.weight, p.weight[j]*shrink[j]*pick.factor)
	}
	// What happens where the simulator fails cannot be learnt, and is bounded apart.
	for j, chance := range v.failures.Chances(b.x) {
		b.weight[j] *= max(1-chance, 1e-6)
		if b.gap[j] >= 0 {
			b.mass += b.weight[j]
		}
	}
	// The level must fall inside a point's mass, not between two, where rounding would decide it.
	if len(picks) > 0 {
		b.mass = math.Abs(b.mass - slices.Min(b.weight)/2)
	}
	return b
}
