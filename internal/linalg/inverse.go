package linalg

import "example.com/sonde/internal/simd"

// Inverse gives the inverse of a factored matrix block by block, so that it need never be stored.
type Inverse struct {
	n int
	// The panels of U⁻ᵀ, each from its diagonal block down.
	panels []Panel
}

// NewInverse returns room for an inverse of order n.
func NewInverse(n int) *Inverse {
	return &Inverse{n, carve(Panels(n), func(j int) int { return n - j*width })}
}

// Invert makes w the inverse of the matrix that c factors, unless stop returns true on the way.
func (w *Inverse) Invert(c *Cholesky, stop func() bool) {
	EachPanel(w.n, func(j int) {
		if stop() {
			return
		}
		panel := w.panels[j]
		clear(panel)
		for i := range min(width, len(panel)) {
			panel[i][i] = 1
		}
		for i := j; i < len(w.panels); i++ {
			c.solveBlock(panel, j*width, i)
		}
	})
}

// Block writes the rows that panel i spans of panel j to dst. Columns past the last are zero.
func (w *Inverse) Block(dst Panel, i, j int) {
	first := max(i, j)
	clear(dst)
	simd.MulAdd(dst, w.panels[i][(first-i)*width:], w.panels[j][(first-j)*width:], 1)
}

// Diagonal returns the diagonal.
func (w *Inverse) Diagonal() []float64 {
	diagonal := make([]float64, len(w.panels)*width)
	for j, panel := range w.panels {
		simd.Squares((*simd.Row)(diagonal[j*width:]), panel, 1)
	}
	return diagonal[:w.n]
}
