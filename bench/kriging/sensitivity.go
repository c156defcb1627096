package main

import (
	"context"
	"fmt"
	"math"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/kriging"
	"example.com/sonde/surrogate"
	"example.com/sonde/testfunc"
)

// sensitivity holds the indices of models of Ishigami's function to its closed forms.
func sensitivity() {
	const tables = 10
	first, total := testfunc.IshigamiIndices()
	fmt.Println("| Runs | Mean error | Mean half-width | Intervals that hold the truth |\n| --- | --- | --- | --- |")
	for _, n := range []int{50, 100, 200, 400} {
		var errs, widths, held float64
		for seed := range uint64(tables) {
			x, y := problem{"ishigami", n, testfunc.Ishigami, 3, 0}.sample(n, seed)
			runs := surrogate.Table{Inputs: make([]surrogate.Input, 3), Points: x, Outputs: []surrogate.Column{{Values: y}}}
			model := bench.Must(surrogate.Fit(context.Background(), runs, kriging.Options{}))
			effects := bench.Must(model.Sensitivity(context.Background(), 0, surrogate.SensitivityOptions{Seed: seed}))
			tally := func(index surrogate.Index, truth float64) {
				errs, widths = errs+math.Abs(index.Value-truth), widths+(index.High-index.Low)/2
				if index.Low <= truth && truth <= index.High {
					held++
				}
			}
			for k, effect := range effects {
				tally(effect.First, first[k])
				tally(effect.Total, total[k])
			}
		}
		fmt.Printf("| %d | %.4f | %.4f | %.0f of %d |\n", n, errs/(6*tables), widths/(6*tables), held, 6*tables)
	}
}
