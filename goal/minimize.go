package goal

import (
	"context"
	"math"

	"example.com/sonde/internal/optimise"
	"example.com/sonde/internal/problem"
	"example.com/sonde/study"
)

// Minimize asks for the values of the space's Chosen inputs that make an
// objective least. The other inputs are random.
type Minimize struct {
	// Output is an output's name, a formula of inputs and outputs, or a measure
	// of one over the random inputs, such as "superquantile(cost, 0.95)". Without
	// a measure it stands for its mean. It may be empty if the study has one output.
	Output string
	// Constraints are inequalities, such as "stress <= 4e4" or "probability(stress > yield) <= 0.00135".
	Constraints []string
	// Definitions name what the formulas use beyond the inputs and outputs.
	Definitions []Definition
}

// Definition is a constant or a computed input. Its Formula uses the inputs and
// earlier definitions. With Labels, its value is an index into them.
type Definition = problem.Definition

// Maximize is Minimize for the greatest objective.
type Maximize Minimize

func (g Minimize) optimisation() optimisation {
	return optimisation{name: "minimize", least: []string{g.Output}, constraints: g.Constraints, definitions: g.Definitions}
}

func (g Maximize) optimisation() optimisation {
	return optimisation{name: "maximize", greatest: []string{g.Output}, constraints: g.Constraints, definitions: g.Definitions}
}

// Check implements study.Goal.
func (g Minimize) Check(config study.Config) error { return g.optimisation().check(config) }

// Propose implements study.Goal.
func (g Minimize) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.optimisation().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Minimize) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.optimisation().assess(ctx, state)
}

// Check implements study.Goal.
func (g Maximize) Check(config study.Config) error { return g.optimisation().check(config) }

// Propose implements study.Goal.
func (g Maximize) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.optimisation().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Maximize) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.optimisation().assess(ctx, state)
}

// An optimisation is what the goals that seek best inputs share.
type optimisation struct {
	name                         string
	least, greatest, constraints []string
	definitions                  []Definition
	reference                    map[string]float64
}

func (o optimisation) search(config study.Config) (s optimise.Search, err error) {
	if s.Problem, err = problem.New(config, o.definitions); err != nil {
		return s, err
	}
	for side, texts := range [][]string{o.least, o.greatest} {
		for _, text := range texts {
			if err := s.AddObjective(text, float64(1-2*side)); err != nil {
				return s, err
			}
			reference, given := o.reference[text]
			if !given {
				reference = math.NaN()
			}
			if err := s.AddReference(reference); err != nil {
				return s, err
			}
		}
	}
	for _, text := range o.constraints {
		if err := s.AddConstraint(text); err != nil {
			return s, err
		}
	}
	return s, checkModels(o.name, config, len(s.Terms()))
}

func (o optimisation) check(config study.Config) error {
	_, err := o.search(config)
	return err
}

// kept returns the study's search, which is read only once.
func (o optimisation) kept(state *study.State) (s *optimise.Search, err error) {
	type key struct{}
	if s = study.Memo[optimise.Search](state, key{}); s.Problem == nil {
		*s, err = o.search(state.Config)
	}
	return s, err
}

func (o optimisation) propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	s, err := o.kept(state)
	if err != nil {
		return nil, err
	}
	return s.Propose(ctx, state, n)
}

func (o optimisation) assess(ctx context.Context, state *study.State) (study.Answer, error) {
	s, err := o.kept(state)
	if err != nil {
		return study.Answer{}, err
	}
	answer, err := s.Assess(ctx, state)
	answer.Goal = o.name
	return answer, err
}
