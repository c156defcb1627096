package kriging

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

const width = simd.Width

// A metric is a kernel with its ranges.
type metric struct {
	shape *simd.Shape
	// rates turn inputs without units into the coordinates that shape expects.
	rates []float64
	// bends is nil, or gives the b of each input's map u + b·bow(u).
	bends []float64
}

// bow has a slope between −1 and 1, so a bent input still rises, however far from the runs.
func bow(u float64) float64 { return math.Sqrt(u*u + 0.25) }

const mostBend = 0.95

func newMetric(kernel Kernel, ranges, bends []float64) metric {
	defined, rates := definitions[kernel], make([]float64, len(ranges))
	for k, r := range ranges {
		rates[k] = defined.unit / r
	}
	return metric{defined.shape, rates, bends}
}

// place writes a point's coordinates to a column of a panel.
func (m metric) place(panel linalg.Panel, column int, unit []float64) {
	for k, rate := range m.rates {
		panel[k][column] = rate * unit[k]
	}
	for k, bend := range m.bends {
		panel[k][column] += m.rates[k] * bend * bow(unit[k])
	}
}

// A system is the kriging equations of some sites, with a variance of 1.
type system struct {
	metric
	x           [][]float64
	y           []float64
	terms       []term
	columns     [][]float64
	coordinates []linalg.Panel
	// nuggets are added to the correlation matrix's diagonal, with jitter.
	nuggets []float64
	jitter  float64
	factor  *linalg.Cholesky
	*regression
	// weights are C⁻¹(y − Fβ) and then β.
	weights []float64
}

// newSystem returns room for the equations, which solve fills.
func newSystem(x [][]float64, y []float64, terms []term) *system {
	n := len(x)
	s := &system{
		x: x, y: y, terms: terms, coordinates: linalg.NewPanels(len(x[0]), n), nuggets: make([]float64, n),
		regression: newRegression(n, len(terms)), weights: make([]float64, n+len(terms)),
	}
	for _, t := range terms {
		s.columns = append(s.columns, t.column(x))
	}
	return s
}

// leastJitter is about the rounding error in the eigenvalues of a correlation matrix of order n.
func leastJitter(n int) float64 { return float64(n+16) * 0x1p-52 }

// solve factors and solves the equations with the first jitter that works, from
// the given one up, and reports whether any did.
func (s *system) solve(ctx context.Context, m metric, jitter float64) bool {
	s.setMetric(m)
	if s.factor == nil {
		s.factor = linalg.NewCholesky(len(s.x))
	}
	for s.jitter = jitter; s.jitter < 1e-3; s.jitter *= 10 {
		if s.factorize(ctx) {
			s.regress()
			return num.Finite(s.misfit)
		}
	}
	return false
}

func (s *system) factorize(ctx context.Context) bool {
	return s.factor.Factor(func(j int, panel linalg.Panel) bool {
		if ctx.Err() != nil {
			return false
		}
		s.correlate(panel, s.coordinates[j])
		for i := j * width; i < len(panel); i++ {
			panel[i][i%width] = 1 + s.nuggets[i] + s.jitter
		}
		return true
	})
}

func (s *system) setMetric(m metric) {
	s.metric = m
	for i, unit := range s.x {
		m.place(s.coordinates[i/width], i%width, unit)
	}
}

func (s *system) regress() {
	s.regression.solve(s.factor, s.columns, s.y)
	n := copy(s.weights, s.residual)
	s.factor.Backward(s.weights[:n])
	copy(s.weights[n:], s.explained)
	s.backward(s.weights[n:])
}

// correlate writes the correlations of a panel of points with the first len(dst) sites.
func (s *system) correlate(dst, coordinates linalg.Panel) {
	for i := range linalg.Panels(len(dst)) {
		lo, hi := linalg.Span(i, len(dst))
		simd.Correlate(dst[lo:hi], s.coordinates[i], coordinates, s.shape)
	}
}

// against returns what kernel, which is simd.Correlate or simd.Slope, gives for one point and every site.
func (s *system) against(kernel func(dst, a, b []simd.Row, shape *simd.Shape), unit []float64) []float64 {
	point := make(linalg.Panel, len(unit)+1)
	point, row := point[1:], point[:1]
	s.place(point, 0, unit)
	values := make([]float64, len(s.x))
	for j, panel := range s.coordinates {
		kernel(row, point, panel, s.shape)
		copy(values[j*width:], row[0][:])
	}
	return values
}

// with returns the equations with more sites, in time that grows with the square of their number.
func (s *system) with(x [][]float64, y, nuggets []float64) *system {
	next := newSystem(slices.Concat(s.x, x), slices.Concat(s.y, y), s.terms)
	next.nuggets, next.jitter = slices.Concat(s.nuggets, nuggets), s.jitter
	next.setMetric(s.metric)
	// Many sites go in faster as panels, but one by one they get past a pivot that rounding has spoilt.
	if len(x) >= 8 {
		if next.factor = s.factor.Grown(len(next.x)); next.factorize(context.Background()) {
			next.regress()
			return next
		}
	}
	next.factor = s.factor
	for i, unit := range x {
		own, column := nuggets[i]+s.jitter, next.against(simd.Correlate, unit)[:len(s.x)+i]
		if next.factor = next.factor.Append(column, 1+own, own); !(floats.Dot(column, column) < 1.0001*(1+own)) {
			// Such pivots feed on each other. The jitter that suited a few sites is too small for so many.
			next.factor = nil
			next.solve(context.Background(), s.metric, max(10*s.jitter, leastJitter(len(next.x))))
			return next
		}
	}
	next.regress()
	return next
}

// depth is the number of rows in a block: one for each site, then one for each term.
func (s *system) depth() int { return len(s.weights) }

// mean returns the means at a panel of points. It writes their coordinates, and
// their correlations and terms to block.
func (s *system) mean(units [][]float64, coordinates, block linalg.Panel) (mean simd.Row) {
	n := len(s.x)
	for i, unit := range units {
		s.place(coordinates, i, unit)
		for j, t := range s.terms {
			block[n+j][i] = t.at(unit)
		}
	}
	s.correlate(block[:n], coordinates)
	simd.Combine(&mean, s.weights, block, 1)
	return mean
}

// variance returns the variances at the points for which mean wrote block. It
// leaves V = U⁻ᵀc and T = R⁻ᵀf − QᵀV there, so that covariances are c − VᵀV + TᵀT.
func (s *system) variance(block linalg.Panel) (variance simd.Row) {
	v, t := block[:len(s.x)], block[len(s.x):]
	s.factor.ForwardPanel(v)
	for j, column := range s.r {
		simd.Combine(&t[j], column[:j], t, -1)
		floats.Scale(1/column[j], t[j][:])
	}
	for j, q := range s.q {
		simd.Combine(&t[j], q, v, -1)
	}
	simd.Squares(&variance, v, -1)
	floats.AddConst(1, variance[:])
	simd.Squares(&variance, t, 1)
	for i := range variance {
		variance[i] = max(variance[i], 0)
	}
	return variance
}

// A jet is a value with its gradient.
type jet struct {
	value    float64
	gradient []float64
}

// jets returns the mean and the variance at a point.
func (s *system) jets(unit []float64) (mean, variance jet) {
	n, d := len(s.x), len(unit)
	block := make(linalg.Panel, s.depth()+d)
	mean = jet{s.mean([][]float64{unit}, block[:d], block[d:])[0], make([]float64, d)}
	variance = jet{s.variance(block[d:])[0], make([]float64, d)}
	// The variance moves by −2(U⁻¹(V + QT))ᵀdc + 2(R⁻¹T)ᵀdf.
	pull := make([]float64, s.depth())
	for i := range pull {
		pull[i] = block[d+i][0]
	}
	for j, q := range s.q {
		floats.AddScaled(pull[:n], pull[n+j], q)
	}
	s.factor.Backward(pull[:n])
	s.backward(pull[n:])

	slopes := s.against(simd.Slope, unit)
	for k, rate := range s.rates {
		if s.bends != nil {
			rate *= 1 + s.bends[k]*unit[k]/bow(unit[k])
		}
		var byMean, byVariance float64
		for i, slope := range slopes {
			if h := block[k][0] - s.coordinates[i/width][k][i%width]; h != 0 {
				fall := slope * s.shape.Pull(h)
				byMean, byVariance = byMean+s.weights[i]*fall, byVariance+pull[i]*fall
			}
		}
		mean.gradient[k], variance.gradient[k] = -rate*byMean, 2*rate*byVariance
	}
	for j, t := range s.terms {
		for side, k := range t {
			if k >= 0 {
				change := factorAt(unit, t[1-side])
				mean.gradient[k] += s.weights[n+j] * change
				variance.gradient[k] += 2 * pull[n+j] * change
			}
		}
	}
	return mean, variance
}

// trendDirections returns the columns of G = U⁻¹Q. P = C⁻¹ − GGᵀ is the precision
// that is left when the trend is estimated.
func (s *system) trendDirections() [][]float64 {
	directions := num.Zeros(len(s.q), len(s.x))
	for j, q := range s.q {
		copy(directions[j], q)
		s.factor.Backward(directions[j])
	}
	return directions
}

// precisions returns P's diagonal.
func (s *system) precisions(inverse *linalg.Inverse) []float64 {
	diagonal := inverse.Diagonal()
	directions := s.trendDirections()
	for i, whole := range diagonal {
		for _, direction := range directions {
			diagonal[i] -= direction[i] * direction[i]
		}
		diagonal[i] = max(diagonal[i], 1e-12*whole)
	}
	return diagonal
}

// leaveOneOut returns by how much each site's value exceeds its prediction from
// the others, and the variance of that error, by Dubrule's formulas.
func (s *system) leaveOneOut(inverse *linalg.Inverse) (errors, variances []float64) {
	variances = s.precisions(inverse)
	errors = make([]float64, len(s.x))
	for i, precision := range variances {
		errors[i], variances[i] = s.weights[i]/precision, 1/precision
	}
	return errors, variances
}

func (s *system) invert(ctx context.Context) *linalg.Inverse {
	inverse := linalg.NewInverse(len(s.x))
	inverse.Invert(s.factor, func() bool { return ctx.Err() != nil })
	return inverse
}

// deviance returns minus twice the log-likelihood under a variance.
func (s *system) deviance(variance float64) float64 {
	return float64(len(s.x))*math.Log(2*math.Pi*variance) + s.factor.LogDet() + s.misfit/variance
}
