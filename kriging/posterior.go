package kriging

import (
	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

// A Posterior is a model's joint law at fixed points. It takes 8 bytes for each
// pair of a point and a run, never changes, and is safe for concurrent use.
type Posterior struct {
	model          *Model
	mean, variance []float64
	// gains turn the deviations of a process of variance 1 into the output's.
	gains []float64
	// An exact model leaves panels, as its predict does, and a large one leaves stencils.
	panels   []linalg.Panel
	stencils []stencil
}

// At returns the joint law of the response at the points.
func (m *Model) At(points [][]float64) *Posterior {
	n := len(points)
	p := &Posterior{model: m, mean: make([]float64, n), variance: make([]float64, n), gains: make([]float64, n)}
	if m.local != nil {
		p.stencils = make([]stencil, n)
	} else {
		p.panels = linalg.NewPanels(m.Dim()+m.system.depth(), n)
	}
	p.fill(points, false)
	return p
}

// Len returns the number of points.
func (p *Posterior) Len() int { return len(p.mean) }

// Mean returns the mean at each point. The caller must not change it.
func (p *Posterior) Mean() []float64 { return p.mean }

// Variance returns the variance at each point. The caller must not change it.
func (p *Posterior) Variance() []float64 { return p.variance }

// Subset returns the law at the points with the given indices.
func (p *Posterior) Subset(indices []int) *Posterior {
	subset := &Posterior{model: p.model, mean: num.Pick(p.mean, indices), variance: num.Pick(p.variance, indices), gains: num.Pick(p.gains, indices)}
	if p.model.local != nil {
		subset.stencils = num.Pick(p.stencils, indices)
		return subset
	}
	subset.panels = linalg.NewPanels(p.model.Dim()+p.model.system.depth(), len(indices))
	for i, index := range indices {
		to, from, column, source := subset.panels[i/width], p.panels[index/width], i%width, index%width
		for k := range to {
			to[k][column] = from[k][source]
		}
	}
	return subset
}

// Covariance returns a row for each of other's points, which holds its covariance
// with each of p's points. Both must come from the same model.
func (p *Posterior) Covariance(other *Posterior) [][]float64 {
	if p.model != other.model {
		panic("kriging: the posteriors come from different models")
	}
	return p.covariances()(other)
}

// covariances returns Covariance, with what does not depend on its argument done.
func (p *Posterior) covariances() func(other *Posterior) [][]float64 {
	if p.model.local != nil {
		return p.model.local.covariances(p)
	}
	return p.exactCovariance
}

func (p *Posterior) exactCovariance(other *Posterior) [][]float64 {
	covariance := num.Zeros(other.Len(), p.Len())
	s, d := p.model.system, p.model.Dim()
	split := d + len(s.x)
	eachPanels(p.Len(), (s.depth()+d+20)*(other.Len()+4), func(first, end int) {
		scratch := make(linalg.Panel, min(width, other.Len()))
		for j := first; j < end; j++ {
			lo, hi := linalg.Span(j, p.Len())
			b, gains := p.panels[j], p.gains[lo:hi]
			for i, a := range other.panels {
				top, bottom := linalg.Span(i, other.Len())
				block := scratch[:bottom-top]
				simd.Correlate(block, a[:d], b[:d], s.shape)
				simd.MulAdd(block, a[d:split], b[d:split], -1)
				simd.MulAdd(block, a[split:], b[split:], 1)
				for k := range block {
					row, from, gain := covariance[top+k][lo:hi], block[k][:len(gains)], other.gains[top+k]
					for at := range gains {
						row[at] = gain * gains[at] * from[at]
					}
				}
			}
		}
	})
	return covariance
}
