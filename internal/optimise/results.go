package optimise

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/problem"
	"example.com/sonde/internal/tail"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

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

// results estimates every term at a design, and raises the answer's chance of failing to that there.
func (s *scene) results(answer *study.Answer, design []float64, random *rand.Rand) (results []risk.Estimate, err error) {
	f, failing := s.forecast([][]float64{design}), 0.0
	if s.Uncertain() && s.failures != nil {
		plain := measured{scene: s, aim: tail.NoAim(s.randomDim())}
		samples := []sample{plain.draw(4*answerSample, random)}
		for _, e := range s.terms {
			samples = append(samples, e.response.(*measured).sample)
		}
		failing = s.failing(design, samples)
		answer.Failing = max(answer.Failing, failing)
	}
	for i, t := range s.Terms() {
		e, mean, sd := s.terms[i], f.mean[0][i], f.sd[0][i]
		values := []float64{e.Inverse(mean - caution*sd), e.Inverse(mean), e.Inverse(mean + caution*sd)}
		if failing > 0 && t.Measure != problem.Probability && t.Simulated {
			low, high := e.response.(*measured).shifts(design, failing)
			values[0], values[2] = e.Inverse(mean-caution*sd+low), e.Inverse(mean+caution*sd+high)
		}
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
			if t.Simulated {
				result.Low, result.High = max(result.Low-failing, 0), min(result.High+failing, 1)
			}
			threshold := t.Threshold
			if result.Above = &threshold; t.Sign < 0 != t.Wanted {
				result.Above, result.Below = nil, &threshold
			}
		}
		results = append(results, result)
	}
	return results, nil
}

// shifts returns how far the measure can fall and rise if the subject may be anything with the given probability.
func (m *measured) shifts(design []float64, unknown float64) (low, high float64) {
	mass := cmp.Or(m.mass, 1)
	switch {
	case unknown < 0.01*mass:
		return 0, 0
	case m.kind != problem.Quantile || unknown > 0.9*min(mass, 1-mass):
		return math.Inf(-1), math.Inf(1)
	}
	moved := func(by float64) float64 {
		other := *m
		other.mass += by
		return other.reading(design, m.sample).mean - m.reading(design, m.sample).mean
	}
	inner, outer := moved(unknown), moved(-unknown)
	return min(inner, outer), max(inner, outer)
}

// chances returns the logarithm of a bounded probability if the model is too
// high by miss, right, and too low by it. Far from its bound, it takes samples of its own.
func (m *measured) chances(design []float64, miss float64, far bool, random *rand.Rand) ([]float64, error) {
	own := *m
	own.kind, own.side = problem.Probability, 1
	if far || own.checks == nil {
		if err := own.aimAt(design, len(m.sample.points), random); err != nil {
			return nil, err
		}
		own.checks = []uint64{random.Uint64()}
	}
	chances := make([]float64, 3)
	for _, seed := range own.checks {
		if err := m.ctx.Err(); err != nil {
			return nil, err
		}
		draws := own.check(seed)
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
