package goal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Estimator says which of two estimates of a measure is reported first.
type Estimator string

const (
	// Simulated is the mean of the measure over conditional simulations.
	Simulated Estimator = "simulation"
	// OfMean is the measure of the kriging mean.
	OfMean Estimator = "mean"
)

// fewestRuns is how many runs must be done before there is an answer.
const fewestRuns = 3

func (g tailGoal) assess(ctx context.Context, state *study.State) (study.Answer, error) {
	answer, err := g.estimate(ctx, state)
	if err != nil || state.Rough || g.width == (Width{}) || len(answer.Results) == 0 || state.Remaining > 0 {
		return answer, err
	}
	excess := g.width.excess(answer.Results, g.sided)
	if excess <= 1 {
		return answer, nil
	}
	warning := "the budget is spent and the interval is wider than asked"
	if !math.IsInf(excess, 1) {
		if answer.MoreRuns, err = g.moreRuns(ctx, state, excess); err != nil {
			return answer, err
		}
		if state.Counts.Done+answer.MoreRuns > study.MaxChosen {
			warning += fmt.Sprintf(": even the limit of %d runs may not do", study.MaxChosen)
		} else {
			warning += fmt.Sprintf(": about %d more runs would do", answer.MoreRuns)
		}
	}
	answer.Warnings = append(answer.Warnings, warning)
	return answer, nil
}

// excess is the ratio of the widest interval to the width wanted, when only some runs are done.
func (g tailGoal) excess(ctx context.Context, state *study.State, done int) (float64, error) {
	if done < state.Counts.Done {
		state = state.Earlier(done)
	}
	answer, err := g.estimate(ctx, state)
	return g.width.excess(answer.Results, g.sided), err
}

// met reports that the intervals have kept to the width over the last three runs.
func (g tailGoal) met(ctx context.Context, state *study.State) (bool, error) {
	const kept = 3
	done := state.Counts.Done
	if g.width == (Width{}) || done < state.Initial+kept {
		return false, nil
	}
	for back := range kept {
		if excess, err := g.excess(ctx, state, done-back); err != nil || excess > 1 {
			return false, err
		}
	}
	return true, nil
}

// moreRuns continues the power law by which the intervals have narrowed.
func (g tailGoal) moreRuns(ctx context.Context, state *study.State, excess float64) (int, error) {
	done := state.Counts.Done
	earlier := 2 * done / 3
	then, err := g.excess(ctx, state, earlier)
	power := 1.0
	if !math.IsInf(then, 1) {
		// Narrowing slows as a study goes on, and is never slower than that of plain sampling.
		power = min(max(0.8*math.Log(then/excess)/math.Log(float64(done)/float64(earlier)), 0.5), 3)
	}
	return int(math.Ceil(min(float64(done)*(math.Pow(excess, 1/power)-1), 1e9))), err
}

func (g tailGoal) estimate(ctx context.Context, state *study.State) (study.Answer, error) {
	answer := study.Answer{Goal: g.name}
	output, _ := state.Output(g.output)
	name := state.Outputs[output]
	if census := tail.NewCensus(state, output); census != nil {
		answer.Notes = []string{"every possible input has been run, so the answer is exact"}
		err := g.addResults(&answer, name, func(q tail.Question) (tail.Result, error) { return census.Answer(q), nil })
		for i := range answer.Results {
			answer.Results[i].Method, answer.Results[i].Alternative = "exact", nil
		}
		return answer, err
	}
	if tooFewRuns(&answer, state, fewestRuns) {
		return answer, nil
	}
	g, state, err := g.untied(ctx, state)
	if err != nil {
		return answer, err
	}
	surrogate, err := state.Ensemble(ctx, output)
	if err != nil {
		return answer, err
	}
	below, above := g.sided.Misses(cmp.Or(g.confidence, risk.DefaultConfidence))
	err = g.addResults(&answer, name, func(q tail.Question) (tail.Result, error) {
		return tail.Assess(ctx, state, surrogate, q, below, above)
	})
	explain(&answer, state, surrogate, name)
	return answer, err
}

// addResults answers each question about the named output.
func (g tailGoal) addResults(answer *study.Answer, name string, assess func(tail.Question) (tail.Result, error)) error {
	for _, q := range g.questions {
		found, err := assess(q.Question)
		if err != nil {
			return err
		}
		e := q.result
		if found.Undefined {
			answer.Warnings = append(answer.Warnings, fmt.Sprintf("the %s measure of %s at %v does not exist: the tail leaves its domain", e.Measure, name, e.Level))
			continue
		}
		if found.Heavy {
			e.Warnings = []string{fmt.Sprintf("the tail of %s may be too heavy for the %s measure to be finite; the geometric one stays finite", name, e.Measure)}
		}
		e.Output, e.Low, e.High, e.Confidence = name, found.Low, found.High, cmp.Or(g.confidence, risk.DefaultConfidence)
		first := risk.Alternative{Method: "conditional simulations", Value: found.Expected}
		second := risk.Alternative{Method: "kriging mean", Value: found.OfMean}
		if g.estimator == OfMean {
			first, second = second, first
		}
		e.Method, e.Value, e.Alternative = first.Method, first.Value, &second
		answer.Results = append(answer.Results, e)
		answer.Failing, answer.Outside = max(answer.Failing, found.Failing), max(answer.Outside, found.Outside)
	}
	return nil
}

func explain(answer *study.Answer, state *study.State, surrogate *study.Surrogate, output string) {
	answer.Notes = []string{surrogate.Describe(output)}
	noisy := state.NoiseWarning(surrogate, output)
	if noisy == nil {
		noisy = state.RoughnessWarning(surrogate, output)
	}
	answer.Warnings = append(answer.Warnings, noisy...)
	if surrogate.Variance() == 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("every run gave the same %s, so nothing is known of where it differs", output))
	}
	if answer.Failing > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf(
			"the simulator fails on about %.2g%% of the input law; the interval allows for that region's being the tail", 100*answer.Failing))
	}
	outside := fmt.Sprintf("%.0f%% of the tail lies outside the range of the runs, where the model extrapolates", 100*answer.Outside)
	chosen := slices.ContainsFunc(state.Runs, func(run study.Run) bool { return run.Origin == study.Adaptive })
	switch {
	case !chosen && answer.Outside > 0.25:
		answer.Warnings = append(answer.Warnings, outside)
	case !chosen && surrogate.Variance() > 0 || answer.Outside > 0.5:
		answer.Notes = append(answer.Notes, outside)
	}
}
