package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/problem"
	"example.com/sonde/internal/special"
	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
)

// A measure reduces a weighted sample of a term's values to one number.
type measure struct {
	kind problem.Measure
	// side is 1 if the measure looks at the upper tail of the values, and −1 for the lower.
	side float64
	// mass is that of the tail, or threshold is where it starts.
	mass, threshold float64
	// blur is how much a quantile or probability is smoothed, so that it has a gradient.
	blur float64
}

// reserve is the share of a bound on a probability that is left unused, against errors that no model shows.
const reserve = 0.02

// measureOf turns a bound on a probability into one on a quantile, which still
// slopes where the probability is flat at 0 or 1.
func measureOf(t problem.Term, limit float64) measure {
	m := measure{kind: t.Measure, side: 1, threshold: limit, blur: 1}
	switch {
	case t.Chance > 0.5:
		m.kind, m.side, m.mass = problem.Quantile, -1, (1-t.Chance)*(1+reserve)
	case t.Chance > 0:
		m.kind, m.mass = problem.Quantile, t.Chance*(1-reserve)
	case t.Level > 0 && risk.Tail("").At(t.Level) == risk.Lower:
		m.side, m.mass = -t.Sign, t.Level
	case t.Level > 0:
		m.side, m.mass = t.Sign, 1-t.Level
	}
	return m
}

// question returns the tail that a sample must cover, and false if a plain sample does.
func (m measure) question() (tail.Question, bool) {
	if m.kind == problem.Probability {
		return tail.Question{Measure: tail.Probability, Threshold: m.threshold}, true
	}
	return tail.Question{Measure: tail.Quantile, Mass: m.mass}, m.kind != problem.Mean && m.mass < 0.2
}

// spread is how far the first design must be stretched to reach the terms' tails.
func (s Search) spread(d int) float64 {
	spread := 1.0
	for _, t := range s.Terms() {
		if q, far := measureOf(t, 0).question(); far {
			spread = max(spread, q.Spread(d))
		}
	}
	return spread
}

// reduce returns the measure, and writes its derivative in each value to
// influence. That of a probability is its logarithm.
func (m measure) reduce(values, weights, influence []float64) float64 {
	switch m.kind {
	case problem.Mean:
		copy(influence, weights)
		return floats.Dot(values, weights)
	case problem.Probability:
		return m.logProbability(values, weights, influence)
	}
	type atom struct {
		value float64
		index int
	}
	atoms := make([]atom, len(values))
	for j, value := range values {
		atoms[j] = atom{m.side * value, j}
	}
	slices.SortFunc(atoms, func(a, b atom) int { return cmp.Compare(b.value, a.value) })
	clear(influence)
	passed, before := 0.0, 0.0
	for rank, a := range atoms {
		passed += weights[a.index]
		share := m.spectrum(passed)
		if rank == len(atoms)-1 {
			share = 1
		}
		if influence[a.index], before = share-before, share; share == 1 {
			break
		}
	}
	return floats.Dot(values, influence)
}

// spectrum is the share of a quantile or superquantile that falls to the outermost given mass.
func (m measure) spectrum(mass float64) float64 {
	if m.kind == problem.Superquantile {
		return min(mass/m.mass, 1)
	}
	// The band is narrower near the median, where its middle would be further from the quantile.
	return min(max(0.5+math.Log(mass/m.mass)/(m.blur*(1-1.5*m.mass)), 0), 1)
}

// leastChance is the probability below which no design is better than another.
const leastChance = 1e-12

func (m measure) logProbability(values, weights, influence []float64) float64 {
	_, sd := stat.PopMeanStdDev(values, weights)
	width := max(0.15*m.blur*sd, 1e-300)
	chance := leastChance
	for j, value := range values {
		z := (value - m.threshold) / width
		if influence[j] = 0; z > -8 {
			chance += weights[j] * special.NormalCDF(z)
			influence[j] = weights[j] * special.NormalPDF(z) / width
		}
	}
	floats.Scale(1/chance, influence)
	return math.Log(chance)
}
