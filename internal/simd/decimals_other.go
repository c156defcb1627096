//go:build !amd64 || noasm

package simd

func scanRows(_ []float64, _ []byte, at int, _ *RowFormat) (count, next int) { return 0, at }
