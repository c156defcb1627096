package kriging

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// A form is a model short of its numbers.
type form struct {
	kernel Kernel
	trend  Trend
	terms  []term
	// noisy says that the sites' noise is a multiple of an unknown variance.
	noisy bool
	// bent says that the inputs have bends, and warped that the output has a warp.
	bent, warped bool
}

// θ holds the logarithm of each range, then these, then each input's bend.
const (
	logNugget = iota
	logVariance
	// warpAngle is the inverse hyperbolic tangent of the warp's curve.
	warpAngle
	extras
)

// bends returns their part of θ, or nil.
func (f *form) bends(theta []float64) []float64 {
	if !f.bent {
		return nil
	}
	return theta[(len(theta)+extras)/2:]
}

// An objective is what an estimator minimises over θ.
type objective struct {
	form
	ctx       context.Context
	estimator Estimator
	sites     *sites
	// profiled says that the best variance has a closed form.
	profiled bool

	// These are of the last evaluation.
	warp             warp
	variance, nugget float64
	precisions       []float64
	system           *system
	// inverse is of an earlier one if stale.
	inverse *linalg.Inverse
	stale   bool

	// Scratch space for each site, and for each panel.
	byWarp               []float64
	sums, blocks, levers []linalg.Panel
	// Scratch space for the information.
	moves    []linalg.Panel
	repeated linalg.Panel
}

func newObjective(ctx context.Context, f form, s *sites, estimator Estimator, profiled bool) *objective {
	n, d := len(s.x), len(s.x[0])
	o := &objective{
		form: f, ctx: ctx, estimator: estimator, sites: s, profiled: profiled,
		system: newSystem(s.x, slices.Clone(s.y), f.terms), inverse: linalg.NewInverse(n),
		byWarp: make([]float64, n), sums: linalg.NewPanels(2*d, n), blocks: linalg.NewPanels(2*width, n),
	}
	if f.bent {
		o.levers = linalg.NewPanels(d, n)
		for i, unit := range s.x {
			for k, u := range unit {
				o.levers[i/width][k][i%width] = bow(u)
			}
		}
	}
	return o
}

func (o *objective) stopped() bool { return o.ctx.Err() != nil }

// A deviance is an estimator's value as a function of the variance: ½(count·log σ² + logDet + misfit/σ²).
type deviance struct{ count, logDet, misfit float64 }

func (d deviance) at(variance float64) float64 {
	return (d.count*math.Log(variance) + d.logDet + d.misfit/variance) / 2
}

// best returns the variance at the minimum. It stays above zero where the trend explains everything.
func (d deviance) best() float64 { return max(d.misfit/max(d.count, 1), 1e-26) }

// evaluate returns the objective, and writes its gradient unless that is nil.
func (o *objective) evaluate(theta, gradient []float64) float64 {
	d := len(o.sites.x[0])
	var logJacobian, jacobianByWarp float64
	if o.warped {
		// A curve of exactly 0 has no derivative in this form.
		o.warp.Curve = cmp.Or(math.Tanh(theta[d+warpAngle]), 1e-5)
		logJacobian, jacobianByWarp = o.warp.apply(o.system.y, o.byWarp, o.sites.y)
	}
	total, ok := o.measure(theta, gradient != nil)
	if !ok {
		return math.Inf(1)
	}
	if o.profiled {
		o.variance = total.best()
	}
	// The Jacobian counts for as many outputs as the estimator does.
	share := total.count / float64(len(o.byWarp))
	if gradient != nil {
		o.differentiate(total, gradient)
		if o.warped {
			byMisfit := floats.Dot(o.system.weights[:len(o.byWarp)], o.byWarp) / o.variance
			gradient[d+warpAngle] = (byMisfit - share*jacobianByWarp) * (1 - o.warp.Curve*o.warp.Curve)
		}
	}
	if o.stopped() {
		return math.Inf(1)
	}
	return total.at(o.variance) - share*logJacobian
}

// measure solves the equations at θ, and inverts them if asked.
func (o *objective) measure(theta []float64, invert bool) (total deviance, ok bool) {
	s, d := o.system, len(o.sites.x[0])
	values := exps(theta[:d+extras])
	o.variance, o.nugget = values[d+logVariance], values[d+logNugget]
	if !o.noisy {
		o.nugget = 1 / o.variance
	}
	floats.ScaleTo(s.nuggets, o.nugget, o.sites.noise)
	if !s.solve(o.ctx, newMetric(o.kernel, values[:d], o.bends(theta)), leastJitter(len(s.x))) {
		return total, false
	}
	if o.stale = true; invert || o.estimator == LeaveOneOut {
		o.inverted()
	}
	total = deviance{float64(len(s.x)), s.factor.LogDet(), s.misfit}
	switch o.estimator {
	case Penalized, Restricted:
		for j := range s.r {
			total.count, total.logDet = total.count-1, total.logDet+2*math.Log(s.r[j][j])
		}
	case LeaveOneOut:
		o.precisions, total.logDet, total.misfit = s.precisions(o.inverse), 0, 0
		for i, precision := range o.precisions {
			total.logDet -= math.Log(precision)
			total.misfit += s.weights[i] * s.weights[i] / precision
		}
	}
	if o.noisy {
		total.count += float64(o.sites.differences)
		total.logDet += float64(o.sites.differences) * math.Log(o.nugget)
		total.misfit += o.sites.squares / o.nugget
	}
	return total, true
}

func (o *objective) inverted() *linalg.Inverse {
	if o.stale {
		o.inverse.Invert(o.system.factor, o.stopped)
		o.stale = false
	}
	return o.inverse
}

// differentiate writes the gradient of what measure returned, at o.variance.
func (o *objective) differentiate(total deviance, gradient []float64) {
	d := len(o.sites.x[0])
	clear(gradient)
	byNugget, others := o.contract(o.sensitivity(), gradient[:d], o.bends(gradient)), gradient[d:]
	others[logVariance] = (total.count - total.misfit/o.variance) / 2
	if o.noisy {
		others[logNugget] = byNugget + (float64(o.sites.differences)-o.sites.squares/o.nugget/o.variance)/2
	} else {
		others[logVariance] -= byNugget
	}
}

// A blockFunc writes the rows that panel i spans of a symmetric matrix's panel j.
type blockFunc func(dst linalg.Panel, i, j int)

// fill writes the whole matrix.
func (block blockFunc) fill(panels []linalg.Panel) {
	n := len(panels[0])
	linalg.EachPanel(n, func(j int) {
		for i := range panels {
			lo, hi := linalg.Span(i, n)
			block(panels[j][lo:hi], i, j)
		}
	})
}

// sensitivity returns the M for which the objective moves by ½ tr(M dC).
func (o *objective) sensitivity() blockFunc {
	s := o.system
	if o.estimator == LeaveOneOut {
		return o.leaveOneOutSensitivity(o.precisions)
	}
	var directions [][]float64
	if o.estimator != Likelihood {
		directions = s.trendDirections()
	}
	n := len(s.x)
	return inverseLess(o.inverse, append(directions, floats.ScaleTo(make([]float64, n), 1/math.Sqrt(o.variance), s.weights[:n])), n)
}

// inverseLess returns C⁻¹ − Σ vvᵀ.
func inverseLess(inverse *linalg.Inverse, vectors [][]float64, n int) blockFunc {
	panels := toPanels(vectors, n)
	return func(dst linalg.Panel, i, j int) {
		inverse.Block(dst, i, j)
		simd.MulAdd(dst, panels[i], panels[j], -1)
	}
}

// leaveOneOutSensitivity returns P·diag(b)·P − Paαᵀ − αaᵀP, where α = Py, and
// 2a and −b are the derivatives of twice the objective in α and in P's diagonal.
func (o *objective) leaveOneOutSensitivity(precisions []float64) blockFunc {
	s, n := o.system, len(precisions)
	a, rootB := make([]float64, n), make([]float64, n)
	for i, precision := range precisions {
		miss := s.weights[i] / precision
		a[i], rootB[i] = miss/o.variance, math.Sqrt(1/precision+miss*miss/o.variance)
	}
	scaled := linalg.NewPanels(n, n)
	inverseLess(o.inverse, s.trendDirections(), n).fill(scaled)
	pa := make([]float64, len(scaled)*width)
	linalg.EachPanel(n, func(j int) {
		simd.Combine((*simd.Row)(pa[j*width:]), a, scaled[j], 1)
		for i := range scaled[j] {
			floats.Scale(rootB[i], scaled[j][i][:])
		}
	})
	left, right := toPanels([][]float64{pa[:n], s.weights[:n]}, n), toPanels([][]float64{s.weights[:n], pa[:n]}, n)
	return func(dst linalg.Panel, i, j int) {
		clear(dst)
		simd.MulAdd(dst, scaled[i], scaled[j], 1)
		simd.MulAdd(dst, left[i], right[j], -1)
	}
}

// contract adds ½ tr(M dC) for each log range and bend, and returns it for the nuggets' common logarithm.
func (o *objective) contract(m blockFunc, byRange, byBend []float64) (byNugget float64) {
	s, n, d := o.system, len(o.sites.x), len(byRange)
	diagonals := make([]float64, len(o.sums))
	linalg.EachPanel(n, func(j int) {
		clear(o.sums[j])
		for i := j; i >= 0 && !o.stopped(); i-- {
			lo, hi := linalg.Span(i, n)
			block := o.blocks[j][:hi-lo]
			m(block, i, j)
			o.stretch(block, i, j)
			if i == j {
				for k := range block {
					diagonals[j] += block[k][k] * s.nuggets[lo+k] / 2
				}
				// The blocks above the diagonal count twice, for those below it.
				for k := range d + len(byBend) {
					floats.Scale(0.5, o.sums[j][k][:])
				}
			}
		}
	})
	for _, sums := range o.sums {
		for k := range byRange {
			byRange[k] += floats.Sum(sums[k][:])
		}
		for k := range byBend {
			byBend[k] -= s.rates[k] * floats.Sum(sums[d+k][:])
		}
	}
	return floats.Sum(diagonals)
}

// stretch adds to panel j of the sums how its weighted correlations with panel i grow with each log range and bend.
func (o *objective) stretch(weights linalg.Panel, i, j int) {
	s, slopes := o.system, o.blocks[j][width:][:len(weights)]
	a, b := s.coordinates[i], s.coordinates[j]
	simd.Slope(slopes, a, b, s.shape)
	simd.Stretches(o.sums[j], weights, slopes, a, b, a, b, s.shape)
	if o.bent {
		simd.Stretches(o.sums[j][len(a):], weights, slopes, a, b, o.levers[i], o.levers[j], s.shape)
	}
}

func toPanels(rows [][]float64, n int) []linalg.Panel {
	panels := linalg.NewPanels(len(rows), n)
	for j, panel := range panels {
		for k, row := range rows {
			copy(panel[k][:], row[j*width:])
		}
	}
	return panels
}

func exps(logs []float64) []float64 {
	values := make([]float64, len(logs))
	for i, v := range logs {
		values[i] = math.Exp(v)
	}
	return values
}
