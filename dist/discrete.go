package dist

import (
	"maps"
	"math"
	"slices"
	"sort"

	"example.com/sonde/internal/num"
)

// Discrete is a law that takes separate values only.
type Discrete interface {
	Law
	// Nearest returns the possible value nearest to x.
	Nearest(x float64) float64
	// Count is the number of possible values, which may be infinite.
	Count() float64
	// Value returns the i-th smallest possible value, from 0, when Count is finite.
	Value(i int) float64
}

// Integers is the uniform law on the whole numbers from low to high.
func Integers(low, high float64) (Law, error) {
	if err := interval(low, high); err != nil {
		return nil, err
	}
	first, last := math.Ceil(low), math.Floor(high)
	if first > last {
		return nil, leavesNothing(low, high)
	}
	return rounded{uniform{first - 0.5, last + 0.5}, first, last}, nil
}

// Round returns the law of X rounded to the nearest whole number within its support.
func Round(law Law) (Law, error) {
	low, high := law.Quantile(0), law.UpperQuantile(0)
	if math.Ceil(low) > math.Floor(high) {
		return nil, impossible("type", "is integer, but there is no whole number from %v to %v", low, high)
	}
	return rounded{law, math.Ceil(low), math.Floor(high)}, nil
}

type rounded struct {
	law         Law
	first, last float64
}

func (l rounded) CDF(x float64) float64           { return l.law.CDF(l.edge(x)) }
func (l rounded) Survival(x float64) float64      { return l.law.Survival(l.edge(x)) }
func (l rounded) Quantile(p float64) float64      { return l.Nearest(l.law.Quantile(p)) }
func (l rounded) UpperQuantile(q float64) float64 { return l.Nearest(l.law.UpperQuantile(q)) }
func (l rounded) Count() float64                  { return l.last - l.first + 1 }
func (l rounded) Value(i int) float64             { return l.first + float64(i) }

// Adding zero turns −0, which would be printed with its sign, into 0.
func (l rounded) Nearest(x float64) float64 { return num.Clamp(math.Ceil(x-0.5), l.first, l.last) + 0 }

// edge is the largest unrounded value that rounds to x or less.
func (l rounded) edge(x float64) float64 {
	switch {
	case x < l.first:
		return math.Inf(-1)
	case x >= l.last:
		return math.Inf(1)
	}
	return math.Floor(x) + 0.5
}

// Values is the law that takes each listed value in proportion to its weight.
// With nil weights it is the empirical law of the list.
func Values(values, weights []float64) (Law, error) {
	if len(values) == 0 {
		return nil, impossible("values", "must list at least one value")
	}
	if weights == nil {
		weights = num.Filled(len(values), 1)
	}
	if err := checkWeights(weights, len(values), "value"); err != nil {
		return nil, err
	}
	totals := make(map[float64]float64, len(values))
	for i, value := range values {
		if err := finite("values", value); err != nil {
			return nil, err
		}
		if weights[i] > 0 {
			totals[value] += weights[i]
		}
	}
	l := &listed{values: slices.Sorted(maps.Keys(totals))}
	for _, value := range l.values {
		l.weights = append(l.weights, totals[value])
	}
	l.cumulated = cumulate(l.weights)
	return l, nil
}

type listed struct {
	values, weights []float64
	cumulated
}

func (l *listed) CDF(x float64) float64           { return l.below[l.atMost(x)] }
func (l *listed) Survival(x float64) float64      { return l.above[l.atMost(x)] }
func (l *listed) Quantile(p float64) float64      { return l.values[l.cell(p)] }
func (l *listed) UpperQuantile(q float64) float64 { return l.values[l.upperCell(q)] }
func (l *listed) Count() float64                  { return float64(len(l.values)) }
func (l *listed) Value(i int) float64             { return l.values[i] }

func (l *listed) atMost(x float64) int {
	return sort.Search(len(l.values), func(i int) bool { return l.values[i] > x })
}

func (l *listed) Nearest(x float64) float64 {
	i := l.atMost(x)
	below, above := l.values[max(i-1, 0)], l.values[min(i, len(l.values)-1)]
	if x-below <= above-x {
		return below
	}
	return above
}

func (l *listed) within(low, high float64) (Law, error) {
	first, end := sort.SearchFloat64s(l.values, low), l.atMost(high)
	if first == end {
		return nil, leavesNothing(low, high)
	}
	return Values(l.values[first:end], l.weights[first:end])
}

// Histogram is the law that is uniform between neighbouring edges, with the
// probability of each bin in proportion to its weight.
func Histogram(edges, weights []float64) (Law, error) {
	if len(edges) < 2 {
		return nil, impossible("edges", "must list at least two edges")
	}
	for i, edge := range edges[1:] {
		if interval(edges[i], edge) != nil {
			return nil, impossible("edges", "must be finite and increase, but %v follows %v", edge, edges[i])
		}
	}
	if err := checkWeights(weights, len(edges)-1, "bin"); err != nil {
		return nil, err
	}
	for weights[0] == 0 {
		edges, weights = edges[1:], weights[1:]
	}
	for weights[len(weights)-1] == 0 {
		edges, weights = edges[:len(edges)-1], weights[:len(weights)-1]
	}
	return &histogram{slices.Clone(edges), cumulate(weights)}, nil
}

type histogram struct {
	edges []float64
	cumulated
}

func (l *histogram) bin(i int) uniform { return uniform{l.edges[i], l.edges[i+1]} }
func (l *histogram) find(x float64) int {
	return sort.SearchFloat64s(l.edges[1:len(l.edges)-1], x)
}

func (l *histogram) CDF(x float64) float64 {
	i := l.find(x)
	return l.below[i] + (l.below[i+1]-l.below[i])*l.bin(i).CDF(x)
}

func (l *histogram) Survival(x float64) float64 {
	i := l.find(x)
	return l.above[i+1] + (l.above[i]-l.above[i+1])*l.bin(i).Survival(x)
}

func (l *histogram) Quantile(p float64) float64 {
	i := l.cell(p)
	return l.bin(i).Quantile((p - l.below[i]) / (l.below[i+1] - l.below[i]))
}

func (l *histogram) UpperQuantile(q float64) float64 {
	i := l.upperCell(q)
	return l.bin(i).UpperQuantile((q - l.above[i+1]) / (l.above[i] - l.above[i+1]))
}

// cumulated holds, for each boundary between cells, the probability on either side.
type cumulated struct{ below, above []float64 }

func cumulate(weights []float64) cumulated {
	n := len(weights)
	c := cumulated{make([]float64, n+1), make([]float64, n+1)}
	for i := range n {
		c.below[i+1] = c.below[i] + weights[i]
		c.above[n-1-i] = c.above[n-i] + weights[n-1-i]
	}
	for i := range n + 1 {
		c.below[i] /= c.below[n]
		c.above[n-i] /= c.above[0]
	}
	return c
}

func (c cumulated) cell(p float64) int { return sort.SearchFloat64s(c.below[1:len(c.below)-1], p) }
func (c cumulated) upperCell(q float64) int {
	return sort.Search(len(c.above)-2, func(i int) bool { return c.above[i+1] <= q })
}

func checkWeights(weights []float64, want int, unit string) error {
	if len(weights) != want {
		return impossible("weights", "must have one entry for each %s: %d, not %d", unit, want, len(weights))
	}
	sum := 0.0
	for _, weight := range weights {
		if !(weight >= 0) {
			return impossible("weights", "must be 0 or more, not %v", weight)
		}
		sum += weight
	}
	if sum == 0 {
		return impossible("weights", "must not all be 0")
	}
	return finite("weights", sum)
}
