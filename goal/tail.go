package goal

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// farthestLevel is the smallest tail that the tail goals take.
const farthestLevel = 1e-9

// A tailGoal is what the goals that ask about the tail of an expensive simulator share.
type tailGoal struct {
	name, output string
	questions    []question
	rule         tail.Rule
	estimator    Estimator
	confidence   float64
	sided        risk.Sided
	width        Width
}

// A question pairs a measure with the result that reports it.
type question struct {
	tail.Question
	result risk.Estimate
}

func levelQuestion(measure tail.Measure, name string, level float64, side risk.Tail) question {
	q := question{
		Question: tail.Question{Measure: measure, Sign: 1, Mass: 1 - level},
		result:   risk.Estimate{Measure: name, Level: level, Tail: side},
	}
	if side == risk.Lower {
		q.Sign, q.Mass = -1, level
	}
	return q
}

func (g tailGoal) check(config study.Config, options risk.Options) error {
	options.Confidence, options.Sided = g.confidence, g.sided
	if err := options.Check(); err != nil {
		return err
	}
	for _, level := range options.Levels {
		if min(level, 1-level) < 0.999*farthestLevel {
			return fmt.Errorf("the level %v is nearer to 0 or 1 than the limit of %v", level, farthestLevel)
		}
	}
	if !slices.Contains([]Estimator{"", OfMean, Simulated}, g.estimator) {
		return fmt.Errorf("the estimator is %q, not %s or %s", g.estimator, Simulated, OfMean)
	}
	_, err := config.Output(g.output)
	return cmp.Or(checkModelDim(g.name, config), err, g.width.check())
}

func (g tailGoal) propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	if met, err := g.met(ctx, state); met || err != nil {
		return nil, err
	}
	g, state, err := g.untied(ctx, state)
	if err != nil {
		return nil, err
	}
	var plan study.Plan
	for _, q := range g.questions {
		plan.Spread = max(plan.Spread, q.Spread(state.Space.Dim()))
		plan.Criteria = append(plan.Criteria, func() (study.Criterion, error) {
			output, _ := state.Output(g.output)
			surrogate, err := state.Hedge(ctx, output)
			if err != nil {
				return nil, err
			}
			return tail.Criterion(ctx, state, surrogate, q.Question, g.rule)
		})
	}
	if state.Stochastic {
		// Noise may be large where the response is not, so one run in three fills the space.
		plan.Criteria = append(slices.Repeat(plan.Criteria, 2), func() (study.Criterion, error) { return nil, nil })
	}
	if state.Counts.Failed > 0 {
		// Doubt about where the simulator fails widens the interval, so some runs go to settle it.
		boundary := func() (study.Criterion, error) { return tail.Boundary(ctx, state) }
		plan.Criteria = append(slices.Repeat(plan.Criteria, 3), boundary)
	}
	return state.Choose(ctx, n, plan)
}
