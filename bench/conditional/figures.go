package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"example.com/sonde/bench/internal/bench"
	experiment "example.com/sonde/bench/internal/recursion"
	"example.com/sonde/internal/chart"
)

// save draws a figure with a row for each measure and three columns.
func save(name string, panel func(m experiment.Measure, column int) chart.Panel) {
	var panels []chart.Panel
	for _, m := range experiment.Measures {
		for column := range 3 {
			panels = append(panels, panel(m, column))
		}
	}
	bench.Check(os.WriteFile(filepath.Join(*output, name), bench.Must(chart.Draw("png", 3, panels...)), 0o666))
}

var runsAxis = chart.Axis{Label: "runs", Log: true}

func overRuns(s chart.Series, sizes []int, value func(k int) float64) chart.Series {
	for k, size := range sizes {
		s.X, s.Y = append(s.X, float64(size)), append(s.Y, value(k))
	}
	return s
}

// drawRates takes the errors of each form in each dimension.
func drawRates(sizes []int, textbook, scaleFree [][]experiment.Pair) {
	save("conditional-rates.png", func(m experiment.Measure, column int) chart.Panel {
		d := dimensions[column]
		return chart.Panel{Title: fmt.Sprintf("The %s, d = %d", m.Name, d), X: runsAxis, Y: chart.Axis{Label: "RMSE", Log: true, Low: 0.001, High: 3}}.Add(
			overRuns(chart.Series{Name: "textbook", Ink: chart.Red}, sizes, func(k int) float64 { return m.Of(textbook[column][k]) }),
			overRuns(chart.Series{Name: "scale-free"}, sizes, func(k int) float64 { return m.Of(scaleFree[column][k]) }),
			overRuns(chart.Series{Name: "slope of the bound", Kind: chart.Dashed, Ink: chart.Black}, sizes, func(k int) float64 {
				return m.Of(textbook[column][0]) * math.Pow(float64(sizes[k])/float64(sizes[0]), -0.5/float64(1+d))
			}),
		)
	})
}

// drawTrajectories takes a path for each regime and dimension.
func drawTrajectories(sizes []int, regimes []regime, paths [][][]experiment.Pair) {
	save("conditional-trajectories.png", func(m experiment.Measure, column int) chart.Panel {
		r := regimes[column]
		p := chart.Panel{Title: fmt.Sprintf("γ = %v, β = %v (%s)", r.gamma, r.beta, r.name), X: runsAxis, Y: chart.Axis{Label: m.Name}}
		for i, path := range paths[column] {
			p = p.Add(overRuns(chart.Series{Name: fmt.Sprint("d = ", dimensions[i]), Ink: chart.Nth(i)}, sizes, func(k int) float64 { return m.Of(path[k]) }))
		}
		return p.Add(chart.Series{Name: "truth", Kind: chart.Levels, Ink: chart.Black, Y: []float64{m.Truth}})
	})
}
