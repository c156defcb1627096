package qmc

import (
	"math/bits"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
)

// Random is a sequence of independent points strictly inside the unit cube.
type Random struct {
	Dim    int
	Stream rng.Indexed
}

// Points returns the n points from index start on.
func (r Random) Points(start, n int) [][]float64 { return points(r.fill, r.Dim, start, n) }

func (r Random) fill(dst []float64, start int) { r.Stream.Fill(dst, start*r.Dim) }

// Shuffles returns dim random orders of the numbers below n.
func Shuffles(n, dim int, stream rng.Indexed) [][]int32 {
	orders := make([][]int32, dim)
	parallel.Chunks(dim, 1+valuesPerChunk/max(n, 1), func(lo, hi int) {
		for k := lo; k < hi; k++ {
			order := make([]int32, n)
			for i := range order {
				other, _ := bits.Mul64(stream.At(k*n+i), uint64(i+1))
				order[i] = order[other]
				order[other] = int32(i)
			}
			orders[k] = order
		}
	})
	return orders
}

// Place returns a point for each number of the orders. Each coordinate lies in the slice that its order
// names, of count equal ones: at the middle, or else at random and strictly inside (0, 1).
func Place(orders [][]int32, count int, stream rng.Indexed, middles bool) [][]float64 {
	dim, width := len(orders), 1/float64(count)
	return points(func(dst []float64, start int) {
		if !middles {
			stream.Fill(dst, start*dim)
		}
		for k, order := range orders {
			for i, slice := range order[start:][:len(dst)/dim] {
				if at := &dst[i*dim+k]; middles {
					*at = (float64(slice) + 0.5) / float64(count)
				} else if *at = (float64(slice) + *at) * width; *at >= 1 {
					*at = 1 - 0x1p-53
				}
			}
		}
	}, dim, 0, len(orders[0]))
}
