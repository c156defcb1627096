package design

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

// nugget keeps the correlations of points that meet positive definite.
const nugget = 1e-8

// correlationRange is the range of the kriging model behind IMSE and MMSE. Its
// default shrinks for a dense design, whose variance would be lost in rounding.
func (j *job) correlationRange() float64 {
	return cmp.Or(j.rangeWanted, min(math.Sqrt(float64(j.dim))/3, 3*j.spacing()))
}

// A field is the variance of ordinary kriging under a Matérn 5/2 kernel of
// variance 1. Unlike a fitted model, it has a gradient in the sites.
type field struct {
	*job
	shape *simd.Shape
	scale float64

	sites      [][]float64
	sitePanels []linalg.Panel
	factor     *linalg.Cholesky
	// ones is U⁻ᵀ1, for the Cholesky factor U.
	ones []float64
	// solved holds, for each panel of places, U times the kriging weights.
	solved []linalg.Panel
}

func (j *job) newField() *field {
	return &field{job: j, shape: simd.Matern(1, 1.0/3, false), scale: math.Sqrt(5) / j.correlationRange()}
}

// against fills dst, which has a row for each of the first sites, with a kernel between them and a panel.
func (f *field) against(dst, panel linalg.Panel, kernel func(dst, a, b []simd.Row, shape *simd.Shape)) {
	for p := range linalg.Panels(len(dst)) {
		lo, hi := linalg.Span(p, len(dst))
		kernel(dst[lo:hi], f.sitePanels[p], panel, f.shape)
	}
}

// place sets the sites.
func (f *field) place(sites [][]float64) {
	n := len(sites)
	f.sites, f.sitePanels, f.factor = sites, f.panels(sites, f.scale), linalg.NewCholesky(n)
	// The nugget is far above the rounding errors, so this succeeds.
	f.factor.Factor(func(p int, panel linalg.Panel) bool {
		lo, hi := linalg.Span(p, n)
		f.against(panel[:hi], f.sitePanels[p], simd.Correlate)
		for i := lo; i < hi; i++ {
			panel[i][i-lo] = 1 + nugget
		}
		return true
	})
	f.ones = num.Filled(n, 1)
	f.factor.Forward(f.ones)
}

// variances returns the variance at the first count places of some panels.
func (f *field) variances(places []linalg.Panel, count int) []float64 {
	if len(f.solved) < len(places) {
		f.solved = linalg.NewPanels(len(f.sites), count)
	}
	total := floats.Dot(f.ones, f.ones)
	variances := make([]float64, 0, count+simd.Width)
	for p, panel := range places {
		v := f.solved[p]
		f.against(v, panel, simd.Correlate)
		f.factor.ForwardPanel(v)
		var explained, mean simd.Row
		simd.Squares(&explained, v, 1)
		simd.Combine(&mean, f.ones, v, 1)
		for q := range mean {
			mean[q] = (1 - mean[q]) / total
			variances = append(variances, max(1-explained[q]+mean[q]*mean[q]*total, 0))
		}
		for i, one := range f.ones {
			floats.AddScaled(v[i][:], one, mean[:])
		}
	}
	return variances[:count]
}

// at returns the variance at places, for the given sites. Its memory does not grow with the places.
func (f *field) at(sites, places [][]float64) (variances []float64) {
	f.place(sites)
	for chunk := range slices.Chunk(places, 16*simd.Width) {
		variances = append(variances, f.variances(f.panels(chunk, f.scale), len(chunk))...)
	}
	return variances
}

// objective is a summary of the variances at places. summary replaces them by its derivatives in them.
func (f *field) objective(places [][]float64, summary func(variances []float64) float64) objective {
	panels := f.panels(places, f.scale)
	return func(points, grad [][]float64) float64 {
		f.place(f.withExisting(points))
		weights := f.variances(panels, len(places))
		value := summary(weights)
		f.addGradient(grad, panels, weights)
		return value
	}
}

// addGradient adds the gradient of Σ weight·variance. With λ the kriging
// weights at a place q, the variance's gradient in site i is
// 2λᵢ(Σₘ λₘ ∇k(xᵢ, xₘ) − ∇k(xᵢ, q)).
func (f *field) addGradient(grad [][]float64, panels []linalg.Panel, weights []float64) {
	n := len(f.sites)
	inverse, products := linalg.NewPanels(n, n), linalg.NewPanels(n, n)
	for p, panel := range inverse {
		for i, hi := linalg.Span(p, n); i < hi; i++ {
			panel[i][i%simd.Width] = 1
		}
		f.factor.ForwardPanel(panel)
	}
	lambda, slopes := make(linalg.Panel, n), make(linalg.Panel, n)
	turned, weighted := linalg.NewPanels(simd.Width, n), linalg.NewPanels(simd.Width, n)
	pulls := f.newPulls()
	for p, panel := range panels {
		lo, hi := linalg.Span(p, len(weights))
		if slices.Max(weights[lo:hi]) == 0 || f.stopped() {
			continue
		}
		clear(lambda)
		for b := range inverse {
			first, end := linalg.Span(b, n)
			simd.MulAdd(lambda[first:end], inverse[b][first:], f.solved[p][first:], 1)
		}
		f.against(slopes, panel, simd.Slope)
		var scales simd.Row
		copy(scales[:], weights[lo:hi])
		for i := range lambda {
			b, c := i/simd.Width, i%simd.Width
			toTurned, toWeighted := turned[b][:simd.Width], weighted[b][:simd.Width]
			for q, value := range &lambda[i] {
				toTurned[q][c], toWeighted[q][c] = value, scales[q]*value
				slopes[i][q] *= scales[q] * value
			}
		}
		pulls.add(slopes, panel)
		for a := range linalg.Panels(f.n) {
			first, end := linalg.Span(a, n)
			for b := range products {
				simd.MulAdd(products[b][first:end], weighted[a][:hi-lo], turned[b], 1)
			}
		}
	}
	for b, panel := range f.sitePanels {
		f.against(slopes, panel, simd.Slope)
		for i := range slopes {
			for q, product := range &products[b][i] {
				slopes[i][q] *= -product
			}
		}
		pulls.add(slopes, panel)
	}
	for i := range grad {
		total := floats.Sum(pulls.total[i][:])
		for k, own := range f.sites[i] {
			grad[i][k] += 2 * f.scale * (own*f.scale*total - floats.Sum(pulls.moments[k][i][:]))
		}
	}
}

// pulls sum, for each new point and in each lane, the strengths of other points, and their moments along each axis.
type pulls struct {
	axes    []axis
	ones    simd.Row
	total   linalg.Panel
	moments []linalg.Panel
}

func (f *field) newPulls() pulls {
	sums := linalg.NewPanels(f.n, (f.dim+1)*simd.Width)
	return pulls{f.axes, simd.Row(num.Filled(simd.Width, 1)), sums[0], sums[1:]}
}

func (p *pulls) add(strengths, others linalg.Panel) {
	simd.Products(p.total, strengths, &p.ones)
	row := 0
	for k := range p.axes {
		simd.Products(p.moments[k], strengths, &others[row])
		row += p.axes[k].width()
	}
}
