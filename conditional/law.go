package conditional

import (
	"math"
	"slices"
	"sort"

	"example.com/sonde/internal/simd"
	"example.com/sonde/internal/special"
)

// bins is the number of parts into which the residuals' range is cut.
const bins = 2 * simd.Width

// A histogram has a weight for each bin.
type histogram [2]simd.Row

func (h *histogram) bin(b int) *float64 { return &h[b/simd.Width][b%simd.Width] }

// A pool is the residuals of all the runs, cut into bins that are finer in the tails.
type pool struct {
	sorted []float64
	// sums[i] is that of the first i values, less that of the lower half: a far outlier spoils no other difference.
	sums []float64
	// edges holds the rank at which each bin starts, and then the number of values. Equal values share a bin.
	edges []int
}

func newPool(residuals []float64) *pool {
	n := len(residuals)
	p := &pool{sorted: slices.Clone(residuals), sums: make([]float64, n+1), edges: []int{0}}
	slices.Sort(p.sorted)
	for i := n / 2; i < n; i++ {
		p.sums[i+1] = p.sums[i] + p.sorted[i]
	}
	for i := n/2 - 1; i >= 0; i-- {
		p.sums[i] = p.sums[i+1] - p.sorted[i]
	}
	reach := special.NormalQuantile(1 - max(1/float64(n), 2e-4))
	for b := range bins - 1 {
		value := p.sorted[min(n-1, int(float64(n)*special.NormalCDF(reach*(2*float64(b)/(bins-2)-1))+0.5))]
		last, edge := p.edges[len(p.edges)-1], sort.SearchFloat64s(p.sorted, value)
		if edge <= last {
			edge = sort.Search(n, func(i int) bool { return p.sorted[i] > value })
		}
		if edge > last && edge < n {
			p.edges = append(p.edges, edge)
		}
	}
	p.edges = append(p.edges, n)
	return p
}

// binsOf returns the bin of each residual.
func (p *pool) binsOf(residuals []float64) []uint8 {
	var starts []float64
	for _, edge := range p.edges[1 : len(p.edges)-1] {
		starts = append(starts, p.sorted[edge])
	}
	indices := make([]uint8, len(residuals))
	for i, z := range residuals {
		b, found := slices.BinarySearch(starts, z)
		if found {
			b++
		}
		indices[i] = uint8(b)
	}
	return indices
}

// sum returns that of the values below a rank, which may be fractional.
func (p *pool) sum(rank float64) float64 {
	whole := min(int(rank), len(p.sorted)-1)
	return p.sums[whole] + (rank-float64(whole))*p.sorted[whole]
}

// A law is a pool with its own chance for each bin. Being one law for all
// levels, it gives quantiles that never cross.
type law struct {
	*pool
	// below is the chance of the bins before each.
	below [bins + 1]float64
	// runs is the size of a sample that would be as precise.
	runs float64
}

// law returns that of a histogram of some runs, to which it adds the whole pool with the weight of prior runs.
func (p *pool) law(h *histogram, runs, prior float64) law {
	l, count := law{pool: p, runs: runs + prior}, len(p.edges)-1
	for b := range count {
		l.below[b+1] = l.below[b] + *h.bin(b)
	}
	own, pooled := 0.0, prior/l.runs/float64(len(p.sorted))
	if runs > 0 {
		own = runs / l.runs / l.below[count]
	}
	for b, edge := range p.edges {
		l.below[b] = min(1, own*l.below[b]+pooled*float64(edge))
	}
	return l
}

// whole returns the law that gives every residual the same chance.
func (p *pool) whole() law { return p.law(&histogram{}, 0, float64(len(p.sorted))) }

// find returns the bin that holds a level.
func (l *law) find(level float64) int {
	count := len(l.edges) - 1
	level = max(math.SmallestNonzeroFloat64, min(level*(1-1e-13), l.below[count]))
	return sort.SearchFloat64s(l.below[1:count], level)
}

// rank returns where in the pool a level falls, within the given bin.
func (l *law) rank(b int, level float64) float64 {
	share := max(0, min((level-l.below[b])/(l.below[b+1]-l.below[b]), 1))
	return float64(l.edges[b]) + share*float64(l.edges[b+1]-l.edges[b])
}

func (l *law) quantile(level float64) float64 {
	b := l.find(level)
	return l.sorted[max(l.edges[b], int(math.Ceil(l.rank(b, level)*(1-1e-12)))-1)]
}

// mean returns that of the quantiles from one level to a higher one.
func (l *law) mean(from, to float64) float64 {
	first, last := l.find(from), l.find(to)
	sum := 0.0
	for b := first; b <= last; b++ {
		if chance := l.below[b+1] - l.below[b]; chance > 0 {
			sum += (l.sum(l.rank(b, to)) - l.sum(l.rank(b, from))) * chance / float64(l.edges[b+1]-l.edges[b])
		}
	}
	return max(l.quantile(from), min(sum/(to-from), l.quantile(to)))
}

// A slice is a part of a tail, with its share of the tail and its mean.
type slice struct{ share, mean float64 }

// tail cuts the tail beyond a level into slices, which get thinner until the last holds one residual.
func (l *law) tail(parts []slice, level float64, upper bool) []slice {
	whole := level
	if upper {
		whole = 1 - level
	}
	for left := whole; left > 0; {
		next := max(left-whole/12, 0.7*left)
		if left*float64(len(l.sorted)) < 0.5 {
			next = 0
		}
		from, to := next, left
		if upper {
			from, to = 1-left, 1-next
		}
		parts, left = append(parts, slice{(left - next) / whole, l.mean(from, to)}), next
	}
	return parts
}
