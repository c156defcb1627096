package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/goal"
	"example.com/sonde/internal/front"
	"example.com/sonde/internal/num"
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
	// optimum, if set, is where f is least in every input. Each seed then moves it to another place in the box.
	optimum float64
	// fails says that f returns nil beyond an edge, on which its optimum lies. The peers have no twin of it.
	fails bool
}

// shifted returns the point at which a seed's problem reads f.
func (p problem) shifted(u []float64, seed int) []float64 {
	moved := slices.Clone(u)
	for k := 0; k < len(u) && p.optimum != 0; k++ {
		_, share := math.Modf(float64(seed*len(u)+k+1) * math.Phi)
		moved[k] += p.optimum - 0.1 - 0.8*share
	}
	return moved
}

// within is f where edge is at most 0.
func within(f, edge func(u []float64) float64) func(u []float64) []float64 {
	return func(u []float64) []float64 {
		if edge(u) > 0 {
			return nil
		}
		return []float64{f(u)}
	}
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
	{name: "branin", inputs: 2, budget: 30, f: single(testfunc.Branin, 0, 1), best: 5 / (4 * math.Pi)},
	{name: "goldstein-price", inputs: 2, budget: 40, f: single(testfunc.GoldsteinPrice, 0, 1), best: 3},
	{name: "rosenbrock4", inputs: 4, budget: 60, f: single(testfunc.Rosenbrock, -2, 2)},
	{name: "rosenbrock4-shifted", inputs: 4, budget: 60, f: single(testfunc.Rosenbrock, -2, 2), optimum: 0.75},
	{name: "ackley5", inputs: 5, budget: 60, f: single(testfunc.Ackley, -5, 10)},
	{name: "hartmann6", inputs: 6, budget: 80, f: single(testfunc.Hartmann6, 0, 1), best: -3.322368011415515},
	{name: "levy16", inputs: 16, budget: 100, f: single(testfunc.Levy, -5, 10)},
	{name: "levy16-shifted", inputs: 16, budget: 100, f: single(testfunc.Levy, -5, 10), optimum: 0.4},
	{name: "gramacy", inputs: 2, budget: 30, f: testfunc.Gramacy, best: 0.599788052},
	{name: "edge2", inputs: 2, budget: 40, best: -0.34, fails: true, f: within(
		func(u []float64) float64 { return (u[0]-0.2)*(u[0]-0.2) - u[1] },
		func(u []float64) float64 { return u[1] - 0.3 - u[0]*u[0]/2 },
	)},
	{name: "edge5", inputs: 5, budget: 80, best: 5 * 0.2 * 0.2, fails: true, f: within(
		func(u []float64) float64 { return num.SquaredDistance(u, num.Filled(5, 0.8)) },
		func(u []float64) float64 { return floats.Dot(u, u) - 5*0.6*0.6 },
	)},
	// The hypervolume is the one that BoTorch publishes.
	{name: "branin-currin", inputs: 2, budget: 40, f: testfunc.BraninCurrin, best: 59.36011874867746, reference: []float64{18, 6}},
	{name: "dtlz2", inputs: 6, budget: 60, f: func(u []float64) []float64 { return testfunc.DTLZ2(u, 3) }, best: 1.1*1.1*1.1 - math.Pi/6, reference: num.Filled(3, 1.1)},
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
