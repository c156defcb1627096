// Package linalg factors, solves and inverts positive definite matrices that are
// stored as panels of simd.Width columns.
package linalg

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

const width = simd.Width

// A Panel is simd.Width columns of a matrix.
type Panel = []simd.Row

// Panels returns how many panels hold n columns.
func Panels(n int) int { return (n + width - 1) / width }

// Span returns the columns that panel j holds, of n in all.
func Span(j, n int) (lo, hi int) { return j * width, min(n, (j+1)*width) }

// NewPanels returns a matrix of zeros.
func NewPanels(rows, columns int) []Panel {
	return carve(Panels(columns), func(int) int { return rows })
}

func carve(count int, rows func(j int) int) []Panel {
	total := 0
	for j := range count {
		total += rows(j)
	}
	panels, rest := make([]Panel, count), make(Panel, total)
	for j := range panels {
		panels[j], rest = rest[:rows(j):rows(j)], rest[rows(j):]
	}
	return panels
}

// EachPanel calls body for each panel of a square matrix of order n, on all
// cores where cubic work on it repays waking them.
func EachPanel(n int, body func(j int)) {
	if n > 8*width {
		parallel.For(Panels(n), body)
		return
	}
	for j := range Panels(n) {
		body(j)
	}
}

// Cholesky is the upper triangular U for which UᵀU is a given matrix.
type Cholesky struct {
	n int
	// Each panel ends with its diagonal block.
	panels []Panel
	// shared counts the first panels that belong to a smaller factor.
	shared int
}

// NewCholesky returns room for a factor of order n.
func NewCholesky(n int) *Cholesky {
	return new(Cholesky).Grown(n)
}

// Grown returns room for the factor of a matrix of order n that starts with c's.
// It shares c's whole panels, so its Factor asks only for the others.
func (c *Cholesky) Grown(n int) *Cholesky {
	shared := c.n / width
	added := carve(Panels(n)-shared, func(j int) int { return min(n, (shared+j+1)*width) })
	return &Cholesky{n, append(c.panels[:shared:shared], added...), shared}
}

// Factor factors the matrix whose panels fill writes, each down to the end of
// its diagonal block, and reports whether it is positive definite. Columns past
// the last may hold anything finite. fill is called concurrently, and can end the
// work by returning false.
func (c *Cholesky) Factor(fill func(j int, panel Panel) bool) bool {
	var failed atomic.Bool
	// A panel needs those before it only as its solve reaches them, so the panels overlap in time.
	finished := make([]sync.WaitGroup, len(c.panels))
	for j := range finished {
		finished[j].Add(1)
	}
	EachPanel(c.n, func(j int) {
		defer finished[j].Done()
		if j < c.shared {
			return
		}
		panel := c.panels[j]
		if failed.Load() || !fill(j, panel) {
			failed.Store(true)
			return
		}
		for i := range j {
			finished[i].Wait()
			c.solveBlock(panel, 0, i)
		}
		above, diagonal := panel[:j*width], panel[j*width:]
		simd.MulAdd(diagonal, above, above, -1)
		if !simd.Factor(diagonal) {
			failed.Store(true)
		}
	})
	return !failed.Load()
}

// solveBlock takes forward substitution through block i. b starts at row first, and is zero above.
func (c *Cholesky) solveBlock(b Panel, first, i int) {
	lo, hi := Span(i, c.n)
	block := b[lo-first : hi-first]
	simd.MulAdd(block, c.panels[i][first:lo], b, -1)
	simd.Solve(block, c.panels[i][lo:])
}

// ForwardPanel replaces b by U⁻ᵀb.
func (c *Cholesky) ForwardPanel(b Panel) {
	for i := range c.panels {
		c.solveBlock(b, 0, i)
	}
}

// Forward replaces v by U⁻ᵀv.
func (c *Cholesky) Forward(v []float64) {
	for j, panel := range c.panels {
		lo, hi := Span(j, c.n)
		var rest simd.Row
		copy(rest[:], v[lo:hi])
		simd.Combine(&rest, v[:lo], panel, -1)
		for i := range hi - lo {
			row := &panel[lo+i]
			solved := rest[i] / row[i]
			v[lo+i] = solved
			for k := i + 1; k < width; k++ {
				rest[k] -= solved * row[k]
			}
		}
	}
}

// Backward replaces v by U⁻¹v.
func (c *Cholesky) Backward(v []float64) {
	for j, panel := range slices.Backward(c.panels) {
		lo, hi := Span(j, c.n)
		// Each row's products with what is solved are summed across only once.
		var products [width]simd.Row
		for later := j + 1; later < len(c.panels); later++ {
			var solved simd.Row
			copy(solved[:], v[later*width:c.n])
			simd.Products(products[:hi-lo], c.panels[later][lo:], &solved)
		}
		for i := hi - 1; i >= lo; i-- {
			rest := v[i] - sum(&products[i-lo])
			for k := hi - 1; k > i; k-- {
				rest -= panel[i][k-lo] * v[k]
			}
			v[i] = rest / panel[i][i-lo]
		}
	}
}

func sum(a *simd.Row) float64 {
	var s0, s1, s2, s3 float64
	for k := 0; k < width-3; k += 4 {
		s0, s1, s2, s3 = s0+a[k], s1+a[k+1], s2+a[k+2], s3+a[k+3]
	}
	return (s0 + s1) + (s2 + s3)
}

// Upper returns U's panels, each down to the end of its diagonal block. It
// clears what Factor left below the diagonal.
func (c *Cholesky) Upper() []Panel {
	for i := range c.n {
		clear(c.panels[i/width][i][:i%width])
	}
	return c.panels
}

// Pivot returns U's diagonal element i.
func (c *Cholesky) Pivot(i int) float64 { return c.panels[i/width][i][i%width] }

// LogDet returns the logarithm of the determinant of UᵀU.
func (c *Cholesky) LogDet() float64 {
	logs, product := 0.0, 1.0
	for i := range c.n {
		if product *= c.Pivot(i); product < 1e-100 || product > 1e100 {
			logs, product = logs+math.Log(product), 1
		}
	}
	return 2 * (logs + math.Log(product))
}

// Append returns the factor of the matrix with one more row and column, and
// shares all but the last panel with c. The new squared pivot is at least floor.
// It overwrites column.
func (c *Cholesky) Append(column []float64, diagonal, floor float64) *Cholesky {
	c.Forward(column)
	j, at := c.n/width, c.n%width
	last := make(Panel, c.n+1)
	if at > 0 {
		copy(last, c.panels[j])
	}
	for i, v := range column {
		last[i][at] = v
		diagonal -= v * v
	}
	last[c.n][at] = math.Sqrt(max(diagonal, floor))
	return &Cholesky{c.n + 1, append(c.panels[:j:j], last), j}
}
