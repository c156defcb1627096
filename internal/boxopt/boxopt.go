// Package boxopt minimises a smooth function within bounds.
package boxopt

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Func returns its value at x and writes its gradient. Where it is undefined it
// returns +Inf or NaN, and the search steps back.
type Func = func(x, grad []float64) float64

// Options tune a search. A zero field takes its default.
type Options struct {
	// MaxEvaluations bounds the calls of the function: 200.
	MaxEvaluations int
	// ValueTolerance ends the search after two steps in a row that each gain no more than this: 0.
	ValueTolerance float64
	// FirstStep is how far the first trial moves the steepest coordinate: 1.
	FirstStep float64
	// MaxStep bounds how far any trial moves a coordinate: no bound.
	MaxStep float64
}

// Result is the best point found. F is +Inf if the function is undefined at the start.
type Result struct {
	X []float64
	F float64
}

// Minimize runs a projected limited-memory BFGS search from start. Bounds may be infinite.
func Minimize(f Func, start, low, high []float64, options Options) Result {
	s := newSearch(f, start, low, high, options)
	if !(s.value < math.Inf(1)) {
		return Result{X: s.x, F: math.Inf(1)}
	}
	for small := 0; small < 2 && s.evaluations < s.MaxEvaluations && s.aim(); {
		before := s.value
		if !s.advance() {
			if len(s.history) == 0 {
				break
			}
			s.history = nil
		}
		if small++; before-s.value > s.ValueTolerance {
			small = 0
		}
	}
	return Result{X: s.x, F: s.value}
}

const (
	memory = 12
	// flat is the steepest free slope at which a search ends.
	flat = 1e-8
)

// A pair is one step and the change of gradient over it.
type pair struct{ step, change []float64 }

type search struct {
	Options
	f                  Func
	low, high          []float64
	x, grad, direction []float64
	free               []bool
	value              float64
	evaluations        int
	history            []pair
}

func newSearch(f Func, start, low, high []float64, options Options) *search {
	n := len(start)
	s := &search{
		Options: options, f: f, low: low, high: high, evaluations: 1,
		x: slices.Clone(start), grad: make([]float64, n), direction: make([]float64, n), free: make([]bool, n),
	}
	s.MaxEvaluations = cmp.Or(s.MaxEvaluations, 200)
	s.FirstStep = cmp.Or(s.FirstStep, 1)
	s.MaxStep = cmp.Or(s.MaxStep, math.Inf(1))
	for i := range s.x {
		s.x[i] = min(max(s.x[i], low[i]), high[i])
	}
	s.value = f(s.x, s.grad)
	return s
}

// aim sets the quasi-Newton direction over the coordinates that no bound holds,
// and reports whether any of them still slopes.
func (s *search) aim() bool {
	for i, g := range s.grad {
		s.free[i] = (g < 0 || s.x[i] > s.low[i]) && (g > 0 || s.x[i] < s.high[i])
		s.direction[i] = 0
		if s.free[i] {
			s.direction[i] = -g
		}
	}
	steepest := floats.Norm(s.direction, math.Inf(1))
	if !(steepest > flat) {
		return false
	}
	var alpha, curvature [memory]float64
	scale, scaled := s.FirstStep/steepest, false
	for k, p := range slices.Backward(s.history) {
		sy, yy := s.dot(p.step, p.change), s.dot(p.change, p.change)
		if sy <= 1e-10*math.Sqrt(yy*s.dot(p.step, p.step)) {
			continue
		}
		if !scaled {
			scale, scaled = sy/yy, true
		}
		curvature[k], alpha[k] = sy, s.dot(p.step, s.direction)/sy
		s.bend(-alpha[k], p.change)
	}
	floats.Scale(scale, s.direction)
	for k, p := range s.history {
		if curvature[k] > 0 {
			s.bend(alpha[k]-s.dot(p.change, s.direction)/curvature[k], p.step)
		}
	}
	return true
}

func (s *search) dot(a, b []float64) (sum float64) {
	for i, free := range s.free {
		if free {
			sum += a[i] * b[i]
		}
	}
	return sum
}

func (s *search) bend(by float64, along []float64) {
	for i, free := range s.free {
		if free {
			s.direction[i] += by * along[i]
		}
	}
}

// advance searches along the projected direction for a step that meets the weak
// Wolfe conditions, and reports whether it found any decrease.
func (s *search) advance() bool {
	n := len(s.x)
	longest := s.MaxStep / floats.Norm(s.direction, math.Inf(1))
	length, shortened := min(1, longest), false
	var bestX, bestGrad, bestStep []float64
	bestValue := s.value
	for trial := 0; trial < 12 && s.evaluations < s.MaxEvaluations; trial++ {
		x, grad, step := make([]float64, n), make([]float64, n), make([]float64, n)
		for i := range x {
			x[i] = min(max(s.x[i]+length*s.direction[i], s.low[i]), s.high[i])
		}
		slope := floats.Dot(floats.SubTo(step, x, s.x), s.grad)
		if !(slope < 0) {
			length, shortened = length/4, true
			continue
		}
		value := s.f(x, grad)
		s.evaluations++
		if value <= s.value+1e-4*slope && value < bestValue {
			bestX, bestGrad, bestStep, bestValue = x, grad, step, value
			if shortened || length >= longest || floats.Dot(step, grad) >= 0.9*slope {
				break
			}
			length = min(3*length, longest)
			continue
		}
		if bestX != nil || -slope < s.ValueTolerance {
			break
		}
		shrink := -slope / (2 * (value - s.value - slope))
		if !(shrink > 0.1) {
			shrink = 0.1
		}
		length, shortened = length*min(shrink, 0.5), true
	}
	if bestX == nil {
		return false
	}
	if len(s.history) == memory {
		s.history = s.history[1:]
	}
	s.history = append(s.history, pair{bestStep, floats.SubTo(s.grad, bestGrad, s.grad)})
	s.x, s.grad, s.value = bestX, bestGrad, bestValue
	return true
}
