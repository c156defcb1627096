package main

import (
	"math"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/dist"
	"example.com/sonde/space"
	"example.com/sonde/testfunc"
)

// A model is a function with the law of its inputs.
type model struct {
	// name is also the function's name for bench/peers/quantile.py.
	name   string
	f      func([]float64) float64
	inputs *space.Space
	// span is the output's range from its 5% quantile to its 95% one.
	span float64
}

// A problem is a level with its budget and its true answers.
type problem struct {
	model
	initial, budget int
	level           float64
	// tailMean is the superquantile of the level's own tail.
	quantile, tailMean float64
}

// A system fails where its function is negative.
type system struct {
	model
	budget      int
	probability float64
}

func gauss(d int) *space.Space { return testfunc.Normal(d, 0.5, math.Sqrt(0.1), 0.5) }

// The true values in this file are those that the table "truth" prints, but for
// Borehole's. Sobol' points suit its tail badly, so those rest on 2²⁸ of them.
var (
	branin        = model{"branin", testfunc.Branin, testfunc.Cube(2), 158.94}
	hartmann      = model{"hartmann4", testfunc.Hartmann4, testfunc.Cube(4), 1.3794}
	hartmannGauss = model{"hartmann4-gauss", testfunc.Hartmann4, gauss(4), 1.4471}
	ackley4       = model{"ackley4", testfunc.Ackley, testfunc.Cube(4), 1.8158}
	ackley6       = model{"ackley6-gauss", testfunc.Ackley, gauss(6), 2.5788}
	borehole      = model{"borehole", testfunc.Borehole, testfunc.Cube(8), 142.12}

	headline = []problem{
		{branin, 7, 22, 0.85, 112.6319, 153.212},
		{hartmann, 30, 90, 0.05, -2.751454, -2.897195},
		{hartmann, 30, 90, 0.97, -1.356825, -1.344865},
		{borehole, 20, 50, 0.99, 198.066, 214.387},
	}
	further = []problem{
		{branin, 7, 22, 0.95, 161.9634, 190.0522},
		{hartmannGauss, 30, 90, 0.05, -2.799199, -2.927075},
		{hartmannGauss, 30, 90, 0.97, -1.338615, -1.332814},
		{ackley4, 30, 90, 0.15, 3.204363, 2.769498},
		{ackley4, 30, 90, 0.97, 4.558184, 4.590787},
		{ackley6, 30, 90, 0.15, 2.988016, 2.363438},
		{ackley6, 30, 90, 0.97, 4.967561, 5.308306},
	}
	// others have the default number of initial runs.
	others = []problem{
		{model{"ishigami", ishigami, testfunc.Cube(3), 11.599}, 0, 80, 0.95, 9.299374, 11.51959},
		{model{"kinked", kinked, testfunc.Normal(5, 0, 1, 0), 3.0581}, 0, 60, 0.99, 3.483564, 3.9285},
		{model{"dyke", dyke, dykeInputs(), 3.3947}, 0, 30, 0.999, 57.0625, 57.74516},
		{model{"lognormal-sum", lognormalSum, testfunc.Normal(10, 0, 1, 0.2), 16.33}, 0, 70, 0.99, 36.64974, 50.27807},
	}
	systems = []system{
		{model{name: "four-branch", f: testfunc.FourBranch, inputs: testfunc.Normal(2, 0, 1, 0)}, 50, 4.4572e-3},
		{model{name: "oscillator", f: testfunc.Oscillator, inputs: testfunc.OscillatorInputs(1, 0.2)}, 50, 2.8597e-2},
		{model{name: "multimodal", f: testfunc.Multimodal, inputs: testfunc.Normal(2, 0, 1, 0)}, 50, 3.13205e-2},
	}
	rare = system{model{name: "rare-oscillator", f: testfunc.Oscillator, inputs: testfunc.OscillatorInputs(0.54, 0.09)}, 100, 1.00889e-6}
)

func ishigami(u []float64) float64 {
	a, b, c := math.Pi*(2*u[0]-1), math.Pi*(2*u[1]-1), math.Pi*(2*u[2]-1)
	return math.Sin(a)*(1+0.1*c*c*c*c) + 7*math.Sin(b)*math.Sin(b)
}

func kinked(z []float64) float64 {
	return max(z[0]+0.3*z[1]*z[1], 0.5*z[2]-z[3]+0.4) + 0.2*math.Abs(z[4])
}

func lognormalSum(z []float64) (sum float64) {
	for i, v := range z {
		sum += math.Exp(v * 1.2 / float64(1+i/2))
	}
	return sum
}

// dyke is a river's level for a flow, a friction and the bed's heights downstream and upstream.
func dyke(x []float64) float64 {
	return x[2] + math.Pow(x[0]/(300*x[1]*math.Sqrt((x[3]-x[2])/5000)), 0.6)
}

func dykeInputs() *space.Space {
	return bench.Must(space.New(
		space.Input{Name: "flow", Law: bench.Must(dist.Truncate(bench.Must(dist.Gumbel(1013, 558)), 0, math.Inf(1)))},
		space.Input{Name: "friction", Law: bench.Must(dist.Truncate(bench.Must(dist.Normal(30, 7.5)), 10, math.Inf(1)))},
		space.Input{Name: "downstream", Law: bench.Must(dist.Triangular(49, 50, 51))},
		space.Input{Name: "upstream", Law: bench.Must(dist.Triangular(54, 55, 56))},
	))
}
