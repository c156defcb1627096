//go:build !noasm

package simd

func trade(a, b, x []float32, slope, offset float32) {
	switch active {
	case avx512:
		tradeAVX512(&a[0], &b[0], &x[0], len(a), slope, offset)
	case avx2:
		tradeAVX2(&a[0], &b[0], &x[0], len(a), slope, offset)
	default:
		tradePlain(a, b, x, slope, offset)
	}
}

func tradeEnergy(a, b, x []float32, slope, offset float32) (sum float32) {
	switch active {
	case avx512:
		tradeEnergyAVX512(&a[0], &b[0], &x[0], len(a), slope, offset, &sum)
	case avx2:
		tradeEnergyAVX2(&a[0], &b[0], &x[0], len(a), slope, offset, &sum)
	default:
		return tradeEnergyPlain(a, b, x, slope, offset)
	}
	return sum
}

func slacks(dst, columns []float32, stride int, point []float32, target float32) {
	switch active {
	case avx512:
		slacksAVX512(&dst[0], &columns[0], len(dst), 4*stride, &point[0], len(point), target)
	case avx2:
		slacksAVX2(&dst[0], &columns[0], len(dst), 4*stride, &point[0], len(point), target)
	default:
		slacksPlain(dst, columns, stride, point, target)
	}
}
