package goal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

const (
	// farthestLevel is the smallest tail that the tail goals take.
	farthestLevel = 1e-9
	// mostQuestions bounds the levels times the measures.
	mostQuestions = 100
	// auditEvery is the number of runs of which one may check the inside of the tail.
	auditEvery = 5
)

// A tailGoal is what the goals that ask about the tail of an expensive simulator share.
type tailGoal struct {
	name, output string
	// results has the blank result of each question.
	questions  []tail.Question
	results    []risk.Estimate
	rule       tail.Rule
	estimator  Estimator
	confidence float64
	sided      risk.Sided
	width      Width
}

// ask adds a question about a level.
func (g *tailGoal) ask(q tail.Question, name string, level float64, side risk.Tail) {
	if q.Sign, q.Mass = 1, 1-level; side == risk.Lower {
		q.Sign, q.Mass = -1, level
	}
	g.questions, g.results = append(g.questions, q), append(g.results, risk.Estimate{Measure: name, Level: level, Tail: side})
}

func (g tailGoal) check(config study.Config, options risk.Options) error {
	options.Confidence, options.Sided = g.confidence, g.sided
	if err := options.Check(); err != nil {
		return err
	}
	if len(g.questions) > mostQuestions {
		return fmt.Errorf("the levels and measures make %d questions, and the limit is %d", len(g.questions), mostQuestions)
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
	output, _ := state.Output(g.output)
	modelled, questions, _ := tail.Untie(state, output, g.questions)
	subject := sync.OnceValues(func() (*tail.Subject, error) {
		surrogate, err := modelled.Hedge(ctx, output)
		if err != nil {
			return nil, err
		}
		return tail.NewSubject(ctx, modelled, surrogate)
	})
	var plan study.Plan
	for round := range auditEvery {
		for _, q := range questions {
			q.Audit = round == auditEvery-1
			plan.Spread = max(plan.Spread, q.Spread(state.Space.Dim()))
			plan.Criteria = append(plan.Criteria, func() (study.Criterion, error) {
				s, err := subject()
				if err != nil {
					return nil, err
				}
				return s.Criterion(q, g.rule)
			})
		}
	}
	if state.Stochastic {
		// Noise may be large where the response is not, so one run in three fills the space.
		plan.Criteria = interleaved(plan.Criteria, 2, func() (study.Criterion, error) { return nil, nil })
	}
	if state.Counts.Failed > 0 {
		// Doubt about where the simulator fails widens the interval, so some runs go to settle it.
		plan.Criteria = interleaved(plan.Criteria, 3, func() (study.Criterion, error) { return tail.Boundary(ctx, state) })
	}
	return state.Choose(ctx, n, plan)
}

// interleaved returns a cycle of the turns in which another follows each group of so many.
func interleaved[T any](turns []T, size int, other T) (all []T) {
	for group := range slices.Chunk(slices.Repeat(turns, size), size) {
		all = append(append(all, group...), other)
	}
	return all
}
