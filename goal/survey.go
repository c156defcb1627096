package goal

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// MaxModelledOutputs is the most outputs that Explore and Diversity take.
const MaxModelledOutputs = 100

// checkModelDim refuses more inputs than kriging takes.
func checkModelDim(goal string, config study.Config) error {
	if d := config.Space.ModelDim(); d > kriging.MaxInputs {
		return fmt.Errorf("the %s goal takes at most %d inputs, counting each label as one, not %d", goal, kriging.MaxInputs, d)
	}
	return nil
}

// modelledOutputs returns the positions of the named outputs, or of all, each once.
func modelledOutputs(goal string, config study.Config, names []string) (outputs []int, err error) {
	if len(names) == 0 {
		names = config.Outputs
	}
	for _, name := range names {
		output, err := config.Output(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(outputs, output) {
			outputs = append(outputs, output)
		}
	}
	if len(outputs) > MaxModelledOutputs {
		return nil, fmt.Errorf("the %s goal takes at most %d outputs, not %d", goal, MaxModelledOutputs, len(outputs))
	}
	return outputs, checkModelDim(goal, config)
}

// bare is a result that has no interval.
func bare(measure, output string, value float64) risk.Estimate {
	return risk.Estimate{Measure: measure, Output: output, Value: value, Low: math.Inf(-1), High: math.Inf(1)}
}

// tooFewRuns reports that there is no answer, and warns if there will be none.
func tooFewRuns(answer *study.Answer, state *study.State, needed int) bool {
	if state.Counts.Done < needed && state.Remaining == 0 && state.Counts.Pending == 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("an answer takes at least %d runs that succeed", needed))
	}
	return state.Counts.Done < needed
}

// warnOfFailures gives the share of the input law on which the simulator fails, and what follows from it.
func warnOfFailures(ctx context.Context, state *study.State, answer *study.Answer, consequence string) error {
	failures, err := state.Failures(ctx)
	if failures == nil || err != nil {
		return err
	}
	chances := failures.Chances(domain.New(state.Space).Sample(2048, rng.New(state.Seed, "failing", 0)))
	for _, chance := range chances {
		answer.Failing += chance / float64(len(chances))
	}
	answer.Warnings = append(answer.Warnings, fmt.Sprintf("the simulator fails on about %.2g%% of the input law; %s", 100*answer.Failing, consequence))
	return nil
}
