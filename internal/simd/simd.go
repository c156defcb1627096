// Package simd holds the few kernels on which kriging spends its time. Each has
// an AVX-512 form, an AVX2 form and a plain Go twin.
//
// All of them work on panels: matrices of Width columns, stored as a []Row. A
// wider matrix is a list of panels, so no operand needs packing and no kernel
// has a ragged edge.
package simd

//go:generate go run -C gen . -out ../kernels_amd64.s -stubs ../kernels_amd64.go -pkg simd

import (
	"os"
	"strings"
)

// Width is the number of columns of a panel: three AVX-512 vectors, or six of AVX2.
const Width = 24

// A Row is one row of a panel.
type Row = [Width]float64

type path int

const (
	plain path = iota
	avx2
	avx512
)

var pathNames = [...]string{"plain", "avx2", "avx512"}

var active = lowered(fastest(), os.Getenv("SONDE_SIMD"))

func lowered(fastest path, name string) path {
	for p := range fastest {
		if strings.EqualFold(name, pathNames[p]) {
			return p
		}
	}
	return fastest
}

// Path names the kernels in use: "avx512", "avx2" or "plain". It is the fastest
// that the processor runs, unless the environment variable SONDE_SIMD names a slower one.
func Path() string { return pathNames[active] }

// chunk is the depth at which one operand of a product stays in the first-level cache.
const chunk = 96

// MulAdd adds sign·aᵀb to c, which has at most Width rows. b is at least as long as a.
func MulAdd(c, a, b []Row, sign float64) {
	if len(c) > Width || len(b) < len(a) {
		panic("simd: operands do not fit")
	}
	tiled := len(c) &^ 3
	for lo := 0; lo < len(a); lo += chunk {
		depth := min(chunk, len(a)-lo)
		if tiled > 0 {
			mulAdd(c[:tiled], a[lo:lo+depth], b[lo:], sign)
		}
		for i := tiled; i < len(c); i++ {
			combineColumn(&c[i], a[lo:lo+depth], i, b[lo:], sign)
		}
	}
}

// Combine adds sign·Σ weights[k]·b[k] to dst. b is at least as long as weights.
func Combine(dst *Row, weights []float64, b []Row, sign float64) {
	if len(weights) > 0 {
		combine(dst, weights, b[:len(weights)], sign)
	}
}

// Squares adds sign times each column's sum of squares to dst.
func Squares(dst *Row, b []Row, sign float64) {
	if len(b) > 0 {
		squares(dst, b, sign)
	}
}

// Products adds a[i][j]·factors[j] to dst[i][j]. a is at least as long as dst.
func Products(dst, a []Row, factors *Row) {
	if len(dst) > 0 {
		products(dst, a[:len(dst)], factors)
	}
}

// Solve replaces b by u⁻ᵀb, where u is upper triangular. Both have the same rows, at most Width.
func Solve(b, u []Row) {
	if len(b) > 0 {
		_ = u[len(b)-1][len(b)-1]
		solve(b, u)
	}
}

// Factor replaces the upper triangle of u, which has at most Width rows, by its
// Cholesky factor, and reports whether u was positive definite.
func Factor(u []Row) bool {
	if len(u) == 0 {
		return true
	}
	last := &u[len(u)-1][len(u)-1]
	factor(u)
	// A pivot that is not positive turns all later ones into NaN.
	return *last > 0
}

// Correlate sets dst[i][j] to the correlation of point i of a with point j of b.
// A point is a column, and has at least one coordinate.
func Correlate(dst, a, b []Row, shape *Shape) { shape.fill(dst, a, b, shape.form) }

// Slope is like Correlate, but gives the factor that the correlation's derivatives
// along all axes share. Shape.Pull gives the other factor.
func Slope(dst, a, b []Row, shape *Shape) { shape.fill(dst, a, b, shape.slopeForm) }

func (s *Shape) fill(dst, a, b []Row, f form) {
	if s.profile != nil {
		s.profile.correlate(dst, a, b, f)
	} else if len(dst) > 0 {
		_, _ = a[0][len(dst)-1], b[len(a)-1]
		correlate(dst, a, b, s, f)
	}
}

// Stretches adds Σᵢ weights[i][j]·slopes[i][j]·shape.Pull(a[k][i]−b[k][j])·(leverA[k][i]−leverB[k][j])
// to sums[k][j]. That is how fast a weighted sum of correlations falls as the points move by their levers.
func Stretches(sums, weights, slopes, a, b, leverA, leverB []Row, shape *Shape) {
	if shape.profile != nil && shape.form == product {
		shape.profile.stretches(sums, weights, slopes, a, b, leverA, leverB)
	} else if len(weights) > 0 {
		_, _ = a[0][len(weights)-1], b[len(a)-1]
		stretches(sums[:len(a)], weights, slopes[:len(weights)], a, b, leverA[:len(a)], leverB[:len(a)], shape)
	}
}
