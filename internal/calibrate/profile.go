package calibrate

import (
	"context"
	"math"
	"slices"
)

// profile returns how far parameter k can go from the estimate, on the side of
// guess, before the least sum of squares has risen by allowance. It returns the
// parameter's own bound, which may be infinite, if that never happens. guess is
// the move that a linear formula would allow, and drift how the others would follow.
func (p *Problem) profile(ctx context.Context, d data, best solution, k int, guess, allowance float64, drift []float64) float64 {
	held := Problem{Model: p.Model, Low: slices.Clone(p.Low), High: slices.Clone(p.High)}
	bound := p.High[k]
	if guess < 0 {
		bound = p.Low[k]
	}
	// Moves are multiples of guess, and a move's rise is its share of the allowance, under a root.
	room := (bound - best.theta[k]) / guess
	inside, insideRise, outside, outsideRise := 0.0, 0.0, math.Inf(1), math.Inf(1)
	from, move := best.theta, 1.0
	if best.theta[k] != 0 {
		move = min(1, 10*math.Abs(best.theta[k]/guess))
	}
	for round := range 40 {
		// Far enough out, rounding alone would end the interval.
		lost := inside > 10 && math.Abs(inside*guess) > 1e6*math.Abs(best.theta[k])
		if move = min(move, room); inside >= room || outside > math.MaxFloat64 && (lost || round > 12) {
			return bound
		}
		value := best.theta[k] + move*guess
		held.Low[k], held.High[k] = value, value
		start := slices.Clone(from)
		for j := range start {
			start[j] += (value - from[k]) * drift[j]
		}
		found := held.descend(ctx, d, start, fullSteps/4)
		if found.squares > best.squares+1.01*allowance {
			// Where the formula is far from linear, following the drift can lead astray.
			found = slices.MinFunc([]solution{found, held.descend(ctx, d, from, fullSteps/4)}, bySquares)
		}
		rise := math.Sqrt(max(found.squares-best.squares, 0) / allowance)
		switch {
		case math.Abs(rise-1) < 1e-3:
			return best.theta[k] + min(move/rise, room)*guess
		case rise < 1:
			if move > inside {
				drift = secant(from, found.theta, k)
			}
			inside, insideRise, from = move, rise, found.theta
		default:
			outside, outsideRise = move, rise
		}
		if outside > math.MaxFloat64 {
			move *= min(math.Pow(1.5, float64(round))/rise, 100)
			continue
		}
		share := (1 - insideRise) / (outsideRise - insideRise)
		if round > 3 || share == 0 {
			share = min(max(share, 0.2), 0.8)
		}
		move = inside + share*(outside-inside)
	}
	return best.theta[k] + move*guess
}

// secant returns how each parameter moved with the k-th between two solutions.
func secant(from, to []float64, k int) []float64 {
	drift := make([]float64, len(from))
	for j := range drift {
		if to[k] != from[k] {
			drift[j] = (to[j] - from[j]) / (to[k] - from[k])
		}
	}
	return drift
}
