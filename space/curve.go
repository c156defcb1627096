package space

import "math"

const (
	cellsPerUnit = 32
	cells        = 2 * reach * cellsPerUnit
)

// A curve interpolates a function of a normal score by one cubic in each cell.
// Cells where that is not accurate, as at a kink, are marked with NaN.
type curve [cells][4]float64

func tabulate(f func(z float64) float64) *curve {
	c := new(curve)
	for i := range c {
		value := func(t float64) float64 { return f((float64(i)+t)/cellsPerUnit - reach) }
		y0, y1, y2, y3 := value(0), value(1.0/3), value(2.0/3), value(1)
		c[i] = [4]float64{y0, -5.5*y0 + 9*y1 - 4.5*y2 + y3, 9*y0 - 22.5*y1 + 18*y2 - 4.5*y3, 4.5*(y3-y0) + 13.5*(y1-y2)}
		if !(math.Abs(cubic(&c[i], 0.15)-value(0.15))+math.Abs(cubic(&c[i], 0.85)-value(0.85)) < 1e-8) {
			c[i][0] = math.NaN()
		}
	}
	return c
}

func (c *curve) at(z float64) (value float64, ok bool) {
	position := (z + reach) * cellsPerUnit
	if !(position >= 0 && position < cells) {
		return 0, false
	}
	i := int(position)
	value = cubic(&c[i], position-float64(i))
	return value, !math.IsNaN(value)
}

func cubic(k *[4]float64, t float64) float64 { return k[0] + t*(k[1]+t*(k[2]+t*k[3])) }
