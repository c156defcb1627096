//go:build !amd64 || noasm

package simd

func reachingBlocks(_, _ []float64, _, _ float64) (count, done int) { return 0, 0 }
