package main

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/bench/internal/bench"
	experiment "example.com/sonde/bench/internal/recursion"
	"example.com/sonde/conditional"
	"example.com/sonde/internal/chart"
	"example.com/sonde/risk"
)

var dimensions = []int{1, 2, 3}

func recursion() {
	errorTable()
	rateTable()
	errorMaps()
	trajectories()
}

// errorTable takes many repetitions, because the textbook form's error comes from the few that start badly.
func errorTable() {
	const repetitions = 2000
	fmt.Println("| Inputs | Textbook | its superquantile | Scale-free | its superquantile | Nearest k |")
	for _, d := range dimensions {
		errors := bench.Must(experiment.Errors(d, repetitions, []conditional.Options{experiment.Textbook(0, 0), experiment.ScaleFree(*runs)}, []int{*runs}))
		misses := make([]float64, repetitions)
		for repetition := range misses {
			misses[repetition] = nearestQuantile(experiment.Draw(d, *runs, repetition)) - experiment.Quantile
		}
		textbook, free := errors[0][0], errors[1][0]
		fmt.Printf("| %d | %.3f | %.3f | %.3f | %.3f | %.3f |\n", d, textbook.Quantile, textbook.Superquantile, free.Quantile, free.Superquantile, rootMeanSquare(misses))
	}
}

// nearestQuantile returns that of the n^(2/(2+d)) runs nearest to the origin.
func nearestQuantile(x [][]float64, y []float64) float64 {
	distances := make([]float64, len(x))
	for i, point := range x {
		distances[i] = floats.Dot(point, point)
	}
	reach := slices.Sorted(slices.Values(distances))[int(math.Pow(float64(len(x)), 2/float64(2+len(x[0]))))]
	var nearest []float64
	for i, distance := range distances {
		if distance < reach {
			nearest = append(nearest, y[i])
		}
	}
	return bench.Must(risk.Quantile(nearest, experiment.Level))
}

func rateTable() {
	const repetitions = 100
	sizes := experiment.Sizes(300, 100_000, 6)
	fmt.Println("\n| Inputs | Bound | Textbook | its superquantile | Scale-free | its superquantile |")
	textbook, scaleFree := make([][]experiment.Pair, len(dimensions)), make([][]experiment.Pair, len(dimensions))
	for i, d := range dimensions {
		textbook[i] = bench.Must(experiment.Errors(d, repetitions, []conditional.Options{experiment.Textbook(0, 0)}, sizes))[0]
		// The pilot grows with the runs, so each size is a recursion of its own.
		for _, size := range sizes {
			scaleFree[i] = append(scaleFree[i], bench.Must(experiment.Errors(d, repetitions, []conditional.Options{experiment.ScaleFree(size)}, []int{size}))[0][0])
		}
		plain, free := experiment.Rates(sizes, textbook[i]), experiment.Rates(sizes, scaleFree[i])
		fmt.Printf("| %d | %.2f | %.2f | %.2f | %.2f | %.2f |\n", d, 1/float64(1+d), plain.Quantile, plain.Superquantile, free.Quantile, free.Superquantile)
	}
	drawRates(sizes, textbook, scaleFree)
}

func errorMaps() {
	const repetitions, side = 40, 10
	fmt.Println("\n| Inputs | Least error of the quantile | γ, β | Least error of the superquantile | γ, β |")
	var maps []experiment.Map
	for _, d := range dimensions {
		m := bench.Must(experiment.ErrorMap(d, *runs, repetitions, side))
		fmt.Printf("| %d |", d)
		for _, measure := range experiment.Measures {
			var errors []float64
			for _, pair := range slices.Concat(m.Errors...) {
				errors = append(errors, measure.Of(pair))
			}
			least := floats.MinIdx(errors)
			fmt.Printf(" %.3f | %.2f, %.2f |", errors[least], m.Exponents[least/side], m.Exponents[least%side])
		}
		fmt.Println()
		maps = append(maps, m)
	}
	save("conditional-maps.png", func(m experiment.Measure, column int) chart.Panel { return maps[column].Panel(dimensions[column], m) })
}

// A regime is a pair of exponents, and what theory says of it.
type regime struct {
	gamma, beta float64
	name        string
}

func trajectories() {
	regimes := []regime{{0.55, 0.7, "inside"}, {0.2, 0.7, "outside: γ < 1/2"}, {0.9, 0.4, "outside: β < γ"}}
	sizes := experiment.Sizes(100, 1_000_000, 120)
	paths := make([][][]experiment.Pair, len(regimes))
	for _, d := range dimensions {
		x, y := experiment.Draw(d, sizes[len(sizes)-1], 0)
		for i, r := range regimes {
			paths[i] = append(paths[i], bench.Must(experiment.Trajectory(x, y, experiment.Textbook(r.gamma, r.beta), sizes)))
		}
	}
	drawTrajectories(sizes, regimes, paths)
}
