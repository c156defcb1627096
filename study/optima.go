package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// ForOptima returns the state with surrogates that suit a search for optima,
// whose runs are few for their inputs and crowd around the best outputs.
func (s *State) ForOptima() *State {
	type key struct{}
	suited := s.variant(key{})
	suited.optima = true
	return suited
}

// AlikeRanges is a kriging.Options.RangePrior under which the inputs' ranges are
// alike. With few runs for each input, the likelihood alone takes some inputs for
// idle, and a search then never moves them. Its tails are Student's, so the runs can overrule it.
func AlikeRanges(logRanges, gradient []float64) (value float64) {
	const width, freedom, commonWidth = 0.3, 3, 1.5
	d := float64(len(logRanges))
	common, pull := floats.Sum(logRanges)/d, 0.0
	for k, r := range logRanges {
		z := (r - common) / width
		slope := (freedom + 1) * z / (freedom + z*z) / width
		value += (freedom + 1) * math.Log1p(z*z/freedom) / 2
		gradient[k] += slope
		pull += slope
	}
	z := (common - math.Log(0.3*math.Sqrt(d))) / commonWidth
	floats.AddConst((z/commonWidth-pull)/d, gradient)
	return value + z*z/2
}

// crowdedGap is the least gap of a warp when outputs crowd at their edge: a fifth
// of the median distance of those that are not on it. A nearer pole would
// flatten all the others, and still be the likeliest.
func crowdedGap(y []float64, edge float64) float64 {
	var distances []float64
	for _, value := range y {
		distances = append(distances, math.Abs(value-edge))
	}
	slices.Sort(distances)
	onEdge, _ := slices.BinarySearch(distances, 1e-9*distances[len(y)-1])
	return distances[(onEdge+len(y))/2] / 5
}
