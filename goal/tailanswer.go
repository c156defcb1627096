package goal

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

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
	answer, excess, err := g.estimate(ctx, state)
	if err != nil || excess <= 1 || state.Rough || g.width == (Width{}) || len(answer.Results) == 0 || state.Remaining > 0 {
		return answer, err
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
	_, excess, err := g.estimate(ctx, state)
	return excess, err
}

// met reports that the intervals have kept to the width over the last three runs.
func (g tailGoal) met(ctx context.Context, state *study.State) (bool, error) {
	const kept = 3
	done := state.Counts.Done
	if g.width == (Width{}) || done < state.Initial+kept {
		return false, nil
	}
	if open, err := g.nearlyMet(ctx, state); !open || err != nil {
		return false, err
	}
	for back := range kept {
		if excess, err := g.excess(ctx, state, done-back); err != nil || excess > 1 {
			return false, err
		}
	}
	return true, nil
}

// nearlyMet spares a long study an assessment after every run. It is true up to a hundred runs,
// and from there if the width was met at the latest of a series of counts, each 3% above the last.
func (g tailGoal) nearlyMet(ctx context.Context, state *study.State) (bool, error) {
	count := 100
	if state.Counts.Done <= count {
		return true, nil
	}
	for count+count/32 <= state.Counts.Done {
		count += count / 32
	}
	earlier := state.Earlier(count)
	type key struct{ count, nextID int }
	excess := study.Memo[float64](state, key{count, earlier.NextID()})
	if *excess == 0 {
		_, found, err := g.estimate(ctx, earlier)
		if err != nil {
			return false, err
		}
		*excess = found
	}
	return *excess <= 1, nil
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

// estimate also returns the ratio of the widest interval to the width wanted.
func (g tailGoal) estimate(ctx context.Context, state *study.State) (answer study.Answer, excess float64, err error) {
	answer.Goal, excess = g.name, math.Inf(1)
	output, _ := state.Output(g.output)
	name, found := state.Outputs[output], make([]tail.Result, len(g.questions))
	if census := tail.NewCensus(state, output); census != nil {
		for i, q := range g.questions {
			found[i] = census.Answer(q)
		}
		g.addResults(&answer, name, found)
		for i := range answer.Results {
			answer.Results[i].Method, answer.Results[i].Alternative = "exact", nil
		}
		answer.Notes = []string{"every possible input has been run, so the answer is exact"}
		return answer, 0, nil
	}
	if tooFewRuns(&answer, state, fewestRuns) {
		return answer, excess, nil
	}
	modelled, questions, tied := tail.Untie(state, output, g.questions)
	surrogate, err := modelled.Ensemble(ctx, output)
	if err != nil {
		return answer, excess, err
	}
	subject, err := tail.NewSubject(ctx, modelled, surrogate)
	below, above := g.sided.Misses(cmp.Or(g.confidence, risk.DefaultConfidence))
	for i := 0; i < len(questions) && err == nil; i++ {
		found[i], err = subject.Assess(questions[i], below, above)
	}
	if err != nil {
		return answer, excess, err
	}
	g.addResults(&answer, name, found)
	explain(&answer, state, surrogate, name, tied)
	if found[0].Unreached {
		answer.Notes = append(answer.Notes, fmt.Sprintf("the model of %s never crosses the threshold, and more runs would not narrow the interval", name))
		return answer, 0, nil
	}
	return answer, g.width.excess(answer.Results, g.sided), nil
}

// addResults words what was found for each question about the named output.
func (g tailGoal) addResults(answer *study.Answer, name string, all []tail.Result) {
	for i, found := range all {
		e := g.results[i]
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
}

func explain(answer *study.Answer, state *study.State, surrogate *study.Surrogate, output string, tied bool) {
	answer.Notes = []string{surrogate.Describe(output)}
	if tied {
		answer.Notes = append(answer.Notes, fmt.Sprintf("%s has steps or is clipped, so the model is of a smooth response behind it", output))
	} else if noisy := state.NoiseWarning(surrogate, output); noisy != nil {
		answer.Warnings = append(answer.Warnings, noisy...)
	} else if share := roughness(surrogate); share > 0.25 && !state.Stochastic {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("%s looks noisy, or finer than the runs resolve: each run differs from what the others predict by about %.0f%% "+
			"of their deviation, and the answer counts that scatter; if the simulator is random, set stochastic = true and give it {{seed}}", output, 100*share))
	}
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
	case !chosen && answer.Outside > 0 || answer.Outside > 0.5:
		answer.Notes = append(answer.Notes, outside)
	}
}

// roughness is how badly the runs predict each other, beside their deviation. A model with short
// ranges can pass through noise as well as a noisy one. With many runs the noisy one wins, and this is 0.
func roughness(surrogate *study.Surrogate) float64 {
	if n := surrogate.Len(); n < 10*(surrogate.Dim()+1) || n > 1000 || surrogate.Variance() == 0 {
		return 0
	}
	_, y := surrogate.Runs()
	misses, _ := surrogate.LeaveOneOut()
	for i := range misses {
		misses[i] = math.Abs(misses[i] - y[i])
	}
	slices.Sort(misses)
	// The median, scaled to a normal deviation, is deaf to a few large misses at a jump.
	return 1.48 * misses[len(misses)/2] / stat.StdDev(y, nil)
}
