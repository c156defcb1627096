// Package num holds the few operations on numbers and on rows of numbers that
// every package needs, and that neither the standard library nor gonum has.
package num

import (
	"math"
	"slices"
)

// Finite says whether v is neither NaN nor infinite.
func Finite(v float64) bool { return v-v == 0 }

// AllFinite says whether each of the values is finite.
func AllFinite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !Finite(v) })
}

// Clamp returns the number from low to high that is nearest to x.
func Clamp(x, low, high float64) float64 { return min(max(x, low), high) }

// Filled returns n copies of a value.
func Filled(n int, value float64) []float64 { return slices.Repeat([]float64{value}, n) }

// SquaredDistance is the square of the Euclidean distance.
func SquaredDistance(a, b []float64) (sum float64) {
	for k, v := range b[:len(a)] {
		sum += (a[k] - v) * (a[k] - v)
	}
	return sum
}

// Rows cuts row-major values into rows of dim numbers, which share its memory.
func Rows(values []float64, dim int) [][]float64 { return cut(values, len(values)/dim, dim) }

// Zeros returns n rows of dim zeros, which lie side by side in memory. dim may be 0.
func Zeros(n, dim int) [][]float64 { return cut(make([]float64, n*dim), n, dim) }

func cut(values []float64, n, dim int) [][]float64 {
	rows := make([][]float64, n)
	for i := range rows {
		rows[i] = values[i*dim : (i+1)*dim : (i+1)*dim]
	}
	return rows
}

// Clone copies rows of one length. No rows give nil.
func Clone(rows [][]float64) [][]float64 {
	if len(rows) == 0 {
		return nil
	}
	return cut(slices.Concat(rows...), len(rows), len(rows[0]))
}

// Pick returns the values at some indices.
func Pick[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for i, index := range indices {
		picked[i] = values[index]
	}
	return picked
}

// Column returns the number at k of each row.
func Column(rows [][]float64, k int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[k]
	}
	return values
}

// Transpose returns the columns of one or more rows.
func Transpose(rows [][]float64) [][]float64 {
	columns := Zeros(len(rows[0]), len(rows))
	for i, row := range rows {
		for k, value := range row {
			columns[k][i] = value
		}
	}
	return columns
}

// Gap returns the squared distance from a point to the nearest of some others.
func Gap(point []float64, others [][]float64) float64 {
	nearest := math.Inf(1)
	for _, other := range others {
		if squares := SquaredDistance(point, other); squares < nearest {
			nearest = squares
		}
	}
	return nearest
}
