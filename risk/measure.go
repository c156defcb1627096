package risk

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

var (
	errEmpty     = errors.New("the sample has no values")
	errNotFinite = errors.New("the sample has a value that is not a finite number")
)

func checkValues(values []float64) error {
	if len(values) == 0 {
		return errEmpty
	}
	if i := slices.IndexFunc(values, func(x float64) bool { return !num.Finite(x) }); i >= 0 {
		return fmt.Errorf("%w: %v at index %d", errNotFinite, values[i], i)
	}
	return nil
}

// Measure estimates the tail measures of the law that values were drawn from
// independently. It reads them once and leaves them as they are.
//
// If a tail leaves a generator's domain, the error wraps ErrDomain and the
// estimates are still returned, with NaN for that measure.
func Measure(values []float64, options Options) ([]Estimate, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	if len(values) == 0 {
		return nil, errEmpty
	}
	cuts := options.cuts(len(values))
	tails := map[Tail]*extremes{}
	for tail, depths := range neededDepths(cuts) {
		kept, err := gather(values, tail, depths[len(depths)-1]+1)
		if err != nil {
			return nil, err
		}
		tails[tail] = kept
	}
	estimates, err := exactEstimates(tails, cuts, options.generators())
	for _, kept := range tails {
		wholes.Put(kept)
	}
	return estimates, err
}

// Quantile returns the value of rank ⌈n·level⌉ among n values.
func Quantile(values []float64, level float64) (float64, error) {
	c, r, err := rankOne(values, level, "")
	if err != nil {
		return 0, err
	}
	return r.sign * r.byDepth[c.quantile], nil
}

// Superquantile returns the mean of the values in the tail that a level cuts off.
// A value that the cut falls on counts in part.
func Superquantile(values []float64, level float64, tail Tail) (float64, error) {
	return Classical.Superquantile(values, level, tail)
}

// Superquantile returns the Bregman mean of the tail. Only its values need be in the domain.
func (g Generator) Superquantile(values []float64, level float64, tail Tail) (float64, error) {
	if err := g.Check(); err != nil {
		return 0, err
	}
	c, r, err := rankOne(values, level, tail)
	if err != nil {
		return 0, err
	}
	t, err := r.sum(g, c)
	if err != nil {
		return 0, err
	}
	return r.sign * t.mean(r.byDepth[0], c.mass), nil
}

func rankOne(values []float64, level float64, tail Tail) (cut, *ranked, error) {
	if err := (Options{Levels: []float64{level}, Tail: tail}).Check(); err != nil {
		return cut{}, nil, err
	}
	if len(values) == 0 {
		return cut{}, nil, errEmpty
	}
	c := plainCut(len(values), level, tail)
	kept, err := gather(values, c.tail, c.edge+1)
	if err != nil {
		return c, nil, err
	}
	return c, kept.rank(slices.Sorted(slices.Values(append(c.depths(), 0))), 0), nil
}

func (o Options) cuts(n int) []cut {
	cuts := make([]cut, len(o.Levels))
	for i, level := range o.Levels {
		cuts[i] = o.cut(n, level)
	}
	return cuts
}

// neededDepths lists in rising order, for each tail in use, the depths at which values are needed.
func neededDepths(cuts []cut) map[Tail][]int {
	needed := map[Tail][]int{}
	for _, c := range cuts {
		needed[c.tail] = append(append(needed[c.tail], indexDepth(c.n)), c.depths()...)
	}
	for _, depths := range needed {
		slices.Sort(depths)
	}
	return needed
}

// gather returns at least the keep most extreme values, in one pass unless its guess of a floor fails.
func gather(values []float64, tail Tail, keep int) (*extremes, error) {
	all := wholes.Get().(*extremes)
	for _, floor := range []float64{guessFloor(values, tail.sign(), keep), -math.MaxFloat64} {
		*all = extremes{sign: tail.sign(), floor: floor, above: slices.Grow(all.above[:0], min(len(values), keep+keep/2))}
		var lock sync.Mutex
		finite := true
		parallel.Chunks(len(values), 1<<16, func(lo, hi int) {
			part := parts.Get().(*extremes)
			defer parts.Put(part)
			*part = extremes{sign: all.sign, floor: floor, above: part.above[:0]}
			ok := part.add(values[lo:hi])
			lock.Lock()
			defer lock.Unlock()
			all.above, all.ties, finite = append(all.above, part.above...), all.ties+part.ties, finite && ok
		})
		if !finite {
			return nil, checkValues(values)
		}
		if all.count() >= keep {
			break
		}
	}
	return all, nil
}

// These pools spare gather fresh memory, which costs more than the values that go in it.
var (
	parts  = sync.Pool{New: func() any { return new(extremes) }}
	wholes = sync.Pool{New: parts.New}
)

// ranked is extremes in which some depths are in place.
type ranked struct {
	sign    float64
	byDepth []float64
	// top are the values that the tail index looks at, in descending order.
	top []float64
}

// rank places the rising depths, all below the count, and sorts the values down to the one called sorted.
func (e *extremes) rank(depths []int, sorted int) *ranked {
	values := e.above
	inside, _ := slices.BinarySearch(depths, len(values))
	placeDepths(values, 0, depths[:inside])
	for len(values) <= depths[len(depths)-1] {
		values = append(values, e.floor)
	}
	sortDescending(values[:sorted+1])
	return &ranked{e.sign, values, values[:sorted+1]}
}

func (r *ranked) at(depth int) (least, most float64) { return r.byDepth[depth], r.byDepth[depth] }

func (r *ranked) sum(g Generator, c cut) (tailSum, error) {
	edge, extreme := r.byDepth[c.edge], r.byDepth[0]
	if float64(c.edge) == c.mass && !g.Contains(r.sign*edge) {
		edge = r.byDepth[c.edge-1] // the other one has no weight
	}
	if err := c.checkDomain(g, edge, extreme); err != nil {
		return tailSum{}, err
	}
	s := g.onTail(r.sign, edge, extreme)
	return tailSum{s, edge, s.excess(r.byDepth[:c.edge], edge, extreme)}, nil
}

// exactEstimates needs the extremes to reach every needed depth.
func exactEstimates(tails map[Tail]*extremes, cuts []cut, generators []Generator) (estimates []Estimate, err error) {
	ranks, shapes := map[Tail]*ranked{}, map[Tail][]float64{}
	for tail, depths := range neededDepths(cuts) {
		ranks[tail] = tails[tail].rank(depths, indexDepth(cuts[0].n))
		for _, g := range generators {
			shapes[tail] = append(shapes[tail], g.shape(tail.sign(), ranks[tail].top))
		}
	}
	for _, c := range cuts {
		r := ranks[c.tail]
		quantile := c.quantileBounds(r.byDepth[c.quantile], r.at)
		estimates = append(estimates, c.quantileEstimate("order statistics", quantile, r.at))
		for i, g := range generators {
			b, outside := r.superquantile(g, c)
			if outside != nil {
				estimates, err = append(estimates, c.undefined(g, outside)), cmp.Or(err, outside)
				continue
			}
			m := tailMean{g, b, quantile, shapes[c.tail][i], r.byDepth[c.edge] == r.byDepth[0]}
			estimates = append(estimates, c.superquantileEstimate("empirical, Hall's interval", m))
		}
	}
	return estimates, err
}

func (r *ranked) superquantile(g Generator, c cut) (bounds, error) {
	t, err := r.sum(g, c)
	if err != nil {
		return bounds{}, err
	}
	b := bounds{math.Inf(-1), t.mean(r.byDepth[0], c.mass), t.bound(c, 1-c.farMiss)}
	every := c.withFailed()
	if !c.exists(every.edge) || !g.Contains(r.sign*r.byDepth[every.edge]) {
		return b, nil
	}
	if c.failed > 0 {
		t, err = r.sum(g, every)
	}
	b.near = t.bound(every, c.nearMiss)
	return b, err
}
