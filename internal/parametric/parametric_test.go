package parametric

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/calibrate"
)

func TestDenseFamily(t *testing.T) {
	x, theta, got, want := []float64{1}, []float64{0.5, 3, 2, 0.5}, make([]float64, 4), make([]float64, 4)
	if value := dense(x, theta, got); math.Abs(value-2.07157073) > 1e-8 {
		t.Errorf("its value is %.9f, want 2.07157073", value)
	}
	// This frequency splits the quadrature.
	theta[1] = 9
	dense(x, theta, got)
	calibrate.Differences(func(x, theta []float64) float64 { return dense(x, theta, make([]float64, 4)) }, theta)(x, theta, want)
	if !floats.EqualApprox(got, want, 1e-6) {
		t.Errorf("its gradient is %v, want %v", got, want)
	}
}

func TestParametricModelsDoNotExplore(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes a second")
	}
	const runs = 40
	cases, err := Compare(t.Context(), runs, 2, nil)
	if err != nil || len(cases) != 5 {
		t.Fatalf("%d cases, %v", len(cases), err)
	}
	for _, c := range cases {
		explores := c.Distinct == runs && c.Error < 0.02
		stays := c.Distinct < 2*runs/3 && c.Late < runs/4 && c.Error > 0.2
		if c.Parametric && !stays || !c.Parametric && !explores {
			t.Errorf("%s: %d points, %d of them late, and the error %v", c.Name, c.Distinct, c.Late, c.Error)
		}
	}
}
