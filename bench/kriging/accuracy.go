package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"

	"example.com/sonde/kriging"
	"example.com/sonde/testfunc"
)

func accuracy() error {
	fmt.Println("| Table | scikit-learn | OpenTURNS | BoTorch | DiceKriging | SMT | Sonde | Over the best | Coverage |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- | --- | --- |")
	for _, p := range problems {
		if !wanted(p.String()) {
			continue
		}
		t, err := p.write(*folder)
		if err == nil {
			err = t.accuracy()
		}
		if err != nil {
			return err
		}
	}
	if *irsn == "" {
		return nil
	}
	t, err := readTables("irsn-50", filepath.Join(*irsn, "irsn5d_train.csv"), filepath.Join(*irsn, "irsn5d_test.csv"))
	if err != nil {
		return err
	}
	return t.accuracy()
}

func (t *tables) accuracy() error {
	row, best := "| "+t.name, math.Inf(1)
	for _, name := range []string{"sklearn", "openturns", "botorch", "dicekriging", "smt"} {
		if name == "smt" && len(t.y) > 100 {
			row += " | not run"
			continue
		}
		r, err := t.cachedPeer(name)
		if err != nil {
			return err
		}
		row, best = row+fmt.Sprintf(" | %.3g", r.Error), min(best, r.Error)
	}
	model, err := kriging.Fit(context.Background(), t.x, t.y, kriging.Options{})
	if err != nil {
		return err
	}
	own, coverage := judge(model, t.testX, t.testY)
	fmt.Printf("%s | %.3g | %.2f | %.1f%% |\n", row, own, own/best, 100*coverage)
	return nil
}

// coverage shows how the coverage of 95% intervals varies from one design to the next.
func coverage() error {
	const designs = 10
	fmt.Println("| Table | Least | Median | Most | Designs from 90% to 99% |\n| --- | --- | --- | --- | --- |")
	for _, p := range slices.Concat([]problem{{"borehole", 80, testfunc.Borehole, 8, 0}, {"hartmann6", 200, testfunc.Hartmann6, 6, 0}}, problems) {
		if p.function == nil || !wanted(p.String()) {
			continue
		}
		points, truth := p.sample(4000, 2)
		shares, within := make([]float64, designs), 0
		for i := range shares {
			x, y := p.sample(p.runs, uint64(100+i))
			model, err := kriging.Fit(context.Background(), x, y, kriging.Options{})
			if err != nil {
				return err
			}
			if _, shares[i] = judge(model, points, truth); shares[i] >= 0.9 && shares[i] <= 0.99 {
				within++
			}
		}
		slices.Sort(shares)
		fmt.Printf("| %s | %.1f%% | %.1f%% | %.1f%% | %d of %d |\n", p, 100*shares[0], 50*(shares[designs/2-1]+shares[designs/2]), 100*shares[designs-1], within, designs)
	}
	return nil
}
