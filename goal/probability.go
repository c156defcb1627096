package goal

import (
	"context"
	"errors"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Probability asks for the chance that an output of an expensive simulator passes a threshold.
type Probability struct {
	// Output may be empty if the study has only one.
	Output    string
	Threshold float64
	// Below asks for the chance of an output below the threshold, not above it.
	Below bool
	// Estimator, Confidence, Sided and Width are as in Quantile.
	Estimator  Estimator
	Confidence float64
	Sided      risk.Sided
	Width      Width
}

func (g Probability) tail() tailGoal {
	q, result := tail.Question{Measure: tail.Probability, Sign: 1, Threshold: g.Threshold}, risk.Estimate{Measure: "probability", Above: &g.Threshold}
	if g.Below {
		q.Sign, result.Above, result.Below = -1, nil, &g.Threshold
	}
	return tailGoal{
		name: "probability", output: g.Output, questions: []tail.Question{q}, results: []risk.Estimate{result},
		estimator: g.Estimator, confidence: g.Confidence, sided: g.Sided, width: g.Width,
	}
}

// Check implements study.Goal.
func (g Probability) Check(config study.Config) error {
	if !num.Finite(g.Threshold) {
		return errors.New("the threshold must be a finite number")
	}
	// A probability has no level, and any will do for the check of the other options.
	return g.tail().check(config, risk.Options{Levels: []float64{0.5}})
}

// Propose implements study.Goal.
func (g Probability) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.tail().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Probability) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.tail().assess(ctx, state)
}
