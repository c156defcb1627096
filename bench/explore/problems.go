package main

import (
	"math"

	"example.com/sonde/testfunc"
)

// A problem is a function on the unit cube, with its budget of runs.
type problem struct {
	name        string
	dim, budget int
	f           func(u []float64) float64
}

// The criteria were tuned on the first eight problems. The others were chosen
// beforehand and kept aside. A star marks a function whose action is local.
var problems = []problem{
	{"branin", 2, 30, testfunc.Branin},
	{"franke", 2, 40, franke},
	{"gramacy*", 2, 40, gramacy},
	{"ishigami", 3, 60, ishigami},
	{"hartmann4", 4, 60, testfunc.Hartmann4},
	{"ackley4", 4, 60, testfunc.Ackley},
	{"hartmann6", 6, 80, testfunc.Hartmann6},
	{"borehole", 8, 50, testfunc.Borehole},

	{"chirp", 1, 20, chirp},
	{"front*", 2, 50, front},
	{"peak*", 3, 60, peak},
	{"sobol-g", 4, 60, sobolG},
	{"friedman", 5, 50, friedman},
	{"otl", 6, 50, otl},
	{"piston", 7, 60, piston},
}

func square(x float64) float64 { return x * x }

func between(u, low, high float64) float64 { return low + u*(high-low) }

func franke(u []float64) float64 {
	x, y := 9*u[0], 9*u[1]
	return 0.75*math.Exp(-(square(x-2)+square(y-2))/4) + 0.75*math.Exp(-square(x+1)/49-(y+1)/10) +
		0.5*math.Exp(-(square(x-7)+square(y-3))/4) - 0.2*math.Exp(-square(x-4)-square(y-7))
}

// gramacy is flat but for a hill and a hollow in one corner.
func gramacy(u []float64) float64 {
	x, y := between(u[0], -2, 6), between(u[1], -2, 6)
	return x * math.Exp(-x*x-y*y)
}

func ishigami(u []float64) float64 {
	x, y, z := between(u[0], -math.Pi, math.Pi), between(u[1], -math.Pi, math.Pi), between(u[2], -math.Pi, math.Pi)
	return math.Sin(x)*(1+0.1*square(z*z)) + 7*square(math.Sin(y))
}

// chirp waves fast on the left and slowly on the right.
func chirp(u []float64) float64 {
	x := u[0] - 0.9
	return math.Sin(30*square(x*x))*math.Cos(2*x) + x/2
}

// front is a steep step along an arc around one corner.
func front(u []float64) float64 { return math.Tanh(20 * (math.Hypot(u[0], u[1]) - 0.4)) }

// peak is one bump on a gentle slope.
func peak(u []float64) float64 {
	return math.Exp(-(square(u[0]-0.7)+square(u[1]-0.3)+square(u[2]-0.6))/0.04) + 0.1*u[0]
}

func sobolG(u []float64) float64 {
	product := 1.0
	for k, a := range []float64{0, 1, 4.5, 9} {
		product *= (math.Abs(4*u[k]-2) + a) / (1 + a)
	}
	return product
}

func friedman(u []float64) float64 {
	return 10*math.Sin(math.Pi*u[0]*u[1]) + 20*square(u[2]-0.5) + 10*u[3] + 5*u[4]
}

// otl is the midpoint voltage of a push-pull amplifier.
func otl(u []float64) float64 {
	rb1, rb2, rf := between(u[0], 50, 150), between(u[1], 25, 70), between(u[2], 0.5, 3)
	rc1, gain := between(u[3], 1.2, 2.5), between(u[5], 50, 300)*(between(u[4], 0.25, 1.2)+9)
	return ((12*rb2/(rb1+rb2)+0.74)*gain + 11.35*rf + 0.74*rf*gain/rc1) / (gain + rf)
}

// piston is the time of a piston's cycle.
func piston(u []float64) float64 {
	mass, area, volume := between(u[0], 30, 60), between(u[1], 0.005, 0.02), between(u[2], 0.002, 0.01)
	spring, pressure := between(u[3], 1000, 5000), between(u[4], 90000, 110000)
	gas := pressure * volume * between(u[5], 290, 296) / between(u[6], 340, 360)
	force := pressure*area + 19.62*mass - spring*volume/area
	swept := area / (2 * spring) * (math.Sqrt(force*force+4*spring*gas) - force)
	return 2 * math.Pi * math.Sqrt(mass/(spring+square(area/swept)*gas))
}
