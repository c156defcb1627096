package risk

import (
	"math"
	"slices"
	"sort"

	"example.com/sonde/internal/num"
)

// A ledger counts signed values in bins, and so brackets the exact measures of
// the sample whatever its order. Bins widen with their distance from a centre.
// Each time the sample doubles, a new page of them is centred on the quantile.
type ledger struct {
	sign       float64
	generators []Generator
	closed     []page

	centre, perUnit float64
	// tallies run from the largest values to the smallest. The middle one has the centre alone.
	tallies [2*sideBins + 1]tally
	// sums has, for each generator, the sum of h over each tally above the centre.
	sums   [][sideBins]float64
	scales []scale
}

// Each side of a page has 32 bins to an octave, for 40 octaves.
const octaveBits, sideBins = 5, 40 << 5

type tally struct {
	count       int
	least, most float64
}

// A page holds bins that do not overlap, from the largest values to the smallest.
type page []bin

type bin struct {
	tally
	// before counts the values in the page's earlier bins.
	before int
	// means are the bin's Bregman means, as far as they are known; else NaN or nil.
	means []float64
}

// open starts a page whose finest bins suit a quantile that is uncertain by spread.
func (l *ledger) open(centre, spread, extreme float64) {
	l.centre, l.perUnit = centre, 2/spread
	for i := range l.tallies {
		l.tallies[i] = tally{least: math.Inf(1), most: math.Inf(-1)}
	}
	l.sums, l.scales = make([][sideBins]float64, len(l.generators)), make([]scale, len(l.generators))
	for i, g := range l.generators {
		if g.checkDomain(l.sign*centre, l.sign*extreme) == nil {
			l.scales[i] = g.onTail(l.sign, centre, extreme)
		}
	}
}

// ring is how many bins lie between the centre and a value at some distance from it, in units.
func ring(distance float64) int {
	return min(sideBins-1, int((math.Float64bits(1+distance)-math.Float64bits(1))>>(52-octaveBits)))
}

// add counts the values, which sign makes signed.
func (l *ledger) add(values []float64, sign float64) {
	for _, x := range values {
		z, place := sign*x, sideBins
		if z < l.centre {
			place += 1 + ring((l.centre-z)*l.perUnit)
		} else if z > l.centre {
			place -= 1 + ring((z-l.centre)*l.perUnit)
			l.addToSums(z, place)
		}
		t := &l.tallies[place]
		t.count++
		if z < t.least {
			t.least = z
		}
		if z > t.most {
			t.most = z
		}
	}
}

func (l *ledger) addToSums(z float64, place int) {
	for i, s := range l.scales {
		if s.h != nil && l.generators[i].Contains(l.sign*z) {
			l.sums[i][place] += s.h(z)
		} else {
			l.sums[i][place] = math.NaN()
		}
	}
}

// pages returns every page, the open one too.
func (l *ledger) pages() pages {
	var open page
	before := 0
	for place, t := range l.tallies[:] {
		if t.count == 0 {
			continue
		}
		b := bin{tally: t, before: before}
		for i, s := range l.scales {
			if place >= sideBins || t.count == 1 {
				break
			}
			mean := math.NaN()
			if sum := l.sums[i][place]; num.Finite(sum) {
				mean = min(t.most, max(t.least, s.inverse(sum/float64(t.count))))
			}
			b.means = append(b.means, mean)
		}
		open, before = append(open, b), before+t.count
	}
	return append(slices.Clip(l.closed), open)
}

// turn closes the page and opens one around the quantile of c.
func (l *ledger) turn(c cut) {
	all := l.pages()
	l.closed = all
	l.open(all.depth(c.quantile, most), c.spread(all.at), all.depth(0, most))
}

// deviation is about the standard deviation of the true quantile's depth.
func (c cut) deviation() int { return int(math.Ceil(math.Sqrt(c.mass * (1 - c.mass/float64(c.n))))) }

// around returns the depths that lie reach from the quantile's, within the sample.
func (c cut) around(reach int) (near, far int) {
	return min(c.n-1, c.quantile+reach), max(0, c.quantile-reach)
}

// spread is about the standard error of the quantile or, among ties, the gap to other values.
func (c cut) spread(at ranker) float64 {
	for reach := c.deviation(); reach <= c.quantile+1; reach *= 2 {
		near, far := c.around(reach)
		low, _ := at(near)
		if _, high := at(far); high > low {
			return (high - low) / 2
		}
	}
	return 0
}

type pages []page

// A standIn is the value that is taken for all those of a bin.
type standIn func(b *bin) float64

func least(b *bin) float64 { return b.least }
func most(b *bin) float64  { return b.most }

// meanOr is the i-th mean where it is known, and else the other stand-in.
func meanOr(i int, other standIn) standIn {
	return func(b *bin) float64 {
		if b.means == nil || math.IsNaN(b.means[i]) {
			return other(b)
		}
		return b.means[i]
	}
}

// reaching counts the stand-ins that are x or more.
func (all pages) reaching(x float64, value standIn) (count int) {
	for _, p := range all {
		if i := sort.Search(len(p), func(i int) bool { return value(&p[i]) < x }); i > 0 {
			count += p[i-1].before + p[i-1].count
		}
	}
	return count
}

// depth returns the stand-in at a depth: the largest that more values than that reach.
func (all pages) depth(depth int, value standIn) float64 {
	found := math.Inf(-1)
	for _, p := range all {
		if i := sort.Search(len(p), func(i int) bool { return all.reaching(value(&p[i]), value) > depth }); i < len(p) {
			found = max(found, value(&p[i]))
		}
	}
	return found
}

func (all pages) at(depth int) (low, high float64) {
	return all.depth(depth, least), all.depth(depth, most)
}

// sum is the excess of the stand-ins over an edge, on a generator's scale.
func (all pages) sum(s scale, value standIn, edge, extreme float64) tailSum {
	base := s.h(edge)
	e := newExcess(s.h(extreme) - base)
	for _, p := range all {
		for i := 0; i < len(p) && value(&p[i]) > edge; i++ {
			e.add((s.h(value(&p[i]))-base)/e.unit, float64(p[i].count))
		}
	}
	return tailSum{s, edge, e}
}

// bracket returns tails whose means are at most and at least that of the i-th generator.
func (all pages) bracket(g Generator, i int, c cut) (low, high tailSum, err error) {
	// Merging values into their mean cannot raise a superquantile, and keeps it if they are all in the tail.
	lower, sign := meanOr(i, least), c.tail.sign()
	lowEdge, highEdge, extreme := all.depth(c.edge, lower), all.depth(c.edge, most), all.depth(0, most)
	upper := func(b *bin) float64 {
		if b.least >= highEdge {
			return meanOr(i, most)(b)
		}
		return b.most
	}
	if err := c.checkDomain(g, lowEdge, extreme); err != nil {
		return low, high, err
	}
	s := g.onTail(sign, lowEdge, extreme)
	return all.sum(s, lower, lowEdge, extreme), all.sum(s, upper, highEdge, extreme), nil
}
