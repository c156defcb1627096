// Package qmc makes points that cover the unit cube more evenly than
// independent draws: Sobol' and Halton sequences, and Latin hypercubes.
package qmc

import (
	"fmt"
	"math/rand/v2"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
)

// MaxDim is the most dimensions that a sequence can have.
const MaxDim = 2048

func checkDim(dim int) error {
	if dim < 1 || dim > MaxDim {
		return fmt.Errorf("a quasi-random sequence takes 1 to %d dimensions, not %d", MaxDim, dim)
	}
	return nil
}

// valuesPerChunk is how many coordinates one core fills at a time.
const valuesPerChunk = 1 << 14

// points fills n rows of a sequence on all cores.
func points(fill func(dst []float64, start int), dim, start, n int) [][]float64 {
	// The rows are set last, when the collection that so much new memory starts has had time to end.
	rows := make([][]float64, n)
	values := make([]float64, n*dim)
	size := max(valuesPerChunk/dim, 64)
	parallel.Chunks(n, size, func(lo, hi int) { fill(values[lo*dim:hi*dim], start+lo) })
	parallel.Chunks(n, size, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			rows[i] = values[i*dim : (i+1)*dim : (i+1)*dim]
		}
	})
	return rows
}

// LatinHypercube returns n points, of which each of the n equal slices of each
// axis holds one, at a random place strictly inside (0, 1).
func LatinHypercube(n, dim int, random *rand.Rand) [][]float64 {
	return Place(Shuffles(n, dim, rng.Indexed(random.Uint64())), n, rng.Indexed(random.Uint64()), false)
}
