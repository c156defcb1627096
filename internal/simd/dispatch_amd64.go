//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

func fastest() path {
	switch {
	case !cpu.X86.HasAVX2 || !cpu.X86.HasFMA:
		return plain
	case cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ:
		return avx512
	}
	return avx2
}

// The kernels are called by name, not through a table, so that their operands can stay on the stack.

func mulAdd(c, a, b []Row, sign float64) {
	switch active {
	case avx512:
		mulAddAVX512(&c[0][0], &a[0][0], &b[0][0], len(c), len(a), sign)
	case avx2:
		mulAddAVX2(&c[0][0], &a[0][0], &b[0][0], len(c), len(a), sign)
	default:
		mulAddPlain(c, a, b, sign)
	}
}

func combine(dst *Row, weights []float64, b []Row, sign float64) {
	switch active {
	case avx512:
		combineAVX512(&dst[0], &weights[0], 8, &b[0][0], len(weights), sign)
	case avx2:
		combineAVX2(&dst[0], &weights[0], 8, &b[0][0], len(weights), sign)
	default:
		combinePlain(dst, weights, b, sign)
	}
}

func combineColumn(dst *Row, a []Row, column int, b []Row, sign float64) {
	switch active {
	case avx512:
		combineAVX512(&dst[0], &a[0][column], 8*Width, &b[0][0], len(a), sign)
	case avx2:
		combineAVX2(&dst[0], &a[0][column], 8*Width, &b[0][0], len(a), sign)
	default:
		combineColumnPlain(dst, a, column, b, sign)
	}
}

func squares(dst *Row, b []Row, sign float64) {
	switch active {
	case avx512:
		squaresAVX512(&dst[0], &b[0][0], len(b), sign)
	case avx2:
		squaresAVX2(&dst[0], &b[0][0], len(b), sign)
	default:
		squaresPlain(dst, b, sign)
	}
}

func products(dst, a []Row, factors *Row) {
	switch active {
	case avx512:
		productsAVX512(&dst[0][0], &a[0][0], &factors[0], len(dst))
	case avx2:
		productsAVX2(&dst[0][0], &a[0][0], &factors[0], len(dst))
	default:
		productsPlain(dst, a, factors)
	}
}

func solve(b, u []Row) {
	switch active {
	case avx512:
		solveAVX512(&b[0][0], &u[0][0], len(b))
	case avx2:
		solveAVX2(&b[0][0], &u[0][0], len(b))
	default:
		solvePlain(b, u)
	}
}

func factor(u []Row) {
	switch active {
	case avx512:
		factorAVX512(&u[0][0], &u[0][0], len(u))
	case avx2:
		factorAVX2(&u[0][0], &u[0][0], len(u))
	default:
		factorPlain(u)
	}
}

func correlate(dst, a, b []Row, shape *Shape, f form) {
	to, left, right, rows, dim := &dst[0][0], &a[0][0], &b[0][0], len(dst), len(a)
	switch wide := active == avx512; {
	case active == plain:
		correlatePlain(dst, a, b, shape, f)
	case f == radial && wide:
		radialAVX512(to, left, right, rows, dim, &shape.p[0])
	case f == radial:
		radialAVX2(to, left, right, rows, dim, &shape.p[0])
	case f == radialSlope && wide:
		radialSlopeAVX512(to, left, right, rows, dim, &shape.q[0])
	case f == radialSlope:
		radialSlopeAVX2(to, left, right, rows, dim, &shape.q[0])
	case f == product && wide:
		productAVX512(to, left, right, rows, dim, &shape.p[0])
	case f == product:
		productAVX2(to, left, right, rows, dim, &shape.p[0])
	case wide:
		gaussianAVX512(to, left, right, rows, dim, &shape.p[0])
	default:
		gaussianAVX2(to, left, right, rows, dim, &shape.p[0])
	}
}

func stretches(sums, weights, slopes, a, b, leverA, leverB []Row, shape *Shape) {
	to, w, s, left, right, p, q := &sums[0][0], &weights[0][0], &slopes[0][0], &a[0][0], &b[0][0], &shape.p[0], &shape.q[0]
	switch wide := active == avx512; {
	case active == plain:
		stretchesPlain(sums, weights, slopes, a, b, leverA, leverB, shape)
	case shape.form == product && wide:
		stretchProductAVX512(to, w, s, left, right, &leverA[0][0], &leverB[0][0], len(weights), len(a), p, q, shape.gain)
	case shape.form == product:
		stretchProductAVX2(to, w, s, left, right, &leverA[0][0], &leverB[0][0], len(weights), len(a), p, q, shape.gain)
	case wide:
		stretchSquareAVX512(to, w, s, left, right, &leverA[0][0], &leverB[0][0], len(weights), len(a), p, q, shape.gain)
	default:
		stretchSquareAVX2(to, w, s, left, right, &leverA[0][0], &leverB[0][0], len(weights), len(a), p, q, shape.gain)
	}
}
