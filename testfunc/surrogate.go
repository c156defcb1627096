package testfunc

import "math"

// between maps a coordinate of the unit cube to an input's range.
func between(u, low, high float64) float64 { return low + u*(high-low) }

// Ishigami is Ishigami and Homma's function with a = 7 and b = 0.1, with its three inputs on the unit cube.
func Ishigami(u []float64) float64 {
	a, b, c := between(u[0], -math.Pi, math.Pi), between(u[1], -math.Pi, math.Pi), between(u[2], -math.Pi, math.Pi)
	return math.Sin(a)*(1+0.1*c*c*c*c) + 7*math.Sin(b)*math.Sin(b)
}

// IshigamiIndices returns the first-order and total Sobol' indices of Ishigami.
func IshigamiIndices() (first, total []float64) {
	b := 0.1 * math.Pow(math.Pi, 4)
	one, two, joint := (1+b/5)*(1+b/5)/2, 49.0/8, 8*b*b/225
	sum := one + two + joint
	return []float64{one / sum, two / sum, 0}, []float64{(one + joint) / sum, two / sum, joint / sum}
}

// Piston is the time of a piston's cycle, with its seven inputs on the unit cube.
func Piston(u []float64) float64 {
	mass, area, volume := between(u[0], 30, 60), between(u[1], 0.005, 0.02), between(u[2], 0.002, 0.01)
	spring, pressure := between(u[3], 1000, 5000), between(u[4], 90000, 110000)
	gas := pressure * volume * between(u[5], 290, 296) / between(u[6], 340, 360)
	force := pressure*area + 19.62*mass - spring*volume/area
	v := area / (2 * spring) * (math.Sqrt(force*force+4*spring*gas) - force)
	return 2 * math.Pi * math.Sqrt(mass/(spring+area*area*gas/(v*v)))
}

// WingWeight is the weight of a light aircraft's wing, with its ten inputs on the unit cube.
func WingWeight(u []float64) float64 {
	area, sweep := between(u[0], 150, 200), math.Cos(between(u[3], -10, 10)*math.Pi/180)
	return 0.036*math.Pow(area, 0.758)*math.Pow(between(u[1], 220, 300), 0.0035)*
		math.Pow(between(u[2], 6, 10)/(sweep*sweep), 0.6)*math.Pow(between(u[4], 16, 45), 0.006)*
		math.Pow(between(u[5], 0.5, 1), 0.04)*math.Pow(100*between(u[6], 0.08, 0.18)/sweep, -0.3)*
		math.Pow(between(u[7], 2.5, 6)*between(u[8], 1700, 2500), 0.49) + area*between(u[9], 0.025, 0.08)
}

// Friedman is Friedman's function of five inputs, on the unit cube. It ignores any others.
func Friedman(u []float64) float64 {
	return 10*math.Sin(math.Pi*u[0]*u[1]) + 20*(u[2]-0.5)*(u[2]-0.5) + 10*u[3] + 5*u[4]
}

// SobolG is Sobol's g-function of any number of inputs, on the unit cube. It has a kink
// along each of them, and each matters less than the one before.
func SobolG(u []float64) float64 {
	product := 1.0
	for k, v := range u {
		a := float64(k * k)
		product *= (math.Abs(4*v-2) + a) / (1 + a)
	}
	return product
}
