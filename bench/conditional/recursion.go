package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	experiment "example.com/sonde/bench/internal/recursion"
	"example.com/sonde/conditional"
	"example.com/sonde/risk"
)

var dimensions = []int{1, 2, 3}

func recursion() error {
	if err := cmp.Or(errorTable(), rateTable()); err != nil {
		return err
	}
	return cmp.Or(errorMaps(), trajectories())
}

func errorTable() error {
	const repetitions = 200
	fmt.Println("| Inputs | Textbook | its superquantile | Scale-free | its superquantile | Nearest k |")
	for _, d := range dimensions {
		errors, err := experiment.Errors(d, repetitions, []conditional.Options{experiment.Textbook(0, 0), experiment.ScaleFree(*runs)}, []int{*runs})
		if err != nil {
			return err
		}
		misses := make([]float64, repetitions)
		for repetition := range misses {
			if misses[repetition], err = nearestQuantile(experiment.Draw(d, *runs, repetition)); err != nil {
				return err
			}
		}
		floats.AddConst(-experiment.Quantile, misses)
		textbook, free := errors[0][0], errors[1][0]
		fmt.Printf("| %d | %.3f | %.3f | %.3f | %.3f | %.3f |\n", d, textbook.Quantile, textbook.Superquantile, free.Quantile, free.Superquantile, rootMeanSquare(misses))
	}
	return nil
}

// nearestQuantile returns that of the n^(2/(2+d)) runs nearest to the origin.
func nearestQuantile(x [][]float64, y []float64) (float64, error) {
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
	return risk.Quantile(nearest, experiment.Level)
}

func rateTable() error {
	const repetitions = 100
	sizes := experiment.Sizes(300, 100_000, 6)
	fmt.Println("\n| Inputs | Bound | Textbook | its superquantile | Scale-free | its superquantile |")
	var curves []rateCurves
	for _, d := range dimensions {
		errors, err := experiment.Errors(d, repetitions, []conditional.Options{experiment.Textbook(0, 0)}, sizes)
		if err != nil {
			return err
		}
		c := rateCurves{dim: d, textbook: errors[0]}
		// The pilot grows with the runs, so each size is a recursion of its own.
		for _, size := range sizes {
			if errors, err = experiment.Errors(d, repetitions, []conditional.Options{experiment.ScaleFree(size)}, []int{size}); err != nil {
				return err
			}
			c.scaleFree = append(c.scaleFree, errors[0][0])
		}
		textbook, free := experiment.Rates(sizes, c.textbook), experiment.Rates(sizes, c.scaleFree)
		fmt.Printf("| %d | %.2f | %.2f | %.2f | %.2f | %.2f |\n", d, 1/float64(1+d), textbook.Quantile, textbook.Superquantile, free.Quantile, free.Superquantile)
		curves = append(curves, c)
	}
	return drawRates(sizes, curves)
}

func errorMaps() error {
	const repetitions, side = 40, 10
	fmt.Println("\n| Inputs | Least error of the quantile | γ, β | Least error of the superquantile | γ, β |")
	var maps []experiment.Map
	for _, d := range dimensions {
		m, err := experiment.ErrorMap(d, *runs, repetitions, side)
		if err != nil {
			return err
		}
		fmt.Printf("| %d |", d)
		for _, measure := range measures {
			var errors []float64
			for _, pair := range slices.Concat(m.Errors...) {
				errors = append(errors, measure.of(pair))
			}
			least := floats.MinIdx(errors)
			fmt.Printf(" %.3f | %.2f, %.2f |", errors[least], m.Exponents[least/side], m.Exponents[least%side])
		}
		fmt.Println()
		maps = append(maps, m)
	}
	return drawMaps(maps)
}

// A regime is a pair of exponents, and what theory says of it.
type regime struct {
	gamma, beta float64
	name        string
}

func trajectories() error {
	regimes := []regime{{0.55, 0.7, "inside"}, {0.2, 0.7, "outside: γ < 1/2"}, {0.9, 0.4, "outside: β < γ"}}
	sizes := experiment.Sizes(100, 1_000_000, 120)
	paths := make([][][]experiment.Pair, len(regimes))
	for _, d := range dimensions {
		x, y := experiment.Draw(d, sizes[len(sizes)-1], 0)
		for i, r := range regimes {
			path, err := experiment.Trajectory(x, y, experiment.Textbook(r.gamma, r.beta), sizes)
			if err != nil {
				return err
			}
			paths[i] = append(paths[i], path)
		}
	}
	return drawTrajectories(sizes, regimes, paths)
}
