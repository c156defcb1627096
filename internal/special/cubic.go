package special

import (
	"math"
	"sync"
)

// Cubic holds a polynomial's coefficients, the constant first.
type Cubic [4]float64

// Interpolate returns the cubic that meets f at 0, ⅓, ⅔ and 1.
func Interpolate(f func(t float64) float64) Cubic {
	y0, y1, y2, y3 := f(0), f(1.0/3), f(2.0/3), f(1)
	return Cubic{y0, -5.5*y0 + 9*y1 - 4.5*y2 + y3, 9*y0 - 22.5*y1 + 18*y2 - 4.5*y3, 4.5*(y3-y0) + 13.5*(y1-y2)}
}

// At is the polynomial's value.
func (c *Cubic) At(t float64) float64 { return c[0] + t*(c[1]+t*(c[2]+t*c[3])) }

// The table of NormalQuantiles has a cell for each value of a probability's
// exponent and first few mantissa bits, from 2⁻⁵⁴ to ½.
const (
	cellShift = 52 - 5
	firstCell = (1023 - 54) << 52 >> cellShift
	lastCell  = (1023 - 1) << 52 >> cellShift
)

var quantileTable = sync.OnceValue(func() *[lastCell - firstCell + 1]Cubic {
	table := new([lastCell - firstCell + 1]Cubic)
	for i := range table {
		cell := uint64(firstCell + i)
		from, to := math.Float64frombits(cell<<cellShift), math.Float64frombits((cell+1)<<cellShift)
		table[i] = Interpolate(func(t float64) float64 { return NormalQuantile(from + t*(to-from)) })
	}
	return table
})

// NormalQuantiles replaces each probability by its NormalQuantile, within 1e-8
// and several times faster. They must lie at least 2⁻⁵⁴ from 0 and 1.
func NormalQuantiles(p []float64) {
	table := quantileTable()
	for i, u := range p {
		// Bit operations spare a branch that would go either way at random.
		bits := min(math.Float64bits(u), math.Float64bits(1-u))
		t := float64(int64(bits&(1<<cellShift-1))) / (1 << cellShift)
		z := table[bits>>cellShift-firstCell].At(t)
		p[i] = math.Float64frombits(math.Float64bits(z) ^ math.Float64bits(0.5-u)&(1<<63))
	}
}
