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
	// The coefficients of p and of q = p − p′, from the constant up.
	p, q [3]float64
	// gain is the factor of h in Pull.
	gain            float64
	form, slopeForm form
	// profile, if set, takes the place of the coefficients, and has no assembly.
	profile Profile
}

// Matern returns (1 + linear·r + square·r²)·exp(−r), of the distance or as a product over the axes.
func Matern(linear, square float64, asProduct bool) *Shape {
	s := &Shape{
		p: [3]float64{1, linear, square}, q: [3]float64{1 - linear, linear - 2*square, square},
		gain: 1, form: radial, slopeForm: radialSlope,
	}
	if asProduct {
		s.form, s.slopeForm = product, product
	}
	return s
}

// Gaussian returns exp(−r²).
func Gaussian() *Shape { return &Shape{gain: 2, form: gaussian, slopeForm: gaussian} }

// Pull times what Slope gives is how fast the correlation falls with the
// difference h of two points along an axis.
func (s *Shape) Pull(h float64) float64 {
	if s.form != product {
		return s.gain * h
	}
	if s.profile != nil {
		return s.profile.pull(h)
	}
	return math.Copysign(s.fall(math.Abs(h))/s.rise(math.Abs(h)), h)
}

func (s *Shape) rise(r float64) float64 { return s.p[0] + r*(s.p[1]+r*s.p[2]) }
func (s *Shape) fall(r float64) float64 { return s.q[0] + r*(s.q[1]+r*s.q[2]) }
