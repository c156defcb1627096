package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"

	"example.com/sonde/kriging"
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
