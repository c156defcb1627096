package main

import (
	"fmt"
	"math"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/recursion"
	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/risk"
)

const level = 0.95

var (
	generators = []risk.Generator{risk.Classical, risk.Geometric, risk.Harmonic}
	names      = []string{"classical", "geometric", "harmonic"}
	valuesAxis = chart.Axis{Label: "values", Log: true}
)

// paretoConvergence follows one sample of each law. The classical measure is infinite for a ≤ 1.
func paretoConvergence() (panels []chart.Panel) {
	for i, a := range []float64{0.5, 1.5, 2.5} {
		random, values := rng.New(1, "pareto", i), make([]float64, 1_000_000)
		for j := range values {
			values[j] = math.Pow(rng.Open(random), -1/a)
		}
		q := math.Pow(1-level, -1/a)
		panel := chart.Panel{Title: fmt.Sprintf("Pareto law, a = %v; dashes are the truth", a), X: valuesAxis, Y: chart.Axis{Label: "95% superquantile", Log: true}}
		for g, truth := range []float64{q * a / max(a-1, 0), q * math.Exp(1/a), q * (1 + 1/a)} {
			s := chart.Series{Name: names[g], Ink: chart.Nth(g)}
			for _, n := range recursion.Sizes(100, len(values), 60) {
				s.X, s.Y = append(s.X, float64(n)), append(s.Y, bench.Must(generators[g].Superquantile(values[:n], level, risk.Upper)))
			}
			panel = panel.Add(s, chart.Series{Kind: chart.Levels, Ink: s.Ink, Y: []float64{truth}})
		}
		panels = append(panels, panel)
	}
	return panels
}

// doseErrors takes a lognormal law in place of a radiation dose, whose data are not public.
func doseErrors() []chart.Panel {
	const sigma, median, repetitions = 2.1, 1e-13, 100
	z := special.NormalQuantile(level)
	truths := []float64{
		math.Exp(sigma*sigma/2) * special.NormalCDF(sigma-z) / (1 - level),
		math.Exp(sigma * special.NormalPDF(z) / (1 - level)),
		(1 - level) / (math.Exp(sigma*sigma/2) * special.NormalCDF(-sigma-z)),
	}
	sizes := recursion.Sizes(200, 100_000, 8)
	series := make([]chart.Series, len(generators))
	for g := range series {
		series[g] = chart.Series{Name: names[g], Ink: chart.Nth(g), X: asFloats(sizes), Y: make([]float64, len(sizes))}
	}
	values := make([]float64, sizes[len(sizes)-1])
	for r := range repetitions {
		random := rng.New(1, "dose", r)
		for j := range values {
			values[j] = median * math.Exp(sigma*random.NormFloat64())
		}
		for g, generator := range generators {
			for k, n := range sizes {
				series[g].Y[k] += math.Abs(bench.Must(generator.Superquantile(values[:n], level, risk.Upper))/(median*truths[g])-1) / repetitions
			}
		}
	}
	return []chart.Panel{{Title: "Lognormal stand-in for a dose, σ = 2.1", X: valuesAxis, Y: chart.Axis{Label: "mean relative error", Log: true}, Series: series}}
}

func asFloats(sizes []int) (x []float64) {
	for _, n := range sizes {
		x = append(x, float64(n))
	}
	return x
}

// robbinsMonro seeks the median of the uniform law, whose density is 1, with steps
// C/n. The bound is for an estimate kept within the law's support, as these steps keep it.
func robbinsMonro() (panels []chart.Panel) {
	const repetitions, start = 300, 0.2
	sizes := recursion.Sizes(10, 50_000, 16)
	for i, constant := range []float64{0.2, 0.5, 0.8} {
		measured := chart.Series{Name: "measured", X: asFloats(sizes), Y: make([]float64, len(sizes))}
		for r := range repetitions {
			random, estimate, n := rng.New(1, "median", r), risk.Textbook{Constant: constant, Exponent: 1}.Start(start, 0.5, risk.Upper), 0
			for k, size := range sizes {
				for ; n < size; n++ {
					estimate.Add(random.Float64())
				}
				miss := estimate.Quantile() - 0.5
				measured.Y[k] += miss * miss / repetitions
			}
		}
		bound, square, n := chart.Series{Kind: chart.Dashed, Name: "non-asymptotic bound", Ink: chart.Red, X: measured.X}, (start-0.5)*(start-0.5), 0
		for _, size := range sizes {
			for ; n < size; n++ {
				step := constant / float64(n+1)
				square = (1-2*step)*square + step*step/4
			}
			bound.Y = append(bound.Y, square)
		}
		title := fmt.Sprintf("Cf = %v: the error falls as %s", constant, []string{"n^-2Cf", "ln n / n", "1 / n"}[i])
		panels = append(panels, chart.Panel{Title: title, X: valuesAxis, Y: chart.Axis{Label: "mean squared error", Log: true}}.Add(measured, bound))
	}
	return panels
}
