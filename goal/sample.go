package goal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Sample asks for tail measures of a cheap simulator, from independent draws of its inputs.
type Sample struct {
	// Outputs are all of the study's unless set.
	Outputs []string
	// Levels, Tail, Bregman, Confidence and Sided are as in risk.Options.
	Levels     []float64
	Tail       risk.Tail
	Bregman    []risk.Generator
	Confidence float64
	Sided      risk.Sided
	// Width stops the study once every interval is that narrow.
	Width Width
}

func (g Sample) options(failed int) risk.Options {
	return risk.Options{Levels: g.Levels, Tail: g.Tail, Bregman: g.Bregman, Confidence: g.Confidence, Sided: g.Sided, Failed: failed}
}

func (g Sample) outputs(config study.Config) []string {
	if len(g.Outputs) == 0 {
		return config.Outputs
	}
	return g.Outputs
}

// Check implements study.Goal.
func (g Sample) Check(config study.Config) error {
	for _, name := range g.Outputs {
		if _, err := config.Output(name); err != nil {
			return err
		}
	}
	return errors.Join(g.options(0).Check(), g.Width.check())
}

// Propose implements study.Goal. A run's inputs depend on the seed and its ID alone.
func (g Sample) Propose(_ context.Context, state *study.State, n int) ([]study.Proposal, error) {
	if g.Width != (Width{}) {
		wanted, err := g.wanted(state)
		if n = min(n, wanted); n <= 0 || err != nil {
			return nil, err
		}
	}
	d, first := state.Space.Dim(), state.NextID()
	proposals, cells := make([]study.Proposal, n), make([]float64, n*d)
	parallel.Chunks(n, 1024, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			point, random := cells[i*d:(i+1)*d:(i+1)*d], rng.New(state.Seed, "sample", first+i)
			for j := range point {
				point[j] = rng.Open(random)
			}
			proposals[i] = study.Proposal{Inputs: state.Space.FromUnit(point, point), Origin: study.Sampled}
		}
	})
	return proposals, nil
}

// stages is how far a study with a width has come. The intervals are looked at
// only when all the draws of a stage have ended, so that where the study stops
// depends neither on the order of the results nor on interruptions.
type stages struct {
	// size is the number of draws at the end of the present stage.
	size int
	// ended and drawn count the draws among the first endedRuns and drawnRuns runs.
	ended, endedRuns, drawn, drawnRuns int
}

// wanted is the number of draws that the present stage still lacks.
func (g Sample) wanted(state *study.State) (int, error) {
	s := study.Memo[stages](state, stages{})
	if s.size == 0 {
		// With fewer values in the tail, an interval is often narrow by chance.
		const fewestInTail = 20
		s.size = int(math.Ceil(fewestInTail / min(slices.Min(g.Levels), 1-slices.Max(g.Levels)) * (1 - 1e-9)))
	}
	for ; s.drawnRuns < len(state.Runs); s.drawnRuns++ {
		if state.Runs[s.drawnRuns].Origin == study.Sampled {
			s.drawn++
		}
	}
	for s.drawn >= s.size {
		for ; s.ended < s.size; s.endedRuns++ {
			if run := &state.Runs[s.endedRuns]; run.Origin == study.Sampled {
				if run.Status == study.Pending {
					return 0, nil
				}
				s.ended++
			}
		}
		estimates, _, err := g.measure(state.Config, state.Runs[:s.endedRuns])
		excess := g.Width.excess(estimates, g.Sided)
		if err != nil || excess <= 1 && s.drawn == s.size {
			return 0, err
		}
		// Widths fall as 1/√n. The growth is bounded because that forecast is itself noisy.
		s.size = int(float64(s.size) * min(2, max(1.1, excess*excess)))
	}
	return s.size - s.drawn, nil
}

// Assess implements study.Goal.
func (g Sample) Assess(_ context.Context, state *study.State) (study.Answer, error) {
	estimates, drawn, err := g.measure(state.Config, state.Runs)
	answer := study.Answer{Goal: "sample", Results: estimates}
	if others := state.Counts.Done - drawn.Done; others > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("runs left out because they were not drawn independently from the present laws: %d", others))
	}
	if drawn.Failed > 0 && drawn.Done > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("failed runs: %d; the values are those of the other runs, and the intervals allow for any result of the failed ones", drawn.Failed))
	}
	switch {
	case g.Width == (Width{}):
	case g.Width.excess(estimates, g.Sided) <= 1:
		answer.Notes = append(answer.Notes, "every interval is as narrow as asked")
	case state.Remaining == 0 && drawn.Pending == 0:
		answer.Warnings = append(answer.Warnings, g.shortfall(estimates, drawn))
	}
	return answer, err
}

func (g Sample) shortfall(estimates []risk.Estimate, drawn study.Counts) string {
	const spent = "the budget was spent before every interval was as narrow as asked"
	if excess := g.Width.excess(estimates, g.Sided); !math.IsInf(excess, 0) {
		return fmt.Sprintf("%s; that would take about %.0f runs", spent, math.Ceil(float64(drawn.Done+drawn.Failed)*excess*excess))
	}
	return spent
}

// measure estimates from those runs that are draws of the input law, which it counts.
func (g Sample) measure(config study.Config, runs []study.Run) (all []risk.Estimate, drawn study.Counts, err error) {
	values := make([]float64, 0, len(runs))
	for _, name := range g.outputs(config) {
		output, _ := config.Output(name)
		values, drawn = values[:0], study.Counts{}
		for i := range runs {
			switch run := &runs[i]; {
			case run.Origin != study.Sampled:
			case run.Status == study.Done:
				values = append(values, run.Outputs[output])
			case run.Status == study.Failed:
				drawn.Failed++
			default:
				drawn.Pending++
			}
		}
		if drawn.Done = len(values); drawn.Done == 0 {
			break
		}
		estimates, err := risk.Measure(values, g.options(drawn.Failed))
		if err != nil && !errors.Is(err, risk.ErrDomain) {
			return nil, drawn, err
		}
		for _, e := range estimates {
			e.Output = config.Outputs[output]
			all = append(all, e)
		}
	}
	return all, drawn, nil
}
