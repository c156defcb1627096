// Package series fits a smooth function to noisy values as a sparse sum of
// products of one-input functions. The data choose the terms, how far each is
// shrunk, and the loss.
package series

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

const (
	// maxKnots bounds the length of the table that holds a function of one input.
	maxKnots = 513
	// maxFunctions is the most functions of one ordered input.
	maxFunctions = 64
	// basisRuns is how many runs are enough to learn how an input is spread.
	basisRuns = 4096
)

// bandEdges cuts an input's functions, from the smoothest on, into the bands
// that enter a model together.
var bandEdges = []int{0, 1, 2, 4, 6, 9, 13, 18, 25, 34, 47, maxFunctions}

// A Basis holds functions of each input that are close to orthonormal over the runs.
type Basis struct{ axes []axis }

type axis struct {
	knots []float64
	// functions holds each function's values at the knots, between which it is linear.
	functions [][]float64
	// edges delimits the bands of functions.
	edges []int
	// continuous says that the knots are a grid, not the input's few values.
	continuous bool
}

func (a *axis) bands() int { return len(a.edges) - 1 }

// NewBasis returns the basis for runs in random order, given as a column for
// each input. The values of an unordered input only name its choices.
func NewBasis(columns [][]float64, unordered []bool) *Basis {
	b := &Basis{make([]axis, len(columns))}
	parallel.For(len(columns), func(j int) { b.axes[j] = newAxis(columns[j], unordered[j]) })
	return b
}

func newAxis(column []float64, unordered bool) axis {
	sample := slices.Clone(column[:min(len(column), basisRuns)])
	slices.Sort(sample)
	low, high := floats.Min(column), floats.Max(column)
	if low == high {
		return axis{knots: []float64{low, math.Inf(1)}, edges: []int{0}}
	}
	warp := evenWarp(sample, low, high)
	a := axis{knots: fewValues(column, unordered)}
	if a.knots == nil {
		// Few runs cannot tell finer places apart.
		last := min(max(len(column), 128), maxKnots-1)
		for i := range last + 1 {
			a.knots = append(a.knots, warp.from(float64(i)/float64(last)))
		}
		a.knots[0], a.knots[last] = low, high
		a.knots = slices.Compact(a.knots)
		a.continuous = len(a.knots) > last/2
	}
	// A little weight on every knot keeps the functions moderate where runs are rare.
	weights := make([]float64, len(a.knots))
	floats.AddConst(0.05/float64(len(weights)), weights)
	for _, x := range sample {
		at, share := a.locate(x)
		weights[at] += 0.95 * (1 - share) / float64(len(sample))
		weights[at+1] += 0.95 * share / float64(len(sample))
	}
	if unordered {
		a.functions = orthonormal(indicators(len(a.knots)), weights, len(a.knots)-1)
		a.edges = []int{0, len(a.functions)}
		return a
	}
	count := min(maxFunctions, len(a.knots)-1, max(2, len(column)/5))
	a.functions = orthonormal(smoothFunctions(a.knots, warp, stat.ExKurtosis(warp.units(sample), nil) > 3, count+2), weights, count)
	for _, edge := range bandEdges {
		a.edges = append(a.edges, min(edge, len(a.functions)))
	}
	a.edges = slices.Compact(a.edges)
	return a
}

// fewValues returns a column's distinct values, or nil if it is ordered and has many.
func fewValues(column []float64, unordered bool) []float64 {
	var values []float64
	for _, x := range column {
		if at, found := slices.BinarySearch(values, x); !found {
			if values = slices.Insert(values, at, x); !unordered && len(values) > maxFunctions/2 {
				return nil
			}
		}
	}
	return values
}

// locate returns the interval between knots that is nearest to x, and how far along it x is.
func (a *axis) locate(x float64) (at int, share float64) {
	at = sort.SearchFloat64s(a.knots[1:len(a.knots)-1], x)
	return at, (x - a.knots[at]) / (a.knots[at+1] - a.knots[at])
}

// A warp maps an input's range smoothly onto [0, 1], by asinh((x − centre)/width).
// The centre and the width are shares of the range.
type warp struct{ low, high, centre, width float64 }

func (w warp) unit(x float64) float64 { return (x - w.low) / (w.high - w.low) }

func (w warp) units(values []float64) []float64 {
	units := make([]float64, len(values))
	for i, x := range values {
		units[i] = w.unit(x)
	}
	return units
}

func (w warp) ends() (first, last float64) {
	return math.Asinh(-w.centre / w.width), math.Asinh((1 - w.centre) / w.width)
}

func (w warp) to(x float64) float64 {
	first, last := w.ends()
	return (math.Asinh((w.unit(x)-w.centre)/w.width) - first) / (last - first)
}

func (w warp) from(u float64) float64 {
	first, last := w.ends()
	return w.low + (w.high-w.low)*(w.centre+w.width*math.Sinh(first+u*(last-first)))
}

// evenWarp returns a warp that spreads a sorted sample evenly, and is no stronger than that needs.
func evenWarp(sorted []float64, low, high float64) warp {
	const probes = 32
	unevenness := func(w warp) (sum float64) {
		for i := range probes {
			level := (float64(i) + 0.5) / probes
			sum += math.Abs(w.to(sorted[int(level*float64(len(sorted)))])-level) / probes
		}
		return sum
	}
	best := warp{low, high, 0.5, 1e3}
	least := unevenness(best) - 0.02 - 0.5/math.Sqrt(float64(len(sorted)))
	for _, centre := range []float64{0, best.unit(sorted[len(sorted)/2]), 1} {
		for halvings := range 30 {
			w := warp{low, high, centre, math.Ldexp(1, -halvings)}
			if score := unevenness(w) + 0.005*float64(min(halvings, 6)); score < least {
				best, least = w, score
			}
		}
	}
	return best
}

// smoothFunctions tabulates a line, a parabola and cosines of the warped input.
// The first two take up the slopes at the ends, which cosines lack. With long
// tails a few runs would decide the parabola, so it is then of the warped input.
func smoothFunctions(knots []float64, w warp, longTails bool, count int) [][]float64 {
	line, warped := w.units(knots), make([]float64, len(knots))
	for i, x := range knots {
		warped[i] = w.to(x)
	}
	functions := [][]float64{line}
	if longTails {
		functions = append(functions, slices.Clone(warped))
	}
	last := functions[len(functions)-1]
	functions = append(functions, floats.MulTo(make([]float64, len(knots)), last, last))
	for k := 1; len(functions) < count; k++ {
		cosine := make([]float64, len(knots))
		for i, u := range warped {
			cosine[i] = math.Cos(math.Pi * float64(k) * u)
		}
		functions = append(functions, cosine)
	}
	return functions
}

func indicators(n int) [][]float64 {
	functions := make([][]float64, n)
	for k := range functions {
		functions[k] = make([]float64, n)
		functions[k][k] = 1
	}
	return functions
}

// orthonormal returns up to count functions that are orthonormal under the weights
// and have mean zero, by Gram and Schmidt's method. It overwrites its argument.
func orthonormal(functions [][]float64, weights []float64, count int) [][]float64 {
	kept := [][]float64{num.Filled(len(weights), 1)}
	weighted := [][]float64{weights}
	for _, f := range functions {
		before := max(floats.Max(f), -floats.Min(f))
		for k, other := range kept {
			floats.AddScaled(f, -floats.Dot(f, weighted[k]), other)
		}
		product := floats.MulTo(make([]float64, len(f)), f, weights)
		norm := math.Sqrt(floats.Dot(f, product))
		if norm <= 1e-5*before {
			continue
		}
		floats.Scale(1/norm, f)
		floats.Scale(1/norm, product)
		if kept, weighted = append(kept, f), append(weighted, product); len(kept) > count {
			break
		}
	}
	return kept[1:]
}
