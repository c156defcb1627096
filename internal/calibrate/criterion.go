package calibrate

import (
	"context"
	"math"
	"slices"

	"example.com/sonde/design"
	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

type criterion struct {
	space       *space.Space
	information *design.Information
	candidates  [][]float64
	// A run keeps the distance clearance from those taken. Only a deterministic
	// simulator has any: a near repeat would bring the same error, and count it twice.
	taken     [][]float64
	clearance float64
}

// Criterion scores a run by what it adds to the determinant of the information,
// at the least-squares estimate. It is nil while the runs give none. complete
// says that they tell all the parameters apart.
func (p *Problem) Criterion(ctx context.Context, state *study.State, output int) (_ study.Criterion, complete bool, err error) {
	d := p.finished(state, output)
	if len(d.y) <= p.FewestRuns() {
		return nil, false, nil
	}
	found, m, err := p.estimate(ctx, state, d, false)
	if err != nil || !num.Finite(found[0].squares) {
		return nil, false, err
	}
	t := p.tangent(d, found[0])
	information, err := design.NewInformation(p.model(t), d.x, num.Filled(len(d.y), 1))
	if err != nil {
		// The formula does not depend on its parameters here, so the runs must look elsewhere.
		return nil, false, nil
	}
	if m.support == nil {
		first := data{d.x[:len(m.y)], m.y}
		optimum, _ := p.optimum(ctx, state, p.tangent(first, solution{theta: m.theta}), 0.02)
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		m.support = [][]float64{}
		for _, x := range optimum.Points {
			m.support = append(m.support, state.Space.ToModel(nil, x))
		}
	}
	c := criterion{space: state.Space, information: information}
	if !state.Stochastic {
		c.taken, _ = state.Finished(output)
		c.clearance = 0.02 * math.Pow(float64(len(c.taken)), -1/float64(state.Space.Dim()))
	}
	c.candidates = candidates(state, d, m.support, c.clearance)
	return c, len(t.basis) == len(t.theta), nil
}

// optimum returns the D-optimal design at an estimate.
func (p *Problem) optimum(ctx context.Context, state *study.State, t *tangent, effort float64) (design.Optimum, error) {
	return design.DOptimalWeights(ctx, p.model(t), design.Request{Space: state.Space, Seed: state.Seed, Effort: effort, Feasible: domain.New(state.Space).Contains})
}

// candidates are points all over the domain, and at and around the latest runs
// and the optimal design of an earlier estimate.
func candidates(state *study.State, d data, support [][]float64, clearance float64) [][]float64 {
	random := rng.New(state.Seed, "calibrate", len(state.Runs))
	points, good := domain.New(state.Space).Candidates(64*min(state.Space.Dim(), 8), random), slices.Clone(support)
	for _, x := range d.x[max(0, len(d.x)-2*len(support)-4):] {
		good = append(good, state.Space.ToModel(nil, x))
	}
	low, high := state.Space.ModelBounds()
	for _, point := range good {
		for _, stride := range []float64{0, 0.03, 0.3} {
			near := slices.Clone(point)
			for k, v := range point {
				// Near a face a formula can change on a much smaller scale.
				near[k] += random.NormFloat64() * (stride*min(v-low[k], high[k]-v, 0.1) + 2*clearance)
			}
			points = append(points, near)
		}
	}
	return points
}

func (c criterion) Candidates() [][]float64 { return c.candidates }

func (c criterion) Score(points [][]float64) []float64 {
	scores := make([]float64, len(points))
	for i, point := range points {
		if scores[i] = math.Inf(-1); num.Gap(point, c.taken) >= c.clearance*c.clearance {
			scores[i] = math.Log(c.information.Sensitivity(c.space.FromModel(point)))
		}
	}
	return scores
}

func (c criterion) Given(points [][]float64) (study.Criterion, error) {
	for _, x := range points {
		c.information = c.information.With(c.space.FromModel(x), 1)
	}
	c.taken = append(slices.Clip(c.taken), points...)
	return c, nil
}
