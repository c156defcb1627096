package main

import (
	"context"
	"math"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/recursion"
	"example.com/sonde/goal"
	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// criteria follows the median error of five studies by each criterion.
func criteria() (panels []chart.Panel) {
	const seeds = 5
	ctx := context.Background()
	for _, p := range []struct {
		name               string
		f                  func([]float64) float64
		d, initial, budget int
		level              float64
	}{
		{"Branin, 85%", testfunc.Branin, 2, 7, 22, 0.85}, {"Hartmann-4, 5%", testfunc.Hartmann4, 4, 30, 90, 0.05}, {"Ackley-4, 97%", testfunc.Ackley, 4, 30, 90, 0.97},
	} {
		var y []float64
		for _, u := range bench.Must(qmc.NewSobol(p.d, rng.New(1, "truth", 0))).Points(0, 1<<21) {
			y = append(y, p.f(u))
		}
		truth, span := bench.Must(risk.Quantile(y, p.level)), bench.Must(risk.Quantile(y, 0.95))-bench.Must(risk.Quantile(y, 0.05))
		panel := chart.Panel{Title: p.name, X: chart.Axis{Label: "runs"}, Y: chart.Axis{Label: "error, % of the 5-95% range", Log: true}}
		sizes := recursion.Sizes(p.initial, p.budget, 6)
		for i, criterion := range []string{"variance", "probability"} {
			errors := make([][]float64, len(sizes))
			for seed := range uint64(seeds) {
				var runs []study.Run
				for k, size := range sizes {
					g := goal.Quantile{Levels: []float64{p.level}, Criterion: criterion}
					s := bench.Must(study.New(study.Config{Space: testfunc.Cube(p.d), Goal: g, Budget: size, Initial: p.initial, Seed: seed}, runs...))
					errors[k] = append(errors[k], 100*math.Abs(bench.Must(s.Run(ctx, study.Func(p.f))).Results[0].Value-truth)/span)
					runs = s.Runs()
				}
			}
			s := chart.Series{Kind: []chart.Kind{chart.Line, chart.Dashed}[i], Name: criterion + " criterion", Ink: chart.Nth(i), X: asFloats(sizes)}
			for _, all := range errors {
				s.Y = append(s.Y, bench.Must(risk.Quantile(all, 0.5)))
			}
			panel = panel.Add(s)
		}
		panels = append(panels, panel)
	}
	return panels
}
