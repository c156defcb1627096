//go:build !amd64 || noasm

package simd

func fastest() path { return plain }

func mulAdd(c, a, b []Row, sign float64) { mulAddPlain(c, a, b, sign) }

func combine(dst *Row, weights []float64, b []Row, sign float64) { combinePlain(dst, weights, b, sign) }

func combineColumn(dst *Row, a []Row, column int, b []Row, sign float64) {
	combineColumnPlain(dst, a, column, b, sign)
}

func squares(dst *Row, b []Row, sign float64) { squaresPlain(dst, b, sign) }

func products(dst, a []Row, factors *Row) { productsPlain(dst, a, factors) }

func solve(b, u []Row) { solvePlain(b, u) }

func factor(u []Row) { factorPlain(u) }

func correlate(dst, a, b []Row, shape *Shape, f form) { correlatePlain(dst, a, b, shape, f) }

func stretches(sums, weights, slopes, a, b, leverA, leverB []Row, shape *Shape) {
	stretchesPlain(sums, weights, slopes, a, b, leverA, leverB, shape)
}
