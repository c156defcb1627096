//go:build !amd64 || noasm

package simd

func trade(a, b, x []float32, slope, offset float32) { tradePlain(a, b, x, slope, offset) }

func tradeEnergy(a, b, x []float32, slope, offset float32) float32 {
	return tradeEnergyPlain(a, b, x, slope, offset)
}

func slacks(dst, columns []float32, stride int, point []float32, target float32) {
	slacksPlain(dst, columns, stride, point, target)
}
