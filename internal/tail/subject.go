package tail

import (
	"context"
	"math/rand/v2"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
)

// A Subject is a study's surrogate, ready for questions.
type Subject struct {
	ctx       context.Context
	state     *study.State
	surrogate *study.Surrogate
	failures  *study.Failures
	// noises has one entry for each rival, and noise is the first.
	noises []*noise
	noise  *noise
}

// NewSubject returns a subject whose work ends when ctx does.
func NewSubject(ctx context.Context, state *study.State, surrogate *study.Surrogate) (_ *Subject, err error) {
	s := &Subject{ctx: ctx, state: state, surrogate: surrogate, noises: make([]*noise, len(surrogate.Rivals))}
	for i, rival := range surrogate.Rivals {
		if s.noises[i], err = fitNoise(ctx, rival.Model); err != nil {
			return nil, err
		}
	}
	s.noise = s.noises[0]
	s.failures, err = state.Failures(ctx)
	return s, err
}

// view turns a probability that covers most of the input law into that of the
// rest, since it is the smaller part that needs the runs and the samples.
func (s *Subject) view(q Question) (v *view, turned bool) {
	v = &view{q, s}
	if q.Measure != Probability || q.Counted || q.Capped || s.surrogate.Variance() == 0 {
		return v, false
	}
	const points = 64
	passing := 0
	for _, mean := range s.surrogate.Mean(domain.New(s.state.Space).Sample(points, rng.New(s.state.Seed, "side", 0))) {
		if q.Sign*mean > v.edge(nil) {
			passing++
		}
	}
	if turned = passing > points*3/4; turned {
		v.Sign = -v.Sign
	}
	return v, turned
}

func (s *Subject) random(purpose string) *rand.Rand {
	return rng.New(s.state.Seed, purpose, len(s.state.Runs))
}

// Criterion scores runs by what they would teach about the question. It is nil
// if the surrogate has no doubt that bears on it.
func (s *Subject) Criterion(q Question, rule Rule) (study.Criterion, error) {
	v, _ := s.view(q)
	return v.criterion(rule, s.random("criterion"))
}

// Boundary scores runs by what they would teach about the probability of the
// region where the simulator fails. It is nil if none is known.
func Boundary(ctx context.Context, state *study.State) (study.Criterion, error) {
	failures, err := state.Failures(ctx)
	if failures == nil || err != nil {
		return nil, err
	}
	v := &view{Question{Measure: Probability, Sign: 1}, &Subject{ctx: ctx, state: state, surrogate: failures.Surrogate()}}
	return v.criterion(ByVariance, v.random("boundary"))
}

// Assess answers the question, with an interval that misses below and above with the given chances.
func (s *Subject) Assess(q Question, below, above float64) (Result, error) {
	v, turned := s.view(q)
	if turned {
		below, above = above, below
	}
	r, err := v.assess(below, above, rng.New(s.state.Seed, "assess", 0))
	if turned {
		r.OfMean, r.Expected, r.Low, r.High = 1-r.OfMean, 1-r.Expected, 1-r.High, 1-r.Low
	}
	return r, err
}
