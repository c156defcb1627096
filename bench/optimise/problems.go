package main

import (
	"fmt"
	"math"
	"slices"

	"example.com/sonde/goal"
	"example.com/sonde/internal/front"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// A problem is the twin of one in bench/peers/optimise.py.
type problem struct {
	name           string
	inputs, budget int
	// f returns the objectives, then the outputs that must not exceed 0.
	f func(u []float64) []float64
	// best is the least objective, or the largest hypervolume up to reference.
	best      float64
	reference []float64
}

func single(f func(x []float64) float64, low, high float64) func(u []float64) []float64 {
	return func(u []float64) []float64 {
		x := make([]float64, len(u))
		for i, v := range u {
			x[i] = low + v*(high-low)
		}
		return []float64{f(x)}
	}
}

var problems = []problem{
	{"branin", 2, 30, single(testfunc.Branin, 0, 1), 5 / (4 * math.Pi), nil},
	{"goldstein-price", 2, 40, single(testfunc.GoldsteinPrice, 0, 1), 3, nil},
	{"rosenbrock4", 4, 60, single(testfunc.Rosenbrock, -2, 2), 0, nil},
	{"ackley5", 5, 60, single(testfunc.Ackley, -5, 10), 0, nil},
	{"hartmann6", 6, 80, single(testfunc.Hartmann6, 0, 1), -3.322368011415515, nil},
	{"levy16", 16, 100, single(testfunc.Levy, -5, 10), 0, nil},
	{"gramacy", 2, 30, testfunc.Gramacy, 0.599788052, nil},
	// The hypervolume is the one that BoTorch publishes.
	{"branin-currin", 2, 40, testfunc.BraninCurrin, 59.36011874867746, []float64{18, 6}},
	{"dtlz2", 6, 60, func(u []float64) []float64 { return testfunc.DTLZ2(u, 3) }, 1.1*1.1*1.1 - math.Pi/6, []float64{1.1, 1.1, 1.1}},
}

// config leaves every setting at its default. In particular Sonde is not told the reference.
func (p problem) config(seed int) study.Config {
	var names, constraints []string
	for i := range p.f(make([]float64, p.inputs)) {
		if names = append(names, fmt.Sprintf("y%d", i)); i > 0 {
			constraints = append(constraints, names[i]+" <= 0")
		}
	}
	config := study.Config{Space: testfunc.Box(p.inputs), Outputs: names, Budget: p.budget, Seed: uint64(seed)}
	if config.Goal = (goal.Minimize{Output: "y0", Constraints: constraints}); p.reference != nil {
		config.Goal = goal.Pareto{Minimize: names}
	}
	return config
}

// regret is the gap from the best feasible run to the optimum, or from the runs' hypervolume to the largest.
func (p problem) regret(outputs [][]float64) float64 {
	if p.reference != nil {
		return p.best - front.Hypervolume(outputs, p.reference)
	}
	least := math.Inf(1)
	for _, y := range outputs {
		if !slices.ContainsFunc(y[1:], func(v float64) bool { return v > 0 }) {
			least = min(least, y[0])
		}
	}
	return least - p.best
}
