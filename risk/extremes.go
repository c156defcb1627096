package risk

import (
	"math"
	"math/bits"
	"slices"

	"example.com/sonde/internal/simd"
)

// extremes holds the signed values from a floor up, in any order.
type extremes struct {
	sign, floor float64
	above       []float64
	// ties counts the values at the floor.
	ties int
}

func newExtremes(tail Tail) extremes { return extremes{sign: tail.sign(), floor: -math.MaxFloat64} }

func (e *extremes) count() int { return len(e.above) + e.ties }

// add takes values as they are, unsigned, and reports whether all were finite.
func (e *extremes) add(values []float64) (finite bool) {
	finite = true
	for block := range slices.Chunk(values, 1<<13) {
		above := e.above
		if size := len(above) + len(block); size > cap(above) {
			// append grows a large slice by a quarter, which leaves four times its size as garbage.
			above = append(make([]float64, 0, 1<<bits.Len(uint(size))), above...)
		}
		reached := above[len(above):cap(above)]
		for _, z := range reached[:simd.Reaching(reached, block, e.sign, e.floor)] {
			switch {
			case z > e.floor:
				above = append(above, z+0) // 0, not −0, whichever comes first
			case z == e.floor:
				e.ties++
			default:
				finite = false
			}
		}
		e.above = above
	}
	return finite
}

// trim raises the floor about as far as leaves keep values.
func (e *extremes) trim(keep int) {
	floor := max(e.floor, guessFloor(e.above, 1, keep))
	reached, ties := 0, 0
	for _, z := range e.above {
		reached, ties = reached+bit(z >= floor), ties+bit(z == floor)
	}
	if floor > e.floor && reached >= keep {
		e.above, e.floor, e.ties = e.above[:simd.Reaching(e.above, e.above, 1, math.Nextafter(floor, math.Inf(1)))], floor, ties
	}
}

// guessFloor returns a signed value that a little more than keep of the values very likely reach.
func guessFloor(values []float64, sign float64, keep int) float64 {
	size := min(len(values)/4, 1<<14)
	expected := float64(size) * float64(keep) / float64(len(values))
	depth := expected + 4*math.Sqrt(expected) + 4
	if !(depth < float64(size)) {
		return -math.MaxFloat64
	}
	// One value from each stretch, at a place that follows no period of the data.
	probe, place := make([]float64, size), picker(0)
	for i := range probe {
		lo, hi := i*len(values)/size, (i+1)*len(values)/size
		probe[i] = sign * values[lo+place.below(hi-lo)]
	}
	placeDepths(probe, 0, []int{int(depth)})
	return probe[int(depth)] + 0
}

// bit compiles to no branch.
func bit(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// picker is a linear congruential generator, for choices that change no result.
type picker uint64

func (p *picker) below(n int) int {
	*p = *p*6364136223846793005 + 1442695040888963407
	choice, _ := bits.Mul64(uint64(*p), uint64(n))
	return int(choice)
}

// placeDepths moves to each of the rising depths the value that a descending sort
// would put there, with none smaller before it. values[0] is at the depth offset.
func placeDepths(values []float64, offset int, depths []int) {
	for pick := picker(len(values)); len(depths) > 0; {
		if len(values) <= 16 {
			sortDescending(values)
			return
		}
		a, b, c := values[pick.below(len(values))], values[pick.below(len(values))], values[pick.below(len(values))]
		pivot := max(min(a, b), min(max(a, b), c))
		split := partition(values, pivot)
		placed := split == 0
		if placed {
			// The pivot is the largest value, so its copies come first. NaN makes progress too.
			split = max(1, partition(values, math.Nextafter(pivot, math.Inf(-1))))
		}
		before, _ := slices.BinarySearch(depths, offset+split)
		if !placed {
			placeDepths(values[:split], offset, depths[:before])
		}
		values, offset, depths = values[split:], offset+split, depths[before:]
	}
}

// partition moves the values above pivot to the front, and returns their number.
func partition(values []float64, pivot float64) (split int) {
	for i, z := range values {
		values[i], values[split] = values[split], z
		split += bit(z > pivot)
	}
	return split
}

func sortDescending(values []float64) {
	slices.Sort(values)
	slices.Reverse(values)
}
