package special

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/integrate/quad"
)

func TestNormalTails(t *testing.T) {
	for name, c := range map[string][2]float64{
		"Φ(-9)":       {NormalCDF(-9), 1.1285884059538408e-19},
		"Φ⁻¹(1e-20)":  {NormalQuantile(1e-20), -9.262340089798408},
		"ln Φ(-40)":   {LogNormalCDF(-40), -804.6084420137538},
		"ln Φ(9)":     {LogNormalCDF(9), -1.1285884059538408e-19},
		"erfcx(6)":    {Erfcx(6), math.Exp(36) * math.Erfc(6)},
		"erfcx(1e10)": {Erfcx(1e10), 1e-10 / math.SqrtPi},
	} {
		if !scalar.EqualWithinRel(c[0], c[1], 1e-13) {
			t.Errorf("%s = %g, want %g", name, c[0], c[1])
		}
	}
}

func TestBivariateNormalAgainstQuadrature(t *testing.T) {
	limits := []float64{-6, -2.5, -0.3, 0, 0.3, 1, 4}
	for _, rho := range []float64{-0.999, -0.7, 0, 0.2, 0.95, 0.999} {
		for _, h := range limits {
			for _, k := range limits {
				want := quad.Fixed(func(x float64) float64 {
					return NormalPDF(x) * NormalCDF((k-rho*x)/math.Sqrt(1-rho*rho))
				}, -9, h, 1500, nil, 0)
				if got := BivariateNormalCDF(h, k, rho); math.Abs(got-want) > 1e-13 {
					t.Errorf("Φ₂(%g, %g; %g) = %g, want %g", h, k, rho, got, want)
				}
			}
		}
	}
	if got := BivariateNormalCDF(1, math.Inf(1), -0.5); got != NormalCDF(1) {
		t.Errorf("Φ₂(1, ∞) = %g", got)
	}
}

func TestTabulatedQuantiles(t *testing.T) {
	for p := 0x1p-53; p <= 0.5; p *= 1.003 {
		got := []float64{p, 1 - p, 0.5}
		want := []float64{NormalQuantile(p), NormalQuantile(1 - p), 0}
		if NormalQuantiles(got); floats.Distance(got, want, math.Inf(1)) > 1e-8 {
			t.Fatalf("at %g got %v, want %v", p, got, want)
		}
	}
}
