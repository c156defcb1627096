package main

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"example.com/sonde/kriging"
	"example.com/sonde/testfunc"
)

func accuracy() {
	fmt.Println("| Table | scikit-learn | OpenTURNS | BoTorch | DiceKriging | SMT | Sonde | Over the best | Coverage |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- | --- | --- |")
	for _, p := range wanted(problems...) {
		p.write(*folder).accuracy()
	}
	if *irsn != "" {
		readTables("irsn-50", filepath.Join(*irsn, "irsn5d_train.csv"), filepath.Join(*irsn, "irsn5d_test.csv")).accuracy()
	}
}

func (t *tables) accuracy() {
	row, best := "| "+t.name, math.Inf(1)
	for _, name := range []string{"sklearn", "openturns", "botorch", "dicekriging", "smt"} {
		if name == "smt" && len(t.y) > 100 {
			row += " | not run"
			continue
		}
		r := t.cachedPeer(name)
		row, best = row+fmt.Sprintf(" | %.3g", r.Error), min(best, r.Error)
	}
	own, coverage := judge(fit(t.x, t.y, kriging.Options{}), t.testX, t.testY)
	fmt.Printf("%s | %.3g | %.2f | %.1f%% |\n", row, own, own/best, 100*coverage)
}

// coverage shows how the coverage of 95% intervals varies from one design to the next.
func coverage() {
	const designs = 10
	fmt.Println("| Table | Least | Median | Most | Under 90% | Over 99% |\n| --- | --- | --- | --- | --- | --- |")
	more := []problem{
		{"branin", 15, testfunc.Branin, 2, 0}, {"hartmann4", 25, testfunc.Hartmann4, 4, 0}, {"piston", 30, testfunc.Piston, 7, 0},
		{"borehole", 80, testfunc.Borehole, 8, 0}, {"hartmann6", 200, testfunc.Hartmann6, 6, 0},
	}
	for _, p := range wanted(append(more, problems...)...) {
		if p.function == nil {
			continue
		}
		points, truth := p.sample(4000, 2)
		shares, under, over := make([]float64, designs), 0, 0
		for i := range shares {
			x, y := p.sample(p.runs, uint64(100+i))
			if _, shares[i] = judge(fit(x, y, kriging.Options{}), points, truth); shares[i] < 0.9 {
				under++
			} else if shares[i] > 0.99 {
				over++
			}
		}
		slices.Sort(shares)
		fmt.Printf("| %s | %.1f%% | %.1f%% | %.1f%% | %d | %d |\n", p, 100*shares[0], 50*(shares[designs/2-1]+shares[designs/2]), 100*shares[designs-1], under, over)
	}
}
