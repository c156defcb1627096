package simd

import "math"

const (
	// negligible is taken off every correlation, so that their products do not turn subnormal and slow.
	negligible = 1e-70
	// largest keeps a polynomial finite where the exponential beside it is zero.
	largest = 1e300
	// nearest keeps a distance that divides above zero.
	nearest = 1e-100
)

func mulAddPlain(c, a, b []Row, sign float64) {
	b = b[:len(a)]
	for i := 0; i+1 < len(c) && i < Width-1; i += 2 {
		for j := 0; j < Width-3; j += 4 {
			var s0, s1, s2, s3, t0, t1, t2, t3 float64
			for k := range a {
				s, t, row := a[k][i], a[k][i+1], &b[k]
				s0, t0 = s0+s*row[j], t0+t*row[j]
				s1, t1 = s1+s*row[j+1], t1+t*row[j+1]
				s2, t2 = s2+s*row[j+2], t2+t*row[j+2]
				s3, t3 = s3+s*row[j+3], t3+t*row[j+3]
			}
			addFour(c[i][j:], sign, s0, s1, s2, s3)
			addFour(c[i+1][j:], sign, t0, t1, t2, t3)
		}
	}
}

func addFour(dst []float64, sign, s0, s1, s2, s3 float64) {
	dst[3] += sign * s3
	dst[2] += sign * s2
	dst[1] += sign * s1
	dst[0] += sign * s0
}

func combinePlain(dst *Row, weights []float64, b []Row, sign float64) {
	b = b[:len(weights)]
	for j := 0; j < Width-3; j += 4 {
		var s0, s1, s2, s3 float64
		for k, w := range weights {
			row := &b[k]
			s0, s1, s2, s3 = s0+w*row[j], s1+w*row[j+1], s2+w*row[j+2], s3+w*row[j+3]
		}
		addFour(dst[j:], sign, s0, s1, s2, s3)
	}
}

// combineColumnPlain takes its weights from a column of a, which has at most chunk rows.
func combineColumnPlain(dst *Row, a []Row, column int, b []Row, sign float64) {
	var weights [chunk]float64
	for k := range a {
		weights[k] = a[k][column]
	}
	combinePlain(dst, weights[:len(a)], b, sign)
}

func squaresPlain(dst *Row, b []Row, sign float64) {
	for k := range b {
		for j, v := range &b[k] {
			dst[j] += sign * v * v
		}
	}
}

func productsPlain(dst, a []Row, factors *Row) {
	for i := range dst {
		for j, v := range &a[i] {
			dst[i][j] += v * factors[j]
		}
	}
}

func solvePlain(b, u []Row) {
	for i := range b {
		combineColumnPlain(&b[i], u[:i], i, b, -1)
		divide(&b[i], u[i][i])
	}
}

func factorPlain(u []Row) {
	for i := range u {
		combineColumnPlain(&u[i], u[:i], i, u, -1)
		divide(&u[i], math.Sqrt(u[i][i]))
	}
}

func divide(row *Row, by float64) {
	inverse := 1 / by
	for j := range row {
		row[j] *= inverse
	}
}

func correlatePlain(dst, a, b []Row, shape *Shape, f form) {
	for i := range dst {
		for j := range Width {
			sum, factor := 0.0, 1.0
			for k := range a {
				if h := math.Abs(a[k][i] - b[k][j]); f == product {
					sum, factor = sum+h, factor*shape.rise(h)
				} else {
					sum += h * h
				}
			}
			switch f {
			case radial:
				sum = math.Sqrt(sum)
				factor = shape.rise(sum)
			case radialSlope:
				sum = max(math.Sqrt(sum), nearest)
				factor = shape.fall(sum) / sum
			}
			dst[i][j] = 0
			if v := min(factor, largest) * math.Exp(-sum); v > negligible {
				dst[i][j] = v - negligible
			}
		}
	}
}

func stretchesPlain(sums, weights, slopes, a, b, leverA, leverB []Row, shape *Shape) {
	for i := range weights {
		for k := range a {
			for j := range Width {
				sums[k][j] += weights[i][j] * slopes[i][j] * shape.Pull(a[k][i]-b[k][j]) * (leverA[k][i] - leverB[k][j])
			}
		}
	}
}
