// Package goal holds the questions that a study can answer, one file each.
package goal

import (
	"context"
	"fmt"

	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Quantile asks for quantiles of one output of an expensive simulator.
type Quantile struct {
	// Output may be empty if the study has only one.
	Output string
	// Levels are probabilities of the distribution function.
	Levels []float64
	// Criterion is "variance", the default, or "probability".
	Criterion string
	// Estimator defaults to Simulated. The other is reported as the alternative.
	Estimator Estimator
	// Confidence is that of the intervals: 0.95 unless set.
	Confidence float64
	Sided      risk.Sided
	Width      Width
}

var quantileRules = map[string]tail.Rule{"": tail.ByVariance, "variance": tail.ByVariance, "probability": tail.ByProbability}

func (g Quantile) tail() tailGoal {
	t := tailGoal{
		name: "quantile", output: g.Output, rule: quantileRules[g.Criterion],
		estimator: g.Estimator, confidence: g.Confidence, sided: g.Sided, width: g.Width,
	}
	for _, level := range g.Levels {
		t.ask(tail.Question{Measure: tail.Quantile}, "quantile", level, risk.Tail("").At(level))
	}
	return t
}

// Check implements study.Goal.
func (g Quantile) Check(config study.Config) error {
	if _, known := quantileRules[g.Criterion]; !known {
		return fmt.Errorf("the criterion is %q, not variance or probability", g.Criterion)
	}
	return g.tail().check(config, risk.Options{Levels: g.Levels})
}

// Propose implements study.Goal.
func (g Quantile) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.tail().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Quantile) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.tail().assess(ctx, state)
}
