package goal

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

const (
	// mostOutputs is the most outputs that Explore and Diversity take.
	mostOutputs = 100
	// mostPairs bounds a goal's models times the square of its runs, with which its memory grows.
	mostPairs = 200_000_000
)

// checkModels refuses a budget for which so many models would fill the memory.
func checkModels(goal string, config study.Config, models int) error {
	most := int(math.Sqrt(mostPairs / float64(models)))
	if most < study.MaxChosen && config.Planned > most && config.Space.Count() > float64(most) {
		return fmt.Errorf("the %s goal has %d models here, one for each output or constraint, so it takes at most %d runs, not %d", goal, models, most, config.Planned)
	}
	return checkModelDim(goal, config)
}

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
	if len(outputs) > mostOutputs {
		return nil, fmt.Errorf("the %s goal takes at most %d outputs, not %d", goal, mostOutputs, len(outputs))
	}
	return outputs, checkModels(goal, config, len(outputs))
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
	answer.Failing = stat.Mean(failures.Chances(domain.New(state.Space).Sample(2048, rng.New(state.Seed, "failing", 0))), nil)
	answer.Warnings = append(answer.Warnings, fmt.Sprintf("the simulator fails on about %.2g%% of the input law; %s", 100*answer.Failing, consequence))
	return nil
}
