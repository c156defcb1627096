package simd

import "math"

// A Profile gives the correlation at a distance h ≥ 0, and its derivative in h.
type Profile func(h float64) (correlation, derivative float64)

// Of returns the shape of any profile, of the distance or as a product over the axes. It runs as plain Go.
func Of(profile Profile, asProduct bool) *Shape {
	if asProduct {
		return &Shape{profile: profile, form: product, slopeForm: product}
	}
	return &Shape{profile: profile, gain: 1, form: radial, slopeForm: radialSlope}
}

func (p Profile) correlate(dst, a, b []Row, f form) {
	for i := range dst {
		for j := range Width {
			value, squares := 1.0, 0.0
			for k := range a {
				if h := a[k][i] - b[k][j]; f == product {
					factor, _ := p(math.Abs(h))
					value *= factor
				} else {
					squares += h * h
				}
			}
			switch r := math.Sqrt(squares); f {
			case radial:
				value, _ = p(r)
			case radialSlope:
				_, derivative := p(max(r, nearest))
				value = -derivative / max(r, nearest)
			}
			if dst[i][j] = value; math.Abs(value) < negligible {
				dst[i][j] = 0
			}
		}
	}
}

// pull is Shape.Pull for a product.
func (p Profile) pull(h float64) float64 {
	value, derivative := p(math.Abs(h))
	if value == 0 {
		return 0
	}
	return -math.Copysign(1, h) * derivative / value
}

// stretches is Stretches for a product. A radial profile shares the built-in kernels'.
func (p Profile) stretches(sums, weights, slopes, a, b, leverA, leverB []Row) {
	for i := range weights {
		for k := range a {
			for j := range Width {
				sums[k][j] += weights[i][j] * slopes[i][j] * p.pull(a[k][i]-b[k][j]) * (leverA[k][i] - leverB[k][j])
			}
		}
	}
}
