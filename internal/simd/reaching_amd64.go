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
