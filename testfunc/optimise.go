package testfunc

import (
	"math"

	"example.com/sonde/dist"
	"example.com/sonde/space"
)

// Box is Cube with every input chosen, as an optimisation needs.
func Box(d int) *space.Space {
	inputs := Cube(d).Inputs()
	for i := range inputs {
		inputs[i].Chosen = true
	}
	return must(space.New(inputs...))
}

// GoldsteinPrice is Goldstein and Price's function, with the unit square standing
// for [−2, 2]². Its values run from 3 to a million.
func GoldsteinPrice(u []float64) float64 {
	a, b := 4*u[0]-2, 4*u[1]-2
	first := 1 + (a+b+1)*(a+b+1)*(19-14*a+3*a*a-14*b+6*a*b+3*b*b)
	return first * (30 + (2*a-3*b)*(2*a-3*b)*(18-32*a+12*a*a+48*b-36*a*b+27*b*b))
}

// Rosenbrock is Rosenbrock's curved valley in any number of inputs. It is 0 where all are 1.
func Rosenbrock(x []float64) (sum float64) {
	for i, v := range x[:len(x)-1] {
		sum += 100*(x[i+1]-v*v)*(x[i+1]-v*v) + (1-v)*(1-v)
	}
	return sum
}

// Levy is Levy's wavy function of any number of inputs. It is 0 where all are 1.
func Levy(x []float64) float64 {
	squaredSine := func(angle float64) float64 { return math.Sin(angle) * math.Sin(angle) }
	sum := squaredSine(math.Pi * (x[0] + 3) / 4)
	for i, v := range x {
		w := (v + 3) / 4
		wave := 10 * squaredSine(math.Pi*w+1)
		if i == len(x)-1 {
			wave = squaredSine(2 * math.Pi * w)
		}
		sum += (w - 1) * (w - 1) * (1 + wave)
	}
	return sum
}

// Gramacy is Gramacy's problem with two constraints, on the unit
// square: an objective, then two outputs that must not exceed 0. Its least feasible objective is 0.599788.
func Gramacy(u []float64) []float64 {
	a, b := u[0], u[1]
	return []float64{a + b, 1.5 - a - 2*b - 0.5*math.Sin(2*math.Pi*(a*a-2*b)), a*a + b*b - 1.5}
}

// BraninCurrin is Branin's and Currin's functions as two objectives, on the unit square.
func BraninCurrin(u []float64) []float64 {
	a := u[0]
	currin := -math.Expm1(-0.5/math.Abs(u[1])) * (((2300*a+1900)*a+2092)*a + 60) / (((100*a+500)*a+4)*a + 20)
	return []float64{Branin(u), currin}
}

// DTLZ2 is the second problem of Deb, Thiele, Laumanns and Zitzler, on the unit
// cube. The front of its m objectives is a part of the unit sphere.
func DTLZ2(u []float64, m int) []float64 {
	radius, objectives := 1.0, make([]float64, m)
	for _, v := range u[m-1:] {
		radius += (v - 0.5) * (v - 0.5)
	}
	for i, v := range u[:m-1] {
		sin, cos := math.Sincos(v * math.Pi / 2)
		objectives[m-1-i], radius = radius*sin, radius*cos
	}
	objectives[0] = radius
	return objectives
}

// Cantilever returns the area, the stress and the tip's displacement of a beam
// 100 inches long, for the inputs of CantileverInputs. The beam fails where the
// stress exceeds the yield stress, or the displacement 2.2535.
func Cantilever(x []float64) []float64 {
	width, thickness, modulus, sideways, downward := x[0], x[1], x[3], x[4], x[5]
	area := width * thickness
	stress := 600 * (downward/thickness + sideways/width) / area
	return []float64{area, stress, 4e6 / (modulus * area) * math.Hypot(downward/(thickness*thickness), sideways/(width*width))}
}

// CantileverInputs are the chosen width and thickness, from 1 to 4, and the
// normal yield, modulus, sideways and downward.
func CantileverInputs() *space.Space {
	size := must(dist.Uniform(1, 4))
	return must(space.New(
		space.Input{Name: "width", Law: size, Chosen: true},
		space.Input{Name: "thickness", Law: size, Chosen: true},
		space.Input{Name: "yield", Law: must(dist.Normal(4e4, 2e3))},
		space.Input{Name: "modulus", Law: must(dist.Normal(2.9e7, 1.45e6))},
		space.Input{Name: "sideways", Law: must(dist.Normal(500, 100))},
		space.Input{Name: "downward", Law: must(dist.Normal(1000, 100))},
	))
}
