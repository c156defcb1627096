package dist

import (
	"gonum.org/v1/gonum/mathext"

	"example.com/sonde/internal/num"
)

// Gamma is the gamma law, whose mean is shape × scale.
func Gamma(shape, scale float64) (Law, error) {
	l := &gamma{shape: shape, scale: scale}
	l.lower, l.upper = &inverse{tail: l.CDF, guess: shape * scale, direction: 1}, &inverse{tail: l.Survival, guess: shape * scale, direction: -1}
	return checked(l, positive("shape", shape), positive("scale", scale))
}

type gamma struct {
	shape, scale float64
	lower, upper *inverse
}

func (l *gamma) CDF(x float64) float64 {
	return mathext.GammaIncReg(l.shape, num.Clamp(x/l.scale, 0, 1e300))
}

func (l *gamma) Survival(x float64) float64 {
	return mathext.GammaIncRegComp(l.shape, num.Clamp(x/l.scale, 0, 1e300))
}

func (l *gamma) Quantile(p float64) float64 {
	if p > 0.5 {
		return l.UpperQuantile(1 - p)
	}
	return l.lower.at(p)
}

func (l *gamma) UpperQuantile(q float64) float64 {
	if q > 0.5 {
		return l.Quantile(1 - q)
	}
	return l.upper.at(q)
}

// Beta is the beta law, stretched to run from low to high.
func Beta(alpha, beta, low, high float64) (Law, error) {
	l, mirror := newBeta(alpha, beta, low, high), newBeta(beta, alpha, -high, -low)
	l.mirror, mirror.mirror = mirror, l
	return checked(l, positive("alpha", alpha), positive("beta", beta), interval(low, high))
}

type betaLaw struct {
	alpha, beta, low, high float64
	lower                  inverse
	// mirror is the law of −X.
	mirror *betaLaw
}

func newBeta(alpha, beta, low, high float64) *betaLaw {
	l := &betaLaw{alpha: alpha, beta: beta, low: low, high: high}
	l.lower = inverse{tail: l.standard, guess: alpha / (alpha + beta), direction: 1}
	return l
}

func (l *betaLaw) CDF(x float64) float64 { return l.standard((x - l.low) / (l.high - l.low)) }

func (l *betaLaw) Quantile(p float64) float64 {
	if p > 0.5 {
		return l.UpperQuantile(1 - p)
	}
	return min(l.low+(l.high-l.low)*l.lower.at(p), l.high)
}

func (l *betaLaw) Survival(x float64) float64      { return l.mirror.CDF(-x) }
func (l *betaLaw) UpperQuantile(q float64) float64 { return 0 - l.mirror.Quantile(q) }
func (l *betaLaw) standard(t float64) float64 {
	return mathext.RegIncBeta(l.alpha, l.beta, num.Clamp(t, 0, 1))
}

// Student is Student's law with df degrees of freedom, shifted and scaled.
func Student(df, location, scale float64) (Law, error) {
	l := &student{df: df, location: location, scale: scale}
	l.upper = inverse{tail: l.beyond, guess: 1, direction: -1, vanishing: true}
	return checked(l, positive("df", df), finite("location", location), positive("scale", scale))
}

type student struct {
	df, location, scale float64
	upper               inverse
}

func (l *student) CDF(x float64) float64           { return l.beyond((l.location - x) / l.scale) }
func (l *student) Survival(x float64) float64      { return l.beyond((x - l.location) / l.scale) }
func (l *student) Quantile(p float64) float64      { return l.location - l.scale*l.cut(p) }
func (l *student) UpperQuantile(q float64) float64 { return l.location + l.scale*l.cut(q) }

// beyond is the standard law's survival function, and cut is its inverse.
func (l *student) beyond(t float64) float64 {
	switch {
	case t < 0:
		return 1 - l.beyond(-t)
	case t < 1:
		return (1 - mathext.RegIncBeta(0.5, l.df/2, t*t/(l.df+t*t))) / 2
	}
	return mathext.RegIncBeta(l.df/2, 0.5, l.df/(l.df+t*t)) / 2
}

func (l *student) cut(q float64) float64 {
	switch {
	case q > 0.5:
		return -l.cut(1 - q)
	case q == 0.5:
		return 0
	}
	return l.upper.at(q)
}
