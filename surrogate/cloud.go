package surrogate

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
)

// A cloud is the region that the runs occupy, in coordinates: a box, and an
// ellipsoid that cuts off the corners that correlated inputs leave empty.
type cloud struct {
	low, high, center []float64
	// whiten holds the rows of a lower triangular matrix, and is nil with too few runs.
	whiten [][]float64
	// radius bounds the squared length of a whitened point.
	radius float64
}

func (m *Model) newCloud() *cloud {
	x, _ := m.Outputs[0].Kriging.Runs()
	n, d := len(x), len(x[0])
	c := &cloud{low: make([]float64, d), high: make([]float64, d), center: make([]float64, d)}
	scaled, spans := mat.NewDense(n, d, nil), make([]float64, d)
	for k := range d {
		values := num.Column(x, k)
		low, high := floats.Min(values), floats.Max(values)
		// Runs drawn from a box seldom come nearer to its faces than this.
		margin := (high - low) * min(0.05, 4/float64(n))
		c.low[k], c.high[k], c.center[k], spans[k] = low-margin, high+margin, stat.Mean(values, nil), high-low
		for i := 0; high > low && i < n; i++ {
			scaled.Set(i, k, (values[i]-c.center[k])/spans[k])
		}
	}
	if n < 2*d+5 {
		return c
	}
	var covariance mat.SymDense
	stat.CovarianceMatrix(&covariance, scaled, nil)
	for k := range d {
		covariance.SetSym(k, k, covariance.At(k, k)+1e-5)
	}
	var factor mat.Cholesky
	var lower, inverse mat.TriDense
	if !factor.Factorize(&covariance) {
		return c
	}
	if factor.LTo(&lower); inverse.InverseTri(&lower) != nil {
		return c
	}
	for k := range d {
		row := make([]float64, k+1)
		for l := range row {
			if spans[l] > 0 {
				row[l] = inverse.At(k, l) / spans[l]
			}
		}
		c.whiten = append(c.whiten, row)
	}
	// The corners of a box are at 3d. This leaves them inside.
	c.radius = 6 * float64(d)
	for _, point := range x {
		c.radius = max(c.radius, 2*c.distance(point, spans))
	}
	return c
}

func (c *cloud) distance(point, scratch []float64) (sum float64) {
	floats.SubTo(scratch, point, c.center)
	for _, row := range c.whiten {
		z := floats.Dot(row, scratch[:len(row)])
		sum += z * z
	}
	return sum
}

// Extrapolates reports for each point whether it is outside the runs: past the
// span of an input, or far from how the inputs vary together.
func (m *Model) Extrapolates(points [][]float64) []bool {
	c := m.cloud()
	outside, scratch := make([]bool, len(points)), make([]float64, len(c.center))
	for i, point := range m.Coordinates(points) {
		outside[i] = c.distance(point, scratch) > c.radius
		for k, value := range point {
			outside[i] = outside[i] || value < c.low[k] || value > c.high[k]
		}
	}
	return outside
}
