package special

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// BivariateNormalCDF is P(X ≤ h, Y ≤ k) for standard normal X and Y with
// correlation rho, to an absolute error near 1e-15. It uses Owen's (1956)
// reduction to his function T.
func BivariateNormalCDF(h, k, rho float64) float64 {
	const certain = 38
	ph, pk := NormalCDF(h), NormalCDF(k)
	lowest, highest := max(0, ph+pk-1), min(ph, pk)
	switch {
	case rho >= 1 || math.Abs(h) > certain || math.Abs(k) > certain:
		return highest
	case rho <= -1:
		return lowest
	case h == 0 && k == 0:
		return 0.25 + math.Asin(rho)/(2*math.Pi)
	}
	root := math.Sqrt((1 - rho) * (1 + rho))
	p := (ph+pk)/2 - owenT(h, (k-rho*h)/root) - owenT(k, (h-rho*k)/root)
	if (h < 0) != (k < 0) {
		p -= 0.5
	}
	return min(max(p, lowest), highest)
}

const owenNodes = 14

var owenRule = sync.OnceValues(func() (nodes, weights *[owenNodes]float64) {
	nodes, weights = new([owenNodes]float64), new([owenNodes]float64)
	quad.Legendre{}.FixedLocations(nodes[:], weights[:], 0, 1)
	return nodes, weights
})

// owenT is Owen's T(h, g/h), where h = 0 is the limit from above.
func owenT(h, g float64) float64 {
	sign := 1.0
	if (h < 0) != (g < 0) {
		sign = -1
	}
	h, g = math.Abs(h), math.Abs(g)
	if g > h {
		qh, qg := NormalCDF(-h), NormalCDF(-g)
		return sign * ((qh+qg)/2 - qh*qg - owenT(g, h))
	}
	if g == 0 || h > 8.5 {
		return 0
	}
	a, sum := g/h, 0.0
	nodes, weights := owenRule()
	for i, node := range nodes {
		s := 1 + a*a*node*node
		sum += weights[i] * math.Exp(-h*h*s/2) / s
	}
	return sign * a * sum / (2 * math.Pi)
}
