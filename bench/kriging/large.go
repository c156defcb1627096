package main

import (
	"context"
	"fmt"
	"runtime"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/kriging"
	"example.com/sonde/testfunc"
)

// large fits and validates, as 'sonde fit' does.
func large() {
	fmt.Println("| Table | Seconds | Most memory so far, MB | Error | Coverage | Error of an exact fit to 2,000 runs |")
	fmt.Println("| --- | --- | --- | --- | --- | --- |")
	for _, p := range wanted([]problem{
		{"borehole", 5000, testfunc.Borehole, 8, 0},
		{"borehole", 100_000, testfunc.Borehole, 8, 0},
		{"sobol-g", 100_000, testfunc.SobolG, 8, 0},
		{"noisy-friedman", 100_000, testfunc.Friedman, 8, 0.1},
	}...) {
		x, y := p.sample(p.runs, 1)
		var model *kriging.Model
		seconds := fastest(1, func() {
			model = fit(x, y, kriging.Options{})
			bench.Must(model.SpotCheck(context.Background(), nil))
		})
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		small := fit(x[:2000], y[:2000], kriging.Options{})
		x, y = p.sample(testPoints, 2)
		own, coverage := judge(model, x, y)
		exact, _ := judge(small, x, y)
		fmt.Printf("| %s | %.1f | %d | %.3g | %.1f%% | %.3g |\n", p, seconds, memory.Sys>>20, own, 100*coverage, exact)
	}
}
