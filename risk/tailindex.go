package risk

import (
	"math"
	"slices"
)

// The tail index is estimated from this many values at least and at most.
const fewestForIndex, mostForIndex = 10, 2000

// indexDepth is how far into a sample of n values the tail index looks.
func indexDepth(n int) int {
	return min(n/2, int(2*math.Cbrt(float64(n)*float64(n))), mostForIndex)
}

// shape estimates the reciprocal of the tail index of h, from the largest signed
// values in descending order. It is NaN if they are too few.
//
// A deep threshold is precise and a shallow one is true to the far tail, so it
// takes the deepest whose estimate agrees with those of all shallower ones.
func (g Generator) shape(sign float64, top []float64) float64 {
	if outside := slices.IndexFunc(top, func(z float64) bool { return !g.Contains(sign * z) }); outside >= 0 {
		top = top[:outside]
	}
	if len(top) <= fewestForIndex {
		return math.NaN()
	}
	s, images := g.onTail(sign, top[len(top)-1], top[0]), make([]float64, len(top))
	for i, z := range top {
		images[i] = s.h(z)
	}
	var (
		depths []int
		fits   []fit
	)
	for depth := len(top) - 1; depth >= 2*fewestForIndex || depths == nil; depth /= 3 {
		depths = append(depths, depth)
	}
	shape := math.NaN()
	for _, depth := range slices.Backward(depths) {
		count := slices.Index(top, top[depth])
		if count < fewestForIndex {
			continue
		}
		deeper := fit{paretoShape(images[:count], images[depth]), count}
		if slices.ContainsFunc(fits, deeper.contradicts) {
			break
		}
		shape, fits = deeper.shape, append(fits, deeper)
	}
	return shape
}

// A fit is the shape of a generalised Pareto law, from count values.
type fit struct {
	shape float64
	count int
}

// contradicts reports whether a fit to fewer values is four of its standard errors away.
func (f fit) contradicts(fewer fit) bool {
	return math.Abs(f.shape-fewer.shape) > 4*(1+max(0, f.shape, fewer.shape))/math.Sqrt(float64(fewer.count))
}

// paretoShape fits a generalised Pareto law to the excesses of descending values
// over a threshold, by Zhang and Stephens' posterior mean of θ = shape / scale.
func paretoShape(values []float64, threshold float64) float64 {
	const gridSize = 30
	excesses := make([]float64, len(values))
	for i, value := range values {
		// An excess that underflowed still counts as a tiny one.
		excesses[i] = max((value-threshold)/(values[0]-threshold), 1e-100)
	}
	count, quartile := float64(len(values)), excesses[len(values)-(len(values)+2)/4]
	var thetas, likelihoods [gridSize]float64
	for j := range thetas {
		thetas[j] = (math.Sqrt(gridSize/(float64(j)+0.5))-1)/(3*quartile) - 1
		shape := meanLog(excesses, thetas[j])
		likelihoods[j] = count * (math.Log(thetas[j]/shape) - shape)
		if math.IsNaN(likelihoods[j]) {
			likelihoods[j] = math.Inf(-1)
		}
	}
	best, sum, total := slices.Max(likelihoods[:]), 0.0, 0.0
	for j, theta := range thetas {
		weight := math.Exp(likelihoods[j] - best)
		sum, total = sum+weight*theta, total+weight
	}
	return meanLog(excesses, sum/total)
}

// meanLog is the mean of ln(1 + θx), with one logarithm for many terms.
func meanLog(excesses []float64, theta float64) float64 {
	sum, product := 0.0, 1.0
	for _, x := range excesses {
		if product *= 1 + theta*x; product > 1e150 || product < 1e-150 {
			sum, product = sum+math.Log(product), 1
		}
	}
	return (sum + math.Log(product)) / float64(len(excesses))
}
