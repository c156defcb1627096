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
	"example.com/sonde/goal"
	"example.com/sonde/internal/explore"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// error fits kriging, with its defaults, to runs at x, and returns its RMSE over the output's deviation.
func (p problem) error(x [][]float64) float64 {
	test := bench.Must(qmc.NewSobol(p.dim, rng.New(0, "test", 0))).Points(0, 4096)
	truth := p.at(test)
	model := bench.Must(kriging.Fit(ctx, x, p.at(x), kriging.Options{PlugIn: true}))
	return floats.Distance(model.Mean(test), truth, 2) / math.Sqrt(float64(len(test))) / stat.StdDev(truth, nil)
}

func (p problem) at(x [][]float64) (y []float64) {
	for _, point := range x {
		y = append(y, p.f(point))
	}
	return y
}

func (p problem) explore(g goal.Explore, budget int, seed uint64) (x [][]float64, answer study.Answer) {
	config := study.Config{Space: testfunc.Cube(p.dim), Goal: g, Budget: budget, Seed: seed}
	answer = bench.Must(study.Solve(ctx, config, study.Func(func(point []float64) float64 {
		x = append(x, point)
		return p.f(point)
	})))
	return x, answer
}

func oneShot(n, dim int, seed uint64) [][]float64 {
	return bench.Must(design.MaximinLHS(ctx, design.Request{N: n, Dim: dim, Seed: seed, Effort: 0.1}))
}

// exploring sets the default against a one-shot design, and its two estimates of the error against the truth.
func exploring(w *tabwriter.Writer) {
	fmt.Fprintln(w, "problem\tinputs\truns\thypercube\texplore\tratio\twins\testimate/true\tleave-one-out/true\tcovered\tunbounded")
	for _, p := range problems {
		if !wanted(p.name) {
			continue
		}
		c := overSeeds(*seeds, func(seed uint64) []float64 {
			x, answer := p.explore(goal.Explore{}, p.budget, seed)
			plain, own, q2 := p.error(oneShot(p.budget, p.dim, seed)), p.error(x), answer.Results[0]
			return []float64{
				plain, own, count(own < plain), math.Sqrt(1-q2.Value) / own, math.Sqrt(1-q2.Alternative.Value) / own,
				count(q2.Low <= 1-own*own && 1-own*own <= q2.High), count(math.IsInf(q2.Low, -1)),
			}
		})
		plain, own := bench.Median(c[0]), bench.Median(c[1])
		fmt.Fprintf(w, "%s\t%d\t%d\t%.3g\t%.3g\t%.2f\t%v\t%.2f\t%.2f\t%v\t%v\n", p.name, p.dim, p.budget, plain, own, own/plain,
			floats.Sum(c[2]), bench.Median(c[3]), bench.Median(c[4]), floats.Sum(c[5]), floats.Sum(c[6]))
	}
}

// criteria gives each criterion's median error over that of a one-shot design.
func criteria(w *tabwriter.Writer) {
	rules := explore.Rules()
	fmt.Fprint(w, "problem")
	for _, rule := range rules {
		fmt.Fprintf(w, "\t%s", rule)
	}
	ratios := make([][]float64, len(rules))
	for _, p := range problems {
		if !wanted(p.name) {
			continue
		}
		c := overSeeds(*seeds, func(seed uint64) (errors []float64) {
			for _, rule := range rules {
				x, _ := p.explore(goal.Explore{Criterion: string(rule)}, p.budget, seed)
				errors = append(errors, p.error(x))
			}
			return append(errors, p.error(oneShot(p.budget, p.dim, seed)))
		})
		fmt.Fprint(w, "\n", p.name)
		for k := range rules {
			ratio := bench.Median(c[k]) / bench.Median(c[len(rules)])
			ratios[k] = append(ratios[k], ratio)
			fmt.Fprintf(w, "\t%.2f", ratio)
		}
	}
	fmt.Fprint(w, "\ngeometric mean")
	for _, column := range ratios {
		fmt.Fprintf(w, "\t%.2f", stat.GeometricMean(column, nil))
	}
	fmt.Fprintln(w)
}

// stopping asks for a Q² that takes about each problem's budget, and checks the true one where the study stops.
func stopping(w *tabwriter.Writer) {
	fmt.Fprintln(w, "problem\twanted\tmedian runs\tstopped early\ttruly reached\tmedian true Q2\tworst true Q2")
	for _, p := range problems {
		q2 := map[string]float64{"branin": 0.999, "franke": 0.99, "gramacy*": 0.99, "hartmann4": 0.9, "borehole": 0.999, "peak*": 0.9, "friedman": 0.99, "piston": 0.99}[p.name]
		if q2 == 0 || !wanted(p.name) {
			continue
		}
		c := overSeeds(*seeds, func(seed uint64) []float64 {
			x, _ := p.explore(goal.Explore{Q2: q2}, 2*p.budget, seed)
			truth := 1 - square(p.error(x))
			return []float64{float64(len(x)), count(len(x) < 2*p.budget), count(truth >= q2), truth}
		})
		fmt.Fprintf(w, "%s\t%v\t%v\t%v\t%v\t%.5f\t%.5f\n", p.name, q2, bench.Median(c[0]), floats.Sum(c[1]), floats.Sum(c[2]), bench.Median(c[3]), slices.Min(c[3]))
	}
}
