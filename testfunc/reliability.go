package testfunc

import (
	"math"

	"example.com/sonde/dist"
	"example.com/sonde/space"
)

// FourBranch is the margin of Waarts' series system of four branches, for two
// standard normal inputs. It is negative with probability 4.457e-3.
func FourBranch(x []float64) float64 {
	along, across := math.Abs(x[0]+x[1]), math.Abs(x[0]-x[1])
	return min(3+0.1*across*across-along/math.Sqrt2, 6/math.Sqrt2-across)
}

// Oscillator is the margin of an undamped nonlinear oscillator under a
// rectangular pulse, for the inputs of OscillatorInputs.
func Oscillator(x []float64) float64 {
	mass, stiffness, yield, force, duration := x[0], x[1]+x[2], x[3], x[4], x[5]
	return 3*yield - math.Abs(2*force/stiffness*math.Sin(math.Sqrt(stiffness/mass)*duration/2))
}

// OscillatorInputs are the six normal inputs of Oscillator, with the force's
// mean and standard deviation as given. The usual ones are 1 and 0.2.
func OscillatorInputs(forceMean, forceSD float64) *space.Space {
	normal := func(mean, sd float64) dist.Law { return must(dist.Normal(mean, sd)) }
	return independent(normal(1, 0.05), normal(1, 0.1), normal(0.1, 0.01), normal(0.5, 0.05), normal(forceMean, forceSD), normal(1, 0.2))
}

// Multimodal is the margin of Bichon's wavy problem, for two standard normal
// inputs, which it shifts to the means 1.5 and 2.5.
func Multimodal(z []float64) float64 {
	a, b := z[0]+1.5, z[1]+2.5
	return 2 + math.Sin(2.5*a) - (a*a+4)*(b-1)/20
}
