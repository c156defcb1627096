package study

import (
	"context"
	"fmt"
	"slices"
)

// Simulator returns the outputs of a run, or why it failed.
type Simulator func(ctx context.Context, run Run) ([]float64, error)

// Func adapts a function of the inputs that has one output. NaN fails the run.
func Func(f func(x []float64) float64) Simulator {
	return func(_ context.Context, run Run) ([]float64, error) {
		return []float64{f(slices.Clone(run.Inputs))}, nil
	}
}

// Hopeless reports that so many runs have failed, with none done, that the
// simulator is more likely broken than unlucky.
func (c Counts) Hopeless() bool { return c.Done == 0 && c.Failed >= 8 }

// Solve runs a new study to its end on a simulator in this process.
func Solve(ctx context.Context, config Config, simulator Simulator) (Answer, error) {
	s, err := New(config)
	if err != nil {
		return Answer{}, err
	}
	return s.Run(ctx, simulator)
}

// Run simulates one run at a time, pending ones first, until the study is finished.
func (s *Study) Run(ctx context.Context, simulator Simulator) (Answer, error) {
	for next := 0; ; next++ {
		if next == len(s.state.Runs) {
			if _, err := s.Ask(ctx, 1); err != nil {
				return Answer{}, err
			}
		}
		finished, counts := next == len(s.state.Runs), s.state.Counts
		if counts.Hopeless() || finished && counts.Done == 0 && counts.Failed > 0 {
			first := s.state.Runs[0]
			return Answer{}, fmt.Errorf("every run failed; run %d: %s", first.ID, first.Reason)
		}
		if finished {
			return s.Assess(ctx)
		}
		if run := s.state.Runs[next]; run.Status == Pending {
			if err := s.simulate(ctx, simulator, run); err != nil {
				return Answer{}, err
			}
		}
	}
}

// simulate leaves an interrupted run pending: the interruption says nothing about its inputs.
func (s *Study) simulate(ctx context.Context, simulator Simulator, run Run) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	outputs, err := simulator(ctx, run)
	if err == nil {
		err = checkValues(outputs, len(s.state.Outputs))
	}
	switch {
	case err == nil:
		return s.Tell(run.ID, outputs)
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return s.Fail(run.ID, err.Error())
}
