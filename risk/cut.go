package risk

import (
	"fmt"
	"math"
	"slices"
)

// A cut is where one level divides a sample.
//
// A lower tail is worked on as the upper tail of the negated values, which are
// called signed. A depth counts signed values from the largest, which is 0. The
// far bound of an interval is on the side of the tail, and the near one opposite.
type cut struct {
	level      float64
	tail       Tail
	confidence float64
	n, failed  int
	// kept is the number of depths whose values are known.
	kept int
	// mass is the size of the tail, in values. The value at the depth edge has the fraction that is left over.
	mass           float64
	quantile, edge int
	// nearMiss and farMiss are the chances that the truth is allowed of passing each bound.
	nearMiss, farMiss float64
	// near, far and wilks are the depths of the quantile's bounds. One outside the sample does not exist.
	near, far, wilks int
	achieved         float64
}

// plainCut is a cut without bounds.
func plainCut(n int, level float64, tail Tail) cut {
	c := cut{level: level, tail: tail.At(level), n: n, kept: n, near: n, far: -1, wilks: -1}
	below := float64(n) * level
	// 100 × 0.07 is 7.000000000000001, and must count as 7.
	if whole := math.Round(below); math.Abs(below-whole) <= 0x1p-50*whole && whole < float64(n) {
		below = whole
	}
	rank := int(math.Ceil(below))
	if c.mass, c.quantile = float64(n)-below, n-rank; c.tail == Lower {
		c.mass, c.quantile = below, rank-1
	}
	c.edge = min(n-1, int(c.mass))
	return c
}

func (o Options) cut(n int, level float64) cut {
	c := plainCut(n, level, o.Tail)
	c.confidence, c.failed = o.confidence(), o.Failed
	if c.nearMiss, c.farMiss = o.Sided.Misses(c.confidence); c.tail == Lower {
		c.nearMiss, c.farMiss = c.farMiss, c.nearMiss
	}
	// The number of draws beyond the true quantile is binomial. Failed draws
	// count as the furthest for a far bound, and as the nearest for a near one.
	first, chances := binomial(n+c.failed, c.tail.share(level))
	c.achieved = 1
	wilks, _ := within(chances, 1-c.confidence)
	c.wilks = first + wilks - 1 - c.failed
	if c.farMiss > 0 {
		count, miss := within(chances, c.farMiss)
		c.far, c.achieved = first+count-1-c.failed, c.achieved-miss
	}
	if c.nearMiss > 0 {
		slices.Reverse(chances)
		count, miss := within(chances, c.nearMiss)
		c.near, c.achieved = first+len(chances)-1-count, c.achieved-miss
	}
	return c
}

// withFailed is the cut of all the draws, the failed ones being the nearest.
func (c cut) withFailed() cut { return plainCut(c.n+c.failed, c.level, c.tail) }

func (c cut) exists(depth int) bool { return depth >= 0 && depth < c.kept }

// depths are those at which values are needed.
func (c cut) depths() []int {
	all := []int{c.quantile, c.edge, c.edge - 1, c.withFailed().edge, c.near, c.far, c.wilks}
	return slices.DeleteFunc(all, func(depth int) bool { return !c.exists(depth) })
}

// binomial returns the chances of first, first+1… successes in n trials, but for negligible ones.
func binomial(n int, p float64) (first int, chances []float64) {
	const negligible = 1e-25
	mode, odds := min(n, int(float64(n+1)*p)), p/(1-p)
	first, total := mode, 1.0
	for chance := 1.0; first > 0 && chance > negligible; first-- {
		chance *= float64(first) / (float64(n-first+1) * odds)
		chances, total = append(chances, chance), total+chance
	}
	slices.Reverse(chances)
	chances = append(chances, 1)
	for k, chance := mode, 1.0; k < n && chance > negligible; k++ {
		chance *= float64(n-k) * odds / float64(k+1)
		chances, total = append(chances, chance), total+chance
	}
	for i := range chances {
		chances[i] /= total
	}
	return first, chances
}

// within returns how many of the first chances fit in limit, and their sum.
func within(chances []float64, limit float64) (count int, sum float64) {
	for count < len(chances) && sum+chances[count] <= limit*(1+1e-12) {
		sum += chances[count]
		count++
	}
	return count, sum
}

// sizeFor is the smallest sample that has a value in a part of the given probability, but for a chance of miss.
func sizeFor(probability, miss float64) int {
	return int(math.Ceil(math.Log(miss) / math.Log1p(-probability) * (1 - 1e-13)))
}

// bounds are a measure's signed value and bounds. A bound that does not exist is infinite.
type bounds struct{ near, value, far float64 }

// ranker gives the least and the most that the signed value at a depth can be.
type ranker func(depth int) (least, most float64)

func (c cut) quantileBounds(value float64, at ranker) bounds {
	b := bounds{math.Inf(-1), value, math.Inf(1)}
	if c.exists(c.near) {
		b.near, _ = at(c.near)
	}
	if c.exists(c.far) {
		_, b.far = at(c.far)
	}
	return b
}

// estimate turns signed bounds into an Estimate.
func (c cut) estimate(measure, method string, b bounds) Estimate {
	e := Estimate{Measure: measure, Level: c.level, Tail: c.tail, Confidence: c.confidence, Method: method}
	if e.Value, e.Low, e.High = b.value, b.near, b.far; c.tail == Lower {
		e.Value, e.Low, e.High = 0-b.value, 0-b.far, 0-b.near
	}
	return e
}

func (c cut) quantileEstimate(method string, b bounds, at ranker) Estimate {
	e, share := c.estimate("quantile", method, b), c.tail.share(c.level)
	e.Achieved, e.Wilks = c.achieved, &Wilks{Needs: sizeFor(share, 1-c.confidence)}
	if c.exists(c.wilks) {
		_, bound := at(c.wilks)
		if e.Wilks.Value, e.Wilks.Rank = new(c.tail.sign()*bound+0), c.n-c.wilks; c.tail == Lower {
			e.Wilks.Rank = c.wilks + 1
		}
	}
	e.Warnings = c.missingBounds()
	return e
}

// missingBounds says why the quantile lacks a bound that was asked for.
func (c cut) missingBounds() (warnings []string) {
	explain := func(side Tail, share, miss float64) {
		if size := sizeFor(share, miss); size > c.n+c.failed {
			warnings = append(warnings, fmt.Sprintf("no %s bound: it takes %d values, and there are %d", side, size, c.n))
		} else {
			warnings = append(warnings, c.failedWarning(side))
		}
	}
	if c.farMiss > 0 && !c.exists(c.far) {
		explain(c.tail, c.tail.share(c.level), c.farMiss)
	}
	if other := c.tail.opposite(); c.nearMiss > 0 && !c.exists(c.near) {
		explain(other, other.share(c.level), c.nearMiss)
	}
	return warnings
}

func (c cut) failedWarning(side Tail) string {
	return fmt.Sprintf("no %s bound: %d of the %d runs failed, and their values could be anything", side, c.failed, c.n+c.failed)
}

func (t Tail) opposite() Tail {
	if t == Lower {
		return Upper
	}
	return Lower
}
