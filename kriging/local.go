package kriging

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/nearest"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// A large model has two parts. Its guide is an exact model of a few sites, the
// anchors. Its local part is a process of mean zero for what the guide leaves
// at all sites, in which a point depends only on its nearest sites.
type local struct {
	runs       runs
	parameters parameters
	neighbors  int
	// anchors gives the site of each of the guide's.
	anchors []int
	// sites hold what the guide leaves.
	sites   *sites
	nuggets []float64
	metric  metric
	tree    *nearest.Tree
}

func newLocal(ctx context.Context, guide *Model, r runs, p parameters, neighbors int, anchors []int) *local {
	s := guide.leftAt(ctx, r)
	l := &local{runs: r, parameters: p, neighbors: neighbors, anchors: anchors, sites: s, nuggets: p.nuggets(s.noise), metric: p.metric()}
	l.tree = l.metric.tree(s.x)
	return l
}

// leftAt returns the sites of some runs, with the model's exact mean taken off their values.
func (m *Model) leftAt(ctx context.Context, r runs) *sites {
	s := newSites(&m.frame, r.X, r.Y, r.Noise)
	parallel.Chunks(linalg.Panels(len(s.y)), 64, func(first, end int) {
		scratch := m.scratch(true)
		for j := first; j < end && ctx.Err() == nil; j++ {
			lo, hi := linalg.Span(j, len(s.y))
			means := m.means(s.x[lo:hi], scratch, scratch)
			floats.Sub(s.y[lo:hi], means[:hi-lo])
		}
	})
	return s
}

// tree returns that of some points' coordinates. The metric must have no bends.
func (m metric) tree(units [][]float64) *nearest.Tree {
	points := num.Zeros(len(units), len(m.rates))
	for i, unit := range units {
		floats.MulTo(points[i], unit, m.rates)
	}
	return nearest.New(points)
}

// none stands for no site.
const none = -1

// A neighborhood is the equations of the sites nearest to a point. It serves one goroutine.
type neighborhood struct {
	*local
	searcher *nearest.Searcher
	query    []float64
	members  []int
	system   *system
	// solved is U⁻ᵀc for the point.
	solved []float64
}

func (l *local) newNeighborhood() *neighborhood {
	x := slices.Repeat(l.sites.x[:1], l.neighbors)
	return &neighborhood{local: l, searcher: l.tree.NewSearcher(), query: make([]float64, len(x[0])), system: newSystem(x, make([]float64, len(x)), nil)}
}

// gather solves the equations of the sites nearest to a point, less one.
func (h *neighborhood) gather(unit []float64, except int) {
	s := h.system
	members := h.searcher.Nearest(floats.MulTo(h.query, unit, h.metric.rates), h.neighbors, except)
	if !slices.Equal(members, h.members) {
		h.members = append(h.members[:0], members...)
		for i, site := range members {
			s.x[i], s.y[i], s.nuggets[i] = h.sites.x[site], h.sites.y[site], h.nuggets[site]
		}
		// A correlation matrix has a factor at the largest jitter that solve tries.
		s.solve(context.Background(), h.metric, h.parameters.Jitter)
	}
	h.solved = s.against(simd.Correlate, unit)
	s.factor.Forward(h.solved)
}

// correct adds what the nearest sites tell to the guide's belief at a point.
// Where the guide is less sure than what it leaves is large, as it is far from
// the runs, its variance is the amplitude.
func (h *neighborhood) correct(guide belief, unit []float64, except int) belief {
	h.gather(unit, except)
	return belief{
		guide.mean + floats.Dot(h.solved, h.system.residual),
		max(1-floats.Dot(h.solved, h.solved), 0),
		max(h.parameters.Variance, guide.share*guide.amplitude),
	}
}

// correctJets is correct for a mean and a variance with their gradients.
func (l *local) correctJets(mean, variance *jet, unit []float64) {
	h := l.newNeighborhood()
	h.gather(unit, none)
	left, share := h.system.jets(unit)
	mean.add(1, left)
	if variance.value < l.parameters.Variance {
		variance.value = l.parameters.Variance
		clear(variance.gradient)
	}
	amplitude := variance.value
	variance.scale(share.value)
	floats.AddScaled(variance.gradient, amplitude, share.gradient)
}

// A stencil is the error of a prediction as a weighted sum of the process at its point and at its members.
type stencil struct {
	unit    []float64
	members []int
	// weights are the members', and the point's is −1.
	weights []float64
}

// stencil returns that of the point last gathered for.
func (h *neighborhood) stencil(unit []float64) stencil {
	weights := slices.Clone(h.solved)
	h.system.factor.Backward(weights)
	return stencil{slices.Clone(unit), slices.Clone(h.members), weights}
}

// support returns equations, unsolved, that hold the coordinates of some points.
func (l *local) support(units [][]float64) *system {
	s := &system{x: units, coordinates: linalg.NewPanels(len(l.metric.rates), len(units))}
	s.setMetric(l.metric)
	return s
}

// covariances returns a function for the covariances of the errors of local
// predictions, which are exact under the process and so positive definite.
func (l *local) covariances(p *Posterior) func(other *Posterior) [][]float64 {
	// All of p's points, and then each of their members once.
	units, places := make([][]float64, p.Len()), map[int]int{}
	at := make([][]int, p.Len())
	for i, s := range p.stencils {
		units[i] = s.unit
		for _, site := range s.members {
			if _, seen := places[site]; !seen {
				places[site], units = len(units), append(units, l.sites.x[site])
			}
			at[i] = append(at[i], places[site])
		}
	}
	all := l.support(units)
	return func(other *Posterior) [][]float64 {
		covariance, sums := num.Zeros(other.Len(), p.Len()), make([]float64, len(all.coordinates)*width)
		for j, s := range other.stencils {
			own, weights := l.support(append(num.Pick(l.sites.x, s.members), s.unit)), append(slices.Clone(s.weights), -1)
			clear(sums)
			parallel.Chunks(len(all.coordinates), 64, func(first, end int) {
				block := make(linalg.Panel, len(weights))
				for k := first; k < end; k++ {
					own.correlate(block, all.coordinates[k])
					simd.Combine((*simd.Row)(sums[k*width:]), weights, block, 1)
				}
			})
			for i, site := range s.members {
				if place, shared := places[site]; shared {
					sums[place] += s.weights[i] * (l.nuggets[site] + l.parameters.Jitter)
				}
			}
			for i, mine := range p.stencils {
				sum := -sums[i]
				for k, place := range at[i] {
					sum += mine.weights[k] * sums[place]
				}
				covariance[j][i] = sum * p.gains[i] * other.gains[j]
			}
		}
		return covariance
	}
}

// leaveOneOut returns what the other sites tell of the response at some sites.
func (l *local) leaveOneOut(ctx context.Context, guide *Model, sites []int, progress *meter) []belief {
	g, d := guide.system, guide.Dim()
	beliefs, without := make([]belief, len(sites)), newAbsence(ctx, guide, l.anchors)
	const panels = 8
	chunks := float64(linalg.Panels(len(sites))+panels-1) / panels
	parallel.Chunks(linalg.Panels(len(sites)), panels, func(first, end int) {
		h, scratch := l.newNeighborhood(), guide.scratch(true)
		for j := first; j < end && ctx.Err() == nil; j++ {
			lo, hi := linalg.Span(j, len(sites))
			units := num.Pick(l.sites.x, sites[lo:hi])
			means := guide.means(units, scratch, scratch)
			shares := g.variance(scratch[d : d+g.depth()])
			for i, site := range sites[lo:hi] {
				b := belief{means[i], shares[i], guide.parameters.Variance}
				anchor, isAnchor := without.anchorAt[site]
				if isAnchor {
					b.share = without.shares[anchor]
				}
				if b = h.correct(b, units[i], site); isAnchor {
					b.mean += without.shift(anchor, h, units[i], scratch)
				}
				beliefs[lo+i] = b
			}
		}
		progress.advance(1 / chunks)
	})
	return beliefs
}

// An absence gives the guide as it would be without one of its anchors.
type absence struct {
	guide          *system
	anchorAt       map[int]int
	misses, shares []float64
	// precision holds P, and directions G, as system.trendDirections defines them.
	precision  []linalg.Panel
	directions [][]float64
}

func newAbsence(ctx context.Context, guide *Model, anchors []int) *absence {
	s, n := guide.system, len(anchors)
	a := &absence{guide: s, anchorAt: map[int]int{}, precision: linalg.NewPanels(n, n), directions: s.trendDirections()}
	inverse := s.invert(ctx)
	a.misses, a.shares = s.leaveOneOut(inverse)
	for i, site := range anchors {
		a.anchorAt[site], a.shares[i] = i, math.Max(a.shares[i]-s.nuggets[i], 0)
	}
	inverseLess(inverse, a.directions, n).fill(a.precision)
	return a
}

// shift returns how the prediction at an anchor moves when the guide loses it.
// The guide then moves by the anchor's miss times its cardinal function.
func (a *absence) shift(anchor int, h *neighborhood, unit []float64, scratch linalg.Panel) (sum float64) {
	cardinal, d := *a.guide, len(unit)
	cardinal.weights = make([]float64, 0, a.guide.depth())
	for i := range a.guide.x {
		cardinal.weights = append(cardinal.weights, a.precision[anchor/width][i][anchor%width])
	}
	for _, direction := range a.directions {
		cardinal.weights = append(cardinal.weights, direction[anchor])
	}
	cardinal.backward(cardinal.weights[len(a.guide.x):])
	s := h.stencil(unit)
	units, weights := append(num.Pick(h.sites.x, s.members), unit), append(slices.Clone(s.weights), -1)
	for j := range linalg.Panels(len(units)) {
		lo, hi := linalg.Span(j, len(units))
		values := cardinal.mean(units[lo:hi], scratch[:d], scratch[d:])
		sum += floats.Dot(weights[lo:hi], values[:hi-lo])
	}
	return a.misses[anchor] * sum
}
