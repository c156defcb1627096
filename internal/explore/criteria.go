// Package explore chooses the runs that improve a surrogate most, and judges how good it is.
package explore

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rbf"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// Rule is a way to score runs.
type Rule string

// The rules.
const (
	// Local is Integrated, with each place weighted by the errors of the runs near
	// it. It keeps to the Blueprint unless another run is clearly better.
	Local Rule = "local"
	// Integrated seeks the run that takes most off the kriging variance, averaged over the input law.
	Integrated Rule = "integrated"
	// Largest seeks the largest kriging variance.
	Largest Rule = "variance"
	// Committee seeks where radial basis functions that each lack one run disagree most.
	Committee Rule = "committee"
	// Bootstrap is Committee on bootstrap samples of the runs.
	Bootstrap Rule = "bootstrap"
)

// Rules lists the rules, the default first.
func Rules() []Rule { return []Rule{Local, Integrated, Largest, Committee, Bootstrap} }

const (
	bootstrapMembers = 48
	// loyalty is how many times as much a run must gain to replace one of the blueprint.
	loyalty = 4
	// contrast is the power to which the local scales are raised. The spacing of
	// runs that they ask for is a high root of them, and they lag behind the runs.
	contrast = 1.3
)

// Criterion scores runs for the surrogate of one output. It is nil while that has not varied.
func Criterion(ctx context.Context, state *study.State, output int, rule Rule, blueprint *Blueprint) (study.Criterion, error) {
	x, y := state.Finished(output)
	if slices.Min(y) == slices.Max(y) {
		return nil, nil
	}
	random := rng.New(state.Seed, "explore", len(state.Runs))
	starts := candidates(domain.New(state.Space).Candidates(256, random))
	if rule == Committee || rule == Bootstrap {
		fit, err := rbf.New(ctx, x, y, state.Stochastic)
		if err != nil {
			return nil, err
		}
		if rule == Bootstrap {
			committee, err := fit.Bootstrap(ctx, bootstrapMembers, random)
			return disagreement{starts, committee, x}, err
		}
		return disagreement{starts, fit.LeaveOneOut(), x}, nil
	}
	surrogate, err := state.Surrogate(ctx, output)
	if err != nil {
		return nil, err
	}
	if rule == Largest {
		return largest{starts, surrogate.Model}, nil
	}
	c := integrated{ctx: ctx, favoured: blueprint.left(state)}
	c.candidates = slices.Concat(starts, c.favoured)
	if c.nodes, c.weights, err = quadrature(ctx, state, nodeCount(len(y)), random); err != nil {
		return nil, err
	}
	means := surrogate.Mean(c.nodes)
	floats.Mul(c.weights, squaredSlopes(surrogate.Warp, means))
	if rule == Local {
		floats.Mul(c.weights, prominences(surrogate.Warp, means))
		for j, scale := range localScales(surrogate.Model, c.nodes) {
			c.weights[j] *= math.Pow(scale, contrast)
		}
	}
	return c.on(surrogate.Model), nil
}

// nodeCount is a power of 2, for the sake of the sequence that gives the nodes.
func nodeCount(runs int) int { return min(max(512, 1<<int(math.Log2(float64(8*runs)))), 2048) }

type candidates [][]float64

func (c candidates) Candidates() [][]float64 { return c }

type largest struct {
	candidates
	model *kriging.Model
}

func (c largest) Score(points [][]float64) []float64 {
	_, scores := c.model.Predict(points)
	for i, variance := range scores {
		scores[i] = math.Log(variance)
	}
	return scores
}

func (c largest) Given(points [][]float64) (_ study.Criterion, err error) {
	c.model, err = study.Believe(c.model, points)
	return c, err
}

type integrated struct {
	candidates
	ctx context.Context
	// favoured are the points of the blueprint that are still to run.
	favoured [][]float64
	nodes    [][]float64
	weights  []float64
	model    *kriging.Model
	// posterior is the law at the nodes. Of a series of Given, only the last needs it.
	posterior func() *kriging.Posterior
}

func (c integrated) on(model *kriging.Model) integrated {
	c.model, c.posterior = model, sync.OnceValue(func() *kriging.Posterior { return model.At(c.nodes) })
	return c
}

// Score is the weighted sum of the variances that a run takes off the nodes.
func (c integrated) Score(points [][]float64) []float64 {
	scores, posterior := make([]float64, len(points)), c.posterior()
	parallel.Chunks(len(points), 48, func(lo, hi int) {
		if c.ctx.Err() != nil {
			return
		}
		runs := c.model.At(points[lo:hi])
		for i, covariances := range posterior.Covariance(runs) {
			// Dividing first keeps the squares within range, whatever the output's units.
			floats.Scale(1/math.Sqrt(runs.Variance()[i]+study.Nugget(c.model)), covariances)
			floats.Mul(covariances, covariances)
			if scores[lo+i] = math.Log(floats.Dot(c.weights, covariances)); num.Gap(points[lo+i], c.favoured) < 1e-18 {
				scores[lo+i] += math.Log(loyalty)
			}
		}
	})
	return scores
}

func (c integrated) Given(points [][]float64) (study.Criterion, error) {
	c.favoured = without(c.favoured, points)
	model, err := study.Believe(c.model, points)
	return c.on(model), err
}

type disagreement struct {
	candidates
	committee *rbf.Committee
	taken     [][]float64
}

// Score is the members' deviation times the distance to the nearest run. The
// deviation alone peaks at the runs that matter most, which are already made.
func (c disagreement) Score(points [][]float64) []float64 {
	scores := c.committee.Variance(points)
	for i, point := range points {
		scores[i] = (math.Log(scores[i]) + math.Log(num.Gap(point, c.taken))) / 2
	}
	return scores
}

func (c disagreement) Given(points [][]float64) (study.Criterion, error) {
	c.taken = append(slices.Clip(c.taken), points...)
	return c, nil
}
