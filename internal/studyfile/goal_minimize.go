package studyfile

import (
	"strconv"

	"example.com/sonde/goal"
	"example.com/sonde/internal/problem"
	"example.com/sonde/study"
)

func init() {
	addGoal("minimize", minimizeKeys{})
	addGoal("maximize", minimizeKeys{maximize: true})
}

type minimizeKeys struct {
	Output string `key:"output" doc:"the output, a formula, or a measure such as superquantile(cost, 0.95); a study with only one output does not need it"`
	constraintKeys
	maximize bool
}

// constraintKeys are those of every goal that optimises.
type constraintKeys struct {
	Constraints []string `key:"constraints" doc:"inequalities such as stress <= 4e4, or probability(stress > yield) <= 0.001"`
}

func (k *minimizeKeys) goal(s *Study, n node) (study.Goal, error) {
	g := goal.Minimize{Output: k.Output, Constraints: k.Constraints, Definitions: s.definitions()}
	err := k.check(s, n, map[string][]string{"output": {k.Output}})
	if k.maximize {
		return goal.Maximize(g), err
	}
	return g, err
}

// check reads each objective and constraint, so that an error names its key.
func (k *constraintKeys) check(s *Study, n node, objectives map[string][]string) error {
	p, err := problem.New(s.Config(s.Budget, s.Seed), s.definitions())
	if err != nil {
		return n.blame(err)
	}
	for _, key := range []string{"output", "minimize", "maximize"} {
		for _, text := range objectives[key] {
			if err := p.AddObjective(text, 1); err != nil {
				return n.child(key).blame(err)
			}
		}
	}
	for _, text := range k.Constraints {
		if err := p.AddConstraint(text); err != nil {
			return n.child("constraints").blame(err)
		}
	}
	for i := range s.Inputs {
		s.Inputs[i].inGoal = p.Uses(s.Inputs[i].Name)
	}
	return nil
}

// definitions returns the constants, then the computed inputs.
func (s *Study) definitions() []goal.Definition {
	var constants, computed []goal.Definition
	for _, input := range s.Inputs {
		if input.Constant() {
			constants = append(constants, goal.Definition{Name: input.Name, Formula: strconv.FormatFloat(input.constant, 'e', -1, 64), Labels: input.Labels})
		} else if input.formula != nil {
			computed = append(computed, goal.Definition{Name: input.Name, Formula: input.formula.String()})
		}
	}
	return append(constants, computed...)
}
