package kriging

import (
	"context"
	"math"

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
}

// An objective is what an estimator minimises over θ: the logarithms of the
// ranges, of the nugget if the form is noisy, and of the variance unless it is profiled.
type objective struct {
	form
	ctx       context.Context
	estimator Estimator
	sites     *sites
	// profiled says that the best variance has a closed form.
	profiled bool
	// variance is that of the last evaluation.
	variance float64

	system  *system
	inverse *linalg.Inverse
	// Scratch space for each panel.
	sums, blocks []linalg.Panel
}

func newObjective(ctx context.Context, f form, s *sites, estimator Estimator, profiled bool) *objective {
	n := len(s.x)
	return &objective{
		form: f, ctx: ctx, estimator: estimator, sites: s, profiled: profiled,
		system: newSystem(s.x, s.y, f.terms), inverse: linalg.NewInverse(n),
		sums: linalg.NewPanels(len(s.x[0]), n), blocks: linalg.NewPanels(2*width, n),
	}
}

func (o *objective) stopped() bool { return o.ctx.Err() != nil }

// leastVariance keeps the logarithm finite where the trend explains everything.
const leastVariance = 1e-26

// evaluate returns the objective, and writes its gradient unless that is nil.
func (o *objective) evaluate(theta, gradient []float64) float64 {
	s, d := o.system, len(o.sites.x[0])
	values := exps(theta)
	o.variance = values[d+1]
	nugget := values[d]
	if !o.noisy {
		nugget = 1 / o.variance
	}
	floats.ScaleTo(s.nuggets, nugget, o.sites.noise)
	if !s.solve(o.ctx, newMetric(o.kernel, values[:d]), leastJitter(len(s.x))) {
		return math.Inf(1)
	}
	if gradient != nil || o.estimator == LeaveOneOut {
		o.inverse.Invert(s.factor, o.stopped)
	}

	// Each estimator is ½(count·log σ² + logDet + misfit/σ²).
	count, logDet, misfit := float64(len(s.x)), s.factor.LogDet(), s.misfit
	var precisions []float64
	switch o.estimator {
	case Penalized, Restricted:
		for j := range s.r {
			count, logDet = count-1, logDet+2*math.Log(s.r[j][j])
		}
	case LeaveOneOut:
		precisions, logDet, misfit = s.precisions(o.inverse), 0, 0
		for i, precision := range precisions {
			logDet, misfit = logDet-math.Log(precision), misfit+s.weights[i]*s.weights[i]/precision
		}
	}
	var differences, squares float64
	if o.noisy {
		differences, squares = float64(o.sites.differences), o.sites.squares/nugget
		count, logDet, misfit = count+differences, logDet+differences*math.Log(nugget), misfit+squares
	}
	if o.profiled {
		o.variance = max(misfit/max(count, 1), leastVariance)
	}
	value := (count*math.Log(o.variance) + logDet + misfit/o.variance) / 2

	if gradient != nil {
		byNugget := o.contract(o.sensitivity(precisions), gradient[:d])
		gradient[d], gradient[d+1] = 0, (count-misfit/o.variance)/2
		if o.noisy {
			gradient[d] = byNugget + (differences-squares/o.variance)/2
		} else {
			gradient[d+1] -= byNugget
		}
	}
	if o.stopped() {
		return math.Inf(1)
	}
	return value
}

// A blockFunc writes the rows that panel i spans of a symmetric matrix's panel j.
type blockFunc func(dst linalg.Panel, i, j int)

// sensitivity returns the M for which the objective moves by ½ tr(M dC).
func (o *objective) sensitivity(precisions []float64) blockFunc {
	s := o.system
	if o.estimator == LeaveOneOut {
		return o.leaveOneOutSensitivity(precisions)
	}
	var directions [][]float64
	if o.estimator != Likelihood {
		directions = s.trendDirections()
	}
	n := len(s.x)
	return o.inverseLess(append(directions, floats.ScaleTo(make([]float64, n), 1/math.Sqrt(o.variance), s.weights[:n])))
}

// inverseLess returns C⁻¹ − Σ vvᵀ.
func (o *objective) inverseLess(vectors [][]float64) blockFunc {
	panels := toPanels(vectors, len(o.sites.x))
	return func(dst linalg.Panel, i, j int) {
		o.inverse.Block(dst, i, j)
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
	block, scaled := o.inverseLess(s.trendDirections()), linalg.NewPanels(n, n)
	pa := make([]float64, len(scaled)*width)
	linalg.EachPanel(n, func(j int) {
		for i := range scaled {
			lo, hi := linalg.Span(i, n)
			block(scaled[j][lo:hi], i, j)
		}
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

// contract writes ½ tr(M dC) for each log range, and returns it for the nuggets' common logarithm.
func (o *objective) contract(m blockFunc, byRange []float64) (byNugget float64) {
	s, n := o.system, len(o.sites.x)
	diagonals := make([]float64, len(o.sums))
	linalg.EachPanel(n, func(j int) {
		clear(o.sums[j])
		for i := j; i >= 0 && !o.stopped(); i-- {
			lo, hi := linalg.Span(i, n)
			block, slopes := o.blocks[j][:hi-lo], o.blocks[j][width:][:hi-lo]
			m(block, i, j)
			simd.Slope(slopes, s.coordinates[i], s.coordinates[j], s.shape)
			simd.Stretches(o.sums[j], block, slopes, s.coordinates[i], s.coordinates[j], s.shape)
			if i == j {
				for k := range block {
					diagonals[j] += block[k][k] * s.nuggets[lo+k] / 2
				}
				// The blocks above the diagonal count twice, for those below it.
				for k := range o.sums[j] {
					floats.Scale(0.5, o.sums[j][k][:])
				}
			}
		}
	})
	clear(byRange)
	for _, sums := range o.sums {
		for k := range sums {
			byRange[k] += floats.Sum(sums[k][:])
		}
	}
	return floats.Sum(diagonals)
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
