package dist

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	"example.com/sonde/internal/num"
)

// Gamma is the gamma law, whose mean is shape × scale.
func Gamma(shape, scale float64) (Law, error) {
	return checked(gamma{shape, scale}, positive("shape", shape), positive("scale", scale))
}

type gamma struct{ shape, scale float64 }

func (l gamma) CDF(x float64) float64 {
	return mathext.GammaIncReg(l.shape, num.Clamp(x/l.scale, 0, 1e300))
}

func (l gamma) Survival(x float64) float64 {
	return mathext.GammaIncRegComp(l.shape, num.Clamp(x/l.scale, 0, 1e300))
}

func (l gamma) Quantile(p float64) float64 {
	if p > 0.5 {
		return l.UpperQuantile(1 - p)
	}
	return invert(l.CDF, p, l.shape*l.scale, 1)
}

func (l gamma) UpperQuantile(q float64) float64 {
	if q > 0.5 {
		return l.Quantile(1 - q)
	}
	return invert(l.Survival, q, l.shape*l.scale, -1)
}

// Beta is the beta law, stretched to run from low to high.
func Beta(alpha, beta, low, high float64) (Law, error) {
	return checked(betaLaw{alpha, beta, low, high}, positive("alpha", alpha), positive("beta", beta), interval(low, high))
}

type betaLaw struct{ alpha, beta, low, high float64 }

func (l betaLaw) CDF(x float64) float64 { return l.standard((x - l.low) / (l.high - l.low)) }

func (l betaLaw) Quantile(p float64) float64 {
	if p > 0.5 {
		return l.UpperQuantile(1 - p)
	}
	return min(l.low+(l.high-l.low)*invert(l.standard, p, l.alpha/(l.alpha+l.beta), 1), l.high)
}

func (l betaLaw) Survival(x float64) float64      { return l.mirrored().CDF(-x) }
func (l betaLaw) UpperQuantile(q float64) float64 { return 0 - l.mirrored().Quantile(q) }
func (l betaLaw) mirrored() betaLaw               { return betaLaw{l.beta, l.alpha, -l.high, -l.low} }
func (l betaLaw) standard(t float64) float64 {
	return mathext.RegIncBeta(l.alpha, l.beta, num.Clamp(t, 0, 1))
}

// Student is Student's law with df degrees of freedom, shifted and scaled.
func Student(df, location, scale float64) (Law, error) {
	return checked(student{df, location, scale}, positive("df", df), finite("location", location), positive("scale", scale))
}

type student struct{ df, location, scale float64 }

func (l student) CDF(x float64) float64           { return l.beyond((l.location - x) / l.scale) }
func (l student) Survival(x float64) float64      { return l.beyond((x - l.location) / l.scale) }
func (l student) Quantile(p float64) float64      { return l.location - l.scale*l.cut(p) }
func (l student) UpperQuantile(q float64) float64 { return l.location + l.scale*l.cut(q) }

// beyond is the standard law's survival function, and cut is its inverse.
func (l student) beyond(t float64) float64 {
	switch {
	case t < 0:
		return 1 - l.beyond(-t)
	case t < 1:
		return (1 - mathext.RegIncBeta(0.5, l.df/2, t*t/(l.df+t*t))) / 2
	}
	return mathext.RegIncBeta(l.df/2, 0.5, l.df/(l.df+t*t)) / 2
}

func (l student) cut(q float64) float64 {
	switch {
	case q > 0.5:
		return -l.cut(1 - q)
	case q == 0.5:
		return 0
	}
	return invert(l.beyond, q, 1, -1)
}

// invert returns the x > 0 where the tail probability f equals p; f rises for
// direction 1 and falls for −1. It runs regula falsi on ln f against ln x, where
// these tails are nearly straight, and so keeps relative accuracy at any p.
func invert(f func(float64) float64, p, guess, direction float64) float64 {
	if p <= 0 {
		return math.Exp(-direction * math.Inf(1))
	}
	gap := func(logX float64) float64 { return direction * math.Log(f(math.Exp(logX))/p) }
	a := math.Log(guess)
	gapA := gap(a)
	b, gapB := a, gapA
	for step := -math.Copysign(0.5, gapA); gapA*gapB > 0; step *= 2 {
		a, gapA = b, gapB
		b += step
		gapB = gap(b)
	}
	for range 200 {
		if math.Abs(gapB) < 1e-14 || math.Abs(a-b) < 1e-15*(1+math.Abs(b)) {
			break
		}
		c := b - gapB*(b-a)/(gapB-gapA)
		if !((c-a)*(c-b) < 0) {
			c = (a + b) / 2
		}
		gapC := gap(c)
		if (gapC < 0) != (gapB < 0) {
			a, gapA = b, gapB
		} else {
			gapA /= 2
		}
		b, gapB = c, gapC
	}
	return math.Exp(b)
}
