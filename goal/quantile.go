// Package goal holds the questions that a study can answer, one file each.
package goal

import (
	"context"
	"errors"

	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Quantile asks for quantiles of one output of an expensive simulator.
type Quantile struct {
	// Output may be empty if the study has only one.
	Output string
	// Levels are probabilities of the distribution function.
	Levels []float64
	// Confidence is that of the intervals: 0.95 unless set.
	Confidence float64
	Sided      risk.Sided
}

// Check implements study.Goal.
func (g Quantile) Check(config study.Config) error {
	if len(g.Levels) == 0 {
		return errors.New("a quantile needs a level")
	}
	_, err := config.Output(g.Output)
	return err
}

// Propose implements study.Goal.
func (g Quantile) Propose(_ context.Context, state *study.State, n int) ([]study.Proposal, error) {
	proposals := make([]study.Proposal, n)
	for i := range proposals {
		random, u := rng.New(state.Seed, "design", state.NextID()+i), make([]float64, state.Space.Dim())
		for k := range u {
			u[k] = rng.Open(random)
		}
		proposals[i] = study.Proposal{Inputs: state.Space.FromUnit(u, u), Origin: study.Initial}
	}
	return proposals, nil
}

// Assess implements study.Goal.
func (g Quantile) Assess(context.Context, *study.State) (study.Answer, error) {
	return study.Answer{Goal: "quantile"}, nil
}
