package optimise

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/num"
	"example.com/sonde/study"
)

// Assess returns the best design or the Pareto set. It leaves the goal's name to the caller.
func (s Search) Assess(ctx context.Context, state *study.State) (answer study.Answer, err error) {
	c := s.newScene(ctx, state)
	if undefined := state.Counts.Done - len(c.runs); undefined > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("an objective or constraint is not a finite number at %d runs, which count as failed", undefined))
	}
	switch {
	case len(state.Runs) == 0 && state.Remaining > 0 && !state.Rough && len(s.Walls) > 0:
		if proposals, err := s.Propose(ctx, state, 1); err == nil && len(proposals) == 0 {
			answer.Warnings = append(answer.Warnings, "no choice of the inputs meets the constraints")
		}
	case len(c.runs) == 0:
	case !s.Uncertain() && !c.state.Stochastic:
		err = c.observed(&answer, state)
	case len(c.runs) >= fewestRuns:
		err = c.predicted(&answer)
	case state.Remaining == 0 && state.Counts.Pending == 0:
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("an answer takes at least %d runs that succeed", fewestRuns))
	}
	answer.Notes = append(answer.Notes, c.provenNoise()...)
	return answer, cmp.Or(err, ctx.Err())
}

// fewestRuns is how many runs must be done before a model answers.
const fewestRuns = 3

// observed answers with the runs themselves, whose outputs are in original.
func (s *scene) observed(answer *study.Answer, original *study.State) error {
	feasible := slices.DeleteFunc(slices.Clone(s.runs), func(run study.Run) bool { return !s.holds(run) })
	if len(feasible) == 0 {
		answer.Warnings = append(answer.Warnings, s.nearestMiss())
		return nil
	}
	values := make([][]float64, len(feasible))
	for j, run := range feasible {
		values[j] = run.Outputs[:len(s.Objectives)]
	}
	best := front.Best(values)
	if len(s.Objectives) == 1 {
		best = best[:1]
	}
	for _, run := range num.Pick(feasible, best) {
		outputs := map[string]float64{}
		for i, t := range s.Objectives {
			outputs[t.Name] = t.Sign * run.Outputs[i]
		}
		at, _ := slices.BinarySearchFunc(original.Runs, run.ID, func(run study.Run, id int) int { return run.ID - id })
		for i, name := range original.Outputs {
			outputs[name] = original.Runs[at].Outputs[i]
		}
		answer.Best = append(answer.Best, study.Best{Run: run.ID, Inputs: s.chosen(run.Inputs), Outputs: outputs})
	}
	if len(s.Objectives) > 1 {
		answer.Notes = append(answer.Notes, s.describeFront(num.Pick(values, best)))
	}
	if s.state.Rough || len(s.runs) < s.state.Initial || len(s.runs) < fewestRuns {
		return nil
	}
	for i, t := range s.Objectives {
		surrogate, err := s.state.Surrogate(s.ctx, i)
		if err != nil {
			return err
		}
		if surrogate.Variance() == 0 {
			answer.Warnings = append(answer.Warnings, fmt.Sprintf("every run gave the same %s", t.Name))
		} else if study.NoiseShare(surrogate.Model) > 0 && s.twins == nil {
			answer.Warnings = append(answer.Warnings, fmt.Sprintf("%s is rugged or noisy, and no run has been repeated to tell which; "+
				"if the simulator is random, set stochastic = true", t.Name))
		}
	}
	return nil
}

// nearestMiss names the run that comes nearest to meeting the constraints, and those that it breaks.
func (s *scene) nearestMiss() string {
	terms := slices.Concat(s.Constraints, s.Walls)
	excesses, totals := num.Zeros(len(s.runs), len(terms)), make([]float64, len(s.runs))
	for i := range terms {
		largest := math.SmallestNonzeroFloat64
		for j, run := range s.runs {
			if i < len(s.Constraints) {
				excesses[j][i] = run.Outputs[len(s.Objectives)+i] - terms[i].Limit
			} else {
				excesses[j][i] = s.Excess(&terms[i], run.Inputs)
			}
			largest = max(largest, excesses[j][i])
		}
		for j := range totals {
			totals[j] += max(0, excesses[j][i]/largest)
		}
	}
	nearest := max(0, slices.Index(totals, slices.Min(totals)))
	var broken []string
	for i, t := range terms {
		if !(excesses[nearest][i] <= 0) {
			broken = append(broken, t.Text)
		}
	}
	return fmt.Sprintf("no run meets the constraints; the nearest, run %d, breaks %s", s.runs[nearest].ID, strings.Join(slices.Compact(broken), " and "))
}

func (s *scene) describeFront(values [][]float64) string {
	reference := s.reference(values)
	var corner []string
	for i, t := range s.Objectives {
		corner = append(corner, fmt.Sprintf("%s = %.5g", t.Name, natural(t, reference[i])))
	}
	return fmt.Sprintf("the front's hypervolume is %.5g, up to %s", front.Hypervolume(values, reference), strings.Join(corner, ", "))
}

// chosen names the chosen ones among the physical values x.
func (s *scene) chosen(x []float64) map[string]any {
	named := s.state.Space.Named(x)
	for _, input := range s.state.Space.Inputs() {
		if !input.Chosen {
			delete(named, input.Name)
		}
	}
	return named
}
