package surrogate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
)

// A Law is the law of an input in a form that can be saved: a list of values, or a histogram.
type Law struct {
	// Source is one of the constants below.
	Source string `json:"source"`
	// One of Values and Edges is set. Weights has an entry for each value or bin.
	Values  []float64 `json:"values,omitempty"`
	Edges   []float64 `json:"edges,omitempty"`
	Weights []float64 `json:"weights"`
	// Slack is how far past its edges a law that was guessed from runs is likely to reach.
	Slack float64 `json:"slack,omitempty"`
}

// Where a law comes from.
const (
	// Even is uniform over what the runs span, which they do not contradict.
	Even = "even"
	// Observed is the runs' own distribution.
	Observed = "observed"
	// Given comes from Tabulate.
	Given = "given"
)

func (l *Law) law() (dist.Law, error) {
	if l.Values != nil {
		return dist.Values(l.Values, l.Weights)
	}
	return dist.Histogram(l.Edges, l.Weights)
}

// Tabulate returns a law in the form that is saved.
func Tabulate(law dist.Law) Law {
	t := Law{Source: Given}
	if discrete, ok := law.(dist.Discrete); ok && discrete.Count() <= 1000 {
		below := 0.0
		for i := range int(discrete.Count()) {
			value := discrete.Value(i)
			t.Values, t.Weights, below = append(t.Values, value), append(t.Weights, law.CDF(value)-below), law.CDF(value)
		}
		return t
	}
	low, high := law.Quantile(0), law.UpperQuantile(0)
	if straight := func(p float64) bool { return math.Abs(law.CDF(low+p*(high-low))-p) < 1e-9 }; straight(0.1) && straight(0.5) && straight(0.83) {
		return Law{Source: Given, Edges: []float64{low, high}, Weights: []float64{1}}
	}
	var edges, levels []float64
	for i := -50; i <= 50; i++ {
		z := float64(i) / 10
		edges, levels = append(edges, dist.FromNormal(law, z)), append(levels, special.NormalCDF(z))
	}
	return histogram(Given, edges, levels)
}

// histogram returns the law that has some quantiles, of which some may be equal.
func histogram(source string, quantiles, levels []float64) Law {
	l, below := Law{Source: source, Edges: quantiles[:1:1]}, levels[0]
	for i, edge := range quantiles {
		if edge > l.Edges[len(l.Edges)-1] {
			l.Edges, l.Weights, below = append(l.Edges, edge), append(l.Weights, levels[i]-below), levels[i]
		}
	}
	if l.Weights == nil {
		return Law{Source: source, Values: l.Edges, Weights: []float64{1}}
	}
	return l
}

// guessLaw returns the uniform law if sorted values could come from it, and
// else their own. Whole numbers that repeat are taken as the only possible ones.
func guessLaw(values []float64, listed bool) Law {
	distinct := slices.Compact(slices.Clone(values))
	n, count := len(values), len(distinct)
	whole := !slices.ContainsFunc(distinct, func(v float64) bool { return v != math.Floor(v) })
	if listed || count == 1 || whole && 2*count <= n && count <= 1000 {
		counts, distance, below := make([]float64, count), 0.0, 0
		for i, value := range distinct {
			for ; below < n && values[below] == value; below++ {
				counts[i]++
			}
			distance = max(distance, math.Abs(float64(below)/float64(n)-float64(i+1)/float64(count)))
		}
		if uneven(distance, n) {
			return Law{Source: Observed, Values: distinct, Weights: counts}
		}
		return Law{Source: Even, Values: distinct, Weights: num.Filled(count, 1)}
	}
	low, high, distance := distinct[0], distinct[count-1], 0.0
	for i, value := range distinct {
		distance = max(distance, math.Abs((value-low)/(high-low)-float64(i)/float64(count-1)))
	}
	if uneven(distance, count) {
		bins := min(n-1, 100)
		quantiles, levels := make([]float64, bins+1), make([]float64, bins+1)
		for i := range levels {
			quantiles[i], levels[i] = values[i*(n-1)/bins], float64(i*(n-1)/bins)
		}
		return histogram(Observed, quantiles, levels)
	}
	l := Law{Source: Even, Edges: []float64{low, high}, Weights: []float64{1}}
	// A design that comes back to its extremes shows where the range ends.
	if n > 2 && values[1] != low && values[n-2] != high {
		l.Slack = (high - low) / float64(n-1)
	}
	return l
}

// uneven is Kolmogorov's test at the level of 0.1%.
func uneven(distance float64, n int) bool { return distance > 1.95/math.Sqrt(float64(n)) }

// dependent returns the names of the two inputs that are most correlated in the runs, if beyond chance.
// The runs say nothing of an input whose law is given.
func dependent(inputs []Input, points [][]float64) (names []string) {
	guessed := func(in Input) bool { return in.High > in.Low && in.Law.Source != Given }
	if len(points) > 5000 {
		// The first rows of a sorted table do not stand for it.
		points = num.Pick(points, rng.New(0, "dependent inputs", 0).Perm(len(points))[:5000])
	}
	columns, most := make([][]float64, len(inputs)), max(0.2, 4/math.Sqrt(float64(len(points))))
	for k := range inputs {
		columns[k] = num.Column(points, k)
		for l := range k {
			if r := math.Abs(stat.Correlation(columns[k], columns[l], nil)); r > most && guessed(inputs[k]) && guessed(inputs[l]) {
				most, names = r, []string{inputs[l].Name, inputs[k].Name}
			}
		}
	}
	return names
}
