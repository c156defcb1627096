package studyfile

import (
	"fmt"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simio"
)

// Expand returns the value of every input at a point of the space, as the
// simulator will read it. A computed input may be NaN: see Undefined.
func (s *Study) Expand(point []float64) ([]float64, error) {
	values := make([]float64, len(s.Inputs))
	for _, computed := range []bool{false, true} {
		for i := range s.Inputs {
			switch input := &s.Inputs[i]; {
			case computed != (input.formula != nil):
				continue
			case computed:
				values[i] = input.formula.Eval(values)
			case input.Axis >= 0:
				values[i] = point[input.Axis]
			default:
				values[i] = input.constant
			}
			if round := s.Inputs[i].rounding; round != nil && num.Finite(values[i]) {
				var err error
				if values[i], err = round(values[i]); err != nil {
					return nil, err
				}
			}
		}
	}
	return values, nil
}

// round leaves a value that does not fit its format, which Expand then refuses.
func (s *Study) round(point []float64) {
	for i := range s.Inputs {
		if input := &s.Inputs[i]; input.Axis >= 0 && input.rounding != nil {
			if rounded, err := input.rounding(point[input.Axis]); err == nil {
				point[input.Axis] = rounded
			}
		}
	}
}

// Point picks from the values of every input those that vary.
func (s *Study) Point(values []float64) []float64 {
	if len(values) == s.Space.Dim() {
		return values
	}
	point := make([]float64, s.Space.Dim())
	for i := range s.Inputs {
		if axis := s.Inputs[i].Axis; axis >= 0 {
			point[axis] = values[i]
		}
	}
	return point
}

// Undefined returns why a run cannot be made with these inputs, or nil.
func (s *Study) Undefined(values []float64) error {
	if i := slices.IndexFunc(values, func(value float64) bool { return !num.Finite(value) }); i >= 0 {
		return fmt.Errorf("the formula of the input %s gives %v", s.Inputs[i].Name, values[i])
	}
	return nil
}

// Compute fills in the outputs that are formulas, from the inputs and the outputs that were read.
func (s *Study) Compute(inputs, outputs []float64) error {
	values := append(append(make([]float64, 0, 32), inputs...), outputs...)
	for i := range s.Outputs {
		output := &s.Outputs[i]
		if output.formula == nil {
			continue
		}
		outputs[i] = output.formula.Eval(values)
		if values[len(inputs)+i] = outputs[i]; !num.Finite(outputs[i]) {
			return fmt.Errorf("output %s: its formula gives %v", output.Name, outputs[i])
		}
	}
	return nil
}

// Foregone returns the outputs of a run that needs no simulator, or why it fails without one. Both are nil for a run that must be made.
func (s *Study) Foregone(inputs []float64) ([]float64, error) {
	if err := s.Undefined(inputs); err != nil || s.Simulated() {
		return nil, err
	}
	return s.complete(inputs, make([]float64, len(s.Outputs)))
}

// Results returns the outputs of a run whose commands succeeded, or why it failed all the same.
func (s *Study) Results(files *simio.Folder, inputs []float64) ([]float64, error) {
	if err := files.Judge(s.Simulator.success, s.Simulator.failure); err != nil {
		return nil, err
	}
	outputs := make([]float64, len(s.Outputs))
	if i, err := files.Read(outputs, s.sources); err != nil {
		return nil, fmt.Errorf("output %s: %w", s.Outputs[i].Name, err)
	}
	return s.complete(inputs, outputs)
}

func (s *Study) complete(inputs, outputs []float64) ([]float64, error) {
	if err := s.Compute(inputs, outputs); err != nil {
		return nil, err
	}
	return outputs, nil
}

func (s *Study) placeholders() []simio.Variable {
	var variables []simio.Variable
	for _, input := range s.Inputs {
		variables = append(variables, input.Variable)
	}
	return append(variables, simio.Variable{Name: "run"}, simio.Variable{Name: "seed"}, simio.Variable{Name: simio.StudyDir, Labels: []string{s.Dir}})
}

// Placeholders returns the values that the simulator's templates and commands take for a run.
func Placeholders(inputs []float64, run int, seed uint64) []float64 {
	return append(slices.Clip(inputs), float64(run), float64(seed), 0)
}

// Refresh brings up to date the constant and computed inputs of an earlier run,
// but for those that its simulator was given. NaN marks one that it did not have.
func (s *Study) Refresh(values []float64) {
	for _, computed := range []bool{false, true} {
		for i := range s.Inputs {
			switch input := &s.Inputs[i]; {
			case input.Axis >= 0 || computed != (input.formula != nil) || input.written && num.Finite(values[i]):
			case computed:
				values[i] = input.formula.Eval(values)
			default:
				values[i] = input.constant
			}
		}
	}
}
