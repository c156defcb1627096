package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/integrate/quad"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/goal"
	"example.com/sonde/internal/special"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

const allowedChance = 0.00135

// chanceOfFailing returns the larger of the beam's two true probabilities of failure.
func chanceOfFailing(width, thickness float64) float64 {
	area := width * thickness
	bySideways, byDownward := 600/(area*width), 600/(area*thickness)
	breaking := special.NormalCDF((500*bySideways + 1000*byDownward - 4e4) / math.Hypot(2e3, 100*math.Hypot(bySideways, byDownward)))
	expect := func(f func(z float64) float64) float64 {
		return quad.Fixed(func(z float64) float64 { return f(z) * special.NormalPDF(z) }, -8, 8, 64, nil, 0)
	}
	bending := expect(func(a float64) float64 {
		return expect(func(b float64) float64 {
			leastModulus := testfunc.Cantilever([]float64{width, thickness, 0, 1, 500 + 100*a, 1000 + 100*b})[2] / 2.2535
			return special.NormalCDF((leastModulus - 2.9e7) / 1.45e6)
		})
	})
	return max(breaking, bending)
}

// leastArea searches the widths around the optimum, and bisects for each one's thickness.
func leastArea() float64 {
	least := math.Inf(1)
	for width := 2.4; width < 2.5; width += 0.002 {
		thickness := 3.75
		for step := 0.25; step > 1e-7; step /= 2 {
			thickness += math.Copysign(step, chanceOfFailing(width, thickness)-allowedChance)
		}
		least = min(least, width*thickness)
	}
	return least
}

func beam() {
	least := leastArea()
	var excesses []float64
	feasible, start := 0, time.Now()
	for seed := range *seeds {
		answer := bench.Must(study.Solve(context.Background(), study.Config{
			Space: testfunc.CantileverInputs(), Outputs: []string{"area", "stress", "displacement"}, Budget: 100, Seed: uint64(seed),
			Goal: goal.Minimize{Output: "area", Constraints: []string{
				"probability(stress > yield) <= 0.00135", "probability(displacement > 2.2535) <= 0.00135",
			}},
		}, func(_ context.Context, run study.Run) ([]float64, error) { return testfunc.Cantilever(run.Inputs), nil }))
		excess := math.Inf(1)
		for _, best := range answer.Best {
			width, thickness := best.Inputs["width"].(float64), best.Inputs["thickness"].(float64)
			if excess = 100 * (width*thickness/least - 1); chanceOfFailing(width, thickness) <= allowedChance {
				feasible++
			}
		}
		excesses = append(excesses, excess)
	}
	fmt.Printf("\nCantilever, least area %.4f\nsonde: 100 runs, area %+.3f%% (median), %+.3f%% (worst), feasible on %d of %d seeds, %.2g s a study\n",
		least, bench.Median(excesses), slices.Max(excesses), feasible, *seeds, time.Since(start).Seconds()/float64(*seeds))
	if !*dakota {
		return
	}
	type result struct {
		Method           string
		Runs             int
		Width, Thickness float64
	}
	for _, r := range bench.Must(peer.Run[result]("py", "cantilever.py", peer.Program("dakota", "dakota"))) {
		fmt.Printf("dakota, %s: %d runs, area %+.3f%%, true probability %.5f\n",
			r.Method, r.Runs, 100*(r.Width*r.Thickness/least-1), chanceOfFailing(r.Width, r.Thickness))
	}
}
