package goal

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"example.com/sonde/internal/diversity"
	"example.com/sonde/internal/domain"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Diversity asks for runs whose outputs spread as widely as possible. Each
// output counts in units of its range, so all weigh the same.
type Diversity struct {
	// Outputs default to all of the study's.
	Outputs []string
}

// Check implements study.Goal.
func (g Diversity) Check(config study.Config) error {
	_, err := modelledOutputs("diversity", config, g.Outputs)
	return err
}

// Propose implements study.Goal.
func (g Diversity) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	outputs, _ := modelledOutputs("diversity", state.Config, g.Outputs)
	criterion := func() (study.Criterion, error) { return diversity.Criterion(ctx, state, outputs) }
	return state.Choose(ctx, n, study.Plan{Step: 0.15, Allowed: domain.New(state.Space).Contains, Criteria: []func() (study.Criterion, error){criterion}})
}

// Assess implements study.Goal.
func (g Diversity) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	answer := study.Answer{Goal: "diversity"}
	if tooFewRuns(&answer, state, fewestRuns) {
		return answer, nil
	}
	outputs, _ := modelledOutputs("diversity", state.Config, g.Outputs)
	var names []string
	for _, output := range outputs {
		name := state.Outputs[output]
		var y []float64
		for _, run := range state.Runs {
			if run.Status == study.Done {
				y = append(y, run.Outputs[output])
			}
		}
		answer.Results = append(answer.Results, risk.Estimate{Measure: "smallest", Output: name, Value: slices.Min(y)}, risk.Estimate{Measure: "largest", Output: name, Value: slices.Max(y)})
		if slices.Min(y) == slices.Max(y) {
			answer.Warnings = append(answer.Warnings, fmt.Sprintf("every run gave the same %s, so it plays no part in the distances", name))
		} else {
			names = append(names, name)
		}
	}
	if names == nil {
		return answer, nil
	}
	distance, err := diversity.Fill(ctx, state, outputs)
	if err != nil {
		return answer, err
	}
	fill := risk.Estimate{Measure: "fill_distance", Output: strings.Join(names, ", "), Value: distance}
	fill.Method = "kriging mean"
	answer.Results = slices.Insert(answer.Results, 0, fill)
	answer.Notes = []string{"the fill distance is how far the outputs that the models predict can be from those of the nearest run, each in units of its range"}
	return answer, warnOfFailures(ctx, state, &answer, "the outputs there are not counted")
}
