// Package qmc makes points that cover the unit cube more evenly than
// independent draws: Sobol' and Halton sequences, and Latin hypercubes.
package qmc

import (
	"fmt"
	"math/rand/v2"

	"example.com/sonde/internal/num"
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

// LatinHypercube returns n points, of which each of the n equal slices of each
// axis holds one, at a random place strictly inside (0, 1).
func LatinHypercube(n, dim int, random *rand.Rand) [][]float64 {
	points := num.Rows(make([]float64, n*dim), dim)
	for k := range dim {
		for i, slice := range random.Perm(n) {
			points[i][k] = min((float64(slice)+rng.Open(random))/float64(n), 1-0x1p-53)
		}
	}
	return points
}
