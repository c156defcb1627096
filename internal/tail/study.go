package tail

import (
	"context"

	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
)

func newView(ctx context.Context, state *study.State, surrogate *study.Surrogate, q Question) (*view, error) {
	failures, err := state.Failures(ctx)
	return &view{Question: q, state: state, surrogate: surrogate, failures: failures, noise: fitNoise(surrogate.Model)}, err
}

// Criterion scores runs by what they would teach about the question. It is nil
// if the surrogate has no doubt that bears on it.
func Criterion(ctx context.Context, state *study.State, surrogate *study.Surrogate, q Question, rule Rule) (study.Criterion, error) {
	v, err := newView(ctx, state, surrogate, q)
	if err != nil {
		return nil, err
	}
	return v.criterion(rule, rng.New(state.Seed, "criterion", len(state.Runs)))
}

// Boundary scores runs by what they would teach about the probability of the
// region where the simulator fails. It is nil if none is known.
func Boundary(ctx context.Context, state *study.State) (study.Criterion, error) {
	failures, err := state.Failures(ctx)
	if failures == nil || err != nil {
		return nil, err
	}
	v := &view{Question: Question{Measure: Probability, Sign: 1}, state: state, surrogate: failures.Surrogate()}
	return v.criterion(ByVariance, rng.New(state.Seed, "boundary", len(state.Runs)))
}

// Assess answers the question, with an interval that misses below and above with the given chances.
func Assess(ctx context.Context, state *study.State, surrogate *study.Surrogate, q Question, below, above float64) (Result, error) {
	v, err := newView(ctx, state, surrogate, q)
	if err != nil {
		return Result{}, err
	}
	return v.assess(ctx, below, above, rng.New(state.Seed, "assess", 0))
}
