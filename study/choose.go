package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/sonde/internal/num"
)

// Criterion measures how much a run would help. Its points are in the space's
// model coordinates. It is immutable.
type Criterion interface {
	// Candidates are points worth scoring, from which the search starts.
	Candidates() [][]float64
	// Score is the logarithm of each point's worth, and −Inf for none.
	Score(points [][]float64) []float64
	// Given returns the same criterion with runs under way at the points.
	Given(points [][]float64) (Criterion, error)
}

// Screener is a Criterion with a cheap stand-in for its Score. The search
// follows the stand-in, and Score chooses among the points that it leads to.
type Screener interface {
	Screen(points [][]float64) []float64
}

// Smooth is a Criterion with a gradient, which the search follows.
type Smooth interface {
	// Bounds is the box of model coordinates that the ascent keeps to.
	Bounds() (low, high []float64)
	// Slope returns the score at a point, and writes its gradient.
	Slope(point, gradient []float64) float64
}

// Plan tells Choose how a goal picks its runs.
type Plan struct {
	// Spread stretches space-filling runs into the tails of unbounded inputs. It defaults to 1.
	Spread float64
	// Step is the length of the search's first steps, as a fraction of the spacing
	// of the runs. It defaults to 0.05, which suits candidates that are already good.
	Step float64
	// First, if set, holds the physical values of the initial runs, in place of the Latin hypercube.
	First [][]float64
	// Centre makes the first run at the inputs' medians, and the Latin hypercube one smaller.
	Centre bool
	// Criteria build, from the finished runs, the criteria that take turns to
	// choose. A nil Criterion passes its turn to space filling.
	Criteria []func() (Criterion, error)
	// Allowed, if set, tells from its physical values whether a run may be made.
	Allowed func(x []float64) bool
}

// Choose proposes up to n runs: first an optimised Latin hypercube, then the
// maximisers of the plan's criteria, each given those before it and those
// pending. It keeps away from where the simulator fails, and repeats no run of
// a deterministic simulator, so it returns fewer when the space is used up.
func (s *State) Choose(ctx context.Context, n int, plan Plan) ([]Proposal, error) {
	c, err := newChooser(ctx, s, plan)
	if err != nil {
		return nil, err
	}
	first, err := c.firstDesign(ctx, plan)
	if err != nil {
		return nil, err
	}
	for _, x := range first {
		if x = c.rounded(slices.Clone(x)); len(c.proposals) < n && c.viable(x) {
			c.take(x, Initial)
		}
	}
	turns, start := make([]turn, len(plan.Criteria)), len(c.taken)
	// Each criterion in use holds a model of its own. So of many, each makes all its choices in a row.
	many, row := len(turns) > 4, 1
	if many {
		row = (n - len(c.proposals) + len(turns) - 1) / len(turns)
	}
	for len(c.proposals) < n {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		var x []float64
		if len(turns) > 0 && s.Counts.Done >= max(3, min(s.Initial, s.Space.ModelDim()+2)) {
			i := (start + (len(c.taken)-start)/row) % len(turns)
			if many && !turns[i].built {
				clear(turns)
			}
			if x, err = c.play(ctx, &turns[i], plan.Criteria[i]); err != nil {
				return nil, err
			}
		}
		if x != nil {
			c.take(x, Adaptive)
		} else if x = c.farthest(); x != nil {
			c.take(x, Initial)
		} else {
			break
		}
	}
	// A criterion may have cut its scoring short.
	return c.proposals, ctx.Err()
}

type chooser struct {
	*State
	spread, step float64
	failures     *Failures
	allowed      func(x []float64) bool
	// taken holds the model coordinates of every run and proposal, and underWay
	// those of the ones that have not finished.
	taken, underWay [][]float64
	proposals       []Proposal
	// openings have given reused of the proposals.
	openings []opening
	reused   int
}

func newChooser(ctx context.Context, s *State, plan Plan) (c *chooser, err error) {
	c = &chooser{State: s, spread: max(plan.Spread, 1), step: cmp.Or(plan.Step, 0.05), allowed: plan.Allowed}
	if c.allowed == nil {
		c.allowed = func([]float64) bool { return true }
	}
	planned := s.Remaining
	for _, run := range s.modelled() {
		if run.chosen() {
			planned++
		}
		m := s.Space.ToModel(nil, run.Inputs)
		if c.taken = append(c.taken, m); run.Status == Pending {
			c.underWay = append(c.underWay, m)
		}
	}
	if planned > MaxChosen && s.Space.Count() > MaxChosen {
		return nil, fmt.Errorf("the budget is %d, but %w", s.Budget, ErrTooManyRuns)
	}
	c.failures, err = s.Failures(ctx)
	return c, err
}

func (c *chooser) take(x []float64, origin Origin) {
	m := c.Space.ToModel(nil, x)
	c.taken, c.underWay = append(c.taken, m), append(c.underWay, m)
	c.proposals = append(c.proposals, Proposal{Inputs: slices.Clone(x), Origin: origin})
}

// A turn is a criterion, built when first needed, and how many of the runs under way it has been given.
type turn struct {
	criterion Criterion
	built     bool
	given     int
}

func (c *chooser) play(ctx context.Context, t *turn, build func() (Criterion, error)) (x []float64, err error) {
	if !t.built {
		t.criterion, err = build()
		t.built = true
	}
	for points := range slices.Chunk(c.underWay[t.given:], mostAtOnce) {
		if err = cmp.Or(err, ctx.Err()); err == nil && t.criterion != nil {
			t.criterion, err = t.criterion.Given(points)
		}
	}
	t.given = len(c.underWay)
	if err != nil || t.criterion == nil {
		return nil, err
	}
	if c.watch != nil {
		c.watch(t.criterion)
	}
	return c.maximize(t.criterion), nil
}

// sameness is the squared distance, in model coordinates, within which two runs are one.
const sameness = 1e-18

func (c *chooser) rounded(x []float64) []float64 {
	if c.Round != nil {
		c.Round(x)
	}
	return x
}

func (c *chooser) viable(x []float64) bool {
	m := c.Space.ToModel(nil, x)
	return !c.repeats(m) && c.allowed(x) && c.failures.Chances([][]float64{m})[0] < 0.9
}

// gap is the squared distance to the nearest point taken.
func (c *chooser) gap(m []float64) float64 { return num.Gap(m, c.taken) }

// repeats reports that a deterministic simulator has been given the point already.
func (c *chooser) repeats(m []float64) bool {
	// One coordinate tells most points apart.
	return !c.Stochastic && slices.ContainsFunc(c.taken, func(other []float64) bool {
		return (other[0]-m[0])*(other[0]-m[0]) <= sameness && num.SquaredDistance(m, other) <= sameness
	})
}
