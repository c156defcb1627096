//go:build !noasm

package simd

// reachingBlocks does the work of Reaching on the first done values.
func reachingBlocks(dst, x []float64, sign, floor float64) (count, done int) {
	switch {
	case active == plain || len(x) == 0:
		return 0, 0
	case active == avx512:
		reachingAVX512(&dst[0], &x[0], len(x), sign, floor, &count)
	default:
		reachingAVX2(&dst[0], &x[0], len(x), sign, floor, &count)
	}
	return count, len(x) &^ 7
}

// momentsBlocks does the work of Moments on the first done values.
func momentsBlocks(a, b, c []float64) (sums [8]float64, done int) {
	if active == plain || len(a) == 0 {
		return sums, 0
	}
	momentsAVX2(&a[0], &b[0], &c[0], len(a), &sums)
	return sums, len(a) &^ 15
}
