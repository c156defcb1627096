// Package formula evaluates users' formulas in float64, at one point or on a
// block of points. A condition is 1 where it holds and 0 where it does not.
// Where a formula is undefined it is NaN, and so is a comparison with it.
package formula

import (
	"math"
	"slices"
	"sync"
)

// Variable is a name that a formula can use. Its value is the coordinate that
// has the same position in a point.
type Variable struct {
	Name string
	// Labels are the strings of a listed input, whose value is an index into them.
	Labels []string
}

// Variables returns variables that are plain numbers.
func Variables(names ...string) []Variable {
	variables := make([]Variable, len(names))
	for i, name := range names {
		variables[i].Name = name
	}
	return variables
}

// Formula is a parsed formula. It is safe for concurrent use.
type Formula struct {
	text string
	// The steps run in order, each on the values of earlier ones.
	steps   []step
	result  int
	uses    []int
	names   []string
	scratch sync.Pool
}

// A step applies op to earlier steps. Without an op it is a variable, or a
// constant if variable is negative.
type step struct {
	op       *operation
	args     [3]int
	variable int
	constant float64
}

// String returns the formula as it was written.
func (f *Formula) String() string { return f.text }

// Uses returns the positions of the variables that the formula uses, in order of appearance.
func (f *Formula) Uses() []int { return slices.Clone(f.uses) }

// Names returns the names of the variables that Uses gives.
func (f *Formula) Names() []string { return slices.Clone(f.names) }

// shortFormula is the number of steps whose values fit on the stack.
const shortFormula = 48

// Eval returns the value at x.
func (f *Formula) Eval(x []float64) float64 {
	var buffer [shortFormula]float64
	return f.run(buffer[:0], x)[f.result]
}

// run appends the value of each step at x.
func (f *Formula) run(values, x []float64) []float64 {
	for i := range f.steps {
		switch s := &f.steps[i]; {
		case s.op != nil:
			values = append(values, s.op.value(values[s.args[0]], values[s.args[1]], values[s.args[2]]))
		case s.variable >= 0:
			values = append(values, x[s.variable])
		default:
			values = append(values, s.constant)
		}
	}
	return values
}

// Gradient returns the value at x, and writes to grad, which is as long as x,
// the exact derivative with respect to each variable.
func (f *Formula) Gradient(x, grad []float64) float64 {
	var buffer, slopeBuffer [shortFormula]float64
	values := f.run(buffer[:0], x)
	slopes := append(slopeBuffer[:0], make([]float64, len(values))...)
	slopes[f.result] = 1
	clear(grad)
	for i := f.result; i >= 0; i-- {
		// Zeros are skipped so that a branch not taken may be undefined.
		switch s := &f.steps[i]; {
		case slopes[i] == 0:
		case s.op != nil && s.op.slopes != nil:
			for k, partial := range s.op.slopes(values[s.args[0]], values[s.args[1]], values[i]) {
				if partial != 0 {
					slopes[s.args[k]] += slopes[i] * partial
				}
			}
		case s.op == nil && s.variable >= 0:
			grad[s.variable] += slopes[i]
		}
	}
	return values[f.result]
}

// ParameterGradient takes the last variables for parameters with the given
// values. It returns their derivatives as a function of the other variables,
// all NaN where the formula is undefined.
func (f *Formula) ParameterGradient(values []float64) func(x, grad []float64) {
	return func(x, grad []float64) {
		var pointBuffer, slopeBuffer [shortFormula]float64
		point := append(append(pointBuffer[:0], x...), values...)
		slopes := append(slopeBuffer[:0], point...)
		undefined := math.IsNaN(f.Gradient(point, slopes))
		for k := range grad {
			if grad[k] = slopes[len(x)+k]; undefined {
				grad[k] = math.NaN()
			}
		}
	}
}

// EvalColumns fills dst from one column for each variable. Unused columns may be nil.
func (f *Formula) EvalColumns(dst []float64, columns [][]float64) {
	const size = 128
	scratch, _ := f.scratch.Get().(*[][size]float64)
	if scratch == nil {
		scratch = new(make([][size]float64, len(f.steps)))
		for i, s := range f.steps {
			for j := range size {
				(*scratch)[i][j] = s.constant
			}
		}
	}
	defer f.scratch.Put(scratch)
	blocks := *scratch
	for start := 0; start < len(dst); start += size {
		n := min(size, len(dst)-start)
		for i, s := range f.steps {
			if s.op != nil {
				s.op.apply(blocks[i][:n], blocks[s.args[0]][:n], blocks[s.args[1]][:n], blocks[s.args[2]][:n])
			} else if s.variable >= 0 {
				copy(blocks[i][:n], columns[s.variable][start:])
			}
		}
		copy(dst[start:], blocks[f.result][:n])
	}
}
