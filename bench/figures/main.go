// Command figures redraws the reference experiments.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/recursion"
	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/parametric"
)

func main() {
	folder := flag.String("o", filepath.Join("docs", "figures"), "the folder for the figures")
	flag.Parse()
	bench.Check(os.MkdirAll(*folder, 0o755))
	for _, figure := range []struct {
		name   string
		panels func() []chart.Panel
	}{
		{"pareto", paretoConvergence}, {"dose", doseErrors}, {"robbins-monro", robbinsMonro},
		{"neighbours", neighbourMap}, {"criteria", criteria}, {"parametric", parametricRuns},
	} {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), figure.name) {
			path := filepath.Join(*folder, figure.name+".png")
			bench.Check(os.WriteFile(path, bench.Must(chart.Draw("png", 3, figure.panels()...)), 0o644))
			fmt.Println(path)
		}
	}
}

func neighbourMap() (panels []chart.Panel) {
	for d := 1; d <= 3; d++ {
		panels = append(panels, bench.Must(recursion.ErrorMap(d, 3000, 20, 9)).Panel(d, recursion.Measures[0]))
	}
	return panels
}

func parametricRuns() (panels []chart.Panel) {
	at := func(x []float64) (y []float64) {
		for _, value := range x {
			y = append(y, parametric.Response(value))
		}
		return y
	}
	for _, c := range bench.Must(parametric.Compare(context.Background(), 40, 1, nil)) {
		panels = append(panels, chart.Panel{Title: c.Name, X: chart.Axis{Label: "x"}, Y: chart.Axis{Label: "response", Low: -1.5, High: 1.5}}.Add(
			chart.Series{Kind: chart.Dashed, Name: "truth", Ink: chart.Black, X: parametric.Grid(), Y: at(parametric.Grid())},
			chart.Series{Name: "model", X: parametric.Grid(), Y: c.Predictions},
			chart.Series{Kind: chart.Dots, Name: fmt.Sprint(c.Distinct, " points run"), Ink: chart.Red, X: c.Runs, Y: at(c.Runs)},
		))
	}
	return panels
}
