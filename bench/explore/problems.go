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

// The last three problems played no part in tuning the criteria. A star marks a function whose action is local.
var problems = []problem{
	{"branin", 2, 30, testfunc.Branin},
	{"franke", 2, 40, franke},
	{"gramacy*", 2, 40, gramacy},
	{"ishigami", 3, 60, testfunc.Ishigami},
	{"hartmann4", 4, 60, testfunc.Hartmann4},
	{"ackley4", 4, 60, testfunc.Ackley},
	{"hartmann6", 6, 80, testfunc.Hartmann6},
	{"borehole", 8, 50, testfunc.Borehole},
	{"chirp", 1, 20, chirp},
	{"front*", 2, 50, front},
	{"peak*", 3, 60, peak},
	{"sobol-g", 4, 60, sobolG},
	{"friedman", 5, 50, testfunc.Friedman},
	{"otl", 6, 50, otl},
	{"piston", 7, 60, testfunc.Piston},

	{"crater*", 2, 50, crater},
	{"resonance*", 3, 70, resonance},
	{"plume*", 4, 90, plume},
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

// otl is the midpoint voltage of a push-pull amplifier.
func otl(u []float64) float64 {
	rb1, rb2, rf := between(u[0], 50, 150), between(u[1], 25, 70), between(u[2], 0.5, 3)
	rc1, gain := between(u[3], 1.2, 2.5), between(u[5], 50, 300)*(between(u[4], 0.25, 1.2)+9)
	return ((12*rb2/(rb1+rb2)+0.74)*gain + 11.35*rf + 0.74*rf*gain/rc1) / (gain + rf)
}

// crater is a ring on a plain.
func crater(u []float64) float64 {
	return math.Exp(-square((math.Hypot(u[0]-0.35, u[1]-0.7) - 0.12) / 0.08))
}

// resonance is the gain of a damped oscillator, by its stiffness, mass and damping. It has a ridge across one corner.
func resonance(u []float64) float64 {
	return 1 / math.Hypot(between(u[0], 1, 4)-between(u[1], 0.2, 1.5), between(u[2], 0.15, 0.4))
}

// plume is the concentration of a drifting, spreading cloud, by three coordinates and the time.
func plume(u []float64) float64 {
	variance := 0.02 + 0.02*u[3]
	return math.Exp(-(square(u[0]-0.25-0.2*u[3])+square(u[1]-0.65)+square(u[2]-0.3))/(2*variance)) / math.Pow(variance, 1.5)
}
