package kriging

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

// Simulate returns joint draws of the response: a row for each path, with a value for each point.
//
// Every point has its exact variance. The part of it that the 500 most telling
// points do not explain is drawn independently.
func (p *Posterior) Simulate(random *rand.Rand, paths int) [][]float64 {
	root, remainder := p.root()
	return p.draw(random, paths, root, remainder)
}

// SimulateExactly is like Simulate, but keeps every correlation. Its time grows
// with the cube of the number of points, and its memory with the square.
func (p *Posterior) SimulateExactly(random *rand.Rand, paths int) [][]float64 {
	if p.Len() == 0 {
		return num.Zeros(paths, 0)
	}
	covariance, factor := p.Covariance(p), linalg.NewCholesky(p.Len())
	for jitter := 0x1p-52; jitter < 1e-3; jitter *= 4 {
		if factor.Factor(func(j int, panel linalg.Panel) bool {
			for i := range panel {
				if copy(panel[i][:], covariance[i][j*width:]); i >= j*width {
					panel[i][i%width] += jitter * p.gains[i] * p.gains[i]
				}
			}
			return true
		}) {
			return p.draw(random, paths, factor.Upper(), nil)
		}
	}
	return p.Simulate(random, paths)
}

// draw takes the covariance as rootᵀroot plus a diagonal, which may be nil. The last panel of root is the longest.
func (p *Posterior) draw(random *rand.Rand, paths int, root []linalg.Panel, remainder []float64) [][]float64 {
	draws := num.Zeros(paths, p.Len())
	if p.Len() == 0 {
		return draws
	}
	rank := len(root[len(root)-1])
	normals := linalg.NewPanels(rank, paths)
	seeds := make([]uint64, len(root))
	for i := range paths {
		for k := range rank {
			normals[i/width][k][i%width] = random.NormFloat64()
		}
	}
	for j := range seeds {
		seeds[j] = random.Uint64()
	}
	for i, variance := range remainder {
		remainder[i] = math.Sqrt(variance)
	}
	eachPanels(p.Len(), (rank+100)*(paths+1), func(first, end int) {
		own, scratch := rand.New(rand.NewPCG(seeds[first], seeds[end-1])), make(linalg.Panel, width)
		for j := first; j < end; j++ {
			lo, hi := linalg.Span(j, p.Len())
			for i, panel := range normals {
				top, bottom := linalg.Span(i, paths)
				block := scratch[:bottom-top]
				clear(block)
				simd.MulAdd(block, panel[:len(root[j])], root[j], 1)
				for k := range block {
					for at := lo; at < hi; at++ {
						if draws[top+k][at] = p.mean[at] + block[k][at-lo]; remainder != nil {
							draws[top+k][at] += remainder[at] * own.NormFloat64()
						}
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
	root = make([]linalg.Panel, linalg.Panels(p.Len()))
	remainder = make([]float64, len(root)*width)
	copy(remainder, p.variance)
	// Below the second bound, covariances are rounding errors.
	enough := max(1e-6*floats.Max(remainder), 0x1p-50*math.Pow(floats.Max(p.gains), 2))
	covariance := p.covariances()
	var weights []float64
	for rank := range min(maxRank, p.Len()) {
		pivot := floats.MaxIdx(remainder)
		if !(remainder[pivot] > enough) {
			break
		}
		column, scale := covariance(p.Subset([]int{pivot}))[0], 1/math.Sqrt(remainder[pivot])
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
