package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/sonde/design"
	"example.com/sonde/internal/num"
)

// negligible is the singular value, of slopes scaled to length 1, below which a direction changes nothing.
const negligible = 1e-9

// A tangent is the formula, linearised about an estimate at the runs.
type tangent struct {
	solution
	residuals []float64
	// basis lists as many parameters as the runs can tell apart. Holding the others loses nothing.
	basis []int
	// confounded marks the parameters that can change, with others, and leave the formula as it is.
	confounded []bool
	// span has orthonormal columns that span the slopes, and root turns them into the basis's parameters.
	span, root mat.Dense
}

func (p *Problem) tangent(d data, s solution) *tangent {
	n, size := len(d.y), len(s.theta)
	rows := mat.NewDense(n, size+1, nil)
	p.linearise(rows.RawMatrix().Data, d, s.theta)
	t := &tangent{solution: s, residuals: mat.Col(nil, size, rows), confounded: make([]bool, size)}
	var (
		columns [][]float64
		lengths []float64
	)
	for k := range size {
		column := mat.Col(nil, k, rows)
		if length := floats.Norm(column, 2); length > 1e-140 && num.Finite(length) {
			floats.Scale(1/length, column)
			t.basis, columns, lengths = append(t.basis, k), append(columns, column), append(lengths, length)
		} else {
			t.confounded[k] = true
		}
	}
	for len(t.basis) > 0 {
		var svd mat.SVD
		svd.Factorize(mat.NewDense(len(columns), n, slices.Concat(columns...)).T(), mat.SVDThin)
		values := svd.Values(nil)
		t.root.Reset()
		svd.VTo(&t.root)
		if values[len(values)-1] > negligible {
			svd.UTo(&t.span)
			t.root.Apply(func(k, j int, v float64) float64 { return v / lengths[k] / values[j] }, &t.root)
			break
		}
		idle := mat.Col(nil, len(values)-1, &t.root)
		for i, k := range t.basis {
			idle[i] = math.Abs(idle[i])
			t.confounded[k] = t.confounded[k] || idle[i] > 1e-4
		}
		i := floats.MaxIdx(idle)
		t.basis, columns, lengths = slices.Delete(t.basis, i, i+1), slices.Delete(columns, i, i+1), slices.Delete(lengths, i, i+1)
	}
	return t
}

// freedom is the residuals' degrees of freedom.
func (t *tangent) freedom() float64 { return float64(len(t.residuals) - len(t.basis)) }

// covariance is that of the basis's parameters, given the variance of each run's noise.
func (t *tangent) covariance(noise func(run int) float64) *mat.SymDense {
	var (
		influence  mat.Dense
		covariance mat.SymDense
	)
	influence.Mul(&t.span, t.root.T())
	for i := range t.residuals {
		floats.Scale(math.Sqrt(noise(i)), influence.RawRowView(i))
	}
	covariance.SymOuterK(1, influence.T())
	return &covariance
}

// ownNoise estimates a run's noise variance from its residual alone. It is
// NaN for a run that the formula can always meet.
func (t *tangent) ownNoise(run int) float64 {
	row := t.span.RawRowView(run)
	if free := 1 - floats.Dot(row, row); free > 1e-6 {
		return t.residuals[run] * t.residuals[run] / free
	}
	return math.NaN()
}

// model is the formula at the estimate, in the basis's parameters.
func (p *Problem) model(t *tangent) design.Model {
	m := design.Model{Gradient: func(x, gradient []float64) {
		all := make([]float64, len(t.theta))
		value := p.Model(x, t.theta, all)
		for i, k := range t.basis {
			if gradient[i] = all[k]; !num.Finite(value) || !num.Finite(all[k]) {
				gradient[i] = 0
			}
		}
	}}
	for _, k := range t.basis {
		m.Parameters = append(m.Parameters, p.Names[k])
	}
	return m
}
