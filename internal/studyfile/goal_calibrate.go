package studyfile

import (
	"math"
	"slices"
	"sync"

	"example.com/sonde/goal"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/num"
	"example.com/sonde/study"
)

func init() { addGoal("calibrate", calibrateKeys{}) }

type calibrateKeys struct {
	Output     outputName `key:"output" doc:"the output, which a study with only one does not need"`
	Model      string     `key:"model,required" doc:"the output's formula in the inputs and the parameters, such as \"a * exp(-k * t)\""`
	Parameters node       `key:"parameters,required" doc:"the unknowns of the model, as in [\"a\", \"k\"] or { a = 2, k = { min = 0, max = 5 } }"`
	intervalKeys
}

type parameterKeys struct {
	Start *float64 `key:"start" doc:"a first guess"`
	Min   float64  `key:"min" doc:"the smallest value possible"`
	Max   float64  `key:"max" doc:"the largest value possible"`
}

func (k *calibrateKeys) goal(s *Study, n node) (study.Goal, error) {
	parameters, err := readParameters(k.Parameters)
	if err != nil {
		return nil, err
	}
	variables := s.variables()[:len(s.Inputs)]
	for _, p := range parameters {
		if slices.ContainsFunc(variables, func(v formula.Variable) bool { return v.Name == p.Name }) {
			return nil, k.Parameters.errorf("%s is already the name of an input or a parameter", p.Name)
		}
		variables = append(variables, formula.Variable{Name: p.Name})
	}
	model, err := formula.Parse(k.Model, variables)
	if err != nil {
		return nil, n.child("model").blame(err)
	}
	for _, p := range parameters {
		if !slices.Contains(model.Names(), p.Name) {
			return nil, k.Parameters.errorf("%s cannot be identified, since the model does not use it", p.Name)
		}
	}
	return goal.Calibrate{Output: string(k.Output), Gradient: s.withParameters(model, len(variables)), Parameters: parameters, Confidence: float64(k.Confidence), Sided: k.Sided}, nil
}

// withParameters evaluates a formula of size variables: the inputs, then the parameters.
func (s *Study) withParameters(model *formula.Formula, size int) func(x, parameters, gradient []float64) float64 {
	scratch := sync.Pool{New: func() any { return new(make([]float64, 2*size)) }}
	return func(x, parameters, gradient []float64) float64 {
		inputs, err := s.Expand(x)
		if err != nil {
			return math.NaN()
		}
		room := scratch.Get().(*[]float64)
		defer scratch.Put(room)
		values, slopes := append(append((*room)[:0], inputs...), parameters...), (*room)[size:]
		value := model.Gradient(values, slopes)
		copy(gradient, slopes[len(inputs):])
		return value
	}
}

// readParameters takes a list of names, or a table of their guesses and bounds.
func readParameters(table node) (parameters []goal.Parameter, err error) {
	if _, detailed := table.value.(map[string]any); !detailed {
		for _, item := range table.items() {
			name, err := item.word(nil)
			if err != nil {
				return nil, table.wrongType(`a list of names or a table, as in ["a", "k"] or { a = 2, k = { min = 0, max = 5 } }`)
			}
			parameters = append(parameters, goal.Parameter{Name: name, Start: 1})
		}
		return parameters, nil
	}
	names, _ := table.names()
	for _, name := range names {
		p, err := readParameter(table.child(name))
		if err != nil {
			return nil, err
		}
		p.Name = name
		parameters = append(parameters, p)
	}
	return parameters, nil
}

func readParameter(n node) (p goal.Parameter, err error) {
	keys := parameterKeys{Min: math.Inf(-1), Max: math.Inf(1)}
	switch value := n.value.(type) {
	case map[string]any:
		err = n.decode(&keys)
	case int64, float64:
		keys.Start = new(float64)
		*keys.Start, err = n.number()
	default:
		bounds, _ := value.([]any)
		if len(bounds) != 2 {
			return p, n.wrongType("a first guess, [min, max], or a table such as { start = 2, min = 0, max = 5 }")
		}
		if keys.Min, err = n.items()[0].number(); err == nil {
			keys.Max, err = n.items()[1].number()
		}
	}
	p = goal.Parameter{Start: 1, Min: keys.Min, Max: keys.Max}
	switch {
	case err != nil:
		return p, err
	case p.Min >= p.Max:
		return p, n.errorf("its min of %v must be below its max of %v; write a known value into the model", p.Min, p.Max)
	case keys.Start != nil && (*keys.Start < p.Min || *keys.Start > p.Max):
		return p, n.errorf("its start of %v lies outside its bounds", *keys.Start)
	case keys.Start != nil:
		p.Start = *keys.Start
	case num.Finite(p.Max - p.Min):
		p.Start = (p.Min + p.Max) / 2
	}
	return p, nil
}
