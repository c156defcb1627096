package design

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/num"
)

// An objective returns the loss of the new points, and adds its gradient to
// grad. What it adds for a label is ignored.
type objective func(points, grad [][]float64) float64

// polish moves points downhill in about so many evaluations. step is a modest move for a point.
func (j *job) polish(points [][]float64, f objective, evaluations int, step float64, random *rand.Rand) {
	if relaxed := j.relaxed(); relaxed != nil {
		before, grad := num.Clone(points), num.Clone(points)
		relaxed.glide(points, f, evaluations/2+1, step, random)
		for i, point := range points {
			if !j.allows(j.snap(point)) {
				copy(point, before[i])
			}
		}
		if !(f(points, grad) < f(before, grad)) {
			copyPoints(points, before)
		}
	}
	j.nudge(points, f, evaluations, step, random)
	j.glide(points, f, evaluations, step, random)
}

// relaxed returns the job with its discrete numbers taken for continuous, or nil if it has none.
func (j *job) relaxed() (relaxed *job) {
	region := *j.region
	region.axes = slices.Clone(j.axes)
	for k := range region.axes {
		if a := &region.axes[k]; a.discrete != nil && !a.unordered {
			a.low, a.high, a.discrete = a.snap(0), a.snap(1), nil
			relaxed = j.part(0, 1)
			relaxed.region = &region
		}
	}
	return relaxed
}

// glide moves the continuous coordinates.
func (j *job) glide(points [][]float64, f objective, evaluations int, step float64, random *rand.Rand) {
	switch {
	case !slices.ContainsFunc(j.axes, func(a axis) bool { return a.discrete == nil }):
	case j.feasible != nil:
		j.creep(points, f, evaluations, step, random)
	default:
		j.descend(points, f, evaluations, step)
	}
}

// nudge tries other values of the discrete coordinates, one at a time, and keeps those that lower the loss.
func (j *job) nudge(points [][]float64, f objective, evaluations int, step float64, random *rand.Rand) {
	var discrete []int
	for k, a := range j.axes {
		if a.discrete != nil {
			discrete = append(discrete, k)
		}
	}
	if len(discrete) == 0 {
		return
	}
	grad := num.Clone(points)
	least := f(points, grad)
	for tries := 8 * evaluations; tries > 0 && evaluations > 0 && j.working(); tries-- {
		point, k := points[random.IntN(len(points))], discrete[random.IntN(len(discrete))]
		a, before := &j.axes[k], point[k]
		if point[k] = a.snap(before + max(step, 1/a.discrete.Count())*random.NormFloat64()); a.unordered {
			point[k] = a.snap(random.Float64())
		}
		if point[k] != before && j.allows(point) {
			evaluations--
			if loss := f(points, grad); loss < least {
				least = loss
				continue
			}
		}
		point[k] = before
	}
}

// descend is a quasi-Newton search in the box.
func (j *job) descend(points [][]float64, f objective, evaluations int, step float64) {
	start := slices.Concat(points...)
	low, high := slices.Clone(start), slices.Clone(start)
	for k := range j.axes {
		if a := &j.axes[k]; a.discrete == nil {
			for i := k; i < len(start); i += j.dim {
				low[i], high[i] = a.low, a.high
			}
		}
	}
	result := boxopt.Minimize(func(x, grad []float64) float64 {
		if !j.working() {
			return math.Inf(1)
		}
		clear(grad)
		value := f(num.Rows(x, j.dim), num.Rows(grad, j.dim))
		for i := range grad {
			if low[i] == high[i] {
				grad[i] = 0
			}
		}
		return value
	}, start, low, high, boxopt.Options{MaxEvaluations: evaluations, ValueTolerance: 1e-9, FirstStep: step / 4, MaxStep: step})
	copyPoints(points, num.Rows(result.X, j.dim))
}

// creep is a descent that knows of the constraints only whether a point meets
// them. Each point has its own stride, which shrinks when its slope turns.
func (j *job) creep(points [][]float64, f objective, evaluations int, step float64, random *rand.Rand) {
	current, headings := num.Clone(points), num.Zeros(len(points), j.dim)
	strides, least := num.Filled(len(points), step/4), math.Inf(1)
	for ; evaluations > 0 && j.working(); evaluations-- {
		grad := num.Zeros(len(points), j.dim)
		if value := f(current, grad); value < least {
			least = value
			copyPoints(points, current)
		}
		for i, slope := range grad {
			for k := range slope {
				if a := &j.axes[k]; a.discrete != nil || a.snap(current[i][k]-math.Copysign(1e-12, slope[k])) == current[i][k] {
					slope[k] = 0
				}
			}
			if length := floats.Norm(slope, 2); length > 0 {
				if floats.Dot(slope, headings[i]) > 0 {
					strides[i] /= 2
				}
				floats.ScaleTo(headings[i], -1/length, slope)
				strides[i] = min(1.2*j.slide(current[i], headings[i], strides[i], random), step)
			}
		}
	}
}

// slide moves a point by a stride along a unit heading, or obliquely to it if a
// constraint is in the way. It returns the stride to try next.
func (j *job) slide(point, heading []float64, stride float64, random *rand.Rand) float64 {
	aside, trial := make([]float64, j.dim), make([]float64, j.dim)
	for try := range 12 {
		if try > 0 {
			for k := range aside {
				if j.axes[k].discrete == nil {
					aside[k] = random.NormFloat64()
				}
			}
			floats.AddScaled(aside, -floats.Dot(aside, heading), heading)
			floats.Scale(stride/max(floats.Norm(aside, 2), 1e-3), aside)
		}
		floats.AddScaledTo(trial, point, stride/float64(1+try*try/4), heading)
		if floats.Add(trial, aside); j.allows(j.snap(trial)) {
			copy(point, trial)
			return stride
		}
	}
	return stride / 2
}

// spacing is about the distance between neighbours in an even design.
func (j *job) spacing() float64 { return math.Pow(float64(j.total()), -1/float64(j.dim)) }

// softMax returns (1/power)·log Σ valueᵖ, and replaces each value by the result's derivative in it.
func softMax(values []float64, power float64) float64 {
	most, sum := max(slices.Max(values), 1e-300), 0.0
	// Below this a value's share is under 1e-9.
	floor := most * math.Exp(-21/power)
	for i, value := range values {
		if values[i] = 0; value > floor {
			weight := math.Exp(power * math.Log(value/most))
			values[i], sum = weight/value, sum+weight
		}
	}
	sum = max(sum, 1)
	floats.Scale(1/sum, values)
	return math.Log(most) + math.Log(sum)/power
}

func copyPoints(dst, points [][]float64) {
	for i, point := range points {
		copy(dst[i], point)
	}
}
