// Package testfunc holds test problems from the literature on computer experiments.
package testfunc

import (
	"fmt"
	"math"

	"example.com/sonde/dist"
	"example.com/sonde/space"
)

// Cube is the space of d independent inputs x1, x2, …, uniform from 0 to 1.
// It panics unless d is from 1 to space.MaxInputs.
func Cube(d int) *space.Space { return repeated(d, must(dist.Uniform(0, 1))) }

// Normal is the space of d normal inputs with one mean, one standard deviation
// and one correlation between each pair. It panics if those are impossible.
func Normal(d int, mean, sd, correlation float64) *space.Space {
	inputs := repeated(d, must(dist.Normal(mean, sd)))
	var pairs []space.Correlation
	for i, a := range inputs.Names() {
		for _, b := range inputs.Names()[:i] {
			if correlation != 0 {
				pairs = append(pairs, space.Correlation{A: a, B: b, Value: correlation})
			}
		}
	}
	return must(inputs.Correlate(pairs...))
}

func repeated(d int, law dist.Law) *space.Space {
	laws := make([]dist.Law, d)
	for i := range laws {
		laws[i] = law
	}
	return independent(laws...)
}

func independent(laws ...dist.Law) *space.Space {
	inputs := make([]space.Input, len(laws))
	for i, law := range laws {
		inputs[i] = space.Input{Name: fmt.Sprintf("x%d", i+1), Law: law}
	}
	return must(space.New(inputs...))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Branin is Branin's function of two inputs, on the unit square.
func Branin(u []float64) float64 {
	a, b := 15*u[0]-5, 15*u[1]
	valley := b - 5.1*a*a/(4*math.Pi*math.Pi) + 5*a/math.Pi - 6
	return valley*valley + (10-10/(8*math.Pi))*math.Cos(a) + 10
}

var (
	hartmannHeights = [4]float64{1, 1.2, 3, 3.2}
	hartmannWidths  = [4][6]float64{{10, 3, 17, 3.5, 1.7, 8}, {0.05, 10, 17, 0.1, 8, 14}, {3, 3.5, 1.7, 10, 17, 8}, {17, 8, 0.05, 10, 0.1, 14}}
	hartmannCentres = [4][6]float64{
		{0.1312, 0.1696, 0.5569, 0.0124, 0.8283, 0.5886}, {0.2329, 0.4135, 0.8307, 0.3736, 0.1004, 0.9991},
		{0.2348, 0.1451, 0.3522, 0.2883, 0.3047, 0.6650}, {0.4047, 0.8828, 0.8732, 0.5743, 0.1091, 0.0381},
	}
)

func hartmannBumps(u []float64) (sum float64) {
	for i, height := range hartmannHeights {
		distance := 0.0
		for k, v := range u {
			gap := v - hartmannCentres[i][k]
			distance += hartmannWidths[i][k] * gap * gap
		}
		sum += height * math.Exp(-distance)
	}
	return sum
}

// Hartmann4 is Hartmann's function of four inputs, on the unit cube.
func Hartmann4(u []float64) float64 { return -(2.58 + hartmannBumps(u[:4])) / 1.94 }

// Hartmann6 is Hartmann's function of six inputs, on the unit cube.
func Hartmann6(u []float64) float64 { return -hartmannBumps(u[:6]) }

// Ackley is Ackley's function of any number of inputs: a cone with ripples of period 1.
func Ackley(x []float64) float64 {
	var squares, ripples float64
	for _, v := range x {
		squares += v * v
		ripples += math.Cos(2 * math.Pi * v)
	}
	d := float64(len(x))
	return 20 + math.E - 20*math.Exp(-0.2*math.Sqrt(squares/d)) - math.Exp(ripples/d)
}

// Borehole is the flow of water through a borehole, with its eight inputs on the unit cube.
func Borehole(u []float64) float64 {
	at := func(i int, low, high float64) float64 { return low + u[i]*(high-low) }
	radius, influence := at(0, 0.05, 0.15), at(1, 100, 50000)
	upperTransmissivity, upperHead := at(2, 63070, 115600), at(3, 990, 1110)
	lowerTransmissivity, lowerHead := at(4, 63.1, 116), at(5, 700, 820)
	length, conductivity := at(6, 1120, 1680), at(7, 9855, 12045)
	log := math.Log(influence / radius)
	resistance := 1 + 2*length*upperTransmissivity/(log*radius*radius*conductivity) + upperTransmissivity/lowerTransmissivity
	return 2 * math.Pi * upperTransmissivity * (upperHead - lowerHead) / (log * resistance)
}
