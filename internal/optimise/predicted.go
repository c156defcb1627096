package optimise

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/problem"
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
		answer.Warnings = append(answer.Warnings, s.state.NoiseWarning(s.terms[i].surrogate, t.Subject)...)
	}
	if s.failures != nil && s.Uncertain() {
		answer.Warnings = append(answer.Warnings, "some runs failed; where the simulator fails, the measures rest on the model's extrapolation")
	}
	return s.ctx.Err()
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
		if err := e.response.(*measured).replicate(4*size, random); err != nil {
			return nil, err
		}
	}
	focused.correct(design)
	return focused, nil
}

// correct makes the measures agree with their replicates at a design.
func (s *scene) correct(design []float64) {
	for _, e := range s.terms {
		if m, ok := e.response.(*measured); ok && m.checks != nil {
			sharp, means := *m, make([]float64, len(m.checks))
			sharp.blur = sharpBlur
			for r, draws := range m.checks {
				means[r] = sharp.reading(design, draws).mean
			}
			mean, sd := stat.MeanStdDev(means, nil)
			m.shift, m.blind = mean-m.reading(design, m.sample).mean, sd/math.Sqrt(replicates)
		}
	}
}

// sharpBlur leaves a measure as good as unsmoothed.
const sharpBlur = 0.02

func (m *measured) replicate(size int, random *rand.Rand) error {
	m.checks = nil
	for range replicates {
		draws, err := m.draw(size, random)
		if err != nil {
			return err
		}
		m.checks = append(m.checks, draws)
	}
	return nil
}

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
		at.correct(design)
		best = at.leader([][]float64{design}, caution)
	}
	results, err := at.results(best.design, random)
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
	hopeful = pick(hopeful, slices.CompactFunc(front.Best(values), func(a, b int) bool { return slices.Equal(values[a], values[b]) }))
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
		results, err := at.results(design[0], random)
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
	answer.Best = pick(checked, best)
	answer.Notes = append(answer.Notes, s.describeFront(pick(values, best)))
	return nil
}

// natural turns a term's value into what the user asked for.
func natural(t problem.Term, value float64) float64 {
	switch {
	case t.Measure != problem.Probability:
		return t.Sign * value
	case t.Wanted:
		return 1 - min(math.Exp(value), 1)
	}
	return min(math.Exp(value), 1)
}

// results estimates every term at a design.
func (s *scene) results(design []float64, random *rand.Rand) (results []risk.Estimate, err error) {
	f := s.forecast([][]float64{design})
	for i, t := range s.Terms() {
		e, mean, sd := s.terms[i], f.mean[0][i], f.sd[0][i]
		values := []float64{e.Inverse(mean - caution*sd), e.Inverse(mean), e.Inverse(mean + caution*sd)}
		if t.Chance > 0 {
			if values, err = e.response.(*measured).chances(design, caution*sd, mean+5*sd < e.limit, random); err != nil {
				return nil, err
			}
		}
		for j, value := range values {
			values[j] = natural(t, value)
		}
		result := risk.Estimate{
			Measure: string(t.Measure), Output: t.Subject, Level: t.Level, Method: "kriging", Confidence: risk.DefaultConfidence,
			Value: values[1], Low: floats.Min(values), High: floats.Max(values),
		}
		if t.Level > 0 {
			result.Tail = risk.Tail("").At(t.Level)
		}
		if t.Measure == problem.Probability {
			threshold := t.Threshold
			if result.Above = &threshold; t.Sign < 0 != t.Wanted {
				result.Above, result.Below = nil, &threshold
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// chances returns the logarithm of a bounded probability if the model is too
// high by error, right, and too low by it. Far from its bound, it takes samples of its own.
func (m *measured) chances(design []float64, miss float64, far bool, random *rand.Rand) ([]float64, error) {
	own := *m
	own.kind, own.side = problem.Probability, 1
	if far || own.checks == nil {
		if err := own.aimAt(design, 4*len(m.sample.points), random); err != nil {
			return nil, err
		}
		own.checks = []sample{own.sample}
	}
	chances := make([]float64, 3)
	for _, draws := range own.checks {
		values := own.read(design, draws)
		for side := range chances {
			threshold := m.joint.Inverse(m.joint.limit + float64(1-side)*miss)
			for j, value := range values {
				if value > threshold {
					chances[side] += draws.weights[j] / float64(len(own.checks))
				}
			}
		}
	}
	for side, chance := range chances {
		chances[side] = math.Log(chance)
	}
	return chances, nil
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
