package conditional

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/simd"
)

// cells groups neighbouring runs, each group with a histogram of its residuals.
// A neighbourhood of any size is then a weighted sum of a few hundred histograms.
type cells struct {
	frame frame
	// members lists each cell's runs, in rising order.
	members [][]int32
	centres cloud
	halves  [2][]simd.Row
}

// newCells halves the runs, across the coordinate in which they spread most, until the cells are small.
func newCells(f frame, columns [][]float64, binOf []uint8) *cells {
	n := len(binOf)
	all := make([]int32, n)
	for i := range all {
		all[i] = int32(i)
	}
	most := 1 + n/400
	if n > searchRuns {
		most = 1 + n/800
	}
	c, points := &cells{frame: f}, f.cloud(columns)
	spare := make([]int32, n)
	var split func(members []int32)
	split = func(members []int32) {
		if len(members) <= most {
			c.members = append(c.members, members)
			return
		}
		half := halve(members, spare, points)
		split(members[:half])
		split(members[half:])
	}
	split(all)

	count := len(c.members)
	c.centres, c.halves = newCloud(len(f), count), [2][]simd.Row{make([]simd.Row, count), make([]simd.Row, count)}
	for cell, members := range c.members {
		for k := range f {
			sum, values := 0.0, points.coordinate(k)
			for _, i := range members {
				sum += float64(values[i])
			}
			c.centres.coordinate(k)[cell] = float32(sum / float64(len(members)))
		}
		for _, i := range members {
			c.halves[binOf[i]/simd.Width][cell][binOf[i]%simd.Width]++
		}
	}
	return c
}

// halve moves the members on one side of a cut to the front, in their order, and returns how many they are.
// Equal values stay together. The members are in random order, so the first few show where to cut.
func halve(members, spare []int32, points cloud) int {
	var values, widest []float32
	var along []float32
	most := float32(0)
	for k := range points.dim() {
		column := points.coordinate(k)
		values = values[:0]
		var sum, spread float32
		for _, i := range members[:min(len(members), 127)] {
			values, sum = append(values, column[i]), sum+column[i]-column[members[0]]
		}
		for _, value := range values {
			spread += float32(math.Abs(float64(value - values[0] - sum/float32(len(values)))))
		}
		// The margin keeps rounding, and so the units, from settling a tie.
		if spread > most*1.001 {
			most, along, widest = spread, column, append(widest[:0], values...)
		}
	}
	if along == nil {
		return len(members) / 2
	}
	slices.Sort(widest)
	cut := widest[len(widest)/2]
	if cut == widest[0] {
		cut = math.Nextafter32(cut, math.MaxFloat32)
	}
	front, back := members[:0], spare[:0]
	for _, i := range members {
		if along[i] < cut {
			front = append(front, i)
		} else {
			back = append(back, i)
		}
	}
	copy(members[len(front):], back)
	return len(front)
}

// A view is the cells as seen from one point.
type view struct {
	*cells
	point, slacks []float32
	// weights are the cells', and masses and offsets are scratch space in the order of their distance.
	weights, masses, offsets []float64
	// order holds each cell's squared distance and its number, nearest first.
	order, spare []uint64
}

func (c *cells) view() *view {
	return &view{cells: c, weights: make([]float64, len(c.members)), masses: make([]float64, len(c.members)), offsets: make([]float64, len(c.members))}
}

// lookFrom orders the cells by their distance from a point, but for the one to leave out, which may be −1.
func (v *view) lookFrom(point []float32, without int) {
	v.slacks = v.centres.slacks(v.slacks, point)
	v.point, v.order = point, v.order[:0]
	for cell, slack := range v.slacks {
		if cell != without {
			v.order = append(v.order, uint64(math.Float32bits(0-slack))<<32|uint64(cell))
		}
	}
	// Two passes of a radix sort on the distance's leading bits leave little to an insertion sort.
	v.spare = slices.Grow(v.spare[:0], len(v.order))[:len(v.order)]
	for _, shift := range [2]uint{47, 55} {
		var starts [257]int32
		for _, key := range v.order {
			starts[1+key>>shift&0xff]++
		}
		for i := range 256 {
			starts[i+1] += starts[i]
		}
		for _, key := range v.order {
			v.spare[starts[key>>shift&0xff]] = key
			starts[key>>shift&0xff]++
		}
		v.order, v.spare = v.spare, v.order
	}
	for i, key := range v.order {
		for ; i > 0 && v.order[i-1]>>32 > key>>32; i-- {
			v.order[i] = v.order[i-1]
		}
		v.order[i] = key
	}
}

func (v *view) lookFromCell(cell int) {
	point := make([]float32, len(v.frame))
	for k := range point {
		point[k] = v.centres.coordinate(k)[cell]
	}
	v.lookFrom(point, cell)
}

func (v *view) cell(rank int) (cell int, squaredDistance float64) {
	return int(uint32(v.order[rank])), float64(math.Float32frombits(uint32(v.order[rank] >> 32)))
}

// nearest returns the histogram of at least the given number of nearest runs,
// weighted by Epanechnikov's kernel, and the size of a sample as precise.
func (v *view) nearest(count int) (h histogram, runs float64) {
	inside, last, reach := 0, 0.0, math.Inf(1)
	for total := 0; inside < len(v.order); inside++ {
		cell, distance := v.cell(inside)
		if total >= count && distance > last*1.001 {
			reach = distance
			break
		}
		total, last = total+len(v.members[cell]), distance
	}
	masses := v.masses[:inside]
	for rank := range masses {
		cell, distance := v.cell(rank)
		masses[rank] = (1 - distance/reach) * float64(len(v.members[cell]))
	}
	v.balance(masses)
	clear(v.weights)
	var sum, squares float64
	lo, hi := len(v.weights), 0
	for rank, mass := range masses {
		cell, _ := v.cell(rank)
		v.weights[cell] = mass / float64(len(v.members[cell]))
		sum, squares, lo, hi = sum+mass, squares+mass*v.weights[cell], min(lo, cell), max(hi, cell+1)
	}
	// Near cells have near numbers, so most stretches of them have no weight.
	for ; lo < hi; lo += 32 {
		if weights := v.weights[lo:min(hi, lo+32)]; floats.Sum(weights) > 0 {
			simd.Combine(&h[0], weights, v.halves[0][lo:], 1)
			simd.Combine(&h[1], weights, v.halves[1][lo:], 1)
		}
	}
	return h, sum * sum / squares
}

// balance tilts the masses of the nearest cells until their mean is close to the point, as
// local linear regression does. Otherwise, at the edge of the runs, all would lie on one side.
func (v *view) balance(masses []float64) {
	offsets := v.offsets[:len(masses)]
	for k, target := range v.point {
		var total, mean, squares float64
		centres := v.centres.coordinate(k)
		for rank, key := range v.order[:len(masses)] {
			mass, offset := masses[rank], float64(centres[uint32(key)]-target)
			total, mean, squares, offsets[rank] = total+mass, mean+mass*offset, squares+mass*offset*offset, offset
		}
		mean /= total
		// The last term is a ridge, which keeps a point far outside from resting on a few cells.
		spread := squares/total - mean*mean + 0.2*mean*mean
		if !(spread > 0) {
			continue
		}
		slope := mean / spread
		for rank, offset := range offsets {
			factor := 1 - slope*(offset-mean)
			masses[rank] *= (factor + math.Abs(factor)) / 2
		}
	}
}
