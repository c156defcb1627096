package linalg

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func element(i, j int) float64 {
	if i == j {
		return 2 + math.Sin(float64(i))/2
	}
	return 1 / (1 + math.Abs(float64(i-j)))
}

func fill(j int, panel Panel) bool {
	for i := range panel {
		for k := range width {
			panel[i][k] = element(i, j*width+k)
		}
	}
	return true
}

func never() bool { return false }

func TestAgainstGonum(t *testing.T) {
	for _, n := range []int{1, 2, 23, 24, 25, 49, 131, 221} {
		a, column := mat.NewSymDense(n, nil), make([]float64, n)
		for i := range n {
			column[i] = element(i, n-1)
			for j := range i + 1 {
				a.SetSym(i, j, element(i, j))
			}
		}
		var oracle mat.Cholesky
		var want mat.SymDense
		if !oracle.Factorize(a) || oracle.InverseTo(&want) != nil {
			t.Fatal("the test matrix is singular")
		}
		whole, smaller := NewCholesky(n), NewCholesky(n-1)
		if !whole.Factor(fill) || !smaller.Factor(fill) {
			t.Fatalf("n = %d: not factored", n)
		}
		for _, c := range []*Cholesky{whole, smaller.Append(slices.Clone(column[:n-1]), column[n-1], 0)} {
			check := func(what string, got, want []float64) {
				if !floats.EqualApprox(got, want, 1e-12) {
					t.Fatalf("n = %d: %s is %v, want %v", n, what, got, want)
				}
			}
			check("the log determinant", []float64{c.LogDet()}, []float64{oracle.LogDet()})

			v, b := make([]float64, n), make(Panel, n)
			v[n/3], b[n/3][5] = 1, 1
			c.Forward(v)
			c.ForwardPanel(b)
			for i := range b {
				check("a solved panel", b[i][5:6], v[i:i+1])
			}
			c.Backward(v)
			check("a solution", v, mat.Row(nil, n/3, &want))

			inverse, panels := NewInverse(n), NewPanels(n, n)
			inverse.Invert(c, never)
			for j, panel := range panels {
				for i := range panels {
					lo, hi := Span(i, n)
					inverse.Block(panel[lo:hi], i, j)
				}
			}
			for i, diagonal := range inverse.Diagonal() {
				for j, panel := range panels {
					copy(v[j*width:], panel[i][:])
				}
				check("a row of the inverse", v, mat.Row(nil, i, &want))
				check("its diagonal", []float64{diagonal}, v[i:i+1])
			}
		}
	}
}

func TestFactorRefusesIndefinite(t *testing.T) {
	for _, bad := range []int{0, 100, 299} {
		if NewCholesky(300).Factor(func(j int, panel Panel) bool {
			fill(j, panel)
			if j == bad/width {
				panel[bad][bad%width] = 0
			}
			return true
		}) {
			t.Errorf("factored a matrix with a zero at %d of its diagonal", bad)
		}
	}
}

func BenchmarkFactorAndInvert(b *testing.B) {
	for _, n := range []int{90, 500, 1000, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			source, c, inverse, blocks := NewPanels(n, n), NewCholesky(n), NewInverse(n), NewPanels(width, n)
			for j, panel := range source {
				fill(j, panel)
			}
			for b.Loop() {
				c.Factor(func(j int, panel Panel) bool { return copy(panel, source[j]) > 0 })
				inverse.Invert(c, never)
				EachPanel(n, func(j int) {
					for i := range j + 1 {
						lo, hi := Span(i, n)
						inverse.Block(blocks[j][:hi-lo], i, j)
					}
				})
			}
			b.ReportMetric(math.Pow(float64(n), 3)*float64(b.N)/float64(b.Elapsed().Nanoseconds()), "GFLOP/s")
		})
	}
}
