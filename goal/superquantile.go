package goal

import (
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
	// Bregman lists the measures wanted. It defaults to risk.Classical.
	Bregman []risk.Generator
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
	if len(g.Bregman) == 0 {
		g.Bregman = []risk.Generator{risk.Classical}
	}
	for _, level := range g.Levels {
		for _, generator := range g.Bregman {
			t.ask(tail.Question{Measure: tail.Superquantile, Generator: generator}, generator.Name, level, g.Tail.At(level))
		}
	}
	return t
}

// Check implements study.Goal.
func (g Superquantile) Check(config study.Config) error {
	return g.tail().check(config, risk.Options{Levels: g.Levels, Tail: g.Tail, Bregman: g.Bregman})
}

// Propose implements study.Goal.
func (g Superquantile) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return g.tail().propose(ctx, state, n)
}

// Assess implements study.Goal.
func (g Superquantile) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	return g.tail().assess(ctx, state)
}
