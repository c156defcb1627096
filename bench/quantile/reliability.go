package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/goal"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
)

func (s system) trial(budget int) trial {
	return trial{model: s.model, goal: goal.Probability{Below: true}, budget: budget, truth: s.probability, unit: s.probability}
}

func chosenSystems(all ...system) []system {
	return slices.DeleteFunc(slices.Clone(all), func(s system) bool { return !strings.HasPrefix(s.name, *only) })
}

func reliabilityTable() {
	header("Problem | Probability | Runs", tallyHeader)
	for _, s := range chosenSystems(append(systems, rare)...) {
		fmt.Printf("| %s | %.4g | %d | %v |\n", s.name, s.probability, s.budget, s.trial(s.budget).run())
	}
}

// wanted is the median error, in percent, at which runs are counted.
const wanted = 2

// runsTable gives the fewest runs at which the median error is within wanted, and is so at the next count too.
func runsTable() {
	header("Problem | Sonde's runs | AK-MCS's runs | AK-MCS stops by its own rule")
	for _, s := range chosenSystems(systems...) {
		ours := settled(s.inputs.Dim()+2, func(budget int) float64 { return bench.Median(s.trial(budget).run().errors) })
		if *alone {
			fmt.Printf("| %s | %d |\n", s.name, ours)
			continue
		}
		var paths [][]float64
		var stops []float64
		for seed := range *seeds {
			path := s.akmcs(*first + seed)
			paths, stops = append(paths, path), append(stops, float64(akInitial+len(path)-1))
		}
		theirs := settled(akInitial, func(runs int) float64 {
			var errors []float64
			for _, path := range paths {
				errors = append(errors, path[min(runs-akInitial, len(path)-1)])
			}
			return bench.Median(errors)
		})
		fmt.Printf("| %s | %d | %d | %.0f |\n", s.name, ours, theirs, bench.Median(stops))
	}
}

func settled(from int, errorAt func(runs int) float64) int {
	since := 0
	for runs := from; runs < akMost; runs += 1 + runs/20 {
		switch {
		case errorAt(runs) > wanted:
			since = 0
		case since > 0:
			return since
		default:
			since = runs
		}
	}
	return akMost
}

const (
	akInitial    = 12
	akMost       = 150
	akPopulation = 1 << 17
)

// akmcs is the method of Echard, Gayton and Lemaire: Gaussian kriging on a dozen
// points of a population, then on the point of least |mean|/sd until that is 2.
// It returns the error after each run, against the population's own probability,
// so it is charged no sampling error.
func (s system) akmcs(seed int) (errors []float64) {
	random := rng.New(uint64(seed), "akmcs", 0)
	population := bench.Must(qmc.NewSobol(s.inputs.Dim(), random)).Points(0, akPopulation)
	values, failing := make([]float64, len(population)), 0.0
	for j, u := range population {
		if values[j] = s.f(s.inputs.FromUnit(u, u)); values[j] < 0 {
			failing++
		}
	}
	taken := random.Perm(akPopulation)[:akInitial]
	for {
		var x [][]float64
		var y []float64
		for _, j := range taken {
			x, y = append(x, population[j]), append(y, values[j])
		}
		mean, variance := bench.Must(kriging.Fit(context.Background(), x, y, kriging.Options{
			Kernels: []kriging.Kernel{kriging.Gaussian}, Trends: []kriging.Trend{kriging.Constant},
			Noise: kriging.NoNoise, Estimator: kriging.Likelihood, PlugIn: true,
		})).Predict(population)
		next, least, count := 0, math.Inf(1), 0.0
		for j, m := range mean {
			if m < 0 {
				count++
			}
			if u := m * m / variance[j]; u < least && !slices.Contains(taken, j) {
				next, least = j, u
			}
		}
		// A first model that sees no failure at all is not allowed to stop the search.
		if errors = append(errors, 100*math.Abs(count/failing-1)); least >= 4 && count > 0 || len(taken) == akMost {
			return errors
		}
		taken = append(taken, next)
	}
}
