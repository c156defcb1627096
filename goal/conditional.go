package goal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/sonde/conditional"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Conditional asks for the tail of a stochastic simulator's output at any input. It
// makes one run at each of many independent draws of the inputs. Its answer is that
// at their medians, and Fit gives the model that answers anywhere.
type Conditional struct {
	// Output may be empty if the study has only one.
	Output string
	// Levels, Tail, Bregman, Confidence and Sided are as in risk.Options.
	Levels     []float64
	Tail       risk.Tail
	Bregman    []risk.Generator
	Confidence float64
	Sided      risk.Sided
	Method     conditional.Method
}

// Question returns the measures that the goal asks for.
func (g Conditional) Question() risk.Options {
	return risk.Options{Levels: g.Levels, Tail: g.Tail, Bregman: g.Bregman, Confidence: g.Confidence, Sided: g.Sided}
}

// Check implements study.Goal.
func (g Conditional) Check(config study.Config) error {
	_, err := config.Output(g.Output)
	_, misspelt := conditional.ParseMethod(string(g.Method))
	if d := config.Space.Dim(); d == 0 || d > conditional.MaxInputs {
		return fmt.Errorf("%d inputs vary, and this goal takes from 1 to %d", d, conditional.MaxInputs)
	}
	inputs := 0
	for _, input := range config.Space.Inputs() {
		if inputs += max(1, len(input.Labels)); len(input.Labels) > conditional.MaxChoices {
			return fmt.Errorf("%s has %d choices, and this goal's limit is %d", input.Name, len(input.Labels), conditional.MaxChoices)
		}
	}
	if g.Method == conditional.Kriging && config.Budget > conditional.MaxKrigingRuns {
		return fmt.Errorf("the budget is %d, and the limit for the method kriging is %d runs", config.Budget, conditional.MaxKrigingRuns)
	}
	return errors.Join(err, misspelt, conditional.CheckRuns(config.Budget, inputs), g.Question().Check())
}

// Propose implements study.Goal.
func (g Conditional) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return Sample{}.Propose(ctx, state, n)
}

// Fit returns the model of a study's runs. It uses them all: how an input was
// picked does not change the law of the output there.
func (g Conditional) Fit(ctx context.Context, config study.Config, runs []study.Run) (*conditional.Model, error) {
	output, err := config.Output(g.Output)
	if err != nil {
		return nil, err
	}
	var x [][]float64
	var y []float64
	for i := range runs {
		switch run := &runs[i]; run.Status {
		case study.Done:
			x, y = append(x, run.Inputs), append(y, run.Outputs[output])
		case study.Failed:
			x, y = append(x, run.Inputs), append(y, math.NaN())
		}
	}
	options := conditional.Options{Method: g.Method}
	for _, input := range config.Space.Inputs() {
		options.Unordered = append(options.Unordered, input.Labels != nil)
	}
	return conditional.Fit(ctx, x, y, options)
}

// Assess implements study.Goal.
func (g Conditional) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	answer := study.Answer{Goal: "conditional"}
	if state.Rough || state.Counts.Done < conditional.MinRuns {
		answer.Notes = []string{fmt.Sprintf("an answer takes at least %d runs", conditional.MinRuns)}
		return answer, nil
	}
	model, err := g.Fit(ctx, state.Config, state.Runs)
	if err != nil {
		return answer, err
	}
	middle := state.Space.Medians()
	result, err := model.At(ctx, [][]float64{middle}, g.Question())
	if err != nil {
		return answer, err
	}
	output, _ := state.Output(g.Output)
	answer.Results, answer.Warnings = result.Estimates(0, state.Outputs[output]), result.Warnings
	for i := range answer.Results {
		answer.Results[i].Method = string(model.Choice().Method) + ", at the inputs' medians"
	}
	answer.Notes = []string{
		fmt.Sprintf("these are for the inputs' medians (%s); 'sonde conditional STUDY --at TABLE' answers for any input", pointText(state.Config, middle)),
		"the method is " + model.Describe(),
	}
	calibrations, err := model.Calibrate(ctx, g.Levels)
	for _, c := range calibrations {
		if answer.Notes = append(answer.Notes, c.String()); c.Warning() != "" {
			answer.Warnings = append(answer.Warnings, c.Warning())
		}
	}
	return answer, err
}

func pointText(config study.Config, point []float64) string {
	texts := make([]string, len(point))
	for j, input := range config.Space.Inputs() {
		if texts[j] = fmt.Sprintf("%s = %.6g", input.Name, point[j]); input.Labels != nil {
			texts[j] = input.Name + " = " + input.Labels[int(point[j])]
		}
	}
	return strings.Join(texts, ", ")
}
