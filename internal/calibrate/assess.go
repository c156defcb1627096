package calibrate

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/design"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/study"
)

// ErrUndefined says that no parameters were found with which the formula has a value at every run.
var ErrUndefined = errors.New("the formula is undefined at some run, whatever parameters were tried")

// misfitLevel is the chance of saying that a right formula does not fit.
const misfitLevel = 0.005

// Result is what the runs tell of the parameters.
type Result struct {
	// The intervals are profiles of the likelihood. Where the runs set no end, they have the parameter's bound.
	// A formula that does not fit has no true parameters, so it gets no ends and no covariance.
	Values, Low, High []float64
	// Confounded marks the parameters that others can mimic. They have no row in Covariance.
	Confounded []bool
	Covariance [][]float64
	// Residual is the deviation of the runs around the formula, and Share its ratio to that of the output.
	Residual, Share float64
	// LackOfFit is the test's chance, or NaN. Exact says that a deterministic simulator meets the formula but for rounding.
	LackOfFit   float64
	Fits, Exact bool
	// Uneven says that the noise is not of one size, and that the covariance and the intervals allow for it.
	Uneven bool
	// Rival, if there is one, is a separate minimum that the runs do not rule out. The intervals
	// reach to it unless it is Tied: then it fits exactly as well, as the same solution spelt another way.
	Rival []float64
	Tied  bool
	// Optimum is the D-optimal design at the estimate, and Efficiency bounds that of the runs. They are zero if none exists.
	Optimum    design.Optimum
	Efficiency float64
}

// Assess estimates the parameters from at least FewestRuns. below and above are
// the chances that an interval misses on each side.
func (p *Problem) Assess(ctx context.Context, state *study.State, output int, below, above float64) (r Result, err error) {
	d := p.finished(state, output)
	found, _, err := p.estimate(ctx, state, d, !state.Rough)
	if err != nil {
		return r, err
	}
	if !num.Finite(found[0].squares) {
		return r, ErrUndefined
	}
	t := p.tangent(d, found[0])
	r = Result{Values: t.theta, Low: slices.Clone(p.Low), High: slices.Clone(p.High), Confounded: t.confounded}
	r.judge(state, d, t)
	if len(t.basis) == 0 {
		return r, nil
	}
	r.Uneven = r.Fits && !r.Exact && t.unevenNoise(d.y)
	misses, profiled := [2]float64{below, above}, !state.Rough && r.Residual > 1e-10*floats.Norm(d.y, math.Inf(1))
	if r.Fits {
		p.intervals(ctx, &r, d, t, misses, profiled)
	} else {
		r.Low, r.High = num.Filled(len(t.theta), math.Inf(-1)), num.Filled(len(t.theta), math.Inf(1))
	}
	if state.Rough || ctx.Err() != nil {
		return r, ctx.Err()
	}
	if !slices.Contains(r.Confounded, true) {
		p.findRival(ctx, &r, d, t, found[1:], misses)
	}
	if r.Optimum, err = p.optimum(ctx, state, t, 0.1); err != nil {
		return r, ctx.Err()
	}
	if information, err := design.NewInformation(p.model(t), d.x, nil); err == nil {
		r.Efficiency = min(r.Optimum.Efficiency*math.Exp((information.LogDet()-r.Optimum.LogDet)/float64(len(t.basis))), 1)
	}
	return r, ctx.Err()
}

func (r *Result) judge(state *study.State, d data, t *tangent) {
	r.Residual = math.Sqrt(t.squares / t.freedom())
	if r.Residual > 1e-12*floats.Norm(d.y, math.Inf(1)) {
		r.Share = r.Residual / cmp.Or(stat.StdDev(d.y, nil), r.Residual)
	}
	// Simulators print as few as five digits.
	r.Exact = r.Share == 0 || !state.Stochastic && r.Share < 1e-4
	if r.LackOfFit = math.NaN(); !r.Exact {
		points := make([][]float64, len(d.x))
		for i, x := range d.x {
			points[i] = state.Space.ToModel(nil, x)
		}
		r.LackOfFit = t.lackOfFit(points)
	}
	r.Fits = !(r.LackOfFit < misfitLevel)
}

// intervals sets the covariance and the intervals, which are those of the linearised formula unless profiled.
func (p *Problem) intervals(ctx context.Context, r *Result, d data, t *tangent, misses [2]float64, profiled bool) {
	noise, freedom := r.Residual*r.Residual, t.freedom()
	unit := t.covariance(func(int) float64 { return 1 })
	covariance := mat.NewSymDense(len(t.basis), nil)
	if covariance.ScaleSym(noise, unit); r.Uneven {
		covariance = t.covariance(func(run int) float64 {
			if own := t.ownNoise(run); !math.IsNaN(own) {
				return own
			}
			return noise
		})
		// Each parameter rests mostly on the runs at one point.
		freedom = max(1, freedom/float64(len(t.basis)))
	}
	var known []int
	for i, k := range t.basis {
		if r.Confounded[k] = r.Confounded[k] || !num.Finite(covariance.At(i, i)); !r.Confounded[k] {
			known = append(known, i)
		}
	}
	r.Covariance = make([][]float64, len(known))
	for row, i := range known {
		for _, j := range known {
			r.Covariance[row] = append(r.Covariance[row], covariance.At(i, j))
		}
	}
	parallel.For(2*len(known), func(job int) {
		i, side := known[job/2], job%2
		k, end := t.basis[i], [2][]float64{r.Low, r.High}[side]
		if misses[side] == 0 {
			return
		}
		move := float64(1-2*side) * distuv.StudentsT{Sigma: 1, Nu: freedom}.Quantile(misses[side]) * math.Sqrt(covariance.At(i, i))
		if end[k] = min(max(t.theta[k]+move, p.Low[k]), p.High[k]); profiled && move != 0 {
			drift := make([]float64, len(t.theta))
			for j, other := range t.basis {
				drift[other] = unit.At(i, j) / unit.At(i, i)
			}
			end[k] = p.profile(ctx, d, t.solution, k, move, move*move/unit.At(i, i), drift)
		}
	})
}

// findRival looks for other minima that the runs do not rule out, and widens the intervals by theirs.
func (p *Problem) findRival(ctx context.Context, r *Result, d data, t *tangent, others []solution, misses [2]float64) {
	reach := distuv.StudentsT{Sigma: 1, Nu: t.freedom()}.Quantile(max(misses[0], misses[1]))
	for _, other := range others {
		outside := false
		for k, value := range other.theta {
			margin := 1e-4 * math.Abs(value)
			outside = outside || value < r.Low[k]-margin || value > r.High[k]+margin
		}
		// The rise is in variances of the noise.
		switch rise := (other.squares/t.squares - 1) * t.freedom(); {
		case !outside:
		case d.tied(other, t.solution) || rise < 1e-4:
			if r.Rival == nil {
				r.Rival, r.Tied = other.theta, true
			}
		case rise < reach*reach:
			rival := p.tangent(d, other)
			own := Result{Low: slices.Clone(p.Low), High: slices.Clone(p.High), Confounded: rival.confounded, Residual: r.Residual, Uneven: r.Uneven}
			if len(rival.basis) > 0 {
				p.intervals(ctx, &own, d, rival, misses, true)
			}
			for k := range own.Low {
				r.Low[k], r.High[k] = min(r.Low[k], own.Low[k]), max(r.High[k], own.High[k])
			}
			r.Rival, r.Tied = other.theta, false
		}
	}
}
