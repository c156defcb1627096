package main

import (
	"context"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/goal"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func (p problem) trial(criterion string) trial {
	g := goal.Quantile{Levels: []float64{p.level}, Criterion: criterion}
	return trial{model: p.model, goal: g, initial: p.initial, budget: p.budget, truth: p.quantile, unit: p.span}
}

type baseline struct {
	Median  float64 `json:"median_error_pct"`
	Worst   float64 `json:"worst_error_pct"`
	Seconds float64 `json:"seconds_per_study"`
}

func (p problem) baseline(measure, method string) baseline {
	if *alone {
		return baseline{math.NaN(), math.NaN(), math.NaN()}
	}
	return bench.Must(peer.Run[baseline]("py", "quantile.py", p.name, p.level, p.initial, p.budget, *seeds, measure, method))[0]
}

// rows prints a line for each problem, with whatever more columns extra gives, and one for all together.
func rows(problems []problem, trialOf func(problem) trial, extra func(problem, tally) string) {
	var all tally
	for _, p := range problems {
		t, more := trialOf(p).run(), ""
		if all.add(t); extra != nil {
			more = " " + extra(p, t) + " |"
		}
		fmt.Printf("| %v | %v |%s\n", p, t, more)
	}
	fmt.Printf("| all | %v |\n", all)
}

func byDefault(p problem) trial { return p.trial("") }

func headlineTable() {
	header("Problem", tallyHeader, "`active`: median error | Worst | Seconds")
	rows(chosen(headline), byDefault, func(p problem, _ tally) string {
		b := p.baseline("quantile", "active")
		return fmt.Sprintf("%.2g | %.2g | %.2f", b.Median, b.Worst, b.Seconds)
	})
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	fmt.Printf("\nThe process took at most %d MB.\n", memory.Sys>>20)
}

func criterionTable(criterion string) {
	header("Problem", tallyHeader)
	rows(chosen(headline, further), func(p problem) trial { return p.trial(criterion) }, nil)
}

func othersTable() {
	header("Problem", tallyHeader)
	rows(chosen(others), byDefault, nil)
}

func batchTable() {
	header("Problem, 8 runs at a time", tallyHeader)
	rows(chosen(headline), func(p problem) trial {
		t := byDefault(p)
		t.batch = 8
		return t
	}, nil)
}

func superquantileTable() {
	header("Problem", tallyHeader, "`oneshot`: median error | Ratio")
	upper := slices.DeleteFunc(chosen(headline, further), func(p problem) bool { return p.level < 0.5 })
	rows(upper, func(p problem) trial {
		t := byDefault(p)
		t.goal, t.truth = goal.Superquantile{Levels: []float64{p.level}}, p.tailMean
		return t
	}, func(p problem, t tally) string {
		b := p.baseline("superquantile", "oneshot")
		return fmt.Sprintf("%.2g | %.2g", b.Median, b.Median/bench.Median(t.errors))
	})
}

// choiceTable times each of the last 50 choices of a study, among which is a comparison of kinds of model.
func choiceTable() {
	header("Runs | Inputs | Median seconds | Mean | Longest")
	wavy := func(z []float64) float64 { return lognormalSum(z) + math.Sin(z[0]*z[len(z)-1]) }
	for _, t := range []trial{
		{model: model{f: testfunc.Hartmann6, inputs: testfunc.Cube(6)}, budget: 100},
		{model: model{f: wavy, inputs: testfunc.Normal(20, 0, 1, 0)}, budget: 300},
	} {
		const timed = 50
		s := bench.Must(study.New(study.Config{Space: t.inputs, Goal: goal.Quantile{Levels: []float64{0.99}}, Budget: t.budget + 1}))
		var seconds []float64
		total := 0.0
		for s.Remaining() > 0 {
			start := time.Now()
			run := bench.Must(s.Ask(context.Background(), 1))[0]
			if elapsed := time.Since(start).Seconds(); s.Remaining() < timed {
				seconds, total = append(seconds, elapsed), total+elapsed
			}
			bench.Check(s.Tell(run.ID, []float64{t.f(run.Inputs)}))
		}
		fmt.Printf("| %d | %d | %.3f | %.3f | %.3f |\n", t.budget, t.inputs.Dim(), bench.Median(seconds), total/timed, slices.Max(seconds))
	}
}
