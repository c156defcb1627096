package dist

import (
	"math"
	"sync"
)

// An inverse finds the x > 0 at which a tail probability equals p, for p up to ½.
//
// It interpolates ln x in √(−2 ln p), by a Chebyshev series in each cell of that
// range. A cell is filled when it is first needed, and is not used unless its series has settled.
type inverse struct {
	// tail rises for a direction of 1, and falls for −1.
	tail             func(x float64) float64
	guess, direction float64
	// vanishing says that x is 0 at p = ½. Then x/(½ − p) takes its place.
	vanishing bool
	cells     [cells]cell
}

const (
	// firstRoot is √(2 ln 2). The cells reach from there to p = 5e-19.
	firstRoot = 1.1774100225154747
	cellWidth = 0.25
	cells     = 32
	terms     = 12
)

type cell struct {
	once         sync.Once
	settled      bool
	coefficients [terms]float64
}

func (v *inverse) at(p float64) float64 {
	position := (math.Sqrt(-2*math.Log(p)) - firstRoot) / cellWidth
	if !(position >= 0 && position < cells) {
		return v.solve(p)
	}
	index := int(position)
	c := &v.cells[index]
	if c.once.Do(func() { v.fill(index) }); !c.settled {
		return v.solve(p)
	}
	// This is Clenshaw's recurrence.
	t, b1, b2 := 2*(position-float64(index))-1, 0.0, 0.0
	for k := terms - 1; k > 0; k-- {
		b1, b2 = c.coefficients[k]-b2+2*t*b1, b1
	}
	return v.unit(p) * math.Exp(c.coefficients[0]/2-b2+t*b1)
}

func (v *inverse) unit(p float64) float64 {
	if v.vanishing {
		return 0.5 - p
	}
	return 1
}

func (v *inverse) fill(index int) {
	c := &v.cells[index]
	for node := range terms {
		angle := math.Pi * (float64(node) + 0.5) / terms
		root := firstRoot + cellWidth*(float64(index)+(1+math.Cos(angle))/2)
		p := math.Exp(-root * root / 2)
		y := math.Log(v.solve(p) / v.unit(p))
		for k := range terms {
			c.coefficients[k] += 2 * y * math.Cos(float64(k)*angle) / terms
		}
	}
	c.settled = math.Abs(c.coefficients[terms-1])+math.Abs(c.coefficients[terms-2]) < 1e-12
}

// solve runs regula falsi on ln p against ln x, where these tails are nearly straight, and so keeps relative accuracy at any p.
func (v *inverse) solve(p float64) float64 {
	if p <= 0 {
		return math.Exp(-v.direction * math.Inf(1))
	}
	gap := func(logX float64) float64 { return v.direction * math.Log(v.tail(math.Exp(logX))/p) }
	a := math.Log(v.guess)
	gapA := gap(a)
	b, gapB := a, gapA
	for step := -math.Copysign(0.5, gapA); gapA*gapB > 0; step *= 2 {
		a, gapA = b, gapB
		b += step
		gapB = gap(b)
	}
	for range 200 {
		if math.Abs(gapB) < 1e-14 || math.Abs(a-b) < 1e-15*(1+math.Abs(b)) {
			break
		}
		c := b - gapB*(b-a)/(gapB-gapA)
		if !((c-a)*(c-b) < 0) {
			c = (a + b) / 2
		}
		gapC := gap(c)
		if (gapC < 0) != (gapB < 0) {
			a, gapA = b, gapB
		} else {
			gapA /= 2
		}
		b, gapB = c, gapC
	}
	return math.Exp(b)
}
