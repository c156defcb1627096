// Package front measures sets of points of which less is better in every
// coordinate, and how much a new point is expected to add to them.
package front

import (
	"cmp"
	"math"
	"slices"
)

// dominates reports whether a is nowhere above b and somewhere below it.
func dominates(a, b []float64) bool {
	below := false
	for k, v := range a {
		if v > b[k] {
			return false
		}
		below = below || v < b[k]
	}
	return below
}

// Best returns the indices of the points that no other dominates, in the points' lexical order.
func Best(points [][]float64) []int {
	order := make([]int, len(points))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(slices.Compare(points[a], points[b]), a-b) })
	// Later points are no less in the first coordinate, so only the best in the others can beat them.
	best, guards := order[:0], [][]float64{}
	for _, i := range order {
		point := points[i]
		if !slices.ContainsFunc(guards, func(guard []float64) bool { return dominates(guard, point) }) {
			guards = slices.DeleteFunc(guards, func(guard []float64) bool {
				return slices.Equal(point[1:], guard[1:]) || dominates(point[1:], guard[1:])
			})
			best, guards = append(best, i), append(guards, point)
		}
	}
	return best
}

// MaxDim is the most coordinates that a Region can have.
const MaxDim = 4

// A Region is what lies below a reference point and is dominated by no point of
// a set. It is cut into boxes, one under each local upper bound.
type Region struct {
	// grid holds, for each coordinate, −∞, the points' values in order and the reference.
	grid  [][]float64
	boxes []box
}

// A box has its corners as indices into the grid.
type box struct{ low, high ranks }

type ranks [MaxDim]int32

// A bound is a local upper bound, with the point that sets each of its coordinates.
type bound [MaxDim]ranks

// NewRegion returns the region that the points leave below reference.
func NewRegion(points [][]float64, reference []float64) *Region {
	var inside [][]float64
	for _, i := range Best(points) {
		if below(points[i], reference) {
			inside = append(inside, points[i])
		}
	}
	// Ranks break ties, as the bounds need, and only leave some boxes empty.
	m, n := len(reference), len(inside)
	r, ranked := &Region{grid: make([][]float64, m)}, make([]ranks, n)
	var first bound
	for k := range m {
		order := make([]int, n)
		for i := range order {
			order[i] = i
		}
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(inside[a][k], inside[b][k]) })
		r.grid[k] = append(make([]float64, 0, n+2), math.Inf(-1))
		for rank, i := range order {
			r.grid[k], ranked[i][k] = append(r.grid[k], inside[i][k]), int32(rank+1)
		}
		r.grid[k], first[k][k] = append(r.grid[k], reference[k]), int32(n+1)
	}
	bounds := []bound{first}
	for _, point := range ranked {
		bounds = lower(bounds, point, m)
	}
	for _, u := range bounds {
		var b box
		for j := range m {
			b.high[j] = u[j][j]
			for k := range j {
				b.low[j] = max(b.low[j], u[k][j])
			}
		}
		r.boxes = append(r.boxes, b)
	}
	return r
}

func below(a, b []float64) bool {
	for k, v := range a {
		if !(v < b[k]) {
			return false
		}
	}
	return true
}

// lower replaces the bounds that lie above a new point.
func lower(bounds []bound, point ranks, m int) []bound {
	var added []bound
	kept := bounds[:0]
	for i := range bounds {
		u, above := &bounds[i], true
		for k := range m {
			above = above && point[k] < u[k][k]
		}
		if !above {
			kept = append(kept, *u)
			continue
		}
		for j := range m {
			needed := true
			for k := range m {
				needed = needed && (k == j || u[k][j] < point[j])
			}
			if needed {
				added = append(added, *u)
				added[len(added)-1][j] = point
			}
		}
	}
	return append(kept, added...)
}

// gain returns the volume that a point would take from the region.
func (r *Region) gain(point []float64) (volume float64) {
	for i := range r.boxes {
		b, part := &r.boxes[i], 1.0
		for k, v := range point {
			if part *= r.grid[k][b.high[k]] - max(v, r.grid[k][b.low[k]]); !(part > 0) {
				part = 0
				break
			}
		}
		volume += part
	}
	return volume
}

// Hypervolume returns the volume below reference that the points dominate.
func Hypervolume(points [][]float64, reference []float64) float64 {
	r := NewRegion(points, reference)
	whole, ideal := 1.0, make([]float64, len(reference))
	for k, values := range r.grid {
		ideal[k] = values[1]
		whole *= reference[k] - ideal[k]
	}
	return whole - r.gain(ideal)
}
