// Package nearest finds the points nearest to a query, with a k-d tree whose
// leaves are panels of package simd.
package nearest

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// mostLeaves bounds the leaves that a search reads once it has enough points.
// In many dimensions it would otherwise read them all, so there it is approximate.
const mostLeaves = 1500

// A Tree holds points. It never changes, and is safe for concurrent use.
type Tree struct {
	// order lists the points leaf by leaf.
	order []int
	// splits[j] divides the leaves before j from j and those after.
	splits []split
	// A leaf holds its points less its origin, which keeps short distances exact, then their squared lengths.
	leaves  []linalg.Panel
	origins [][]float64
}

type split struct {
	axis int
	at   float64
}

// New returns the tree of one or more points, which it keeps.
func New(points [][]float64) *Tree {
	n, count := len(points), linalg.Panels(len(points))
	t := &Tree{make([]int, n), make([]split, count), linalg.NewPanels(len(points[0])+1, n), make([][]float64, count)}
	for i := range t.order {
		t.order[i] = i
	}
	t.build(points, 0, count)
	return t
}

func (t *Tree) build(points [][]float64, first, end int) {
	members := t.order[first*simd.Width : min(end*simd.Width, len(t.order))]
	if end-first == 1 {
		leaf, origin := t.leaves[first], points[members[0]]
		t.origins[first] = origin
		for i, member := range members {
			for k, v := range points[member] {
				leaf[k][i] = v - origin[k]
				leaf[len(origin)][i] += leaf[k][i] * leaf[k][i]
			}
		}
		return
	}
	low, high := slices.Clone(points[members[0]]), slices.Clone(points[members[0]])
	for _, member := range members {
		for k, v := range points[member] {
			low[k], high[k] = min(low[k], v), max(high[k], v)
		}
	}
	axis, middle := floats.MaxIdx(floats.SubTo(high, high, low)), (first+end)/2
	slices.SortFunc(members, func(a, b int) int { return cmp.Compare(points[a][axis], points[b][axis]) })
	t.splits[middle] = split{axis, points[t.order[middle*simd.Width]][axis]}
	ends := [3]int{first, middle, end}
	parallel.For(2, func(side int) { t.build(points, ends[side], ends[side+1]) })
}

// Leaves returns the number of leaves.
func (t *Tree) Leaves() int { return len(t.leaves) }

// Leaf returns the indices of a leaf's points, which are close together. The caller must not change them.
func (t *Tree) Leaf(j int) []int {
	lo, hi := linalg.Span(j, len(t.order))
	return t.order[lo:hi]
}

// A Searcher is the scratch space of one goroutine's searches.
type Searcher struct {
	// Allowed, if set, says which leaves a search may use.
	Allowed func(leaf int) bool

	tree                    *Tree
	query, offsets, weights []float64
	want, except, read      int
	// found is a heap with the farthest point first.
	found   []neighbor
	indices []int
}

type neighbor struct {
	distance float64
	index    int
}

// NewSearcher returns a searcher of the tree.
func (t *Tree) NewSearcher() *Searcher {
	d := len(t.origins[0])
	return &Searcher{tree: t, offsets: make([]float64, d), weights: make([]float64, d+1)}
}

// Nearest returns the indices of at most count points nearest to query, other
// than the point except, in rising order. They are valid until the next call.
func (s *Searcher) Nearest(query []float64, count, except int) []int {
	s.query, s.want, s.except, s.read, s.found, s.indices = query, count, except, 0, s.found[:0], s.indices[:0]
	s.visit(0, s.tree.Leaves(), 0)
	for _, n := range s.found {
		s.indices = append(s.indices, n.index)
	}
	slices.Sort(s.indices)
	return s.indices
}

// visit searches some leaves, whose cell is at a squared distance from the query.
func (s *Searcher) visit(first, end int, distance float64) {
	if len(s.found) == s.want && (distance >= s.found[0].distance || s.read >= mostLeaves) {
		return
	}
	if end-first == 1 {
		if s.Allowed == nil || s.Allowed(first) {
			s.scan(first)
		}
		return
	}
	middle := (first + end) / 2
	axis := s.tree.splits[middle].axis
	offset, before := s.query[axis]-s.tree.splits[middle].at, s.offsets[axis]
	near, far := [2]int{first, middle}, [2]int{middle, end}
	if offset >= 0 {
		near, far = far, near
	}
	s.visit(near[0], near[1], distance)
	s.offsets[axis] = offset
	s.visit(far[0], far[1], distance+offset*offset-before*before)
	s.offsets[axis] = before
}

func (s *Searcher) scan(leaf int) {
	s.read++
	length := 0.0
	for k, origin := range s.tree.origins[leaf] {
		v := s.query[k] - origin
		s.weights[k], length = -2*v, length+v*v
	}
	s.weights[len(s.query)] = 1
	var distances simd.Row
	simd.Combine(&distances, s.weights, s.tree.leaves[leaf], 1)
	bound := math.Inf(1)
	for i, index := range s.tree.Leaf(leaf) {
		if len(s.found) == s.want {
			bound = s.found[0].distance
		}
		if distance := distances[i] + length; !(distance >= bound) && index != s.except {
			s.keep(neighbor{distance, index})
		}
	}
}

// keep adds a point to the heap, in place of the farthest if it is full.
func (s *Searcher) keep(n neighbor) {
	i := 0
	if len(s.found) < s.want {
		i, s.found = len(s.found), append(s.found, n)
		for ; i > 0 && s.found[(i-1)/2].distance < n.distance; i = (i - 1) / 2 {
			s.found[i] = s.found[(i-1)/2]
		}
	} else {
		for child := 1; child < len(s.found); i, child = child, 2*child+1 {
			if child+1 < len(s.found) && s.found[child+1].distance > s.found[child].distance {
				child++
			}
			if s.found[child].distance <= n.distance {
				break
			}
			s.found[i] = s.found[child]
		}
	}
	s.found[i] = n
}
