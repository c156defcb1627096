package optimise

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// predicted answers from the models, as a noisy simulator or random inputs require.
func (s *scene) predicted(answer *study.Answer) error {
	if err := s.fit(s.state.Ensemble); err != nil {
		return err
	}
	recommend := s.optimum
	if len(s.Objectives) > 1 {
		recommend = s.tradeOffs
	}
	if err := recommend(answer, rng.New(s.state.Seed, "answer", 0)); err != nil {
		return err
	}
	for i, t := range s.Terms() {
		subject := t.Subject
		if t.Sign < 0 {
			subject = "-(" + subject + ")"
		}
		if note := s.terms[i].surrogate.Describe(subject); !slices.Contains(answer.Notes, note) {
			answer.Notes = append(answer.Notes, note)
		}
	}
	if answer.Failing > 0 {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf("at a best design the simulator fails with a probability of about %.2g; the intervals allow for any outputs there", answer.Failing))
	}
	return nil
}

const (
	// answerSample is the number of draws on which the final design is sought.
	answerSample = 1024
	// replicates is the number of independent samples that check it, each four times as large.
	replicates = 8
)

// focused returns the scene in which the terms are sharpest at a design.
func (s *scene) focused(design []float64, size int, random *rand.Rand) (*scene, error) {
	if !s.Uncertain() {
		return s, nil
	}
	focused, err := s.aimed(design, size, random)
	if err != nil || s.state.Rough {
		return focused, err
	}
	for _, e := range focused.terms {
		m := e.response.(*measured)
		for range replicates {
			m.checks = append(m.checks, random.Uint64())
		}
		m.correct(design)
	}
	return focused, nil
}

// check returns one of the larger samples. They are drawn anew each time, since all of them would fill the memory.
func (m *measured) check(seed uint64) sample {
	return m.draw(4*len(m.sample.points), rng.New(seed, "check", 0))
}

// correct makes the measure agree with its checks at a design.
func (m *measured) correct(design []float64) {
	sharp, means := *m, make([]float64, replicates)
	sharp.blur = sharpBlur
	for r := 0; r < replicates && m.ctx.Err() == nil; r++ {
		means[r] = sharp.reading(design, m.check(m.checks[r])).mean
	}
	mean, sd := stat.MeanStdDev(means, nil)
	m.shift, m.blind = mean-m.reading(design, m.sample).mean, sd/math.Sqrt(replicates)
}

// recorrect corrects, at a design near the last, the objective and the constraints that are near their limits.
func (s *scene) recorrect(design []float64) {
	f := s.forecast([][]float64{design})
	for i, e := range s.terms {
		if i == 0 || f.mean[0][i]+4*caution*f.sd[0][i]+0.05*e.spread > e.limit {
			e.response.(*measured).correct(design)
		}
	}
}

// sharpBlur leaves a measure as good as unsmoothed.
const sharpBlur = 0.02

func (s *scene) optimum(answer *study.Answer, random *rand.Rand) (err error) {
	at, designs, size := s, append(s.snapped(s.scatter(64, random)), s.designs...), answerSample
	if s.Uncertain() {
		designs = s.shortlist(64)
		if at, err = s.aimed(s.designs[len(s.designs)-1], searchSample, random); err != nil {
			return err
		}
	}
	if s.state.Rough {
		size = searchSample
	}
	best := at.settle(at.leader(designs, caution).design, caution)
	if at, err = s.focused(best.design, size, random); err != nil {
		return err
	}
	// Each correction moves the design less, and the last is at the design itself.
	for round := 0; s.Uncertain() && !s.state.Rough && round < 5 && (round < 2 || best.violation > 0); round++ {
		design := at.settle(best.design, caution+0.2*float64(round+1)).design
		at.recorrect(design)
		best = at.leader([][]float64{design}, caution)
	}
	results, err := at.results(answer, best.design, random)
	if err != nil {
		return err
	}
	answer.Results = results
	inputs := s.chosen(s.state.Space.FromModel(best.design))
	if at.leader([][]float64{best.design}, 0).violation > 0 {
		answer.Warnings = append(answer.Warnings, "no design is predicted to meet the constraints; the estimates are for the nearest, "+s.spell(inputs))
		return nil
	}
	if best.violation > 0 {
		answer.Warnings = append(answer.Warnings, "the best design may break the constraints: no design is sure to meet them yet")
	}
	answer.Best = []study.Best{{Inputs: inputs, Outputs: s.named(results), Predicted: true}}
	return nil
}

// tradeOffs answers with the runs' designs that are surely feasible and that the models put on the front.
func (s *scene) tradeOffs(answer *study.Answer, random *rand.Rand) (err error) {
	at := s
	if s.Uncertain() {
		if at, err = s.aimed(s.designs[len(s.designs)-1], answerSample, random); err != nil {
			return err
		}
	}
	var hopeful []int
	var values [][]float64
	f := at.forecast(s.designs)
	for j, standing := range at.standings(s.designs, f, caution) {
		if standing.violation == 0 {
			hopeful, values = append(hopeful, j), append(values, at.values(f.mean[j]))
		}
	}
	// Equal designs sort together, and count once.
	hopeful = num.Pick(hopeful, slices.CompactFunc(front.Best(values), func(a, b int) bool { return slices.Equal(values[a], values[b]) }))
	var checked []study.Best
	values = nil
	for _, j := range hopeful {
		design := s.designs[j : j+1]
		if at, err = s.focused(design[0], searchSample, random); err != nil || s.ctx.Err() != nil {
			return err
		}
		if f = at.forecast(design); at.violation(f.mean[0], f.sd[0], caution) > 0 {
			continue
		}
		results, err := at.results(answer, design[0], random)
		if err != nil {
			return err
		}
		best := study.Best{Run: s.runs[j].ID, Inputs: s.chosen(s.runs[j].Inputs), Outputs: s.named(results), Predicted: true}
		checked, values = append(checked, best), append(values, at.values(f.mean[0]))
	}
	if len(checked) == 0 {
		answer.Warnings = append(answer.Warnings, "no design is sure to meet the constraints yet")
		return nil
	}
	best := front.Best(values)
	answer.Best = num.Pick(checked, best)
	answer.Notes = append(answer.Notes, s.describeFront(num.Pick(values, best)))
	return nil
}

func (s *scene) named(results []risk.Estimate) map[string]float64 {
	values := map[string]float64{}
	for i, t := range s.Terms() {
		values[t.Name] = results[i].Value
	}
	return values
}

// spell lists a design's inputs in their order.
func (s *scene) spell(inputs map[string]any) string {
	var parts []string
	for _, name := range s.state.Space.Names() {
		switch value := inputs[name].(type) {
		case float64:
			parts = append(parts, fmt.Sprintf("%s = %.6g", name, value))
		case string:
			parts = append(parts, fmt.Sprintf("%s = %s", name, value))
		}
	}
	return strings.Join(parts, ", ")
}
