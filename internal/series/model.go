package series

import (
	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// A Model is a function with a normal law for its error. Fit changes it; the
// other methods are safe for concurrent use.
type Model struct {
	basis *Basis
	// blocks starts with the constant.
	blocks []block
	// features are those of the blocks, in order.
	features     []feature
	coefficients []float64
	// posterior factors the coefficients' precision. It is nil until something has been fitted.
	posterior *linalg.Cholesky
	// freedom is the effective number of coefficients.
	freedom float64
}

// NewModel returns a constant function.
func (b *Basis) NewModel(constant float64) *Model {
	return &Model{basis: b, blocks: []block{b.block(key{})}, features: []feature{nil}, coefficients: []float64{constant}, freedom: 1}
}

// Freedom returns the effective number of coefficients.
func (m *Model) Freedom() float64 { return m.freedom }

// Len returns the number of coefficients.
func (m *Model) Len() int { return len(m.features) }

// Joint returns, for evaluation only, the function without its terms in just one of the first inputs.
func (m *Model) Joint(first int) *Model {
	joint := &Model{basis: m.basis}
	for k, f := range m.features {
		if len(f) > 1 || len(f) == 1 && int(f[0].axis) >= first {
			joint.features, joint.coefficients = append(joint.features, f), append(joint.coefficients, m.coefficients[k])
		}
	}
	return joint
}

// At returns the function's value at each point.
func (m *Model) At(points *Points) []float64 {
	values := make([]float64, points.n)
	points.each(func(_ int, c *chunk) {
		for k, f := range m.features {
			floats.AddScaled(values[c.lo:c.hi], m.coefficients[k], c.values(f))
		}
	})
	return values
}

// Errors returns the mean squared error of the function at each point, but for that of its mean,
// which the residuals take up. A model of many terms leaves out many small ones,
// which add about as much again as its own.
func (m *Model) Errors(points *Points) []float64 {
	errors := m.variances(points, 1)
	floats.Scale(1+m.freedom/(m.freedom+40), errors)
	return errors
}

// variances returns the posterior variance at each point that the features from the given one on add to those before.
func (m *Model) variances(points *Points, first int) []float64 {
	variances := make([]float64, points.n)
	if m.posterior == nil || len(m.features) == first {
		return variances
	}
	scratch := make([][]linalg.Panel, points.parts())
	points.each(func(part int, c *chunk) {
		if scratch[part] == nil {
			scratch[part] = linalg.NewPanels(len(m.features), min(points.n, chunkSize))
		}
		panels := scratch[part][:linalg.Panels(c.hi-c.lo)]
		for k, f := range m.features {
			values := c.values(f)
			for j, panel := range panels {
				panel[k] = simd.Row{}
				copy(panel[k][:], values[j*simd.Width:])
			}
		}
		for j, panel := range panels {
			var squares simd.Row
			m.posterior.ForwardPanel(panel)
			simd.Squares(&squares, panel[first:], 1)
			copy(variances[c.lo+j*simd.Width:c.hi], squares[:])
		}
	})
	return variances
}

// Importance returns, for each input, about how much of the function's variance involves it.
func (m *Model) Importance() []float64 {
	importance := make([]float64, len(m.basis.axes))
	for k, f := range m.features {
		for _, factor := range f {
			importance[factor.axis] += m.coefficients[k] * m.coefficients[k]
		}
	}
	return importance
}

// gramRuns is how many runs are enough for the matrix of a Newton step, whose
// error slows the steps but does not move their goal.
const gramRuns = 30_000

// gram returns the sums over the points of each product of two features, each divided by the point's scale.
func gram(points *Points, features []feature, inverseScale []float64) [][]float64 {
	sample := points.Slice(0, min(points.n, gramRuns))
	p := len(features)
	sums, scratch := make([][]linalg.Panel, sample.parts()), make([][]linalg.Panel, sample.parts())
	sample.each(func(part int, c *chunk) {
		if sums[part] == nil {
			sums[part], scratch[part] = linalg.NewPanels(p, p), linalg.NewPanels(min(sample.n, chunkSize), p)
		}
		panels, weights := scratch[part], inverseScale[c.lo:c.hi]
		for k, f := range features {
			panel, column := panels[k/simd.Width][:len(weights)], k%simd.Width
			for i, value := range c.values(f)[:len(weights)] {
				panel[i][column] = value * weights[i]
			}
		}
		for j := range panels {
			for i := range j + 1 {
				lo, hi := linalg.Span(i, p)
				simd.MulAdd(sums[part][j][lo:hi], panels[i][:len(weights)], panels[j], 1)
			}
		}
	})
	matrix := make([][]float64, p)
	for k := range matrix {
		matrix[k] = make([]float64, p)
		for l := range k + 1 {
			for _, part := range sums {
				matrix[k][l] += part[k/simd.Width][l][k%simd.Width] * float64(points.n) / float64(sample.n)
			}
			matrix[l][k] = matrix[k][l]
		}
	}
	return matrix
}
