package study

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
)

// Smooth is a Criterion with a gradient, which the search follows.
type Smooth interface {
	// Bounds is the box of model coordinates that the ascent keeps to.
	Bounds() (low, high []float64)
	// Slope returns the score at a point, and writes its gradient.
	Slope(point, gradient []float64) float64
}

// ascents is the number of candidates from which the gradient is followed.
const ascents = 3

// ascend follows the gradient from the best few of the ranked candidates. Ordered
// discrete inputs first move freely, and then stay where they were rounded to.
func (c *chooser) ascend(field []trial, score scorer, smooth Smooth) []float64 {
	low, high := smooth.Bounds()
	starts := apart(field, ascents, 0.05*floats.Distance(low, high, 2))
	best := append(c.rank(c.summits(starts, smooth, false), score), field[0])
	if slices.ContainsFunc(c.Space.Inputs(), space.Input.Discrete) {
		random := rng.New(c.Seed, "search", len(c.taken))
		for _, step := range []float64{0.4, 0.15, 0.05} {
			c.climb(best, score, climbTrials, step, random)
		}
		best = append(best, c.rank(c.summits(best, smooth, true), score)...)
	}
	return slices.MaxFunc(best, func(a, b trial) int { return cmp.Compare(a.score, b.score) }).x
}

// summits returns where the gradient leads from each start. Labels never move.
func (c *chooser) summits(starts []trial, smooth Smooth, holdDiscrete bool) (points [][]float64) {
	descent := func(m, gradient []float64) float64 {
		value := smooth.Slope(m, gradient) + c.failures.slope(m, gradient)
		floats.Scale(-1, gradient)
		return -value
	}
	for _, start := range starts {
		low, high := smooth.Bounds()
		low, high = slices.Clone(low), slices.Clone(high)
		for i, input := range c.Space.Inputs() {
			if len(input.Labels) > 0 || holdDiscrete && input.Discrete() {
				first, end := c.Space.ModelRange(i)
				copy(low[first:end], start.m[first:end])
				copy(high[first:end], start.m[first:end])
			}
		}
		options := boxopt.Options{MaxEvaluations: 20 + 2*len(low), ValueTolerance: 0.01, FirstStep: 0.3*math.Sqrt(c.gap(start.m)/float64(len(low))) + 1e-9}
		points = append(points, boxopt.Minimize(descent, start.m, low, high, options).X)
	}
	return points
}

// slope returns the penalty at a point, and adds its finite differences to gradient.
func (f *Failures) slope(point, gradient []float64) float64 {
	if f == nil {
		return 0
	}
	const step = 1e-6
	points := [][]float64{point}
	for k := range point {
		points = append(points, slices.Clone(point))
		points[k+1][k] += step
	}
	penalties := f.penalties(points)
	for k := range gradient {
		gradient[k] += (penalties[k+1] - penalties[0]) / step
	}
	return penalties[0]
}
