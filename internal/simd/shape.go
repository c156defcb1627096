package simd

import "math"

type form int

const (
	radial      form = iota // p(r)·exp(−r), with r the Euclidean distance
	radialSlope             // q(r)·exp(−r)/r
	product                 // Π p(h)·exp(−h), over the distances h along each axis
	gaussian                // exp(−r²)
)

// A Shape is a correlation function of coordinates that are already divided by their ranges.
type Shape struct {
	// p is 1 + p[0]·r + p[1]·r², and q = p − p′ is q[0] + q[1]·r + q[2]·r².
	p [2]float64
	q [3]float64
	// The derivative in a log range is gain·Slope·Stretch.
	gain            float64
	form, slopeForm form
}

// Matern returns (1 + linear·r + square·r²)·exp(−r), of the distance or as a product over the axes.
func Matern(linear, square float64, asProduct bool) *Shape {
	s := &Shape{
		p: [2]float64{linear, square}, q: [3]float64{1 - linear, linear - 2*square, square},
		gain: 1, form: radial, slopeForm: radialSlope,
	}
	if asProduct {
		s.form, s.slopeForm = product, product
	}
	return s
}

// Gaussian returns exp(−r²).
func Gaussian() *Shape { return &Shape{gain: 2, form: gaussian, slopeForm: gaussian} }

// Stretch, times what Slope gives, is the correlation's derivative in the
// logarithm of the range of an axis along which two points are h apart.
func (s *Shape) Stretch(h float64) float64 {
	if s.form != product {
		return s.gain * h * h
	}
	h = math.Abs(h)
	return h * s.fall(h) / s.rise(h)
}

func (s *Shape) rise(r float64) float64 { return 1 + r*(s.p[0]+r*s.p[1]) }
func (s *Shape) fall(r float64) float64 { return s.q[0] + r*(s.q[1]+r*s.q[2]) }
