package kriging

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// A descent minimises over θ within bounds by Newton's steps in a trusted box. It takes
// the second derivatives from an information, and corrects them by the gradients that
// it meets. That needs half the evaluations of a search that starts knowing nothing of them.
type descent struct {
	// evaluate returns the value, or +Inf, and writes the gradient.
	evaluate func(theta, gradient []float64) float64
	// inform adds the information at the last evaluation to a matrix.
	inform    func(theta []float64, matrix [][]float64)
	low, high []float64
	effort
}

// An effort says when a descent stops.
type effort struct {
	evaluations int
	// tolerance is the least gain that is worth a step.
	tolerance float64
	// rival, unless 0, is the value to beat. The farther behind it, the more a step must gain.
	rival float64
}

func (e effort) worthwhile(value, gain float64) bool {
	return gain > e.tolerance && (e.rival == 0 || gain > 0.03*(value-e.rival))
}

// from returns the minimum near a start. Its last evaluation is at the θ that it returns.
func (s descent) from(start []float64) (theta []float64, value float64) {
	// The steps know only the free coordinates, so that the others cannot change even their rounding.
	free := slices.DeleteFunc(indices(len(start)), func(i int) bool { return s.low[i] == s.high[i] })
	theta, gradient := slices.Clone(s.low), make([]float64, len(start))
	at := func(x []float64) (value float64, slope []float64) {
		for k, i := range free {
			x[k] = num.Clamp(x[k], s.low[i], s.high[i])
			theta[i] = x[k]
		}
		s.evaluations--
		return s.evaluate(theta, gradient), num.Pick(gradient, free)
	}
	q := quadratic{x: num.Pick(start, free), low: num.Pick(s.low, free), high: num.Pick(s.high, free)}
	value, q.slope = at(q.x)
	const lifetime = 4
	radius, age, current := 0.5, lifetime, true
	for len(free) > 0 && value < math.Inf(1) && s.evaluations > 0 {
		if current && age >= lifetime {
			information := num.Zeros(len(theta), len(theta))
			s.inform(theta, information)
			q.restart(information, free)
			age = 0
		}
		step, promised := q.step(radius)
		if !s.worthwhile(value, promised) {
			break
		}
		x := floats.AddTo(make([]float64, len(step)), q.x, step)
		next, slope := at(x)
		if age++; next < math.Inf(1) {
			q.remember(step, slope)
		}
		switch length, gained := floats.Norm(step, math.Inf(1)), value-next; {
		case !(gained > 0):
			radius = length / 3
		case gained < promised/4:
			radius = length / 1.5
		case gained > promised/2:
			radius = min(2, max(radius, 2*length))
		}
		if current = next < value; current {
			q.x, q.slope, value = x, slope, next
		}
	}
	if !current {
		at(q.x)
	}
	return theta, value
}

// A quadratic stands for the objective around x.
type quadratic struct {
	x, low, high, slope []float64
	curvature           [][]float64
	secants             []secant
}

// A secant is a step, and the change of the gradient over it.
type secant struct{ step, change []float64 }

// restart takes the curvature from some coordinates of an information, and from the last two steps.
func (q *quadratic) restart(information [][]float64, free []int) {
	q.curvature = num.Pick(information, free)
	for k, row := range q.curvature {
		row = num.Pick(row, free)
		row[k], q.curvature[k] = max(row[k], 0)*(1+1e-6)+0.01, row
	}
	for _, s := range q.secants[max(0, len(q.secants)-2):] {
		q.correct(s)
	}
}

// remember takes in the slope at the end of a step.
func (q *quadratic) remember(step, slope []float64) {
	s := secant{step, floats.SubTo(make([]float64, len(step)), slope, q.slope)}
	q.secants = append(q.secants, s)
	q.correct(s)
}

// correct is the BFGS update with Powell's damping, which keeps the curvature positive.
func (q *quadratic) correct(s secant) {
	expected, change := make([]float64, len(s.step)), slices.Clone(s.change)
	for k, row := range q.curvature {
		expected[k] = floats.Dot(row, s.step)
	}
	before, after := floats.Dot(s.step, expected), floats.Dot(s.step, change)
	if !(before > 0) {
		return
	}
	if after < 0.2*before {
		share := 0.8 * before / (before - after)
		floats.Scale(share, change)
		floats.AddScaled(change, 1-share, expected)
		after = 0.2 * before
	}
	for k, row := range q.curvature {
		floats.AddScaled(row, change[k]/after, change)
		floats.AddScaled(row, -expected[k]/before, expected)
	}
}

// step returns the best step that keeps to the bounds and moves no coordinate farther
// than radius, and the gain that it promises. It sets one coordinate at a time.
func (q *quadratic) step(radius float64) (step []float64, gain float64) {
	step, slope := make([]float64, len(q.x)), slices.Clone(q.slope)
	for range 200 {
		sweep := 0.0
		for k, row := range q.curvature {
			move := num.Clamp(step[k]-slope[k]/row[k], max(q.low[k]-q.x[k], -radius), min(q.high[k]-q.x[k], radius)) - step[k]
			sweep -= move * (slope[k] + move*row[k]/2)
			step[k] += move
			floats.AddScaled(slope, move, row)
		}
		if gain += sweep; !(sweep > 1e-4*gain) {
			break
		}
	}
	return step, gain
}
