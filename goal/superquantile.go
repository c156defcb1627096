package goal

import (
	"cmp"
	"context"

	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Superquantile asks for the mean of the tail of one output of an expensive simulator.
type Superquantile struct {
	// Output may be empty if the study has only one.
	Output string
	// Levels are probabilities of the distribution function.
	Levels []float64
	// Tail defaults to the upper one for levels from 0.5 up, and the lower one below.
	Tail risk.Tail
	// Estimator, Confidence, Sided and Width are as in Quantile.
	Estimator  Estimator
	Confidence float64
	Sided      risk.Sided
	Width      Width
}

func (g Superquantile) tail() tailGoal {
	t := tailGoal{
		name: "superquantile", output: g.Output,
		estimator: g.Estimator, confidence: g.Confidence, sided: g.Sided, width: g.Width,
	}
	for _, level := range g.Levels {
		t.questions = append(t.questions, levelQuestion(tail.Superquantile, "superquantile", level, g.Tail.At(level)))
	}
	return t
}

// Check implements study.Goal.
func (g Superquantile) Check(config study.Config) error {
	return cmp.Or(checkLevels(g.Levels), g.tail().check(config))
}

// Propose implements study.Goal.
func (g Superquantile) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.tail().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Superquantile) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.tail().assess(ctx, state)
}
