package simd

// The kernels of this file serve the search for designs. They work on float32
// rows whose length is a positive multiple of Lanes.

// Lanes is the number of float32 in the widest vector.
const Lanes = 16

// Trade takes slope·x[i] + offset off a[i] and adds it to b[i].
func Trade(a, b, x []float32, slope, offset float32) {
	checkLanes(a, b, x)
	trade(a, b, x, slope, offset)
}

// TradeEnergy returns by how much Trade would raise the sum of the squares of
// the positive elements of a and b.
func TradeEnergy(a, b, x []float32, slope, offset float32) float32 {
	checkLanes(a, b, x)
	return tradeEnergy(a, b, x, slope, offset)
}

// Slacks sets dst[i] to target − Σₖ (columns[k·stride+i] − point[k])². point is not empty.
func Slacks(dst, columns []float32, stride int, point []float32, target float32) {
	checkLanes(dst, columns, columns[(len(point)-1)*stride:])
	slacks(dst, columns, stride, point, target)
}

func checkLanes(a, b, c []float32) {
	if len(a) == 0 || len(a)%Lanes != 0 || len(b) < len(a) || len(c) < len(a) {
		panic("simd: operands do not fit")
	}
}

func tradePlain(a, b, x []float32, slope, offset float32) {
	b, x = b[:len(a)], x[:len(a)]
	for i := range a {
		shift := slope*x[i] + offset
		a[i], b[i] = a[i]-shift, b[i]+shift
	}
}

func tradeEnergyPlain(a, b, x []float32, slope, offset float32) (sum float32) {
	b, x = b[:len(a)], x[:len(a)]
	for i := range a {
		if a[i] > 0 {
			sum -= a[i] * a[i]
		}
		if b[i] > 0 {
			sum -= b[i] * b[i]
		}
		shift := slope*x[i] + offset
		if after := a[i] - shift; after > 0 {
			sum += after * after
		}
		if after := b[i] + shift; after > 0 {
			sum += after * after
		}
	}
	return sum
}

func slacksPlain(dst, columns []float32, stride int, point []float32, target float32) {
	for i := range dst {
		dst[i] = target
	}
	for k, own := range point {
		for i, value := range columns[k*stride:][:len(dst)] {
			dst[i] -= (value - own) * (value - own)
		}
	}
}
