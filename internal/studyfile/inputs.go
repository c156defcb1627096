package studyfile

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode"

	"example.com/sonde/dist"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/spell"
	"example.com/sonde/space"
)

// Input is an entry of [inputs]: it varies, is computed, or is constant.
type Input struct {
	simio.Variable
	// Axis is the input's position in the space, or −1 if it does not vary.
	Axis int
	// Definition spells the entry in one way, so that an edit can be noticed.
	Definition string

	law      dist.Law
	formula  *formula.Formula
	constant float64
	rounding simio.Rounding
	// written says that a template or command has the input.
	written bool
	// inGoal says that an objective or a constraint has it.
	inGoal bool
}

// Constant reports whether the input is the same in every run.
func (in Input) Constant() bool { return in.Axis < 0 && in.formula == nil }

type formulaKeys struct {
	Formula string `key:"formula,required" doc:"a formula of the inputs and, for an output, of other outputs"`
}

type constantKeys struct {
	Value node `key:"value,required" doc:"the number or text that every run gets"`
}

type listKeys struct {
	Values  node      `key:"values,required" doc:"the numbers or texts that the input can take"`
	Weights []float64 `key:"weights" doc:"their relative chances, equal unless set"`
}

func (s *Study) readInputs(table node) error {
	names, err := s.entries(table)
	if err != nil {
		return err
	}
	var varying []space.Input
	for _, name := range names {
		n := table.child(name)
		input := Input{Variable: simio.Variable{Name: name}, Axis: -1, Definition: canonical(n.value)}
		law, err := s.readInput(n, &input)
		if problem, ok := errors.AsType[*dist.ParameterError](err); ok {
			return n.child(problem.Parameter).errorf("%s", problem.Problem)
		} else if err != nil {
			return err
		}
		if law != nil {
			input.Axis, input.law = len(varying), law
			varying = append(varying, space.Input{Name: name, Law: law, Labels: input.Labels, Chosen: !n.has("law") && !n.has("weights")})
			if _, err := space.New(varying[input.Axis]); err != nil {
				return n.blame(err)
			}
		}
		s.Inputs = append(s.Inputs, input)
	}
	if s.Space, err = space.New(varying...); err != nil {
		return table.blame(err)
	}
	formulas, err := readFormulas(table, names, s.variables(), 0)
	for i, f := range formulas {
		s.Inputs[i].formula = f
	}
	return err
}

// readInput returns no law for an input that does not vary.
func (s *Study) readInput(n node, input *Input) (dist.Law, error) {
	if _, ok := n.value.(map[string]any); !ok {
		return nil, n.wrongType("a table, such as { min = 0, max = 1 } or { value = 2.5 }")
	}
	switch {
	case n.has("formula"):
		return nil, nil
	case n.has("value"):
		var keys constantKeys
		if err := n.decode(&keys); err != nil {
			return nil, err
		}
		values, err := readValues([]node{keys.Value}, input)
		if err == nil {
			input.constant = values[0]
		}
		return nil, err
	case n.has("values"):
		var keys listKeys
		if err := n.decode(&keys); err != nil {
			return nil, err
		}
		values, err := readValues(keys.Values.items(), input)
		if err != nil {
			return nil, err
		}
		return dist.Values(values, keys.Weights)
	case !n.has("law"):
		if err := checkLawlessKeys(n); err != nil {
			return nil, err
		}
	}
	return s.readLaw(n, input)
}

// checkLawlessKeys explains an entry that is of no kind, where "unknown key" would mislead.
func checkLawlessKeys(n node) error {
	names, _ := n.names()
	known := []string{"law", "min", "max", "type", "value", "values", "formula"}
	if _, word := n.child("scale").value.(string); word {
		known = append(known, "scale")
	}
	strays := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) })
	parameters := []string{"mean", "sd", "mode", "shape", "scale", "location", "weights"}
	for _, name := range strays {
		if !slices.Contains(parameters, name) {
			return n.child(name).errorf("unknown key %q%s", name, spell.Hint(name, known))
		}
	}
	if len(strays) > 0 {
		return n.errorf("%q needs a law, such as law = \"normal\"", strays[0])
	}
	return nil
}

// readValues takes all numbers or all texts. Texts become the input's labels, and their indices its values.
func readValues(items []node, input *Input) ([]float64, error) {
	values, listed := make([]float64, len(items)), map[string]bool{}
	for i, item := range items {
		if _, text := items[0].value.(string); !text {
			var err error
			if values[i], err = item.number(); err != nil || math.IsInf(values[i], 0) {
				return nil, item.wrongType("a finite number")
			}
			continue
		}
		label, err := item.word(nil)
		switch {
		case err != nil:
			return nil, err
		case strings.ContainsFunc(label, unicode.IsControl):
			return nil, item.errorf("%q has a line break or another control character", label)
		case listed[label]:
			return nil, item.errorf("%q is listed twice", label)
		case i == maxLabels:
			return nil, item.errorf("it lists more than the limit of %d texts", maxLabels)
		}
		input.Labels, values[i], listed[label] = append(input.Labels, label), float64(i), true
	}
	return values, nil
}

// variables are the inputs and then the outputs read so far, as formulas see them.
func (s *Study) variables() []formula.Variable {
	var variables []formula.Variable
	for _, input := range s.Inputs {
		variables = append(variables, formula.Variable(input.Variable))
	}
	return append(variables, formula.Variables(s.outputNames()...)...)
}

// readFormulas returns the formula, or nil, of each entry of a table. The entries are the variables from first on.
func readFormulas(table node, names []string, variables []formula.Variable, first int) ([]*formula.Formula, error) {
	formulas, scope := make([]*formula.Formula, len(names)), formula.NewScope(variables)
	for i, name := range names {
		n := table.child(name)
		if !n.has("formula") {
			continue
		}
		var keys formulaKeys
		err := n.decode(&keys)
		if err != nil {
			return nil, err
		}
		if formulas[i], err = scope.Parse(keys.Formula); err != nil {
			return nil, n.child("formula").blame(err)
		}
		for _, used := range formulas[i].Uses() {
			if name := variables[used].Name; used >= first+i && table.child(name).has("formula") {
				return nil, n.child("formula").errorf("it uses %s, which is not computed yet: a formula can use only the formulas above it", name)
			}
		}
	}
	return formulas, nil
}

func (s *Study) warnOfUnusedInputs(table node) {
	if s.ByHand() {
		return
	}
	used := make([]bool, len(s.Inputs)+len(s.Outputs))
	note := func(f *formula.Formula) {
		if f != nil {
			for _, i := range f.Uses() {
				used[i] = true
			}
		}
	}
	for _, input := range s.Inputs {
		note(input.formula)
	}
	for _, output := range s.Outputs {
		note(output.formula)
	}
	var unused []string
	for i, input := range s.Inputs {
		if input.Axis >= 0 && !used[i] && !input.written && !input.inGoal {
			unused = append(unused, input.Name)
		}
	}
	const shown = 10
	for _, name := range unused[:min(shown, len(unused))] {
		s.Warnings = append(s.Warnings, table.child(name).errorf("no template, command or formula uses it").Error())
	}
	if len(unused) > shown {
		s.Warnings = append(s.Warnings, table.errorf("nothing uses %d more of them", len(unused)-shown).Error())
	}
}
