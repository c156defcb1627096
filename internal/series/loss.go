package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Loss says what a fit minimises.
type Loss int

const (
	// Huber is the square, made linear for the outermost residuals.
	Huber Loss = iota
	// Adaptive is the convex loss that gives the least variance for the residuals' own law.
	Adaptive
	// AdaptiveLog is Adaptive for logarithms of sizes, of which the smallest say nothing.
	AdaptiveLog
)

// lossRuns is how many residuals are enough to learn their law.
const lossRuns = 2048

// A score is the derivative of a convex loss. It is linear between its knots
// and level beyond them, so no outlier has more than a bounded pull.
type score struct {
	knots, values, gradients []float64
	// slope is the mean derivative over the residuals, and variance that of the score itself.
	slope, variance float64
	// origin is the residual that the next step makes zero.
	origin float64
}

func (s *score) at(z float64) float64 {
	k := reached(s.knots, z)
	// The first piece and the last are level.
	start := max(0, k-1)
	return s.values[start] + (z-s.knots[start])*s.gradients[k]
}

// reached counts the knots up to z, without a branch.
func reached(knots []float64, z float64) (count int) {
	for _, knot := range knots {
		count += int(^math.Float64bits(z-knot+0) >> 63)
	}
	return count
}

// newScore returns the score for residuals in random order that a fit with the
// given degrees of freedom left, and writes its value for each to pulls. It
// returns nil if they are all but equal.
func newScore(loss Loss, z, pulls []float64, freedom float64) *score {
	sorted := slices.Clone(z[:min(len(z), lossRuns)])
	slices.Sort(sorted)
	knots := scoreKnots(loss, sorted, len(z), freedom)
	if len(knots) < 2 {
		return nil
	}
	s := &score{knots: knots, values: make([]float64, len(knots)), gradients: make([]float64, len(knots)+1)}
	ramps := newRamps(knots, z[:min(len(z), 16*lossRuns)])
	for k, rise := range ramps.rises(loss != Huber) {
		s.values[k+1], s.gradients[k+1] = s.values[k]+rise, rise/ramps.widths[k]
	}
	n := float64(len(z))
	for i, residual := range z {
		pulls[i] = s.at(residual)
	}
	mean := floats.Sum(pulls) / n
	floats.AddConst(-mean, pulls)
	floats.AddConst(-mean, s.values)
	for k, slope := range ramps.slopes {
		s.slope += slope * (s.values[k+1] - s.values[k])
	}
	squares := floats.Dot(pulls, pulls)
	if !(squares > 0 && s.slope > 0) {
		return nil
	}
	s.variance = squares / max(n-freedom, n/4)
	if loss != AdaptiveLog {
		s.origin = s.bestOrigin(loss, z, pulls, sorted)
	}
	return s
}

// bestOrigin returns the residual that the fit should pass through, so that errors of location and of scale are unrelated.
// That is the mean for a symmetric law, and for a skewed one a point near its steep side.
func (s *score) bestOrigin(loss Loss, z, pulls, sorted []float64) float64 {
	var mean, moment float64
	first, last := s.knots[0], s.knots[len(s.knots)-1]
	for i, residual := range z {
		if residual < first {
			residual = first
		} else if residual > last {
			residual = last
		}
		mean, moment = mean+residual, moment+residual*pulls[i]*pulls[i]
	}
	low, high := quantile(sorted, 0.05), quantile(sorted, 0.95)
	if skew := (low + high - 2*quantile(sorted, 0.5)) / (high - low); loss == Huber || !(math.Abs(skew) > 0.1+2/math.Sqrt(float64(len(sorted)))) {
		return mean / float64(len(z))
	}
	// The moment is noisy, and its exact value matters little.
	if origin := moment / floats.Dot(pulls, pulls); math.Abs(origin) > 0.15*(high-low) {
		return origin
	}
	return 0
}

func quantile(sorted []float64, level float64) float64 {
	return sorted[int(level*float64(len(sorted)-1)+0.5)]
}

// scoreKnots returns quantiles of the residuals. They are kept apart, in value
// and in rank, so that the loss cannot lock on to ties or to the fit's own mark.
func scoreKnots(loss Loss, sorted []float64, n int, freedom float64) []float64 {
	outer := min(0.05, max(0.002, 4/float64(n)))
	if loss == Huber {
		outer = max(outer, 0.02)
	}
	low, high := quantile(sorted, outer), quantile(sorted, 1-outer)
	if low == high {
		low, high = sorted[0], sorted[len(sorted)-1]
	}
	if loss == AdaptiveLog {
		low = max(quantile(sorted, 0.2), quantile(sorted, 0.9)-3)
	}
	if !(high > low) {
		return nil
	}
	if loss == Huber {
		return []float64{low, high}
	}
	gap := max(0.03*(quantile(sorted, 0.95)-max(low, quantile(sorted, 0.05))), 0.002*(high-low))
	least := max(25, 2*freedom) / float64(n)
	rank := func(z float64) float64 {
		at, _ := slices.BinarySearch(sorted, z)
		return float64(at) / float64(len(sorted))
	}
	knots := []float64{low, high}
	for _, level := range []float64{0.01, 0.99, 0.03, 0.97, 0.08, 0.92, 0.2, 0.8, 0.35, 0.65, 0.5} {
		knot := quantile(sorted, level)
		at, _ := slices.BinarySearch(knots, knot)
		if at > 0 && at < len(knots) && min(knot-knots[at-1], knots[at]-knot) >= gap &&
			min(level-rank(knots[at-1]), rank(knots[at])-level) >= least {
			knots = slices.Insert(knots, at, knot)
		}
	}
	return knots
}

// ramps holds the moments, over n residuals, of the functions that each rise
// from 0 to 1 between two neighbouring knots.
type ramps struct {
	n                              float64
	widths, means, squares, slopes []float64
}

func newRamps(knots, z []float64) ramps {
	count := len(knots) - 1
	r := ramps{float64(len(z)), make([]float64, count), make([]float64, count), make([]float64, count), make([]float64, count)}
	floats.SubTo(r.widths, knots[1:], knots[:count])
	above := 0.0
	for _, residual := range z {
		if k := reached(knots[:count], residual) - 1; residual > knots[count] {
			above++
		} else if k >= 0 {
			t := (residual - knots[k]) / r.widths[k]
			r.means[k] += t
			r.squares[k] += t * t
			r.slopes[k]++
		}
	}
	for k := count - 1; k >= 0; k-- {
		inside := r.slopes[k]
		r.means[k], r.squares[k], r.slopes[k] = (r.means[k]+above)/r.n, (r.squares[k]+above)/r.n, inside/r.n/r.widths[k]
		above += inside
	}
	return r
}

// spread returns the covariance of ramp k with a sum of ramps.
func (r ramps) spread(k int, rises []float64) (sum float64) {
	for l, rise := range rises {
		product := r.means[max(k, l)]
		if l == k {
			product = r.squares[k]
		}
		sum += rise * (product - r.means[k]*r.means[l])
	}
	return sum
}

// rises returns how far the score rises on each ramp. Adapting minimises
// E ψ² − 2 E ψ′ over increasing ψ, which is score matching; few residuals keep
// the result close to a straight line.
func (r ramps) rises(adapt bool) []float64 {
	straight, variance := slices.Clone(r.widths), 0.0
	for k, width := range r.widths {
		variance += width * r.spread(k, r.widths)
	}
	floats.Scale(floats.Dot(r.widths, r.slopes)/variance, straight)
	if !adapt {
		return straight
	}
	rises := slices.Clone(straight)
	for range 100 {
		for k := range rises {
			if own := r.squares[k] - r.means[k]*r.means[k]; own > 0 {
				rises[k] = max(0, rises[k]+(r.slopes[k]-r.spread(k, rises))/own)
			}
		}
	}
	trust := r.n / (r.n + 200)
	floats.Scale(trust, rises)
	floats.AddScaled(rises, 1-trust, straight)
	return rises
}
