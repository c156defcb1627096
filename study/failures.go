package study

import (
	"context"
	"math"
	"slices"

	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
)

// Failures is what a study has learnt of where its simulator fails. It is nil
// while no run has failed, and its methods accept that.
type Failures struct{ model *kriging.Model }

// Failures learns the failing region by kriging on +1 for each failed run and
// −1 for each done one. The ranges find the inputs that matter, and the noise
// takes up failures that owe nothing to the inputs.
func (s *State) Failures(ctx context.Context) (*Failures, error) {
	if s.Counts.Failed == 0 || s.Counts.Done == 0 {
		return nil, nil
	}
	var d data
	for _, run := range s.modelled() {
		if sign, finished := map[Status]float64{Failed: 1, Done: -1}[run.Status]; finished {
			d.x, d.y = append(d.x, s.Space.ToModel(nil, run.Inputs)), append(d.y, sign)
		}
	}
	d = d.thinned(len(d.y), 2*mostForChoice)
	type key struct{}
	return Memo[kept[*Failures]](s, key{}).get(d, func() (*Failures, error) {
		plain := s.fitter(ctx)
		plain.habits = habits{}
		f := plain.fresh(d, Warp{}, kriging.Matern12, kriging.Constant, true)
		return &Failures{f.model}, f.err
	})
}

// Surrogate returns the model that is positive where runs are likely to fail.
func (f *Failures) Surrogate() *Surrogate { return weigh([]form{{model: f.model}}, 0) }

// Chances returns the chance that a run fails at each point, given in model coordinates.
func (f *Failures) Chances(points [][]float64) []float64 {
	if f == nil {
		return make([]float64, len(points))
	}
	chances, variance := f.model.Predict(points)
	for i, mean := range chances {
		chances[i] = special.NormalCDF(mean / math.Sqrt(variance[i]+f.model.Noise()+1e-12))
	}
	return chances
}

// penalties are added to log scores. Since a failed run leaves the criterion as
// it was, a plain factor of the chance of success would not stop a large score
// from drawing run after run into the region.
func (f *Failures) penalties(points [][]float64) []float64 {
	penalties := f.Chances(points)
	for i, chance := range penalties {
		penalties[i] = 4*math.Log(max(1-chance, 1e-12)) - 100*max(chance-0.35, 0)
	}
	return penalties
}

// slope returns the penalty at a point, and adds its finite differences to gradient.
func (f *Failures) slope(point, gradient []float64) float64 {
	if f == nil {
		return 0
	}
	const step = 1e-6
	points := [][]float64{point}
	for k := range point {
		points = append(points, slices.Clone(point))
		points[k+1][k] += step
	}
	penalties := f.penalties(points)
	for k := range gradient {
		gradient[k] += (penalties[k+1] - penalties[0]) / step
	}
	return penalties[0]
}
