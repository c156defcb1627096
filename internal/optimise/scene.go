// Package optimise chooses the runs of an optimisation, and says which inputs are best.
//
// A design is a point in the space's model coordinates, of which only the chosen
// inputs count. Inside the package less is always better.
package optimise

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/problem"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// Search is a problem with its settings.
type Search struct {
	*problem.Problem
	// Reference holds, for each objective, the value beyond which a trade-off is
	// of no interest, or NaN to take it from the front.
	Reference []float64
}

// A response is what the runs say of one term at any design.
type response interface {
	// laws returns the mean and the deviation of the term at each design.
	laws(designs [][]float64) (mean, sd []float64)
	// mean is a curve.
	mean(design []float64) (float64, func(gradient []float64))
}

// A scale is an increasing map from a term's values to those of its response.
type scale interface {
	Forward(value float64) float64
	Inverse(modelled float64) float64
}

// An estimate is a term with its model.
type estimate struct {
	response
	scale
	surrogate *study.Surrogate
	// limit is the most that a constraint's response may be, and spread how much it varies.
	limit, spread float64
}

// A scene is what the finished runs say of a problem.
type scene struct {
	Search
	ctx context.Context
	// state has the terms' values for outputs.
	state *study.State
	// terms are the objectives, then the constraints.
	terms []estimate
	// failures and edge are positive where the simulator fails: the first is the loop's, and the
	// second sharper, if it can be had. barriers are the walls, and last the edge's brink.
	failures, edge *kriging.Model
	barriers       []curve
	// twins are two runs at all but the same point, if the simulator was not declared stochastic.
	twins []study.Run
	// runs are the finished ones, and designs their model coordinates.
	runs    []study.Run
	designs [][]float64
	// free lists the model coordinates of the chosen inputs, which low and high bound.
	free      []int
	low, high []float64
	discrete  bool
}

func (s Search) newScene(ctx context.Context, state *study.State) *scene {
	view := s.View(state)
	if !s.Uncertain() {
		view = view.ForOptima()
	}
	c := &scene{Search: s, ctx: ctx, state: view}
	c.low, c.high = view.Space.ModelBounds()
	for i, input := range view.Space.Inputs() {
		c.discrete = c.discrete || input.Chosen && input.Discrete()
		for k, end := view.Space.ModelRange(i); k < end; k++ {
			if input.Chosen {
				c.free = append(c.free, k)
			} else {
				c.low[k], c.high[k] = 0.5, 0.5
			}
		}
	}
	for _, run := range view.Runs {
		if run.Status == study.Done {
			c.runs, c.designs = append(c.runs, run), append(c.designs, view.Space.ToModel(nil, run.Inputs))
		}
	}
	if !view.Stochastic {
		if c.twins = c.findTwins(); c.provenNoise() != nil {
			c.state = view.Noisy()
		}
	}
	return c
}

// fit gives the scene a model of each term.
func (s *scene) fit(model func(ctx context.Context, output int) (*study.Surrogate, error)) error {
	s.thin()
	for i := range s.Terms() {
		surrogate, err := model(s.ctx, i)
		if err != nil {
			return err
		}
		s.terms = append(s.terms, s.newEstimate(i, surrogate))
	}
	s.barriers = s.walls()
	failures, err := s.state.Failures(s.ctx)
	if failures == nil || err != nil {
		return err
	}
	s.failures = failures.Surrogate().Model
	if s.edge, err = s.fitEdge(); s.edge != nil {
		s.barriers = append(s.barriers, s.brink())
	}
	return err
}

// thin keeps, of very many runs, the latest, the best in each objective and the
// front. It bounds the work of a step after a large import.
func (s *scene) thin() {
	const share = 400
	n := len(s.runs)
	if n <= (1+len(s.Objectives))*share {
		return
	}
	var kept, feasible []int
	var values [][]float64
	for j, run := range s.runs {
		if j >= n-share {
			kept = append(kept, j)
		}
		if s.holds(run) {
			feasible, values = append(feasible, j), append(values, run.Outputs[:len(s.Objectives)])
		}
	}
	for i := range s.Objectives {
		ranked := order(len(values), func(a, b int) int { return cmp.Compare(values[a][i], values[b][i]) })
		kept = append(kept, num.Pick(feasible, ranked[:min(share, len(ranked))])...)
	}
	if len(s.Objectives) > 1 {
		kept = append(kept, num.Pick(feasible, front.Best(values))...)
	}
	slices.Sort(kept)
	kept = slices.Compact(kept)
	s.runs, s.designs = num.Pick(s.runs, kept), num.Pick(s.designs, kept)
}

func (s *scene) newEstimate(i int, surrogate *study.Surrogate) estimate {
	e := estimate{response: direct{surrogate.Model}, scale: surrogate.Warp, surrogate: surrogate, spread: 1}
	if s.state.Stochastic && !s.Uncertain() {
		e.scale = averaged{surrogate.Warp, math.Sqrt(surrogate.Noise())}
	}
	if _, y := surrogate.Runs(); floats.Max(y) > floats.Min(y) {
		e.spread = stat.PopStdDev(y, nil)
	}
	if j := i - len(s.Objectives); j >= 0 {
		e.limit = e.Forward(s.clearLimit(i, s.Constraints[j].Limit))
	} else if s.Objectives[i].Measure == problem.Probability {
		e.limit = e.Forward(s.clearLimit(i, s.Objectives[i].Limit))
	}
	return e
}

// clearLimit moves a limit on which several runs sit, as a flag's does, halfway
// to the nearest run beyond it. A model could not tell on which side they are.
func (s *scene) clearLimit(i int, limit float64) float64 {
	onIt, beyond := 0, math.Inf(1)
	for _, run := range s.runs {
		if v := run.Outputs[i]; v == limit {
			onIt++
		} else if v > limit {
			beyond = min(beyond, v)
		}
	}
	if onIt < 2 || math.IsInf(beyond, 1) {
		return limit
	}
	return limit + (beyond-limit)/2
}

// leastDoubt is the smallest deviation of a term, as a share of its spread.
const leastDoubt = 1e-9

// A forecast holds the law of each term at each of some designs.
type forecast struct{ mean, sd [][]float64 }

// forecast, like every search of the scene, gives up when the context ends. Its callers return that error at last.
func (s *scene) forecast(designs [][]float64) forecast {
	const atOnce = 384
	n, m := len(designs), len(s.terms)
	f := forecast{num.Zeros(n, m), num.Zeros(n, m)}
	for i, e := range s.terms {
		for first := 0; first < n && s.ctx.Err() == nil; first += atOnce {
			mean, sd := e.laws(designs[first:min(first+atOnce, n)])
			for j := range mean {
				f.mean[first+j][i], f.sd[first+j][i] = mean[j], max(sd[j], leastDoubt*e.spread)
			}
		}
	}
	return f
}

// violation sums by how much the constraints fail when each is caution deviations worse than its mean.
func (s *scene) violation(mean, sd []float64, caution float64) (sum float64) {
	for i := len(s.Objectives); i < len(s.terms); i++ {
		sum += max(0, mean[i]+caution*sd[i]-s.terms[i].limit) / s.terms[i].spread
	}
	return sum
}

// values returns the objectives in their own units.
func (s *scene) values(mean []float64) []float64 {
	values := make([]float64, len(s.Objectives))
	for i := range values {
		values[i] = s.terms[i].Inverse(mean[i])
	}
	return values
}

// holds reports whether a finished run meets every constraint.
func (s *scene) holds(run study.Run) bool {
	for j, c := range s.Constraints {
		if run.Outputs[len(s.Objectives)+j] > c.Limit {
			return false
		}
	}
	return s.Allowed(run.Inputs)
}

// given returns the scene after runs at the points that gave what the models expect.
func (s *scene) given(points [][]float64) (*scene, error) {
	next := *s
	next.terms = slices.Clone(s.terms)
	for i := range next.terms {
		e := &next.terms[i]
		model, err := study.Believe(e.surrogate.Model, points)
		if err != nil {
			return nil, err
		}
		e.response, e.surrogate = direct{model}, &study.Surrogate{Model: model, Warp: e.surrogate.Warp}
	}
	next.designs = append(slices.Clip(s.designs), points...)
	return &next, nil
}

// direct is the response of a term that the simulator gives at once.
type direct struct{ model *kriging.Model }

func (d direct) laws(designs [][]float64) (mean, sd []float64) {
	mean, sd = d.model.Predict(designs)
	for j, variance := range sd {
		sd[j] = math.Sqrt(variance)
	}
	return mean, sd
}

func (d direct) mean(design []float64) (float64, func([]float64)) {
	return d.model.Mean([][]float64{design})[0], func(gradient []float64) {
		slope, _ := d.model.Gradient(design)
		copy(gradient, slope)
	}
}
