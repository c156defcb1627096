package space

import (
	"math"

	"example.com/sonde/internal/special"
)

const (
	cellsPerUnit = 32
	cells        = 2 * reach * cellsPerUnit
)

// A curve interpolates a function of a normal score by one cubic in each cell.
// Cells where that is not accurate, as at a kink, are marked with NaN.
type curve [cells]special.Cubic

func tabulate(f func(z float64) float64) *curve {
	c := new(curve)
	for i := range c {
		value := func(t float64) float64 { return f((float64(i)+t)/cellsPerUnit - reach) }
		c[i] = special.Interpolate(value)
		if !(math.Abs(c[i].At(0.15)-value(0.15))+math.Abs(c[i].At(0.85)-value(0.85)) < 1e-8) {
			c[i][0] = math.NaN()
		}
	}
	return c
}

// at returns NaN where the curve cannot answer.
func (c *curve) at(z float64) float64 {
	position := (z + reach) * cellsPerUnit
	if !(position >= 0 && position < cells) {
		return math.NaN()
	}
	i := int(position)
	return c[i].At(position - float64(i))
}
