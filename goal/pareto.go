package goal

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/spell"
	"example.com/sonde/study"
)

// Pareto asks for the designs that trade two to four objectives off best: those
// that no other design beats in all of them.
type Pareto struct {
	// Minimize and Maximize list the objectives, each spelt as the Output of a Minimize.
	Minimize, Maximize []string
	// Reference gives, for any of them, the worst value that is still of interest.
	// The default is a little beyond the front's worst.
	Reference map[string]float64
	// Constraints and Definitions are as in Minimize.
	Constraints []string
	Definitions []Definition
}

func (g Pareto) optimisation() optimisation {
	return optimisation{"pareto", g.Minimize, g.Maximize, g.Constraints, g.Definitions, g.Reference}
}

// Check implements study.Goal.
func (g Pareto) Check(config study.Config) error {
	objectives := slices.Concat(g.Minimize, g.Maximize)
	if n := len(objectives); n < 2 || n > front.MaxDim {
		return fmt.Errorf("a pareto goal takes from 2 to %d objectives in minimize and maximize together, not %d", front.MaxDim, n)
	}
	for _, name := range slices.Sorted(maps.Keys(g.Reference)) {
		if !slices.Contains(objectives, name) {
			return fmt.Errorf("the reference names %q, which is no objective%s", name, spell.Hint(name, objectives))
		}
	}
	return g.optimisation().check(config)
}

// Propose implements study.Goal.
func (g Pareto) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.optimisation().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Pareto) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.optimisation().assess(ctx, state)
}
