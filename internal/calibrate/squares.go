// Package calibrate estimates the parameters of a known formula by least
// squares, judges the fit, and chooses the runs that tell most about them.
package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"

	"example.com/sonde/internal/num"
)

// Problem is a formula with unknown parameters.
type Problem struct {
	// Model returns the response at physical values x, and writes its derivative in each parameter.
	Model func(x, parameters, gradient []float64) float64
	Names []string
	// Start is a first guess. The bounds may be infinite.
	Start, Low, High []float64
}

// data are finished runs, in physical values.
type data struct {
	x [][]float64
	y []float64
}

// A solution is a local minimum. Its sum of squares is +Inf where the formula is undefined.
type solution struct {
	theta   []float64
	squares float64
}

// linearise writes a row for each run: the formula's slopes, then the residual. It returns the sum of squares.
func (p *Problem) linearise(rows []float64, d data, theta []float64) (squares float64) {
	size := len(theta)
	for i, x := range d.x {
		row := rows[i*(size+1):][:size+1]
		row[size] = d.y[i] - p.Model(x, theta, row[:size])
		squares += row[size] * row[size]
		for k, slope := range row[:size] {
			if !num.Finite(slope) {
				row[k] = 0
			}
		}
	}
	if !num.Finite(squares) {
		return math.Inf(1)
	}
	return squares
}

func general(rows, columns int) blas64.General {
	return blas64.General{Rows: rows, Cols: columns, Stride: columns, Data: make([]float64, rows*columns)}
}

// descend is Levenberg and Marquardt's search, within the bounds. It takes at
// least as many runs as parameters. Each parameter counts in the length of its
// slopes, so no step depends on units.
func (p *Problem) descend(ctx context.Context, d data, start []float64, iterations int) solution {
	if ctx.Err() != nil {
		return solution{start, math.Inf(1)}
	}
	size := len(start)
	s := stepper{Problem: p, system: general(2*size, size), right: general(2*size, 1), lengths: make([]float64, size), work: make([]float64, 64*(size+1))}
	current, trial := general(len(d.y), size+1), general(len(d.y), size+1)
	theta, next, reflections := slices.Clone(start), make([]float64, size), make([]float64, min(len(d.y), size+1))
	p.clamp(theta)
	squares := p.linearise(current.Data, d, theta)
	rounding, damping := 1e-30*floats.Dot(d.y, d.y), 1e-4
	for ; iterations > 0 && squares > rounding && num.Finite(squares) && ctx.Err() == nil; iterations-- {
		lapack64.Geqrf(current, reflections, s.work, len(s.work))
		for growth := 4.0; ; damping, growth = damping*growth, 2*growth {
			if promised := s.step(next, theta, current, damping); !(promised > 1e-11*squares) {
				return solution{theta, squares}
			}
			if after := p.linearise(trial.Data, d, next); after < squares {
				theta, next, current, trial, squares = next, theta, trial, current, after
				damping = max(damping/6, 1e-24)
				break
			}
		}
	}
	return solution{theta, squares}
}

func (p *Problem) clamp(theta []float64) {
	for k, value := range theta {
		theta[k] = min(max(value, p.Low[k]), p.High[k])
	}
}

// A stepper holds the room for the damped equations.
type stepper struct {
	*Problem
	system, right blas64.General
	// lengths are the largest that each parameter's slopes have had lately.
	lengths, work []float64
}

// step writes to next where a damped step from theta leads, given the triangular
// factor of the slopes and residuals. It returns about what the step should gain.
func (s *stepper) step(next, theta []float64, factor blas64.General, damping float64) (promised float64) {
	size := len(theta)
	at := func(i, k int) float64 { return factor.Data[i*factor.Stride+k] }
	clear(s.system.Data)
	clear(s.right.Data)
	pulls := next
	for k := range size {
		s.right.Data[k], s.system.Data[(size+k)*size+k] = at(k, size), math.Sqrt(damping)
		column := blas64.Vector{N: k + 1, Inc: factor.Stride, Data: factor.Data[k:]}
		s.lengths[k] = max(blas64.Nrm2(column), s.lengths[k]/2, 1e-300)
		pulls[k] = blas64.Dot(column, blas64.Vector{N: k + 1, Inc: factor.Stride, Data: factor.Data[size:]}) / s.lengths[k]
		held := theta[k] <= s.Low[k] && pulls[k] <= 0 || theta[k] >= s.High[k] && pulls[k] >= 0
		for i := 0; i <= k && !held; i++ {
			s.system.Data[i*size+k] = at(i, k) / s.lengths[k]
		}
	}
	lapack64.Gels(blas.NoTrans, s.system, s.right, s.work, len(s.work))
	promised = floats.Dot(pulls, s.right.Data[:size])
	for k, move := range s.right.Data[:size] {
		next[k] = theta[k] + move/s.lengths[k]
	}
	s.clamp(next)
	return promised
}

// Differences returns a Model whose derivatives are central differences.
// typical gives each parameter's size, for when it comes near 0.
func Differences(f func(x, parameters []float64) float64, typical []float64) func(x, parameters, gradient []float64) float64 {
	return func(x, parameters, gradient []float64) float64 {
		moved := slices.Clone(parameters)
		for k, value := range parameters {
			step := 6e-6 * cmp.Or(max(math.Abs(value), 1e-3*math.Abs(typical[k])), 1)
			moved[k] = value + step
			up := f(x, moved)
			moved[k] = value - step
			gradient[k], moved[k] = (up-f(x, moved))/(2*step), value
		}
		return f(x, parameters)
	}
}
