package study

import (
	"context"
)

// Goal is the question that a study answers. Its methods are functions of the
// State alone, so that a resumed study goes on as if it had never stopped.
type Goal interface {
	// Check refuses a configuration for which the question makes no sense.
	Check(config Config) error
	// Propose returns up to n points to run next. None means that the goal is
	// met or, while runs are pending, that it waits for them.
	Propose(ctx context.Context, state *State, n int) ([]Proposal, error)
	// Assess answers from the runs so far. With too few, it gives no results.
	Assess(ctx context.Context, state *State) (Answer, error)
}

// Proposal is a point that a goal wants run.
type Proposal struct {
	// Inputs are physical values.
	Inputs []float64
	Origin Origin
}

// State is what a goal sees of its study. Goals do not change it.
type State struct {
	Config
	// Runs are in the order of their IDs.
	Runs   []Run
	Counts Counts
	// Remaining is the number of runs that the budget still allows.
	Remaining int
	// Rough asks Assess for a quick answer, for showing progress.
	Rough bool

	memo map[any]any
	habits
	// within, if set, gives the range of the response behind an output.
	within func(y float64) (low, high float64)
	// watch, if set, is shown each criterion that chooses a run.
	watch func(Criterion)
}

// habits are the ways in which a variant of a state fits its surrogates.
type habits struct{ unwarped, optima bool }

// Unwarped returns the state with surrogates that model each output as it is.
func (s *State) Unwarped() *State {
	type key struct{}
	plain := s.variant(key{})
	plain.unwarped = true
	return plain
}

// Noisy returns the state of a simulator that is taken as stochastic, whatever was declared.
func (s *State) Noisy() *State {
	type key struct{}
	noisy := s.variant(key{})
	noisy.Stochastic = true
	return noisy
}

// variant returns a copy of the state that keeps its own values, under key.
func (s *State) variant(key any) *State {
	memo, variant := Memo[map[any]any](s, key), *s
	if *memo == nil {
		*memo = map[any]any{}
	}
	variant.memo = *memo
	return &variant
}

// Earlier returns the state as it was when only some of its runs were done, with none pending.
func (s *State) Earlier(done int) *State {
	earlier := &State{Config: s.Config, Remaining: s.Remaining, Rough: s.Rough, memo: map[any]any{}, habits: s.habits}
	for _, run := range s.Runs {
		if earlier.Counts.Done < done && run.Status != Pending {
			earlier.Runs = append(earlier.Runs, run)
			earlier.Counts.add(run.Status, 1)
		} else if run.Origin != Imported {
			earlier.Remaining++
		}
	}
	return earlier
}

// Memo returns the value that a study keeps under key, which starts as the zero
// T. Goals keep there what they could compute again from the State.
func Memo[T any](state *State, key any) *T {
	kept, ok := state.memo[key].(*T)
	if !ok {
		kept = new(T)
		state.memo[key] = kept
	}
	return kept
}

// NextID is the ID that the next run gets.
func (s *State) NextID() int {
	if len(s.Runs) == 0 {
		return 1
	}
	return s.Runs[len(s.Runs)-1].ID + 1
}

// ForOptima returns the state with surrogates that suit a search for optima,
// whose runs are few for their inputs and crowd around the best outputs.
func (s *State) ForOptima() *State {
	type key struct{}
	suited := s.variant(key{})
	suited.optima = true
	return suited
}
