// Package study is the one sequential loop: ask a goal for runs, tell it their
// outputs, and assess the answer. It keeps everything in memory.
package study

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/space"
)

// Config defines a study.
type Config struct {
	Space *space.Space
	// Outputs names what the simulator returns. It defaults to one output, "y".
	Outputs []string
	Goal    Goal
	// Budget is the number of runs in all, failed ones included and imported ones not.
	Budget int
	// Planned is the budget of the whole study, if Budget only makes its first runs.
	Planned int
	// Initial is how many runs fill the space before a criterion takes over.
	// It defaults to DefaultInitial.
	Initial int
	Seed    uint64
	// Stochastic says that the simulator's outputs differ between runs at one point.
	Stochastic bool
	// Round, if set, moves a point in place to the values that the simulator will
	// read, as where its files hold few digits. Choose then repeats none of those.
	Round func(x []float64)
}

// Output returns the position of the named output. An empty name stands for the only output.
func (c Config) Output(name string) (int, error) {
	if name == "" && len(c.Outputs) == 1 {
		return 0, nil
	}
	if i := slices.Index(c.Outputs, name); i >= 0 {
		return i, nil
	}
	return 0, fmt.Errorf("the goal's output %q is not one of %s", name, strings.Join(c.Outputs, ", "))
}

// DefaultInitial is the number of space-filling runs for a budget.
func DefaultInitial(inputs *space.Space, budget int) int {
	d := inputs.ModelDim()
	return min(2*d+4, max(budget/2, d+2))
}

// Study holds the runs of one simulator and the goal that chooses them. It is
// not safe for concurrent use.
type Study struct{ state State }

// New starts a study, or resumes one from its earlier runs, given in the order of their IDs.
func New(config Config, earlier ...Run) (*Study, error) {
	switch {
	case config.Space == nil || config.Goal == nil:
		return nil, errors.New("a study needs a Space and a Goal")
	case config.Budget < 0 || config.Initial < 0:
		return nil, errors.New("budget and initial must not be negative")
	}
	if len(config.Outputs) == 0 {
		config.Outputs = []string{"y"}
	}
	if config.Planned = max(config.Planned, config.Budget); config.Initial == 0 {
		config.Initial = DefaultInitial(config.Space, config.Planned)
	}
	if err := config.Goal.Check(config); err != nil {
		return nil, err
	}
	s := &Study{State{Config: config, Remaining: config.Budget, Runs: make([]Run, 0, len(earlier)), memo: map[any]any{}}}
	for _, run := range earlier {
		if err := s.add(run); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Study) add(run Run) error {
	if run.ID < s.state.NextID() {
		return fmt.Errorf("run %d is out of order: IDs start at 1 and increase", run.ID)
	}
	if err := checkValues(run.Inputs, s.state.Space.Dim()); err != nil {
		return fmt.Errorf("the inputs of run %d: %w", run.ID, err)
	}
	if run.Status == Done {
		if err := checkValues(run.Outputs, len(s.state.Outputs)); err != nil {
			return fmt.Errorf("the outputs of run %d: %w", run.ID, err)
		}
	} else if run.Status != Failed && run.Status != Pending {
		return fmt.Errorf("run %d has the unknown status %q", run.ID, run.Status)
	}
	s.state.Runs = append(s.state.Runs, run)
	s.state.Counts.add(run.Status, 1)
	if run.Origin != Imported {
		s.state.Remaining = max(0, s.state.Remaining-1)
	}
	return nil
}

func checkValues(values []float64, want int) error {
	if len(values) != want {
		return fmt.Errorf("got %d values, want %d", len(values), want)
	}
	for _, value := range values {
		if !num.Finite(value) {
			return fmt.Errorf("%v is not a finite number", value)
		}
	}
	return nil
}

// Ask chooses up to n new runs, allowing for those still pending. When it
// returns none and none are pending, the study is finished.
func (s *Study) Ask(ctx context.Context, n int) ([]Run, error) {
	if n = min(n, s.state.Remaining); n <= 0 {
		return nil, nil
	}
	proposals, err := s.state.Goal.Propose(ctx, &s.state, n)
	if err != nil {
		return nil, err
	}
	// Steps of a fixed size modulo a prime give every run its own seed.
	const prime, stride = 1<<31 - 1, 1_327_217_885
	offset := rng.Seed(s.state.Seed, "simulator", 0) % prime
	first := len(s.state.Runs)
	if first+len(proposals) > cap(s.state.Runs) {
		// append would copy a long list at every quarter.
		s.state.Runs = slices.Grow(s.state.Runs, min(s.state.Remaining, max(len(proposals), 3*first)))
	}
	for _, proposal := range proposals[:min(n, len(proposals))] {
		id := s.state.NextID()
		seed := 1 + (offset+uint64(id)*stride)%prime
		if err := s.add(Run{ID: id, Status: Pending, Origin: proposal.Origin, Inputs: proposal.Inputs, Seed: seed}); err != nil {
			return nil, err
		}
	}
	return slices.Clone(s.state.Runs[first:]), nil
}

// Tell records the outputs of a pending run. They must be finite.
func (s *Study) Tell(id int, outputs []float64) error {
	if err := checkValues(outputs, len(s.state.Outputs)); err != nil {
		return fmt.Errorf("the outputs of run %d: %w", id, err)
	}
	return s.finish(id, Done, slices.Clone(outputs), "")
}

// Fail records that a pending run gave no outputs.
func (s *Study) Fail(id int, reason string) error { return s.finish(id, Failed, nil, reason) }

func (s *Study) finish(id int, status Status, outputs []float64, reason string) error {
	i, found := slices.BinarySearchFunc(s.state.Runs, id, func(run Run, id int) int { return run.ID - id })
	if !found || s.state.Runs[i].Status != Pending {
		return fmt.Errorf("run %d is not pending", id)
	}
	run := &s.state.Runs[i]
	run.Status, run.Outputs, run.Reason = status, outputs, reason
	s.state.Counts.add(Pending, -1)
	s.state.Counts.add(status, 1)
	return nil
}

// Runs returns every run, in the order of their IDs. The caller must not change them.
func (s *Study) Runs() []Run { return slices.Clip(s.state.Runs) }

// Config returns the study's configuration, with its defaults filled in.
func (s *Study) Config() Config { return s.state.Config }

// Criterion returns the one that would choose another run, or nil if none would.
func (s *Study) Criterion(ctx context.Context) (played Criterion, err error) {
	state := s.state
	state.Remaining, state.watch = max(state.Remaining, 1), func(c Criterion) { played = c }
	_, err = state.Goal.Propose(ctx, &state, 1)
	return played, err
}

// Counts returns the number of runs in each state.
func (s *Study) Counts() Counts { return s.state.Counts }

// Remaining is the number of runs that the budget still allows.
func (s *Study) Remaining() int { return s.state.Remaining }

// Assess answers the goal's question from the runs so far.
func (s *Study) Assess(ctx context.Context) (Answer, error) { return assess(ctx, s.state, false) }

// Glance is a quicker, rougher Assess, for showing progress.
func (s *Study) Glance(ctx context.Context) (Answer, error) { return assess(ctx, s.state, true) }

func assess(ctx context.Context, state State, rough bool) (Answer, error) {
	state.Rough = rough
	answer, err := state.Goal.Assess(ctx, &state)
	answer.Runs = state.Counts
	// JSON shows these as empty lists, not as null.
	answer.Results = append([]risk.Estimate{}, answer.Results...)
	for i, e := range answer.Results {
		if e.Confidence == 0 && e.Low == 0 && e.High == 0 {
			answer.Results[i].Low, answer.Results[i].High = math.Inf(-1), math.Inf(1)
		}
	}
	answer.Warnings = append([]string{}, answer.Warnings...)
	return answer, err
}
