package kriging

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// The tests run over Kernels, so this holds kernels without assembly to all of them.
var _ = NewKernel("tested", func(h float64) (correlation, derivative float64) {
	return 1 / (1 + h*h), -2 * h / (1 + h*h) / (1 + h*h)
})

func correlation(m metric, a, b []float64) float64 {
	left, right, value := make(linalg.Panel, len(a)), make(linalg.Panel, len(a)), make(linalg.Panel, 1)
	m.place(left, 0, a)
	m.place(right, 0, b)
	simd.Correlate(value, left, right, m.shape)
	return value[0][0]
}

func TestKernelsMatchTheirFormulas(t *testing.T) {
	formulas := map[Kernel]func(h float64) float64{
		Matern12: func(h float64) float64 { return math.Exp(-h) },
		Matern32: func(h float64) float64 { return (1 + math.Sqrt(3)*h) * math.Exp(-math.Sqrt(3)*h) },
		Matern52: func(h float64) float64 { return (1 + math.Sqrt(5)*h + 5*h*h/3) * math.Exp(-math.Sqrt(5)*h) },
		Gaussian: func(h float64) float64 { return math.Exp(-h * h / 2) },
		"tested": func(h float64) float64 { return 1 / (1 + h*h) },
	}
	for _, kernel := range Kernels() {
		radial, asProduct := strings.CutSuffix(string(kernel), "-product")
		formula := formulas[Kernel(radial)]
		if formula == nil {
			continue
		}
		want := formula(math.Hypot(0.6, 1.5))
		if asProduct {
			want = formula(0.6) * formula(1.5)
		}
		got := correlation(newMetric(kernel, []float64{0.5, 2}, nil), []float64{0.1, 1}, []float64{0.4, -2})
		near(t, kernel.String(), []float64{got}, []float64{want}, 1e-14)
	}
}

func TestEveryKernelIsACorrelation(t *testing.T) {
	for _, kernel := range Kernels() {
		for _, ranges := range [][]float64{{0.1}, {0.3, 0.3}, {1, 2, 1, 2, 1, 2}} {
			m, x := newMetric(kernel, ranges, nil), cube(1, 30, len(ranges))
			matrix := mat.NewSymDense(len(x), nil)
			for i := range x {
				for j := range i {
					matrix.SetSym(i, j, correlation(m, x[i], x[j]))
				}
				matrix.SetSym(i, i, 1+1e-12)
			}
			if own := correlation(m, x[0], x[0]); math.Abs(own-1) > 1e-14 || !new(mat.Cholesky).Factorize(matrix) {
				t.Errorf("%s is %g at 0, or not positive definite in %d inputs", kernel, own, len(ranges))
			}
		}
	}
}
