package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/risk"
)

// law is a distribution whose measures are known.
type law struct {
	name string
	draw func(*rand.Rand) float64
	// truth gives the quantile and the superquantile, and for Pareto laws the geometric and harmonic ones.
	truth func(level float64) []float64
}

func pareto(a float64) law {
	return law{fmt.Sprintf("Pareto(%v)", a), func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64() / a) }, func(level float64) []float64 {
		q := math.Pow(1-level, -1/a)
		return []float64{q, q * a / max(0, a-1), q * math.Exp(1/a), q * (1 + 1/a)}
	}}
}

var finiteVariance = []law{
	{"normal", (*rand.Rand).NormFloat64, func(level float64) []float64 {
		z := special.NormalQuantile(level)
		return []float64{z, special.NormalPDF(z) / (1 - level)}
	}},
	{"lognormal", func(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) }, func(level float64) []float64 {
		z := special.NormalQuantile(level)
		return []float64{math.Exp(z), math.Exp(0.5) * special.NormalCDF(1-z) / (1 - level)}
	}},
	{"exponential", (*rand.Rand).ExpFloat64, func(level float64) []float64 { return []float64{-math.Log1p(-level), 1 - math.Log1p(-level)} }},
	{"uniform", (*rand.Rand).Float64, func(level float64) []float64 { return []float64{level, (1 + level) / 2} }},
	pareto(2.5),
}

// each calls use on count samples of n values.
func (l law) each(count, n int, use func(values []float64)) {
	values := make([]float64, n)
	for i := range count {
		random := rng.New(uint64(n), l.name, i)
		for j := range values {
			values[j] = l.draw(random)
		}
		use(values)
	}
}

func covers(e risk.Estimate, truth float64) float64 {
	if e.Low <= truth && truth <= e.High {
		return 1
	}
	return 0
}

func coverage() {
	fmt.Println("law, level, values: coverage of the quantile, superquantile, geometric and harmonic intervals")
	for _, l := range append(finiteVariance, pareto(0.5)) {
		for _, size := range []struct {
			level float64
			n     int
		}{{0.95, 100}, {0.95, 400}, {0.99, 2000}, {0.95, 2000}, {0.95, 10_000}} {
			truth, options := l.truth(size.level), risk.Options{Levels: []float64{size.level}}
			if len(truth) > 2 {
				options.Bregman = []risk.Generator{risk.Geometric, risk.Harmonic}
			}
			percents := make([]float64, len(truth))
			l.each(*samples, size.n, func(values []float64) {
				for i, e := range bench.Must(risk.Measure(values, options)) {
					percents[i] += 100 * covers(e, truth[i]) / float64(*samples)
				}
			})
			fmt.Printf("%-12s %.2f %6d: %.1f\n", l.name, size.level, size.n, percents)
		}
	}
}

func heavy() {
	sizes := []int{400, 2000, 10_000}
	fmt.Println("percent of samples whose 95% superquantile has no upper bound, at sizes", sizes)
	for _, l := range append(finiteVariance, pareto(1.8), pareto(1.5), pareto(1), pareto(0.5)) {
		percents, count := make([]float64, len(sizes)), *samples/4
		for i, n := range sizes {
			l.each(count, n, func(values []float64) {
				if e := bench.Must(risk.Measure(values, risk.Options{Levels: []float64{0.95}})); math.IsInf(e[1].High, 1) {
					percents[i] += 100 / float64(count)
				}
			})
		}
		fmt.Printf("%-12s %.1f\n", l.name, percents)
	}
}

func streaming() {
	fmt.Println("law, level, values: for the quantile and the superquantile, RMSE over the exact estimator's and coverage; streams taken for disordered")
	for _, l := range finiteVariance {
		for _, size := range []struct {
			level float64
			n     int
		}{{0.95, 100_000}, {0.99, 300_000}, {0.95, 1_000_000}} {
			truth, options := l.truth(size.level), risk.Options{Levels: []float64{size.level}}
			var streamed, exact, percents [2]float64
			warned := 0
			l.each(*streams, size.n, func(values []float64) {
				stream := bench.Must(risk.NewStream(options))
				stream.Add(values...)
				reference := bench.Must(risk.Measure(values, options))
				for i, e := range bench.Must(stream.Estimates()) {
					streamed[i] = math.Hypot(streamed[i], e.Value-truth[i])
					exact[i] = math.Hypot(exact[i], reference[i].Value-truth[i])
					percents[i] += 100 * covers(e, truth[i]) / float64(*streams)
					warned += len(e.Warnings) - len(reference[i].Warnings)
				}
			})
			fmt.Printf("%-12s %.2f %7d: %.3f %.3f %.1f %d\n", l.name, size.level, size.n, streamed[0]/exact[0], streamed[1]/exact[1], percents, warned)
		}
	}
}
