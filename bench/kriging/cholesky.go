package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// element is of the matrix in cholesky.py.
func element(i, j int) float64 {
	if i == j {
		return 2
	}
	return 1 / (1 + math.Abs(float64(i-j)))
}

func cholesky() error {
	fmt.Println("| Order | OpenBLAS, ms | gonum, ms | Sonde, ms | GFLOP/s |\n| --- | --- | --- | --- | --- |")
	for _, n := range []int{500, 1000} {
		openBLAS, err := peer.Run[struct{ Seconds float64 }]("py", "cholesky.py", n)
		if err != nil {
			return err
		}
		own := timeOwn(n)
		fmt.Printf("| %d | %.3g | %.3g | %.3g | %.0f |\n", n, 1e3*openBLAS[0].Seconds, 1e3*timeGonum(n), 1e3*own, math.Pow(float64(n), 3)/own/1e9)
	}
	return nil
}

// timeOwn times a factorisation and one triangle of the inverse, which is what LAPACK gives.
func timeOwn(n int) float64 {
	source, result := linalg.NewPanels(n, n), linalg.NewPanels(n, n)
	for i := range n {
		for j := range n {
			source[j/simd.Width][i][j%simd.Width] = element(i, j)
		}
	}
	factor, inverse := linalg.NewCholesky(n), linalg.NewInverse(n)
	return fastest(20, func() {
		factor.Factor(func(j int, panel linalg.Panel) bool { return copy(panel, source[j]) > 0 })
		inverse.Invert(factor, func() bool { return false })
		linalg.EachPanel(n, func(j int) {
			for i := range j + 1 {
				lo, hi := linalg.Span(i, n)
				inverse.Block(result[j][lo:hi], i, j)
			}
		})
	})
}

func timeGonum(n int) float64 {
	source := mat.NewSymDense(n, nil)
	for i := range n {
		for j := range i + 1 {
			source.SetSym(i, j, element(i, j))
		}
	}
	var factor mat.Cholesky
	var inverse mat.SymDense
	return fastest(5, func() {
		factor.Factorize(source)
		_ = factor.InverseTo(&inverse) // the matrix is well conditioned
	})
}
