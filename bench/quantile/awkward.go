package main

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// An oddity is a question about a response that no kernel suits.
type oddity struct {
	name   string
	inputs *space.Space
	budget int
	goal   study.Goal
	// f takes the inputs and a standard normal noise.
	f func(x []float64, noise float64) float64
	// fails, if set, tells where the simulator gives no output.
	fails      func(x []float64) bool
	stochastic bool
	// known is the answer by quadrature, where the intervals are narrower than a sample could check.
	known float64
}

func oddities() []oddity {
	normal := func(d int) *space.Space { return testfunc.Normal(d, 0, 1, 0) }
	quantile := func(level float64) study.Goal { return goal.Quantile{Levels: []float64{level}} }
	tailMean := func(level float64) study.Goal { return goal.Superquantile{Levels: []float64{level}} }
	above := func(threshold float64) study.Goal { return goal.Probability{Threshold: threshold} }
	step := func(x float64) float64 { return (1 + math.Copysign(1, x)) / 2 }
	count := func(x []float64, _ float64) float64 { return math.Floor(math.Exp(0.6*x[0]) + x[1]*x[1]) }
	clipped := func(x []float64, _ float64) float64 { return max(x[0]+0.4*x[1]*x[1]+0.3*x[2]-2.5, 0) }
	jump := func(x []float64, _ float64) float64 { return x[0] + 0.5*x[1] + 2*step(x[1]-1.2) }
	resonance := func(x []float64, _ float64) float64 {
		r := 0.7 + 0.1*x[0] + 0.03*x[1]
		return (1 + 0.1*x[2]) / math.Hypot(1-r*r, 0.1*r)
	}
	noisy := func(x []float64, e float64) float64 { return x[0] + 0.3*x[1]*x[1] + 0.7*e }
	mixed := bench.Must(space.New(space.Input{Name: "k", Law: bench.Must(dist.Integers(1, 6))}, normal(2).Inputs()[0], normal(2).Inputs()[1]))
	return []oddity{
		{name: "floor of a sum, above 1", inputs: normal(2), budget: 30, goal: above(1), f: func(x []float64, _ float64) float64 { return math.Floor(x[0] + x[1]) }},
		{name: "pass or fail", inputs: normal(2), budget: 40, goal: above(0.5), f: func(x []float64, _ float64) float64 { return step(x[0] + 0.5*x[1]*x[1] - 2) }},
		{name: "count, 0.95", inputs: normal(2), budget: 40, goal: quantile(0.95), f: count},
		{name: "count, mean beyond 0.9", inputs: normal(2), budget: 40, goal: tailMean(0.9), f: count},
		{name: "rounded, above 3", inputs: normal(3), budget: 50, goal: above(3), f: func(x []float64, _ float64) float64 { return 0.425 * math.Round(4*(x[0]+0.3*x[1]*x[2])) }},
		{name: "jump, 0.95", inputs: normal(2), budget: 50, goal: quantile(0.95), f: jump},
		{name: "jump, above 2.5", inputs: normal(2), budget: 50, goal: above(2.5), f: jump},
		{name: "clipped, above 0", inputs: normal(3), budget: 40, goal: above(0), f: clipped, known: 0.04298054},
		{name: "clipped, mean beyond 0.9", inputs: normal(3), budget: 40, goal: tailMean(0.9), f: clipped},
		{name: "softly clipped, 0.99", inputs: normal(2), budget: 30, goal: quantile(0.99), f: func(x []float64, _ float64) float64 { return math.Log1p(math.Exp(8 * (x[0] + math.Sin(x[1]) - 2))) }},
		{name: "kinks, 0.99", inputs: normal(3), budget: 50, goal: quantile(0.99), f: func(x []float64, _ float64) float64 { return math.Abs(x[0]) + 0.7*math.Abs(x[1]-x[2]) }},
		{name: "resonance, 0.99", inputs: normal(3), budget: 40, goal: quantile(0.99), f: resonance},
		{name: "resonance, mean beyond 0.95", inputs: normal(3), budget: 40, goal: tailMean(0.95), f: resonance},
		{name: "heavy tail, mean beyond 0.99", inputs: normal(3), budget: 40, goal: tailMean(0.99), f: func(x []float64, _ float64) float64 { return math.Exp(1.3*x[0]) + math.Exp(x[1]+0.3*x[2]) }},
		{name: "waves, 0.95", inputs: testfunc.Cube(2), budget: 60, goal: quantile(0.95), f: func(x []float64, _ float64) float64 { return math.Sin(19*x[0]+6*x[1]) + 2*x[1] }},
		{name: "3 of 20 inputs, 0.99", inputs: normal(20), budget: 80, goal: quantile(0.99), f: func(x []float64, _ float64) float64 { return x[3] + 0.5*x[7]*x[12] + math.Sin(x[7]) }},
		{name: "worst of 3 among 12, above 2.8", inputs: normal(12), budget: 70, goal: above(2.8), f: func(x []float64, _ float64) float64 { return max(x[1], 0.8*x[5]+0.3, -1.1*x[9]) }},
		{name: "an integer, 0.95", inputs: mixed, budget: 40, goal: quantile(0.95), f: func(x []float64, _ float64) float64 { return x[0]*math.Exp(0.3*x[1]) + math.Mod(x[0], 2)*(2+x[2]) }},
		{name: "failing, 0.95", inputs: normal(2), budget: 40, goal: quantile(0.95), f: func(x []float64, _ float64) float64 { return x[0] + math.Exp(x[1]/2) }, fails: func(x []float64) bool { return x[1] > 2.2 }},
		{name: "three digits, 0.99", inputs: normal(3), budget: 40, goal: quantile(0.99), f: func(x []float64, _ float64) float64 {
			return bench.Must(strconv.ParseFloat(fmt.Sprintf("%.3g", math.Exp(x[0]+0.5*x[1])+x[2]*x[2]), 64))
		}},
		{name: "catalogue sizes, above 12", inputs: normal(3), budget: 40, goal: above(12), f: func(x []float64, _ float64) float64 {
			need := 5 * math.Exp(0.4*x[0]+0.2*x[1]*x[2])
			return []float64{1.5, 2.5, 4, 6, 10, 16, 25, 35}[len(slices.DeleteFunc([]float64{1.5, 2.5, 4, 6, 10, 16, 25}, func(size float64) bool { return size >= need }))]
		}},
		{name: "parts that break, above 1", inputs: normal(3), budget: 60, goal: above(1), f: func(x []float64, _ float64) float64 {
			return step(x[0]-1) + step(x[1]+0.5*x[0]-1.3) + step(x[2]-x[1]-1.5)
		}},
		{name: "deductible, mean beyond 0.95", inputs: normal(3), budget: 40, goal: tailMean(0.95), f: func(x []float64, _ float64) float64 { return max(math.Exp(x[0]+0.4*x[1]*x[2])-4, 0) }},
		{name: "saturating, 0.9", inputs: normal(2), budget: 30, goal: quantile(0.9), f: func(x []float64, _ float64) float64 { return min(max(x[0]*math.Cos(x[1]/2), -0.5), 1.2) }},
		{name: "random count, undeclared, above 4", inputs: normal(2), budget: 80, goal: above(4), f: func(x []float64, e float64) float64 { return math.Floor(max(2+x[0]+0.4*x[1]+0.9*e, 0)) }},
		{name: "integers only, 0.9", inputs: bench.Must(space.New(space.Input{Name: "a", Law: bench.Must(dist.Integers(1, 30))}, space.Input{Name: "b", Law: bench.Must(dist.Integers(1, 20))})),
			budget: 30, goal: quantile(0.9), f: func(x []float64, _ float64) float64 { return math.Sqrt(x[0] + 2*x[1]) }},
		{name: "a ring, above 0.8", inputs: normal(2), budget: 50, goal: above(0.8), f: func(x []float64, _ float64) float64 { return math.Exp(-math.Pow(math.Hypot(x[0]-0.5, x[1])-2.6, 2)) }},
		{name: "undeclared noise, 0.95", inputs: normal(2), budget: 60, goal: quantile(0.95), f: noisy},
		{name: "declared noise, above 3", inputs: normal(2), budget: 80, goal: above(3), f: noisy, stochastic: true},
	}
}

// truth is the answer from a Sobol' sample of the function itself.
func (o oddity) truth() (value float64) {
	if o.known != 0 {
		return o.known
	}
	d := o.inputs.Dim()
	y := overSet(d+1, 0, 1<<21, func(z []float64) float64 { return o.f(o.inputs.FromNormal(z[:d], z[:d]), z[d]) })
	switch g := o.goal.(type) {
	case goal.Quantile:
		value = bench.Must(risk.Quantile(y, g.Levels[0]))
	case goal.Superquantile:
		value = bench.Must(risk.Superquantile(y, g.Levels[0], ""))
	case goal.Probability:
		value = float64(len(slices.DeleteFunc(y, func(v float64) bool { return v <= g.Threshold }))) / (1 << 21)
	}
	return value
}

func (o oddity) simulate(_ context.Context, run study.Run) ([]float64, error) {
	if o.fails != nil && o.fails(run.Inputs) {
		return []float64{math.NaN()}, nil
	}
	return []float64{o.f(run.Inputs, rand.New(rand.NewPCG(run.Seed, 0)).NormFloat64())}, nil
}

// sampled returns a table of as many runs as the budget, drawn from the input law.
func (o oddity) sampled(seed int) (runs []study.Run) {
	random := rng.New(uint64(seed), "table", 0)
	for i := range o.budget {
		run := study.Run{ID: i + 1, Status: study.Done, Origin: study.Imported, Inputs: make([]float64, o.inputs.Dim()), Seed: random.Uint64()}
		for k := range run.Inputs {
			run.Inputs[k] = random.NormFloat64()
		}
		o.inputs.FromNormal(run.Inputs, run.Inputs)
		if run.Outputs = bench.Must(o.simulate(context.Background(), run)); math.IsNaN(run.Outputs[0]) {
			run.Status = study.Failed
		}
		runs = append(runs, run)
	}
	return runs
}

// awkwardTable answers each question by a study, and from a table alone.
func awkwardTable() {
	header("Response and question | Truth | Runs", tallyHeader, "From a table: "+tallyHeader)
	var all [2]tally
	for _, o := range oddities() {
		if !strings.HasPrefix(o.name, *only) {
			continue
		}
		truth := o.truth()
		fmt.Printf("| %s | %.4g | %d |", o.name, truth, o.budget)
		for k := range all {
			t := tallyOf(truth, truth, func(seed int) study.Answer {
				config := study.Config{Space: o.inputs, Goal: o.goal, Budget: o.budget, Seed: uint64(seed), Stochastic: o.stochastic}
				var runs []study.Run
				if k == 1 {
					config.Budget, runs = 0, o.sampled(seed)
				}
				return bench.Must(bench.Must(study.New(config, runs...)).Run(context.Background(), o.simulate))
			})
			all[k].add(t)
			fmt.Printf(" %v |", t)
		}
		fmt.Println()
	}
	fmt.Printf("| all | | | %v | %v |\n", all[0], all[1])
}
