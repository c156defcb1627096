// Package special holds the normal law's functions, accurate far into both tails.
package special

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// LogSqrt2Pi is the logarithm of √(2π).
const LogSqrt2Pi = 0.91893853320467274178

// NormalPDF is the standard normal density φ.
func NormalPDF(z float64) float64 { return math.Exp(-z*z/2 - LogSqrt2Pi) }

// NormalCDF is the standard normal distribution function Φ.
func NormalCDF(z float64) float64 { return math.Erfc(-z*(1/math.Sqrt2)) / 2 }

// NormalQuantile is the inverse of Φ, and NaN outside [0, 1].
func NormalQuantile(p float64) float64 {
	if !(p >= 0 && p <= 1) {
		return math.NaN()
	}
	return mathext.NormalQuantile(p)
}

// LogNormalCDF is ln Φ(z), finite where Φ underflows.
func LogNormalCDF(z float64) float64 {
	if z > 0 {
		return math.Log1p(-NormalCDF(-z))
	}
	return math.Log(Erfcx(-z/math.Sqrt2)/2) - z*z/2
}

// Erfcx is exp(x²)·erfc(x), finite where erfc underflows.
func Erfcx(x float64) float64 {
	if x < 6 {
		return math.Exp(x*x) * math.Erfc(x)
	}
	// Laplace's continued fraction.
	fraction := x
	for k := 16.0; k > 0; k-- {
		fraction = x + k/2/fraction
	}
	return 1 / (math.SqrtPi * fraction)
}
