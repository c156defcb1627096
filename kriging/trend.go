package kriging

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
)

// A Trend is the form of the mean around which the response varies.
type Trend int

// The trends. Known is the constant Options.Mean. The others' coefficients are estimated.
const (
	Known Trend = iota + 1
	Constant
	Linear
	Quadratic
)

var trendNames = []string{"", "known", "constant", "linear", "quadratic"}

func (t Trend) String() string { return name(trendNames, int(t)) }

// MarshalText returns the trend's name.
func (t Trend) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a trend's name.
func (t *Trend) UnmarshalText(text []byte) error { return parse(t, "trend", trendNames, text) }

// size returns the number of coefficients in d inputs.
func (t Trend) size(d int) int {
	return [...]int{Known: 0, Constant: 1, Linear: 1 + d, Quadratic: (1 + d) * (2 + d) / 2}[t]
}

// A term is the product of two inputs, by index. The index −1 stands for the number 1.
type term [2]int

func factorAt(unit []float64, index int) float64 {
	if index < 0 {
		return 1
	}
	return unit[index]
}

func (t term) at(unit []float64) float64 { return factorAt(unit, t[0]) * factorAt(unit, t[1]) }

func (t term) column(units [][]float64) []float64 {
	column := make([]float64, len(units))
	for i, unit := range units {
		column[i] = t.at(unit)
	}
	return column
}

// terms returns the trend's terms, less those that the points cannot tell from
// earlier ones, such as the square of an input with two values.
func (t Trend) terms(units [][]float64) []term {
	if t == Known {
		return nil
	}
	all := []term{{-1, -1}}
	for k := 0; t >= Linear && k < len(units[0]); k++ {
		all = append(all, term{k, -1})
	}
	for k := 0; t == Quadratic && k < len(units[0]); k++ {
		for l := range k + 1 {
			all = append(all, term{k, l})
		}
	}
	var basis [][]float64
	return slices.DeleteFunc(all, func(t term) bool {
		column := t.column(units)
		length := project(column, basis, make([]float64, len(basis)))
		if length < 1e-6*math.Sqrt(float64(len(units))) {
			return true
		}
		floats.Scale(1/length, column)
		basis = append(basis, column)
		return false
	})
}

// project moves v's parts along an orthonormal basis into parts, and returns the length of the rest.
func project(v []float64, basis [][]float64, parts []float64) float64 {
	clear(parts)
	// The second pass removes what rounding left of the first.
	for range 2 {
		for j, direction := range basis {
			part := floats.Dot(v, direction)
			floats.AddScaled(v, -part, direction)
			parts[j] += part
		}
	}
	return math.Sqrt(floats.Dot(v, v))
}

// A regression is generalised least squares under a correlation matrix UᵀU. With
// F the trend's columns, QR = U⁻ᵀF.
type regression struct {
	// q and r hold columns.
	q, r [][]float64
	// residual is U⁻ᵀ(y − Fβ), and misfit its squared length.
	residual []float64
	misfit   float64
	// explained is Rβ.
	explained []float64
}

func newRegression(n, terms int) *regression {
	return &regression{q: num.Zeros(terms, n), r: num.Zeros(terms, terms), residual: make([]float64, n), explained: make([]float64, terms)}
}

func (g *regression) solve(factor *linalg.Cholesky, columns [][]float64, y []float64) {
	for j, column := range columns {
		copy(g.q[j], column)
		factor.Forward(g.q[j])
		g.r[j][j] = project(g.q[j], g.q[:j], g.r[j])
		floats.Scale(1/g.r[j][j], g.q[j])
	}
	copy(g.residual, y)
	factor.Forward(g.residual)
	length := project(g.residual, g.q, g.explained)
	g.misfit = length * length
}

// backward replaces v by R⁻¹v.
func (g *regression) backward(v []float64) {
	for j, column := range slices.Backward(g.r) {
		v[j] /= column[j]
		floats.AddScaled(v[:j], -v[j], column[:j])
	}
}
