// Package diversity chooses runs whose outputs lie far from all those seen, and measures what is left uncovered.
package diversity

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/study"
)

// pairs is the number of antithetic pairs of draws behind an expected distance.
const pairs = 8

// A survey is the outputs seen, with models of where others lie.
type survey struct {
	axes []axis
	// seen has a row for each run, with a value for each axis.
	seen [][]float64
}

// newSurvey leaves out the outputs that have not varied.
func newSurvey(ctx context.Context, state *study.State, outputs []int) (s survey, err error) {
	for _, output := range outputs {
		_, y := state.Finished(output)
		low, high := slices.Min(y), slices.Max(y)
		if low == high {
			continue
		}
		// A warp would blow up the errors at one end of the range, and they would pass for new outputs.
		surrogate, err := state.Unwarped().Surrogate(ctx, output)
		if err != nil {
			return s, err
		}
		a := axis{model: surrogate.Model, low: low, span: high - low}
		if err := a.split(ctx); err != nil {
			return s, err
		}
		if s.axes = append(s.axes, a); s.seen == nil {
			s.seen = make([][]float64, len(y))
		}
		for i, value := range y {
			s.seen[i] = append(s.seen[i], (value-low)/(high-low))
		}
	}
	return s, nil
}

// predict returns the outputs that the models expect at each point.
func (s survey) predict(points [][]float64) [][]float64 {
	means := make([][]float64, len(s.axes))
	for k, a := range s.axes {
		means[k], _ = a.predict(points, false)
	}
	return num.Transpose(means)
}

// Fill returns the largest distance from outputs that the models predict to the
// nearest ones seen, each in units of its range. Some output must have varied.
func Fill(ctx context.Context, state *study.State, outputs []int) (float64, error) {
	s, err := newSurvey(ctx, state, outputs)
	if err != nil {
		return 0, err
	}
	failures, err := state.Failures(ctx)
	if err != nil {
		return 0, err
	}
	region := domain.New(state.Space)
	points := region.Candidates(8192, rng.New(state.Seed, "fill distance", 0))
	gaps := make([]float64, len(points))
	parallel.Chunks(len(points), 96, func(lo, hi int) {
		if ctx.Err() != nil {
			return
		}
		chances := failures.Chances(points[lo:hi])
		for i, outputs := range s.predict(points[lo:hi]) {
			if chances[i] < 0.35 && region.Contains(state.Space.FromModel(points[lo+i])) {
				gaps[lo+i] = num.Gap(outputs, s.seen)
			}
		}
	})
	return math.Sqrt(floats.Max(gaps)), ctx.Err()
}

type criterion struct {
	survey
	ctx context.Context
	// draws count deviations from the mean of each output.
	draws      [][]float64
	candidates [][]float64
}

// Criterion scores runs by how far their outputs would be from those seen. It is nil while no output has varied.
func Criterion(ctx context.Context, state *study.State, outputs []int) (study.Criterion, error) {
	s, err := newSurvey(ctx, state, outputs)
	if err != nil || s.axes == nil {
		return nil, err
	}
	c, random := criterion{survey: s, ctx: ctx}, rng.New(state.Seed, "diversity", len(state.Runs))
	// A run on the off chance pays only if there are runs left to follow it up.
	left := state.Planned - state.Budget + state.Remaining
	daring := min(max(float64(left)/float64(max(state.Planned-state.Initial, 1)), 0.3), 1)
	for _, z := range qmc.LatinHypercube(pairs, len(s.axes), random) {
		special.NormalQuantiles(z)
		floats.Scale(daring, z)
		c.draws = append(c.draws, z, floats.ScaleTo(make([]float64, len(z)), -1, z))
	}
	c.candidates = domain.New(state.Space).Candidates(1024, random)
	return c, nil
}

func (c criterion) Candidates() [][]float64 { return c.candidates }

// Score is the expected distance from a run's outputs to the nearest ones seen.
func (c criterion) Score(points [][]float64) []float64 {
	scores := make([]float64, len(points))
	parallel.Chunks(len(points), 96, func(lo, hi int) {
		means, variances := make([][]float64, len(c.axes)), make([][]float64, len(c.axes))
		for k, a := range c.axes {
			if c.ctx.Err() != nil {
				return
			}
			means[k], variances[k] = a.predict(points[lo:hi], true)
		}
		outputs := make([]float64, len(c.axes))
		for i := range hi - lo {
			sum := 0.0
			for _, z := range c.draws {
				for k := range outputs {
					outputs[k] = means[k][i] + z[k]*math.Sqrt(variances[k][i])
				}
				sum += math.Sqrt(num.Gap(outputs, c.seen))
			}
			scores[lo+i] = math.Log(sum / float64(len(c.draws)))
		}
	})
	return scores
}

// Given counts the outputs that the models predict at x as seen.
func (c criterion) Given(points [][]float64) (_ study.Criterion, err error) {
	c.seen, c.axes = slices.Concat(c.seen, c.predict(points)), slices.Clone(c.axes)
	for k, a := range c.axes {
		if c.axes[k].model, err = study.Believe(a.model, points); err != nil {
			return nil, err
		}
	}
	return c, nil
}
