package study

import (
	"context"
	"math"
	"slices"

	"example.com/sonde/design"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
)

// firstDesign returns the points of the initial design that are still to run.
// Runs made for another purpose count towards its size.
func (c *chooser) firstDesign(ctx context.Context, plan Plan) ([][]float64, error) {
	size, made := c.Initial, 0
	for _, run := range c.Runs {
		switch run.Origin {
		case Adaptive:
			return nil, nil
		case Initial:
			made++
		default:
			size--
		}
	}
	if made >= size {
		return nil, nil
	}
	if len(plan.First) >= size {
		return plan.First[made:size], nil
	}
	type key struct{ size int }
	points := Memo[[][]float64](c.State, key{size})
	if *points == nil {
		var centre [][]float64
		if plan.Centre && size > 1 {
			centre = append(centre, num.Filled(c.Space.Dim(), 0.5))
		}
		unit, err := design.MaximinLHS(ctx, design.Request{N: size - len(centre), Dim: c.Space.Dim(), Seed: c.Seed, Effort: 0.02, Aperiodic: true})
		if err != nil {
			return nil, err
		}
		for _, u := range append(centre, unit...) {
			*points = append(*points, c.Space.FromDesign(u, c.spread))
		}
	}
	return (*points)[made:], nil
}

// An opening is a point where a run could fill the space.
type opening struct {
	x, m []float64
	// gap is the squared distance to the nearest of the first seen points taken.
	gap, penalty float64
	seen         int
}

// farthest returns a point far from all those taken and from failures, or nil if none is left.
func (c *chooser) farthest() []float64 {
	const reuses = 64
	if c.reused == reuses || c.reused == 0 {
		c.open()
		c.reused = 0
	}
	c.reused++
	parallel.Chunks(len(c.openings), 64, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			o := &c.openings[i]
			o.gap, o.seen = min(o.gap, num.Gap(o.m, c.taken[o.seen:])), len(c.taken)
		}
	})
	var best []float64
	bestScore := math.Inf(-1)
	for _, o := range c.openings {
		if score := math.Log(o.gap) + o.penalty; o.gap > sameness && score > bestScore {
			best, bestScore = o.x, score
		}
	}
	if best == nil && c.reused > 1 {
		c.reused = 0
		return c.farthest()
	}
	if best == nil && c.Stochastic && len(c.openings) > 0 {
		return c.openings[len(c.taken)%len(c.openings)].x
	}
	return best
}

// open draws the openings afresh.
func (c *chooser) open() {
	const tries = 1024
	var options, points [][]float64
	if count := c.Space.Count(); count <= float64(tries+2*len(c.taken)) {
		for i := range int(count) {
			options = append(options, c.Space.Point(i))
		}
	} else {
		for _, u := range qmc.LatinHypercube(tries, c.Space.Dim(), rng.New(c.Seed, "fill", len(c.taken))) {
			// The farthest of so many points lies far out already, so they are stretched less than a design.
			options = append(options, c.Space.FromDesign(u, math.Sqrt(c.spread)))
		}
	}
	options = slices.DeleteFunc(options, func(x []float64) bool { return !c.allowed(x) })
	for _, x := range options {
		points = append(points, c.Space.ToModel(nil, c.rounded(x)))
	}
	c.openings = make([]opening, len(points))
	for i, penalty := range c.failures.penalties(points) {
		c.openings[i] = opening{x: options[i], m: points[i], gap: math.Inf(1), penalty: penalty}
	}
}
