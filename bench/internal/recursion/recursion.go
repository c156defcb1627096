// Package recursion computes the experiment on the nearest-neighbour Robbins–Monro
// recursion. The simulator is ‖x‖² + ε, with x uniform on [−1, 1]^d
// and ε uniform on [−½, ½], and the estimates are at x = 0.
package recursion

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/conditional"
	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
)

// Level is that of the experiment, and Quantile and Superquantile are the true values there.
const (
	Level         = 0.95
	Quantile      = Level - 0.5
	Superquantile = Level / 2
)

// A Pair holds a number for each of the two measures.
type Pair struct{ Quantile, Superquantile float64 }

// A Measure picks one number of a Pair.
type Measure struct {
	Name  string
	Truth float64
	Of    func(Pair) float64
}

// Measures are the quantile and the superquantile.
var Measures = []Measure{
	{"quantile", Quantile, func(p Pair) float64 { return p.Quantile }},
	{"superquantile", Superquantile, func(p Pair) float64 { return p.Superquantile }},
}

// Textbook returns the options of the published recursion. An exponent of zero takes its default.
func Textbook(gamma, beta float64) conditional.Options {
	return conditional.Options{Method: conditional.Textbook, Recursion: conditional.Recursion{Gamma: gamma, Beta: beta, Pilot: 100}}
}

// ScaleFree returns the options of the scale-free recursion for a number of runs.
func ScaleFree(runs int) conditional.Options {
	return conditional.Options{Method: conditional.ScaleFree, Recursion: conditional.Recursion{Pilot: runs / 5}}
}

// Draw returns the runs of one repetition.
func Draw(dim, runs, repetition int) (x [][]float64, y []float64) {
	random := rng.New(uint64(dim), "recursion", repetition)
	x, y = num.Zeros(runs, dim), make([]float64, runs)
	for i, point := range x {
		for j := range point {
			point[j] = 2*random.Float64() - 1
		}
		y[i] = floats.Dot(point, point) + random.Float64() - 0.5
	}
	return x, y
}

// Trajectory returns the estimates after each of some rising numbers of the runs.
func Trajectory(x [][]float64, y []float64, options conditional.Options, sizes []int) ([]Pair, error) {
	ctx := context.Background()
	stream, err := conditional.NewStream([][]float64{make([]float64, len(x[0]))}, risk.Options{Levels: []float64{Level}}, options)
	if err != nil {
		return nil, err
	}
	var path []Pair
	for _, size := range sizes {
		if err := stream.Add(ctx, x[stream.Len():size], y[stream.Len():size]); err != nil {
			return nil, err
		}
		values, err := stream.Values(ctx)
		if err != nil {
			return nil, err
		}
		path = append(path, Pair{values[0][0], values[0][1]})
	}
	return path, nil
}

// Errors returns the root mean squared errors of each setting after each number of runs. All settings see the same runs.
func Errors(dim, repetitions int, settings []conditional.Options, sizes []int) ([][]Pair, error) {
	squares := make([][]Pair, len(settings))
	for s := range squares {
		squares[s] = make([]Pair, len(sizes))
	}
	errs := make([]error, len(settings))
	for repetition := range repetitions {
		x, y := Draw(dim, sizes[len(sizes)-1], repetition)
		parallel.For(len(settings), func(s int) {
			var path []Pair
			path, errs[s] = Trajectory(x, y, settings[s], sizes)
			for k, estimate := range path {
				squares[s][k].Quantile += (estimate.Quantile - Quantile) * (estimate.Quantile - Quantile)
				squares[s][k].Superquantile += (estimate.Superquantile - Superquantile) * (estimate.Superquantile - Superquantile)
			}
		})
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
	}
	for _, row := range squares {
		for k, sum := range row {
			row[k] = Pair{math.Sqrt(sum.Quantile / float64(repetitions)), math.Sqrt(sum.Superquantile / float64(repetitions))}
		}
	}
	return squares, nil
}

// A Map holds the textbook recursion's errors over its exponents.
type Map struct {
	Exponents []float64
	// Errors[i][j] is for γ = Exponents[i] and β = Exponents[j].
	Errors [][]Pair
}

// ErrorMap returns the map on a grid of side × side pairs of exponents.
func ErrorMap(dim, runs, repetitions, side int) (Map, error) {
	m := Map{Exponents: make([]float64, side), Errors: make([][]Pair, side)}
	floats.Span(m.Exponents, 0.5/float64(side), 1-0.5/float64(side))
	var settings []conditional.Options
	for _, gamma := range m.Exponents {
		for _, beta := range m.Exponents {
			settings = append(settings, Textbook(gamma, beta))
		}
	}
	errors, err := Errors(dim, repetitions, settings, []int{runs})
	for s, row := range errors {
		m.Errors[s/side] = append(m.Errors[s/side], row[0])
	}
	return m, err
}

// Panel draws the map of one measure, in some dimension.
func (m Map) Panel(dim int, measure Measure) chart.Panel {
	shades, least := &chart.Map{X: m.Exponents, Y: m.Exponents}, 1.0
	for _, row := range m.Errors {
		var line []float64
		for _, pair := range row {
			line, least = append(line, -math.Log(min(measure.Of(pair), 1))), min(least, measure.Of(pair))
		}
		shades.Z = append(shades.Z, line)
	}
	best := 1 / float64(1+dim)
	return chart.Panel{
		Title: fmt.Sprintf("%s, d = %d: RMSE from %.2g (light) to 1", measure.Name, dim, least), X: chart.Axis{Label: "β"}, Y: chart.Axis{Label: "γ"}, Map: shades,
	}.Add(
		chart.Series{Kind: chart.Crosses, Name: "best bound", Ink: chart.Red, X: []float64{best + 0.05}, Y: []float64{best}},
		chart.Series{Kind: chart.Dashed, Name: "almost sure convergence", Ink: chart.Black, X: []float64{0.5, 1, 1, 0.5}, Y: []float64{0.5, 0.5, 1, 0.5}},
	)
}

// Rates returns the r for which each mean squared error falls as size^−r, by least squares.
func Rates(sizes []int, errors []Pair) Pair {
	var x, quantile, superquantile []float64
	for k, e := range errors {
		x = append(x, math.Log(float64(sizes[k])))
		quantile, superquantile = append(quantile, -2*math.Log(e.Quantile)), append(superquantile, -2*math.Log(e.Superquantile))
	}
	var rates Pair
	_, rates.Quantile = stat.LinearRegression(x, quantile, nil, false)
	_, rates.Superquantile = stat.LinearRegression(x, superquantile, nil, false)
	return rates
}

// Sizes returns count numbers of runs, evenly spaced in logarithm.
func Sizes(from, to, count int) (sizes []int) {
	for _, size := range floats.LogSpan(make([]float64, count), float64(from), float64(to)) {
		sizes = append(sizes, int(math.Round(size)))
	}
	return sizes
}
