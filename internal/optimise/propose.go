package optimise

import (
	"cmp"
	"context"
	"sync"

	"example.com/sonde/study"
)

// Propose returns up to n runs. Searching the whole space and refining the best
// so far take turns, and the last fifth of the budget only refines.
func (s Search) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	c := s.newScene(ctx, state)
	fit := sync.OnceValue(func() error { return c.fit(c.state.Surrogate) })
	var twin []study.Proposal
	if c.twins == nil && !state.Stochastic && c.state.Counts.Done >= max(state.Initial, fewestRuns) && 2*c.left() <= state.Planned {
		if err := fit(); err != nil {
			return nil, err
		}
		twin = c.twin()
	}
	turns := []func() (study.Criterion, error){c.refine(wide), c.refine(narrow)}
	if !c.ending(n) {
		turns = []func() (study.Criterion, error){c.refine(wide), c.explore(1), c.refine(narrow), c.explore(timid)}
	}
	plan := study.Plan{Spread: s.spread(state.Space.Dim()), Centre: true, Allowed: s.Allowed}
	for _, turn := range turns {
		plan.Criteria = append(plan.Criteria, func() (study.Criterion, error) {
			if err := fit(); err != nil {
				return nil, err
			}
			return turn()
		})
	}
	proposals, err := c.state.Choose(ctx, n-len(twin), plan)
	if err == nil && len(s.Walls) > 0 {
		proposals = c.wayIn(proposals, n-len(twin))
	}
	return append(twin, proposals...), cmp.Or(err, ctx.Err())
}

// timid is the daring of a turn that leans on the model's mean.
const timid = 0.3

// left is the number of runs that the whole study still has.
func (s *scene) left() int { return s.state.Remaining + s.state.Planned - s.state.Budget }

// ending reports that the next n runs reach into the last fifth of the budget, and are mostly in it.
func (s *scene) ending(n int) bool { return 5*(s.left()-(n+1)/2) < s.state.Planned }

// explore returns a turn that searches the whole space.
func (s *scene) explore(daring float64) func() (study.Criterion, error) {
	return func() (study.Criterion, error) {
		switch {
		case s.Uncertain():
			return &lesson{scene: s}, nil
		case s.state.Stochastic:
			return s.global(1), nil
		}
		return s.global(daring), nil
	}
}

// global returns nil if the runs all gave the same values.
func (s *scene) global(daring float64) study.Criterion {
	if c := s.improvement(daring, (48+8*len(s.free))*len(s.Objectives)); c != nil {
		return c
	}
	return nil
}
