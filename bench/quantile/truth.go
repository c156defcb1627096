package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/risk"
)

const (
	truthSets   = 8
	truthPoints = 1 << 23
)

// overSet returns value at each point of one scrambled Sobol' set of standard normal points.
func overSet(d, set, points int, value func(z []float64) float64) []float64 {
	sequence, values := bench.Must(qmc.NewSobol(d, rng.New(0, "truth", set))), make([]float64, points)
	parallel.Chunks(points, 4096, func(lo, hi int) {
		flat := make([]float64, (hi-lo)*d)
		sequence.Fill(flat, lo)
		special.NormalQuantiles(flat)
		for j, z := range num.Rows(flat, d) {
			values[lo+j] = value(z)
		}
	})
	return values
}

func withError(sets []float64) string {
	mean, sd := stat.MeanStdDev(sets, nil)
	return fmt.Sprintf("%.7g ± %.1g", mean, sd/math.Sqrt(truthSets))
}

// truthTable computes the true answers from the functions themselves, with their standard errors.
func truthTable() {
	header("Problem | Range | Quantile | Superquantile")
	for _, p := range chosen(headline, further, others) {
		var spans, quantiles, means []float64
		for set := range truthSets {
			y := overSet(p.inputs.Dim(), set, truthPoints, func(z []float64) float64 { return p.f(p.inputs.FromNormal(z, z)) })
			spans = append(spans, bench.Must(risk.Quantile(y, 0.95))-bench.Must(risk.Quantile(y, 0.05)))
			quantiles, means = append(quantiles, bench.Must(risk.Quantile(y, p.level))), append(means, bench.Must(risk.Superquantile(y, p.level, "")))
		}
		fmt.Printf("| %v | %.5g | %s | %s |\n", p, stat.Mean(spans, nil), withError(quantiles), withError(means))
	}
	header("Problem | Probability")
	for _, s := range chosenSystems(append(systems, rare)...) {
		// A pilot finds the failing region's centre, around which the sets are drawn.
		d := s.inputs.Dim()
		centre, total := make([]float64, d), 0.0
		for _, z := range bench.Must(qmc.NewSobol(d, rng.New(0, "pilot", 0))).Points(0, 1<<18) {
			special.NormalQuantiles(z)
			weight := s.failing(z, make([]float64, d), 2)
			floats.AddScaled(centre, weight, z)
			total += weight
		}
		floats.Scale(1/total, centre)
		var probabilities []float64
		for set := range truthSets {
			probabilities = append(probabilities, stat.Mean(overSet(d, set, truthPoints, func(z []float64) float64 { return s.failing(z, centre, 1.2) }), nil))
		}
		fmt.Printf("| %s | %s |\n", s.name, withError(probabilities))
	}
}

// failing moves a standard normal point to the normal law of the given centre
// and deviation, and returns its importance weight if the system fails there.
func (s system) failing(z, centre []float64, sd float64) float64 {
	before := floats.Dot(z, z)
	floats.AddScaledTo(z, centre, sd, z)
	if s.f(s.inputs.FromNormal(nil, z)) >= 0 {
		return 0
	}
	return math.Exp((before-floats.Dot(z, z))/2 + float64(len(z))*math.Log(sd))
}
