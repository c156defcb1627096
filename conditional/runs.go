package conditional

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// runs are a simulator's runs in random order, with a column for each input.
type runs struct {
	columns [][]float64
	y       []float64
}

// split returns the numbers of the runs that have an output, and the inputs of those that failed.
func split(x [][]float64, y []float64) (done []int, failed [][]float64) {
	done = make([]int, 0, len(y))
	for i, value := range y {
		if math.IsNaN(value) {
			failed = append(failed, x[i])
		} else {
			done = append(done, i)
		}
	}
	return done, failed
}

// gather returns some runs, in the given order.
func gather(x [][]float64, y []float64, order []int) runs {
	r := runs{num.Zeros(len(x[0]), len(order)), make([]float64, len(order))}
	parallel.Chunks(len(order), 1<<14, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			r.y[i] = y[order[i]]
			for j, value := range x[order[i]] {
				r.columns[j][i] = value
			}
		}
	})
	return r
}

// folds is the number of parts that are held out in turn. More would cost time
// and, with many runs, gain nothing: the mean of the folds' fits uses every run.
func (r runs) folds() int {
	switch n := len(r.y); {
	case n <= 300:
		return 10
	case n <= 40_000:
		return 4
	}
	return 2
}

// fold returns the range of the runs that fold k holds out.
func (r runs) fold(k int) (lo, hi int) {
	return k * len(r.y) / r.folds(), (k + 1) * len(r.y) / r.folds()
}

func sliceColumns(columns [][]float64, lo, hi int) [][]float64 {
	sliced := make([][]float64, len(columns))
	for j, column := range columns {
		sliced[j] = column[lo:hi]
	}
	return sliced
}

func checkPoints(what string, points [][]float64, dim int) error {
	for i, point := range points {
		if len(point) != dim {
			return fmt.Errorf("%s %d has %d inputs, not %d", what, i+1, len(point), dim)
		}
		for j, value := range point {
			if err := checkValue(value); err != nil {
				return fmt.Errorf("input %d of %s %d %w", j+1, what, i+1, err)
			}
		}
	}
	return nil
}

func checkValue(value float64) error {
	if !(math.Abs(value) <= maxMagnitude) {
		return fmt.Errorf("is %v, and the limit is a finite number of size %v", value, maxMagnitude)
	}
	return nil
}

// A coordinate is an input in standard units or, for an unordered input, the sign of one choice.
type coordinate struct {
	input        int
	centre, unit float64
	choice       bool
}

func (c coordinate) at(value float64) float64 {
	switch {
	case !c.choice:
		// Squares of these still fit a float32.
		return max(-1e15, min((value-c.centre)/c.unit, 1e15))
	case value == c.centre:
		return 2
	}
	return 0
}

// A frame gives points the coordinates in which distances are measured.
type frame []coordinate

func newFrame(columns [][]float64, unordered []bool) (frame, error) {
	var f frame
	for j, column := range columns {
		if unordered[j] {
			choices := slices.Compact(slices.Sorted(slices.Values(column)))
			if len(choices) > MaxChoices {
				return nil, fmt.Errorf("input %d has %d choices, and the limit is %d", j+1, len(choices), MaxChoices)
			}
			for _, choice := range choices {
				f = append(f, coordinate{input: j, centre: choice, choice: true})
			}
			continue
		}
		low, high := floats.Min(column), floats.Max(column)
		if low == high {
			// A constant input adds the same to every distance.
			f = append(f, coordinate{input: j, centre: low, unit: math.Inf(1)})
			continue
		}
		shares := make([]float64, len(column))
		for i, value := range column {
			shares[i] = (value - low) / (high - low)
		}
		mean, sd := stat.MeanStdDev(shares, nil)
		f = append(f, coordinate{input: j, centre: low + mean*(high-low), unit: sd * (high - low)})
	}
	return f, CheckRuns(len(columns[0]), len(f))
}

// point returns the coordinates of point i of the columns.
func (f frame) point(columns [][]float64, i int) []float32 {
	point := make([]float32, len(f))
	for k, c := range f {
		point[k] = float32(c.at(columns[c.input][i]))
	}
	return point
}

// A cloud holds points one coordinate after another, padded for the vector kernels.
type cloud struct {
	values    []float32
	n, stride int
}

func newCloud(dim, n int) cloud {
	stride := (n + simd.Lanes - 1) / simd.Lanes * simd.Lanes
	return cloud{make([]float32, dim*stride), n, stride}
}

func (c cloud) dim() int { return len(c.values) / c.stride }

func (c cloud) coordinate(k int) []float32 { return c.values[k*c.stride:][:c.n] }

// slacks returns each point's negated squared distance from another, in the memory of dst if that will do.
func (c cloud) slacks(dst, point []float32) []float32 {
	dst = slices.Grow(dst[:0], c.stride)[:c.stride]
	simd.Slacks(dst, c.values, c.stride, point, 0)
	return dst[:c.n]
}

// cloud returns the coordinates of all the points.
func (f frame) cloud(columns [][]float64) cloud {
	points := newCloud(len(f), len(columns[0]))
	for k, c := range f {
		values := points.coordinate(k)
		for i, value := range columns[c.input] {
			values[i] = float32(c.at(value))
		}
	}
	return points
}

// rows returns the coordinates of all the points, a point a row.
func (f frame) rows(columns [][]float64) [][]float64 {
	rows := num.Zeros(len(columns[0]), len(f))
	for k, c := range f {
		for i, value := range columns[c.input] {
			rows[i][k] = c.at(value)
		}
	}
	return rows
}

// weighted returns the frame in which each input's squared distance counts by its
// weight, without the inputs that hardly count. It is empty if all weights are zero.
func (f frame) weighted(weights []float64) (w frame) {
	most := floats.Max(weights)
	for _, c := range f {
		if weights[c.input] > 0.003*most {
			c.unit /= math.Sqrt(weights[c.input] / most)
			w = append(w, c)
		}
	}
	return w
}
