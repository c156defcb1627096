// Package rbf fits a committee of Gaussian radial basis functions, each member
// to a part of the runs, and measures how much the members disagree.
package rbf

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// A basis has one function exp(−(distance/width)²) on each of its centres.
type basis struct {
	centres [][]float64
	// ridge is added to the diagonal of the equations. It keeps them solvable, and smooths noise.
	width, ridge float64
	panels       []linalg.Panel
}

func newBasis(centres [][]float64, width, ridge float64) *basis {
	b := &basis{centres: centres, width: width, ridge: ridge}
	b.panels = b.layOut(centres)
	return b
}

func (b *basis) layOut(points [][]float64) []linalg.Panel {
	panels := linalg.NewPanels(len(b.centres[0]), len(points))
	for i, point := range points {
		for k, v := range point {
			panels[i/simd.Width][k][i%simd.Width] = v / b.width
		}
	}
	return panels
}

// evaluate fills dst, which has a row for each of the first functions, with their values at a panel of points.
func (b *basis) evaluate(dst, points linalg.Panel) {
	shape := simd.Gaussian()
	for p := range linalg.Panels(len(dst)) {
		lo, hi := linalg.Span(p, len(dst))
		simd.Correlate(dst[lo:hi], b.panels[p], points, shape)
	}
}

// solve returns the factored equations and the coefficients that fit y.
func (b *basis) solve(y []float64) (*linalg.Cholesky, []float64) {
	n := len(y)
	factor := linalg.NewCholesky(n)
	// The ridge is far above the rounding errors, so this succeeds.
	factor.Factor(func(p int, panel linalg.Panel) bool {
		lo, hi := linalg.Span(p, n)
		b.evaluate(panel[:hi], b.panels[p])
		for i := lo; i < hi; i++ {
			panel[i][i-lo] = 1 + b.ridge
		}
		return true
	})
	coefficients := slices.Clone(y)
	factor.Forward(coefficients)
	factor.Backward(coefficients)
	return factor, coefficients
}

// A Fit is the radial basis function of all the runs.
type Fit struct {
	*basis
	// y are the outputs less their mean.
	mean            float64
	y, coefficients []float64
	inverse         *linalg.Inverse
	// misses are the errors at the runs, each when it is left out.
	misses []float64
}

// New fits one or more runs, whose inputs span about 0 to 1, with the width that
// has the least leave-one-out error. For noisy runs it chooses the ridge too.
func New(ctx context.Context, x [][]float64, y []float64, noisy bool) (*Fit, error) {
	mean, centred := stat.Mean(y, nil), slices.Clone(y)
	floats.AddConst(-mean, centred)
	ridges := []float64{1e-8}
	if noisy {
		ridges = append(ridges, 1e-3, 1e-1)
	}
	d := float64(len(x[0]))
	spacing := math.Sqrt(d) * math.Pow(float64(len(x)), -1/d)
	var best *Fit
	for _, ridge := range ridges {
		for _, spacings := range []float64{0.4, 0.6, 0.9, 1.35, 2, 3} {
			f := &Fit{basis: newBasis(x, spacings*spacing, ridge), mean: mean, y: centred, inverse: linalg.NewInverse(len(x))}
			var factor *linalg.Cholesky
			factor, f.coefficients = f.solve(centred)
			if f.inverse.Invert(factor, func() bool { return ctx.Err() != nil }); ctx.Err() != nil {
				return nil, ctx.Err()
			}
			f.misses = floats.DivTo(make([]float64, len(y)), f.coefficients, f.inverse.Diagonal())
			if best == nil || floats.Norm(f.misses, 2) < floats.Norm(best.misses, 2) {
				best = f
			}
		}
	}
	return best, nil
}

// Predict returns the fitted value at each point.
func (f *Fit) Predict(points [][]float64) []float64 {
	return f.reduce(points, func(dst *simd.Row, values linalg.Panel) {
		floats.AddConst(f.mean, dst[:])
		simd.Combine(dst, f.coefficients, values, 1)
	})
}

// reduce returns one number for each point, which body makes from the functions' values at a panel of them.
func (b *basis) reduce(points [][]float64, body func(dst *simd.Row, values linalg.Panel)) []float64 {
	results, panels := make([]float64, len(points)), b.layOut(points)
	parallel.Chunks(len(panels), 8, func(first, end int) {
		values := make(linalg.Panel, len(b.centres))
		for p := first; p < end; p++ {
			var row simd.Row
			b.evaluate(values, panels[p])
			body(&row, values)
			copy(results[p*simd.Width:], row[:])
		}
	})
	return results
}

// A Committee is a set of fits on one basis.
type Committee struct {
	*basis
	size int
	// deviations has a column for each member: its coefficients less the committee's mean.
	deviations []linalg.Panel
}

// committee centres the members' coefficients, which it keeps.
func (f *Fit) committee(members []linalg.Panel, size int) *Committee {
	for i := range f.centres {
		sum := 0.0
		for _, panel := range members {
			sum += floats.Sum(panel[i][:])
		}
		for p, panel := range members {
			lo, hi := linalg.Span(p, size)
			floats.AddConst(-sum/float64(size), panel[i][:hi-lo])
		}
	}
	return &Committee{f.basis, size, members}
}

// LeaveOneOut returns the committee whose members each lack one run. Leaving out
// run i changes the coefficients by its miss times column i of the inverse.
func (f *Fit) LeaveOneOut() *Committee {
	n := len(f.y)
	members := linalg.NewPanels(n, n)
	linalg.EachPanel(n, func(j int) {
		for i := range members {
			lo, hi := linalg.Span(i, n)
			f.inverse.Block(members[j][lo:hi], i, j)
		}
		lo, hi := linalg.Span(j, n)
		for i := range members[j] {
			floats.Mul(members[j][i][:hi-lo], f.misses[lo:hi])
		}
	})
	return f.committee(members, n)
}

// Bootstrap returns a committee whose members each have the runs of a sample drawn with replacement.
func (f *Fit) Bootstrap(ctx context.Context, size int, random *rand.Rand) (*Committee, error) {
	n := len(f.y)
	members, samples := linalg.NewPanels(n, size), make([][]int, size)
	for m := range samples {
		for range n {
			samples[m] = append(samples[m], random.IntN(n))
		}
		slices.Sort(samples[m])
		samples[m] = slices.Compact(samples[m])
	}
	parallel.For(size, func(m int) {
		if ctx.Err() != nil {
			return
		}
		x, y := make([][]float64, len(samples[m])), make([]float64, len(samples[m]))
		for k, i := range samples[m] {
			x[k], y[k] = f.centres[i], f.y[i]
		}
		_, coefficients := newBasis(x, f.width, f.ridge).solve(y)
		for k, i := range samples[m] {
			members[m/simd.Width][i][m%simd.Width] = coefficients[k]
		}
	})
	return f.committee(members, size), ctx.Err()
}

// Variance returns that of the members' predictions at each point.
func (c *Committee) Variance(points [][]float64) []float64 {
	return c.reduce(points, func(dst *simd.Row, values linalg.Panel) {
		for _, members := range c.deviations {
			var predictions [simd.Width]simd.Row
			simd.MulAdd(predictions[:], members, values, 1)
			simd.Squares(dst, predictions[:], 1/float64(c.size))
		}
	})
}
