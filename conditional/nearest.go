package conditional

import (
	"cmp"
	"math"
	"slices"
)

// A neighbour is a run's output, under a key that orders runs by their distance from a point.
type neighbour struct {
	key uint64
	y   float64
}

// neighbourKey takes the negated squared distance, and a number that settles ties as if at random.
func neighbourKey(slack float32, tie uint64) uint64 {
	tie = (tie ^ tie>>29) * 0xbf58476d1ce4e5b9
	tie = (tie ^ tie>>32) * 0x94d049bb133111eb
	return uint64(math.Float32bits(0-slack))<<32 | tie>>32
}

// A heap has its largest key first. container/heap would allocate for each run.
type heap []neighbour

func (h *heap) push(n neighbour) {
	*h = append(*h, n)
	items, i := *h, len(*h)-1
	for ; i > 0 && items[(i-1)/2].key < n.key; i = (i - 1) / 2 {
		items[i] = items[(i-1)/2]
	}
	items[i] = n
}

func (h *heap) pop() neighbour {
	items, size := *h, len(*h)-1
	top, last, i := items[0], items[size], 0
	for child := 1; child < size; child = 2*i + 1 {
		if child+1 < size && items[child+1].key > items[child].key {
			child++
		}
		if items[child].key <= last.key {
			break
		}
		items[i], i = items[child], child
	}
	items[i], *h = last, items[:size]
	return top
}

// nearest tells whether each run is among the k nearest so far, for a k that grows
// more slowly than the number of runs. It forgets those too far to matter again.
type nearest struct {
	// inside holds the k nearest, and reserve the next ones with their keys complemented, so the nearest first.
	inside, reserve heap
	// Runs whose key exceeds horizon are forgotten.
	horizon uint64
}

func newNearest() nearest { return nearest{horizon: math.MaxUint64} }

func complement(n neighbour) neighbour { return neighbour{^n.key, n.y} }

// floor is the negated squared distance below which a run need not be offered.
func (n *nearest) floor() float32 {
	if n.horizon == math.MaxUint64 {
		return float32(math.Inf(-1))
	}
	return -math.Float32frombits(uint32(n.horizon >> 32))
}

// offer adds a run, and reports whether it is among the k nearest.
func (n *nearest) offer(run neighbour, k int) bool {
	if run.key > n.horizon {
		return false
	}
	for len(n.inside) < k && len(n.reserve) > 0 {
		n.inside.push(complement(n.reserve.pop()))
	}
	accepted := len(n.inside) < k || run.key < n.inside[0].key
	if accepted {
		if n.inside.push(run); len(n.inside) <= k {
			return true
		}
		run = n.inside.pop()
	}
	if n.reserve.push(complement(run)); len(n.reserve) > k+2*fewestToStart {
		// In descending order it is still a heap.
		slices.SortFunc(n.reserve, func(a, b neighbour) int { return cmp.Compare(b.key, a.key) })
		n.reserve = n.reserve[:k/2+fewestToStart]
		n.horizon = ^n.reserve[len(n.reserve)-1].key
	}
	return accepted
}

// outputs returns those of the count nearest runs, or of all that are kept, the nearest first.
func (n *nearest) outputs(count int) []float64 {
	all := slices.Clone(n.inside)
	for _, run := range n.reserve {
		all = append(all, complement(run))
	}
	slices.SortFunc(all, func(a, b neighbour) int { return cmp.Compare(a.key, b.key) })
	outputs := make([]float64, min(count, len(all)))
	for i := range outputs {
		outputs[i] = all[i].y
	}
	return outputs
}
