package front

import (
	"math"
	"sync"

	"example.com/sonde/internal/special"
)

// LogImprovement returns the logarithm of E max(z − Z, 0) for a standard normal
// Z, and its derivative. Both stay exact where the improvement underflows.
func LogImprovement(z float64) (value, slope float64) {
	if z > -1 {
		chance := special.NormalCDF(z)
		improvement := special.NormalPDF(z) + z*chance
		return math.Log(improvement), chance / improvement
	}
	// The improvement is φ(z) times rest, and Φ(z) is φ(z) times mills.
	mills := math.Sqrt(math.Pi/2) * special.Erfcx(-z/math.Sqrt2)
	rest := 1 + z*mills
	if z < -1e3 {
		rest = (1 - 3/(z*z)) / (z * z)
	}
	return math.Log(rest) - z*z/2 - special.LogSqrt2Pi, mills / rest
}

// The improvement is tabulated from −reach to 0, in steps of 1/fineness.
const (
	reach    = 6
	fineness = 32
)

var improvements = sync.OnceValue(func() *[reach * fineness]special.Cubic {
	var table [reach * fineness]special.Cubic
	for i := range table {
		table[i] = special.Interpolate(func(t float64) float64 {
			value, _ := LogImprovement(-(float64(i) + t) / fineness)
			return math.Exp(value)
		})
	}
	return &table
})

// improvement returns E max(z − Z, 0) and its derivative, to 1e-8. Beyond six
// deviations, where it is below 2e-10, it goes on as an inverse square. So a sum
// of products of it never underflows, and hopeless points still slope towards hope.
func improvement(table *[reach * fineness]special.Cubic, z float64) (value, slope float64) {
	if at := math.Abs(z) * fineness; at < reach*fineness {
		c, t := &table[int(at)], at-math.Floor(at)
		value, slope = c.At(t), -fineness*(c[1]+t*(2*c[2]+3*t*c[3]))
	} else {
		const edge, rate = 1.56356979597e-10, 3.1549203866
		fall := 1 / (1 + rate*(min(math.Abs(z), 1e30)-reach))
		value, slope = edge*fall*fall, 2*rate*edge*fall*fall*fall
	}
	if z > 0 {
		return z + value, 1 - slope
	}
	return value, slope
}

// An Expectation computes expected gains in a region. It is not safe for concurrent use.
type Expectation struct {
	region *Region
	grid   [][]float64
	// At each value of the grid: the improvement, its derivative, and the gain's derivative in it.
	value, slope, pull [MaxDim][]float64
}

// Expectation returns room for computing expected gains. A coordinate gains
// nothing by falling below its floor, which is −∞ or at most the points' least.
func (r *Region) Expectation(floors []float64) *Expectation {
	e := &Expectation{region: r}
	for k, values := range r.grid {
		e.grid = append(e.grid, append([]float64{floors[k]}, values[1:]...))
		e.value[k], e.slope[k], e.pull[k] = make([]float64, len(values)), make([]float64, len(values)), make([]float64, len(values))
	}
	return e
}

// LogGain returns the logarithm of the expected gain of a point whose coordinates
// are independent and normal, with positive deviations. Unless byMean is nil, it
// writes the derivatives in the means and the deviations.
func (e *Expectation) LogGain(mean, sd, byMean, bySD []float64) float64 {
	m, table, logScale := len(mean), improvements(), 0.0
	for k, values := range e.grid {
		rate := 1 / sd[k]
		for i := start(values); i < len(values); i++ {
			e.value[k][i], e.slope[k][i] = improvement(table, (values[i]-mean[k])*rate)
		}
		logScale += math.Log(sd[k])
	}
	total := math.SmallestNonzeroFloat64
	for i := range e.region.boxes {
		b, volume := &e.region.boxes[i], 1.0
		for k := range m {
			volume *= e.value[k][b.high[k]] - e.value[k][b.low[k]]
		}
		total += max(volume, 0)
	}
	if byMean != nil {
		e.spread(m)
		for k, values := range e.grid {
			byMean[k], bySD[k] = 0, 1/sd[k]
			for i := start(values); i < len(values); i++ {
				change := e.pull[k][i] * e.slope[k][i] / total / sd[k]
				byMean[k] -= change
				bySD[k] -= change * (values[i] - mean[k]) / sd[k]
			}
		}
	}
	return math.Log(total) + logScale
}

// spread fills pull.
func (e *Expectation) spread(m int) {
	for k := range m {
		clear(e.pull[k])
	}
	for i := range e.region.boxes {
		b := &e.region.boxes[i]
		for k := range m {
			others := 1.0
			for j := range m {
				if j != k {
					others *= e.value[j][b.high[j]] - e.value[j][b.low[j]]
				}
			}
			e.pull[k][b.high[k]] += others
			e.pull[k][b.low[k]] -= others
		}
	}
}

// start returns the position of a grid's first finite value.
func start(values []float64) int {
	if math.IsInf(values[0], -1) {
		return 1
	}
	return 0
}
