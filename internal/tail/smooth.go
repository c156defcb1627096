package tail

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

// smoothings is the number of bandwidths tried, each half the one before.
const smoothings = 6

// smoothMass estimates the mass above the edge, and the density there, with the
// step at the edge smoothed by a kernel of order four. Sobol' points integrate
// a smooth function far better than a step. The error is that of sampling, from
// the scatter of the rounds, with the bias that doubling the bandwidth reveals,
// and the bandwidth is the one that makes it least.
func smoothMass(atoms []atom, edge float64) (mass, density, se float64) {
	var excess, above float64
	for _, a := range atoms {
		if a.value > edge {
			excess, above = excess+a.weight*(a.value-edge), above+a.weight
		}
	}
	if !(excess > 0) {
		return 0, 0, math.Inf(1)
	}
	widest, round := 2*excess/above, len(atoms)/rounds
	var masses, densities [smoothings][rounds]float64
	parallel.For(rounds, func(r int) {
		var steps, slopes [smoothings]float64
		sharp := 0.0
		for _, a := range atoms[r*round : (r+1)*round] {
			u, step := (a.value-edge)/widest, -0.5
			if u > 0 {
				sharp, step = sharp+a.weight, 0.5
			}
			for k := 0; k < smoothings && math.Abs(u) < 1; k, u = k+1, 2*u {
				s := u * u
				steps[k] += a.weight * (105.0/64*u*(1+s*(-5.0/3+s*(7.0/5-3.0/7*s))) - step)
				slopes[k] += a.weight * 105.0 / 64 * (1 - 3*s) * (1 - s) * (1 - s)
			}
		}
		for k := range smoothings {
			masses[k][r], densities[k][r] = sharp+steps[k], math.Ldexp(slopes[k]/widest, k)
		}
	})
	errs := num.Filled(smoothings, math.Inf(1))
	for k := 1; k < smoothings; k++ {
		// Under a smooth density the bias is a fifteenth of this change, and at a kink a third.
		bias := (floats.Sum(masses[k][:]) - floats.Sum(masses[k-1][:])) / 4
		errs[k] = math.Hypot(stat.StdDev(masses[k][:], nil)*math.Sqrt(rounds), bias)
	}
	k := floats.MinIdx(errs)
	return floats.Sum(masses[k][:]), floats.Sum(densities[k][:]), errs[k]
}
