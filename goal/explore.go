package goal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/explore"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Explore asks for the surrogate that predicts best over the input law.
type Explore struct {
	// Outputs take turns to choose a run. They default to all of the study's.
	Outputs []string
	// Criterion is "local", the default, "integrated", "variance", "committee" or "bootstrap".
	Criterion string
	// Q2, if set, stops the study once the surrogate predicts this share of each output's variance.
	Q2 float64
}

func (g Explore) rule() explore.Rule { return cmp.Or(explore.Rule(g.Criterion), explore.Local) }

// Check implements study.Goal.
func (g Explore) Check(config study.Config) error {
	switch {
	case !slices.Contains(explore.Rules(), g.rule()):
		return fmt.Errorf("the criterion is %q, not one of %v", g.Criterion, explore.Rules())
	case !(g.Q2 >= 0 && g.Q2 < 1):
		return fmt.Errorf("the Q2 wanted is %v, not between 0 and 1, such as 0.99", g.Q2)
	}
	_, err := modelledOutputs("explore", config, g.Outputs)
	return err
}

// Propose implements study.Goal.
func (g Explore) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	outputs, _ := modelledOutputs("explore", state.Config, g.Outputs)
	met, err := g.met(ctx, state, outputs)
	if met || err != nil {
		return nil, err
	}
	var blueprint *explore.Blueprint
	if g.rule() == explore.Local {
		if blueprint, err = explore.NewBlueprint(ctx, state); err != nil {
			return nil, err
		}
	}
	plan := study.Plan{Step: 0.15, First: blueprint.Inputs(), Allowed: domain.New(state.Space).Contains}
	for _, output := range outputs {
		plan.Criteria = append(plan.Criteria, func() (study.Criterion, error) {
			return explore.Criterion(ctx, state, output, g.rule(), blueprint)
		})
	}
	return state.Choose(ctx, n, plan)
}

// met reports that both estimates of every output's Q² are as wanted. It tries the cheap ones first.
func (g Explore) met(ctx context.Context, state *study.State, outputs []int) (bool, error) {
	if g.Q2 == 0 || state.Counts.Done < explore.FewestTrusted(state) {
		return false, nil
	}
	for _, output := range outputs {
		if q2, err := explore.Glance(ctx, state, output); err != nil || !(q2 >= g.Q2) {
			return false, err
		}
	}
	// Judging takes a whole fit, so a long study is judged about once in a fiftieth of its runs.
	stride := 1 << max(0, bits.Len(uint(state.Counts.Done/50))-1)
	for _, output := range outputs {
		if quality, err := explore.Judge(ctx, state, output, state.Counts.Done/stride*stride); err != nil || !g.satisfied(quality) {
			return false, err
		}
	}
	return true, nil
}

// satisfied leaves a margin, since stopping at the first good estimate favours a lucky one.
func (g Explore) satisfied(q explore.Quality) bool {
	const margin = 2
	squares := q.Noise + margin*(q.Integrated.Squares-q.Noise)
	return q.LeaveOneOut.Q2() >= g.Q2 && explore.Accuracy{Squares: squares, Variance: q.Integrated.Variance}.Q2() >= g.Q2
}

// Assess implements study.Goal.
func (g Explore) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	answer := study.Answer{Goal: "explore"}
	if tooFewRuns(&answer, state, fewestRuns) {
		return answer, nil
	}
	outputs, _ := modelledOutputs("explore", state.Config, g.Outputs)
	for _, output := range outputs {
		if err := g.judge(ctx, state, output, &answer); err != nil {
			return answer, err
		}
	}
	return answer, warnOfFailures(ctx, state, &answer, "the surrogate is not judged there")
}

func (g Explore) judge(ctx context.Context, state *study.State, output int, answer *study.Answer) error {
	name := state.Outputs[output]
	if _, y := state.Finished(output); slices.Min(y) == slices.Max(y) {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("every run gave the same %s, so it has no Q2", name))
		return nil
	}
	if state.Rough {
		q2, err := explore.Glance(ctx, state, output)
		answer.Results = append(answer.Results, risk.Estimate{Measure: "q2", Output: name, Method: "leave-one-out", Value: q2})
		return err
	}
	q, err := explore.Judge(ctx, state, output, state.Counts.Done)
	if err != nil {
		return err
	}
	result := func(measure string, of func(explore.Accuracy) float64) risk.Estimate {
		return risk.Estimate{
			Measure: measure, Output: name, Method: "integrated", Value: of(q.Integrated), Confidence: risk.DefaultConfidence,
			Low: min(of(q.Best), of(q.Worst)), High: max(of(q.Best), of(q.Worst)),
			Alternative: &risk.Alternative{Method: "leave-one-out", Value: of(q.LeaveOneOut)},
		}
	}
	answer.Results = append(answer.Results, result("q2", explore.Accuracy.Q2), result("rmse", explore.Accuracy.RMSE))
	answer.Notes = append(answer.Notes, fmt.Sprintf("leave-one-out gives %s a Q2 of %s and an RMSE of %.2g", name, nines(q.LeaveOneOut.Q2()), q.LeaveOneOut.RMSE()))
	if share := math.Sqrt(q.Noise / q.Integrated.Variance); !state.Stochastic && share > 0.003 && q.Noise > q.LeaveOneOut.Squares/4 {
		answer.Notes = append(answer.Notes, fmt.Sprintf("the surrogate takes %.2g%% of the deviation of %s for noise, which is part of its error", 100*share, name))
	}
	if doubt := fmt.Sprintf("leave-one-out is a poor guide to the true error of %s: %s", name, q.Doubt); math.IsInf(q.Worst.Squares, 1) {
		answer.Warnings = append(answer.Warnings, doubt+"; so the error has no upper bound")
	} else if q.Doubt != "" {
		answer.Notes = append(answer.Notes, doubt+"; the estimate and its interval allow for that")
	}
	switch ceiling := 1 - q.Noise/q.Integrated.Variance; {
	case g.Q2 == 0:
	case g.satisfied(q) && state.Counts.Done >= explore.FewestTrusted(state):
		answer.Notes = append(answer.Notes, fmt.Sprintf("the Q2 of %s has reached the %v wanted", name, g.Q2))
	case ceiling < g.Q2:
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("noise keeps the Q2 of %s below about %s, short of the %v wanted", name, nines(ceiling), g.Q2))
	case state.Remaining == 0 && state.Counts.Pending == 0:
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("the budget is spent before the Q2 of %s is surely %v: raise it to go on", name, g.Q2))
	}
	return nil
}

// nines writes a share with two digits of what it lacks of 1.
func nines(share float64) string {
	return fmt.Sprintf("%.*f", 2-int(math.Log10(min(max(1-share, 1e-8), 1))), share)
}
