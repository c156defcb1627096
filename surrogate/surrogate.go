// Package surrogate models a table of runs: named inputs, which may be listed,
// and several outputs, each with its own model from package kriging. It is what
// 'sonde fit' saves, and what 'sonde predict' and 'sonde sensitivity' load.
//
// A point is a []float64 with one value for each input. That of a listed input
// is an index into its labels. Methods panic on a point of another length.
package surrogate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/kriging"
)

// Limits on a table, beside those of package kriging.
const (
	MaxOutputs = 1000
	// MaxValues bounds runs × (coordinates + outputs).
	MaxValues = 25_000_000
	// MaxCells bounds runs × coordinates × outputs.
	MaxCells = 50_000_000
	// MaxPairs bounds outputs × the square of the runs that are fitted exactly. A pair takes 4 bytes in each averaged process.
	MaxPairs = 1_000_000_000
)

// A Table is runs to fit.
type Table struct {
	// Inputs need only their names and labels. Fit finds the rest, and keeps a Law that is set.
	Inputs []Input
	Points [][]float64
	// Outputs have a value for each point.
	Outputs []Column
}

// A Column is one output of all runs.
type Column struct {
	Name   string
	Values []float64
	// NoiseVariances is nil, or gives each run's known noise.
	NoiseVariances []float64
}

// A Model predicts outputs from inputs. It is safe for concurrent use.
type Model struct {
	Inputs  []Input
	Outputs []Output
	// Dependent names some inputs that are not independent, or is empty.
	Dependent []string

	cloud func() *cloud
}

// An Output is the model of one output. Kriging takes points as Model.Coordinates gives them.
type Output struct {
	Name    string
	Kriging *kriging.Model
}

// Fit models each output of a table. The options' Ranges has one entry for each
// input, and the table gives the known noise.
func Fit(ctx context.Context, t Table, options kriging.Options) (*Model, error) {
	m := &Model{Inputs: slices.Clone(t.Inputs)}
	if err := t.check(options); err != nil {
		return nil, err
	}
	// Parameters that a user names or compares are those of the inputs as they are.
	free := !options.Plain && options.Ranges == nil && len(options.Kernels) != 1 && options.Estimator == kriging.Penalized
	var ranges []kriging.Bounds
	for k := range m.Inputs {
		m.Inputs[k].survey(num.Column(t.Points, k), free)
		if options.Ranges != nil {
			ranges = append(ranges, slices.Repeat(options.Ranges[k:k+1], m.Inputs[k].width())...)
		}
	}
	options.Ranges = ranges
	if err := m.fitOutputs(ctx, t, options); err != nil {
		return nil, err
	}
	m.Dependent = dependent(m.Inputs, t.Points)
	m.cloud = sync.OnceValue(m.newCloud)
	return m, nil
}

func (m *Model) fitOutputs(ctx context.Context, t Table, options kriging.Options) error {
	x, progress, count := m.Coordinates(t.Points), parallel.NewMeter(options.Progress), len(t.Outputs)
	m.Outputs = make([]Output, count)
	errs := make([]error, count)
	fit := func(j int) {
		own, output, told := options, t.Outputs[j], 0.0
		own.NoiseVariances, own.Progress = output.NoiseVariances, func(share float64) {
			progress.Advance((share - told) / float64(count))
			told = share
		}
		fitted, err := kriging.Fit(ctx, x, output.Values, own)
		if m.Outputs[j] = (Output{output.Name, fitted}); err != nil {
			errs[j] = fmt.Errorf("output %q: %w", output.Name, err)
		}
	}
	atOnce := 64
	if len(x) > 500 {
		// One such fit uses every core, and much memory.
		atOnce = 1
	}
	for first := 0; first < count && cmp.Or(errs...) == nil; first += atOnce {
		parallel.For(min(atOnce, count-first), func(j int) { fit(first + j) })
	}
	return cmp.Or(errs...)
}

// CheckSize says which limit a table is past, if any. inputs counts each label of a
// listed one, and exactLimit is that of kriging.Options.
func CheckSize(runs, inputs, outputs, exactLimit int) error {
	exact := int64(min(runs, cmp.Or(exactLimit, kriging.DefaultExactLimit), kriging.MaxExactLimit))
	switch {
	case inputs > kriging.MaxInputs:
		return fmt.Errorf("a model takes at most %d inputs, counting each label of a listed one, and there are %d", kriging.MaxInputs, inputs)
	case outputs > MaxOutputs:
		return fmt.Errorf("a model takes at most %d outputs, not %d", MaxOutputs, outputs)
	case runs > kriging.MaxRuns:
		return fmt.Errorf("there are more than the limit of %d runs", kriging.MaxRuns)
	case runs*(inputs+outputs) > MaxValues:
		return fmt.Errorf("rows × columns are more than the limit of %d", MaxValues)
	case int64(runs)*int64(inputs)*int64(outputs) > MaxCells:
		return fmt.Errorf("runs × inputs × outputs are more than the limit of %d", MaxCells)
	case exact*exact*int64(outputs) > MaxPairs:
		return fmt.Errorf("the limit for %d runs is %d outputs in one model, and there are %d", exact, MaxPairs/exact/exact, outputs)
	}
	return nil
}

func (t *Table) check(options kriging.Options) error {
	switch {
	case len(t.Points) == 0 || len(t.Inputs) == 0 || len(t.Outputs) == 0:
		return errors.New("a table needs a run, an input and an output")
	case options.Ranges != nil && len(options.Ranges) != len(t.Inputs):
		return fmt.Errorf("%d ranges for %d inputs", len(options.Ranges), len(t.Inputs))
	}
	if err := CheckSize(len(t.Points), dim(t.Inputs), len(t.Outputs), options.ExactLimit); err != nil {
		return err
	}
	for i, point := range t.Points {
		if len(point) != len(t.Inputs) {
			return fmt.Errorf("run %d has %d inputs, not %d", i+1, len(point), len(t.Inputs))
		}
		for k := range t.Inputs {
			if err := t.Inputs[k].Check(point[k]); err != nil {
				return fmt.Errorf("run %d: %w", i+1, err)
			}
		}
	}
	return nil
}

func dim(inputs []Input) (d int) {
	for k := range inputs {
		d += inputs[k].width()
	}
	return d
}

// Coordinates returns points as the outputs' models take them. A listed input
// has a coordinate of 0 or 1 for each label, and a logarithmic one its logarithm.
// If there is neither, the result is points itself.
func (m *Model) Coordinates(points [][]float64) [][]float64 {
	if !slices.ContainsFunc(m.Inputs, func(in Input) bool { return in.Labels != nil || in.Logarithmic }) {
		return points
	}
	d := dim(m.Inputs)
	coordinates, cells := make([][]float64, len(points)), make([]float64, 0, d*len(points))
	for i, point := range points {
		for k, value := range point {
			cells = m.Inputs[k].appendCoordinates(cells, value)
		}
		coordinates[i] = slices.Clip(cells[i*d:])
	}
	return coordinates
}

// Predict returns the mean and the variance of a new run's output at each
// point. The variance includes any noise that was estimated.
func (m *Model) Predict(output int, points [][]float64) (mean, variance []float64) {
	return m.Outputs[output].Kriging.PredictRuns(m.Coordinates(points))
}

// Mean returns the predicted output at each point, much faster than Predict.
func (m *Model) Mean(output int, points [][]float64) []float64 {
	return m.Outputs[output].Kriging.Mean(m.Coordinates(points))
}

// Gradient returns the derivative of an output's mean in each input. That in a listed input is 0.
func (m *Model) Gradient(output int, point []float64) []float64 {
	byCoordinate, _ := m.Outputs[output].Kriging.Gradient(m.Coordinates([][]float64{point})[0])
	gradient, at := make([]float64, len(point)), 0
	for k, in := range m.Inputs {
		if in.Logarithmic {
			gradient[k] = byCoordinate[at] / math.Hypot(point[k], in.knee())
		} else if in.Labels == nil {
			gradient[k] = byCoordinate[at]
		}
		at += in.width()
	}
	return gradient
}
