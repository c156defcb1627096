package main

import (
	"fmt"
	"math"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/design"
	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

// An experiment measures a formula of x, from 0 to 10, with normal noise.
type experiment struct {
	name, formula string
	names         []string
	truth, start  []float64
	budget        int
	// The noise's deviation is absolute plus relative times the response.
	absolute, relative float64
	// extra is a term of the truth that the formula lacks.
	extra func(x float64) float64
}

const (
	saturation = "vmax * x / (km + x)"
	twoDecays  = "a * exp(-k * x) + b * exp(-l * x)"
)

var experiments = []experiment{
	{"michaelis-menten", saturation, []string{"vmax", "km"}, []float64{2, 1.5}, []float64{1, 1}, 30, 0.1, 0, nil},
	{"two exponentials", twoDecays, []string{"a", "k", "b", "l"}, []float64{2, 2, 1, 0.3}, []float64{1, 1, 1, 0.1}, 40, 0.05, 0, nil},
	{"relative noise", saturation, []string{"vmax", "km"}, []float64{2, 1.5}, []float64{1, 1}, 40, 0, 0.05, nil},
	{"wrong formula", saturation, []string{"vmax", "km"}, []float64{2, 1.5}, []float64{1, 1}, 30, 0.05, 0, func(x float64) float64 { return -0.01 * x * x }},
}

func calibrating(w *tabwriter.Writer) {
	fmt.Fprintln(w, "problem\truns\tstudies\tcoverage %\tcalled a misfit %\tefficiency\tbound reported\thypercube's\tafter 200 runs\toptimal design")
	inputs := bench.Must(space.New(space.Input{Name: "x", Law: bench.Must(dist.Uniform(0, 10))}))
	for _, e := range experiments {
		if !wanted(e.name) {
			continue
		}
		f := bench.Must(formula.Parse(e.formula, formula.Variables(slices.Concat([]string{"x"}, e.names)...)))
		model := design.Model{Parameters: e.names, Gradient: f.ParameterGradient(e.truth)}
		optimum := bench.Must(design.DOptimalWeights(ctx, model, design.Request{Space: inputs}))
		efficiency := func(x [][]float64) float64 {
			return math.Exp((bench.Must(design.NewInformation(model, x, nil)).LogDet() - optimum.LogDet) / float64(len(e.names)))
		}
		n := *studies
		if e.relative > 0 || e.extra != nil {
			n = (n + 4) / 5
		}
		c := overSeeds(n, func(seed uint64) []float64 {
			x, answer := e.run(f, inputs, e.budget, seed)
			row := []float64{count(!answer.Calibration.Fits), efficiency(x), answer.Calibration.Efficiency}
			for k, result := range answer.Results {
				row = append(row, count(result.Low <= e.truth[k] && e.truth[k] <= result.High))
			}
			return row
		})
		long := overSeeds(min(*seeds, 5), func(seed uint64) []float64 {
			x, _ := e.run(f, inputs, 200, seed)
			return []float64{efficiency(x)}
		})
		var coverage []float64
		for _, column := range c[3:] {
			coverage = append(coverage, 100*stat.Mean(column, nil))
		}
		even := oneShot(e.budget, 1, 1)
		for _, x := range even {
			floats.Scale(10, x)
		}
		fmt.Fprintf(w, "%s\t%d\t%d\t%.1f\t%.1f\t%.3f\t%.3f\t%.3f\t%.3f\t%.3f\n", e.name, e.budget, n, coverage, 100*stat.Mean(c[0], nil),
			bench.Median(c[1]), bench.Median(c[2]), efficiency(even), bench.Median(long[0]), slices.Concat(optimum.Points...))
	}
}

func (e experiment) run(f *formula.Formula, inputs *space.Space, budget int, seed uint64) (x [][]float64, answer study.Answer) {
	g := goal.Calibrate{Gradient: func(x, parameters, gradient []float64) float64 {
		var room, slopes [8]float64
		values := append(append(room[:0], x...), parameters...)
		value := f.Gradient(values, slopes[:len(values)])
		copy(gradient, slopes[1:])
		return value
	}}
	for k, name := range e.names {
		g.Parameters = append(g.Parameters, goal.Parameter{Name: name, Start: e.start[k]})
	}
	noise := rng.New(seed, "noise", 0)
	config := study.Config{Space: inputs, Goal: g, Budget: budget, Seed: seed, Stochastic: true}
	answer = bench.Must(study.Solve(ctx, config, study.Func(func(point []float64) float64 {
		y := f.Eval(slices.Concat(point, e.truth))
		if x = append(x, point); e.extra != nil {
			y += e.extra(point[0])
		}
		return y + (e.absolute+e.relative*y)*noise.NormFloat64()
	})))
	return x, answer
}
