package goal

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/sonde/internal/tail"
	"example.com/sonde/kriging"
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

func checkLevels(levels []float64) error {
	if len(levels) == 0 {
		return fmt.Errorf("the goal needs a level, such as 0.99")
	}
	for _, level := range levels {
		if !(level > 0 && level < 1) {
			return fmt.Errorf("the level %v is not a probability between 0 and 1, such as 0.99", level)
		}
		if min(level, 1-level) < 0.999*farthestLevel {
			return fmt.Errorf("the level %v is nearer to 0 or 1 than the limit of %v", level, farthestLevel)
		}
	}
	return nil
}

func (g tailGoal) check(config study.Config) error {
	switch d := config.Space.ModelDim(); {
	case d > kriging.MaxInputs:
		return fmt.Errorf("a %s goal takes at most %d inputs, counting each label as one, not %d", g.name, kriging.MaxInputs, d)
	case g.confidence != 0 && !(g.confidence >= 0.5 && g.confidence < 1):
		return fmt.Errorf("the confidence %v is not from 0.5 to below 1, such as 0.95", g.confidence)
	case !slices.Contains([]risk.Sided{"", risk.Both, risk.UpperOnly, risk.LowerOnly}, g.sided):
		return fmt.Errorf("sided is %q, not both, upper or lower", g.sided)
	case !slices.Contains([]Estimator{"", OfMean, Simulated}, g.estimator):
		return fmt.Errorf("the estimator is %q, not %s or %s", g.estimator, OfMean, Simulated)
	}
	_, err := config.Output(g.output)
	return cmp.Or(err, g.width.check())
}

func (g tailGoal) propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	var plan study.Plan
	for _, q := range g.questions {
		plan.Spread = max(plan.Spread, q.Spread(state.Space.Dim()))
		plan.Criteria = append(plan.Criteria, func() (study.Criterion, error) {
			output, _ := state.Output(g.output)
			surrogate, err := state.Surrogate(ctx, output)
			if err != nil {
				return nil, err
			}
			return tail.Criterion(ctx, state, surrogate, q.Question, g.rule)
		})
	}
	return state.Choose(ctx, n, plan)
}

// Estimator says which of two estimates of a measure is reported first.
type Estimator string

const (
	// OfMean is the measure of the kriging mean.
	OfMean Estimator = "mean"
	// Simulated is the mean of the measure over conditional simulations.
	Simulated Estimator = "simulation"
)

func (g tailGoal) assess(ctx context.Context, state *study.State) (study.Answer, error) {
	answer := study.Answer{Goal: g.name}
	if state.Counts.Done < 3 {
		return answer, nil
	}
	output, _ := state.Output(g.output)
	surrogate, err := state.Ensemble(ctx, output)
	if err != nil {
		return answer, err
	}
	confidence := cmp.Or(g.confidence, risk.DefaultConfidence)
	below, above := g.sided.Misses(confidence)
	for _, q := range g.questions {
		found, err := tail.Assess(ctx, state, surrogate, q.Question, below, above)
		if err != nil {
			return answer, err
		}
		e := q.result
		e.Output, e.Low, e.High, e.Confidence = state.Outputs[output], found.Low, found.High, confidence
		first := risk.Alternative{Method: "kriging mean", Value: found.OfMean}
		second := risk.Alternative{Method: "conditional simulations", Value: found.Expected}
		if g.estimator != OfMean {
			first, second = second, first
		}
		e.Method, e.Value, e.Alternative = first.Method, first.Value, &second
		answer.Results = append(answer.Results, e)
	}
	return answer, nil
}
