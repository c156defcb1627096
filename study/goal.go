package study

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/sonde/risk"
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

// Answer is what a study has found so far.
type Answer struct {
	Goal    string          `json:"goal"`
	Runs    Counts          `json:"runs"`
	Results []risk.Estimate `json:"results"`
	// Best holds the optimum or the Pareto set.
	Best []Best `json:"best,omitempty"`
	// Calibration goes with results that are the parameters of a formula.
	Calibration *Calibration `json:"calibration,omitempty"`
	// Failing is the probability of the region where the simulator fails.
	Failing float64 `json:"failing_probability,omitempty"`
	// Outside is the share of a tail that lies beyond the runs' range in some input.
	Outside float64 `json:"tail_outside_runs,omitempty"`
	// MoreRuns estimates what the width wanted would take beyond a spent budget.
	MoreRuns int `json:"more_runs,omitempty"`
	// Notes say how the answer was reached; Warnings say why it may be wrong.
	Notes    []string `json:"notes,omitempty"`
	Warnings []string `json:"warnings"`
}

// Best is an input that a goal recommends. An input's value is a number or a label.
type Best struct {
	// Run is 0 for inputs that were never run.
	Run int `json:"run,omitempty"`
	// Predicted says that the outputs are the model's.
	Predicted bool               `json:"predicted,omitempty"`
	Inputs    map[string]any     `json:"inputs"`
	Outputs   map[string]float64 `json:"outputs"`
}
