package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/space"
)

// The shortest steps of a rough and of a final ascent.
const (
	roughStep = 1.0 / 256
	fineStep  = 1e-7
)

// levels returns the coordinates that an ascent always tries.
func (a *axis) levels() (levels []float64) {
	if a.discrete != nil && (a.unordered || a.discrete.Count() <= 16) {
		for i := range int(a.discrete.Count()) {
			levels = append(levels, space.Level(a.discrete, a.discrete.Value(i)))
		}
		return levels
	}
	for i := range 9 {
		levels = append(levels, a.snap(float64(i)/8))
	}
	return slices.Compact(levels)
}

// An ascent moves one point, a coordinate at a time, to raise a score of its
// whitened gradient. It takes no derivatives, so any model and any region will do.
type ascent struct {
	*planner
	info  *Information
	score func(z []float64) float64
	u     []float64
	best  float64
	// grad and z belong to u. A trial changes few slopes of a polynomial, so it starts from them.
	grad, z                  []float64
	trial, trialGrad, trialZ []float64
}

func (p *planner) newAscent(info *Information, u []float64, score func(z []float64) float64) *ascent {
	a := &ascent{planner: p, info: info, score: score, u: slices.Clone(u), trial: slices.Clone(u), grad: p.gradient(u)}
	a.z = info.whiten(a.grad)
	a.trialGrad, a.trialZ, a.best = slices.Clone(a.grad), slices.Clone(a.z), score(a.z)
	p.work += 300 + p.rowCost()
	return a
}

// try moves to the trial point, which is feasible, if it scores better.
func (a *ascent) try() bool {
	a.model.Gradient(a.physical(a.trial), a.trialGrad)
	copy(a.trialZ, a.z)
	changed := 0
	for k, value := range a.trialGrad {
		if value != a.grad[k] {
			floats.AddScaled(a.trialZ, value-a.grad[k], a.info.root[k])
			changed++
		}
	}
	a.work += a.pointCost + float64(len(a.z))*(3+0.2*float64(changed)) + 5*float64(changed)
	// A gain that could be rounding would move a point off a round value.
	score := a.score(a.trialZ)
	if !(score > a.best*(1+1e-13)) || math.IsInf(score, 0) {
		return false
	}
	copy(a.u, a.trial)
	a.best, a.grad, a.trialGrad, a.z, a.trialZ = score, a.trialGrad, a.grad, a.trialZ, a.z
	return true
}

// jump tries another point of the region.
func (a *ascent) jump(u []float64) {
	copy(a.trial, u)
	a.try()
}

// shift sets the trial to the point with another k-th coordinate, and reports whether that is a move.
func (a *ascent) shift(k int, value float64) bool {
	copy(a.trial, a.u)
	a.trial[k] = a.axes[k].snap(value)
	return a.trial[k] != a.u[k]
}

func (a *ascent) trialAllowed() bool {
	a.work += a.checkCost()
	return a.allows(a.trial)
}

// leap tries the levels of each axis, and reports whether any gained.
func (a *ascent) leap() (gained bool) {
	for k, levels := range a.levels {
		for _, level := range levels {
			if a.shift(k, level) && a.trialAllowed() && a.try() {
				gained = true
			}
		}
	}
	return gained
}

// climb takes ever shorter steps, down to the given one, to the top of the point's own hill.
func (a *ascent) climb(shortest float64) {
	// Near a face a model can change on a much smaller scale.
	for step := 1.0 / 16; step >= shortest*a.clearance() && !a.stopped(); step /= 4 {
		for range 8 {
			if !a.pass(step) {
				break
			}
		}
	}
}

// clearance is 1, or less if the point is very near a face but not on it.
func (a *ascent) clearance() float64 {
	least := 1.0
	for _, u := range a.u {
		if gap := min(u, 1-u); gap > 0 {
			least = min(least, 16*gap)
		}
	}
	return max(least, 1e-5)
}

// A wall is a direction along an axis in which a constraint is near.
type wall struct {
	k    int
	sign float64
}

// pass tries a step each way along each axis, and reports whether any gained.
func (a *ascent) pass(step float64) (gained bool) {
	var walls []wall
	for k := range a.axes {
		for _, sign := range [...]float64{-1, 1} {
			if a.axes[k].unordered || !a.shift(k, a.u[k]+sign*step) {
				continue
			}
			if !a.trialAllowed() {
				walls = append(walls, wall{k, sign})
			} else if a.try() {
				gained = true
				break
			}
		}
	}
	for _, w := range walls {
		for k := range a.axes {
			for _, sign := range [...]float64{-1, 1} {
				if a.shift(k, a.u[k]+sign*step) && a.meet(w, 8*step) && a.try() {
					gained = true
				}
			}
		}
	}
	return gained
}

// meet moves the trial onto a wall that is within reach, so that points can slide along it.
func (a *ascent) meet(w wall, reach float64) bool {
	axis, at := &a.axes[w.k], &a.trial[w.k]
	inside, outside := axis.snap(*at-w.sign*reach), axis.snap(*at+w.sign*reach)
	if *at = outside; a.trialAllowed() {
		return true
	}
	if *at = inside; !a.trialAllowed() {
		return false
	}
	for range 20 {
		if *at = axis.snap((inside + outside) / 2); a.trialAllowed() {
			inside = *at
		} else {
			outside = *at
		}
	}
	*at = inside
	return true
}
