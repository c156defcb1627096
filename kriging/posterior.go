package kriging

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// A Posterior is a model's joint law at fixed points. It takes 8 bytes for each
// pair of a point and a run, never changes, and is safe for concurrent use.
type Posterior struct {
	model          *Model
	mean, variance []float64
	// panels are as Model.predict leaves them.
	panels []linalg.Panel
}

// At returns the joint law of the response at the points.
func (m *Model) At(points [][]float64) *Posterior {
	n := len(points)
	p := &Posterior{m, make([]float64, n), make([]float64, n), linalg.NewPanels(m.Dim()+m.system.depth(), n)}
	m.predict(points, p.mean, p.variance, p.panels)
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
	rows := p.model.Dim() + p.model.system.depth()
	subset := &Posterior{p.model, pick(p.mean, indices), pick(p.variance, indices), linalg.NewPanels(rows, len(indices))}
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
	covariance := matrix(other.Len(), p.Len())
	s, d, amplitude := p.model.system, p.model.Dim(), p.model.amplitude()
	split := d + len(s.x)
	eachPanels(p.Len(), (s.depth()+d+20)*(other.Len()+4), func(first, end int) {
		scratch := make(linalg.Panel, min(width, other.Len()))
		for j := first; j < end; j++ {
			lo, hi := linalg.Span(j, p.Len())
			b := p.panels[j]
			for i, a := range other.panels {
				top, bottom := linalg.Span(i, other.Len())
				block := scratch[:bottom-top]
				simd.Correlate(block, a[:d], b[:d], s.shape)
				simd.MulAdd(block, a[d:split], b[d:split], -1)
				simd.MulAdd(block, a[split:], b[split:], 1)
				for k := range block {
					rescale(covariance[top+k][lo:hi], &block[k], amplitude, 0)
				}
			}
		}
	})
	return covariance
}

// Simulate returns joint draws of the response: a row for each path, with a value for each point.
//
// Every point has its exact variance. The part of it that the 500 most telling
// points do not explain is drawn independently.
func (p *Posterior) Simulate(random *rand.Rand, paths int) [][]float64 {
	root, remainder := p.root()
	draws := matrix(paths, p.Len())
	if p.Len() == 0 {
		return draws
	}
	normals := linalg.NewPanels(len(root[0]), paths)
	seeds := make([]uint64, len(root))
	for i := range paths {
		for k := range root[0] {
			normals[i/width][k][i%width] = random.NormFloat64()
		}
	}
	for j := range seeds {
		seeds[j] = random.Uint64()
	}
	for i, variance := range remainder {
		remainder[i] = math.Sqrt(variance)
	}
	eachPanels(p.Len(), (len(root[0])+100)*(paths+1), func(first, end int) {
		own, scratch := rand.New(rand.NewPCG(seeds[first], seeds[end-1])), make(linalg.Panel, width)
		for j := first; j < end; j++ {
			lo, hi := linalg.Span(j, p.Len())
			for i, panel := range normals {
				top, bottom := linalg.Span(i, paths)
				block := scratch[:bottom-top]
				clear(block)
				simd.MulAdd(block, panel, root[j], 1)
				for k := range block {
					for at := lo; at < hi; at++ {
						draws[top+k][at] = p.mean[at] + block[k][at-lo] + remainder[at]*own.NormFloat64()
					}
				}
			}
		}
	})
	return draws
}

const maxRank = 500

// root returns a Cholesky factor of the covariance, pivoted and cut short, and the variances that it leaves.
func (p *Posterior) root() (root []linalg.Panel, remainder []float64) {
	if p.Len() == 0 {
		return nil, nil
	}
	root = make([]linalg.Panel, len(p.panels))
	remainder = make([]float64, len(root)*width)
	copy(remainder, p.variance)
	// Below the second bound, covariances are rounding errors.
	enough := max(1e-6*floats.Max(remainder), 0x1p-50*p.model.amplitude())
	var weights []float64
	for rank := range min(maxRank, p.Len()) {
		pivot := floats.MaxIdx(remainder)
		if !(remainder[pivot] > enough) {
			break
		}
		column, scale := p.Covariance(p.Subset([]int{pivot}))[0], 1/math.Sqrt(remainder[pivot])
		weights = weights[:0]
		for k := range rank {
			weights = append(weights, root[pivot/width][k][pivot%width])
		}
		eachPanels(p.Len(), 4*rank+50, func(first, end int) {
			for j := first; j < end; j++ {
				root[j] = append(root[j], simd.Row{})
				row := &root[j][rank]
				copy(row[:], column[j*width:])
				simd.Combine(row, weights, root[j], -1)
				for i := range row {
					left := &remainder[j*width+i]
					if row[i] *= scale; row[i]*row[i] > *left {
						row[i] = math.Copysign(math.Sqrt(*left), row[i])
					}
					*left = max(*left-row[i]*row[i], 0)
				}
			}
		})
		remainder[pivot] = 0
	}
	return root, remainder[:p.Len()]
}
