//go:build !amd64 || noasm

package simd

func reachingBlocks(_, _ []float64, _, _ float64) (count, done int) { return 0, 0 }

func momentsBlocks(_, _, _ []float64) (sums [8]float64, done int) { return sums, 0 }
