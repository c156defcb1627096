package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/goal"
	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// A mapping has several outputs on the unit cube.
type mapping struct {
	name        string
	dim, budget int
	f           func(u []float64) []float64
}

var mappings = []mapping{
	{"half disc", 2, 30, func(u []float64) []float64 {
		sin, cos := math.Sincos(math.Pi * u[1] * square(u[1]))
		return []float64{math.Pow(u[0], 4) * cos, math.Pow(u[0], 4) * sin}
	}},
	{"arm of 3 joints", 3, 50, func(u []float64) []float64 {
		tip, angle := make([]float64, 2), 0.0
		for _, joint := range u {
			angle += between(joint, -math.Pi/2, math.Pi/2)
			tip[0], tip[1] = tip[0]+math.Cos(angle), tip[1]+math.Sin(angle)
		}
		return tip
	}},
	{"branin and franke", 2, 40, func(u []float64) []float64 { return []float64{testfunc.Branin(u), franke(u)} }},
	{"borehole", 8, 40, func(u []float64) []float64 { return []float64{testfunc.Borehole(u)} }},
	{"hartmann4", 4, 40, func(u []float64) []float64 { return []float64{testfunc.Hartmann4(u)} }},
}

// An image is a dense cloud of a mapping's outputs, each divided by its range.
type image struct {
	mapping
	spans []float64
	cloud [][]float64
}

func newImage(m mapping) image {
	im, cube := image{mapping: m}, testfunc.Cube(m.dim)
	for _, point := range domain.New(cube).Candidates(1<<16, rng.New(0, "test", 0)) {
		im.cloud = append(im.cloud, m.f(cube.FromModel(point)))
	}
	for k := range im.cloud[0] {
		low, high := math.Inf(1), math.Inf(-1)
		for _, y := range im.cloud {
			low, high = min(low, y[k]), max(high, y[k])
		}
		im.spans = append(im.spans, high-low)
	}
	for _, y := range im.cloud {
		floats.Div(y, im.spans)
	}
	return im
}

// fill is the fill distance of the outputs at x, once so many of the farthest points of the cloud are added one by one.
func (im image) fill(x [][]float64, added int) float64 {
	var seen [][]float64
	for _, point := range x {
		seen = append(seen, floats.DivTo(make([]float64, len(im.spans)), im.f(point), im.spans))
	}
	gaps := num.Filled(len(im.cloud), math.Inf(1))
	for range added + 1 {
		for j, y := range im.cloud {
			gaps[j] = min(gaps[j], num.Gap(y, seen))
		}
		seen = [][]float64{im.cloud[floats.MaxIdx(gaps)]}
	}
	return math.Sqrt(floats.Max(gaps))
}

func diversifying(w *tabwriter.Writer) {
	fmt.Fprintln(w, "problem\tinputs\truns\thypercube\tdiversity\tworst\tat most 0.2\treported\tgreedy that knows f")
	for _, m := range mappings {
		if !wanted(m.name) {
			continue
		}
		im := newImage(m)
		config := study.Config{Space: testfunc.Cube(m.dim), Outputs: []string{"a", "b"}[:len(im.spans)], Goal: goal.Diversity{}, Budget: m.budget}
		initial := study.DefaultInitial(config.Space, m.budget)
		c := overSeeds(*seeds, func(seed uint64) []float64 {
			var x [][]float64
			config := config
			config.Seed = seed
			answer := bench.Must(study.Solve(ctx, config, func(_ context.Context, run study.Run) ([]float64, error) {
				x = append(x, run.Inputs)
				return m.f(run.Inputs), nil
			}))
			fill := im.fill(x, 0)
			return []float64{im.fill(oneShot(m.budget, m.dim, seed), 0), fill, count(fill <= 0.2), answer.Results[0].Value, im.fill(x[:initial], m.budget-initial)}
		})
		fmt.Fprintf(w, "%s\t%d\t%d\t%.3f\t%.3f\t%.3f\t%v\t%.3f\t%.3f\n", m.name, m.dim, m.budget, bench.Median(c[0]), bench.Median(c[1]), slices.Max(c[1]), floats.Sum(c[2]), bench.Median(c[3]), bench.Median(c[4]))
	}
}
