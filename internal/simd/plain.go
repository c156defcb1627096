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

// mulAddPlain keeps six sums at a time. With more, the compiler spills them on amd64, which halves the speed.
func mulAddPlain(c, a, b []Row, sign float64) {
	b = b[:len(a)]
	for i := 0; i+1 < len(c) && i < Width-1; i += 2 {
		for j := 0; j < Width-2; j += 3 {
			var s0, s1, s2, t0, t1, t2 float64
			for k := range a {
				x, y := (*[2]float64)(a[k][i:]), (*[3]float64)(b[k][j:])
				s0, s1, s2 = s0+x[0]*y[0], s1+x[0]*y[1], s2+x[0]*y[2]
				t0, t1, t2 = t0+x[1]*y[0], t1+x[1]*y[1], t2+x[1]*y[2]
			}
			addThree(c[i][j:], sign, s0, s1, s2)
			addThree(c[i+1][j:], sign, t0, t1, t2)
		}
	}
}

func addThree(dst []float64, sign, s0, s1, s2 float64) {
	dst[2] += sign * s2
	dst[1] += sign * s1
	dst[0] += sign * s0
}

func combinePlain(dst *Row, weights []float64, b []Row, sign float64) {
	b = b[:len(weights)]
	for j := 0; j < Width-5; j += 6 {
		var s0, s1, s2, s3, s4, s5 float64
		for k, w := range weights {
			y := (*[6]float64)(b[k][j:])
			s0, s1, s2, s3, s4, s5 = s0+w*y[0], s1+w*y[1], s2+w*y[2], s3+w*y[3], s4+w*y[4], s5+w*y[5]
		}
		addThree(dst[j:], sign, s0, s1, s2)
		addThree(dst[j+3:], sign, s3, s4, s5)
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
		var distances Row
		factors := &dst[i]
		for j := range factors {
			factors[j] = 1
		}
		if f == product {
			for k := range a {
				for j, y := range &b[k] {
					h := math.Abs(a[k][i] - y)
					distances[j], factors[j] = distances[j]+h, factors[j]*shape.rise(h)
				}
			}
		} else {
			squaredDistances(&distances, a, i, b)
		}
		switch f {
		case product:
			for j := range factors {
				factors[j] = min(factors[j], largest)
			}
		case radial:
			for j, square := range &distances {
				r := math.Sqrt(square)
				distances[j], factors[j] = r, shape.rise(r)
			}
		case radialSlope:
			for j, square := range &distances {
				r := max(math.Sqrt(square), nearest)
				distances[j], factors[j] = r, shape.fall(r)/r
			}
		}
		for j, r := range &distances {
			v := factors[j] * math.Exp(-r)
			if factors[j] = 0; v > negligible {
				factors[j] = v - negligible
			}
		}
	}
}

// squaredDistances gives those from point i of a to each point of b.
func squaredDistances(dst *Row, a []Row, i int, b []Row) {
	b = b[:len(a)]
	for j := 0; j < Width-3; j += 4 {
		var s0, s1, s2, s3 float64
		for k := range a {
			x, y := a[k][i], (*[4]float64)(b[k][j:])
			h0, h1, h2, h3 := x-y[0], x-y[1], x-y[2], x-y[3]
			s0, s1, s2, s3 = s0+h0*h0, s1+h1*h1, s2+h2*h2, s3+h3*h3
		}
		dst[j], dst[j+1], dst[j+2], dst[j+3] = s0, s1, s2, s3
	}
}

func stretchesPlain(sums, weights, slopes, a, b, leverA, leverB []Row, shape *Shape) {
	for i := range weights {
		var pulls Row
		for j := range pulls {
			pulls[j] = weights[i][j] * slopes[i][j]
		}
		for k := range a {
			sum, x, y, from, to := &sums[k], a[k][i], &b[k], leverA[k][i], &leverB[k]
			if gain := shape.gain; shape.form != product {
				for j, pull := range &pulls {
					sum[j] += pull * gain * (x - y[j]) * (from - to[j])
				}
				continue
			}
			for j, pull := range &pulls {
				sum[j] += pull * shape.Pull(x-y[j]) * (from - to[j])
			}
		}
	}
}
