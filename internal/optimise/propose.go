package optimise

import (
	"context"
	"math"
	"sync"

	"example.com/sonde/study"
)

// Propose returns up to n runs.
func (s Search) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	view := s.View(state)
	c := s.newScene(ctx, view)
	fit := sync.OnceValue(func() error { return c.fit(view.Surrogate) })
	turn := func(choose func() (study.Criterion, error)) func() (study.Criterion, error) {
		return func() (study.Criterion, error) {
			if err := fit(); err != nil {
				return nil, err
			}
			return choose()
		}
	}
	plan := study.Plan{Spread: s.spread(state.Space.Dim()), Allowed: s.Allowed}
	if !c.ending(n) {
		plan.Criteria = append(plan.Criteria, turn(c.explore))
	}
	plan.Criteria = append(plan.Criteria, turn(c.refine))
	proposals, err := view.Choose(ctx, n, plan)
	if len(proposals) == 0 && err == nil && len(s.Walls) > 0 && math.IsInf(state.Space.Count(), 1) {
		// Random points missed what the walls leave, so the criteria must find the way in.
		plan.Allowed = nil
		return view.Choose(ctx, n, plan)
	}
	return proposals, err
}

// ending reports that the next n runs are among the last, which only refine.
func (s *scene) ending(n int) bool {
	return float64(s.state.Remaining-n) < 0.15*float64(s.state.Budget)
}

// explore returns the criterion that searches the whole space.
func (s *scene) explore() (study.Criterion, error) {
	if s.Uncertain() {
		return &lesson{scene: s}, nil
	}
	return s.global(1)
}

func (s *scene) global(daring float64) (study.Criterion, error) {
	if c := s.improvement(daring, int(48+8*float64(len(s.free)))*len(s.Objectives)); c != nil {
		return c, nil
	}
	return nil, nil
}
