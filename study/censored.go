package study

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
)

// A Limit is a value at which an output is clipped, as max(f, 0) is at 0.
type Limit struct {
	Value float64
	// Side is 1 if the other outputs lie above it, and −1 if they lie below.
	Side float64
}

// Unclipped returns the state in which each run at the limit has instead an
// output past it, which continues the other runs. No kernel can follow a
// response that is flat on one side of a crease, but one can follow this.
func (s *State) Unclipped(ctx context.Context, output int, limit Limit) (*State, error) {
	type key struct {
		output int
		limit  Limit
	}
	d := s.data(output)
	values, err := Memo[kept[[]float64]](s, key{output, limit}).get(d, func() ([]float64, error) { return limit.continued(s.fitter(ctx), d) })
	if err != nil {
		return nil, err
	}
	return s.replaced(limit, output, values), nil
}

// Indicated returns the state in which an output is 1 where it passed a test, and else 0.
func (s *State) Indicated(output int, passes func(y float64) bool) *State {
	type key struct{}
	values := s.data(output).y
	for i, y := range values {
		if values[i] = 0; passes(y) {
			values[i] = 1
		}
	}
	return s.replaced(key{}, output, values).Unwarped()
}

// replaced returns a variant with other values for the data of an output.
func (s *State) replaced(key any, output int, values []float64) *State {
	other := s.variant(key)
	other.Runs = slices.Clone(s.modelled())
	for i, run := range other.Runs {
		if run.Status == Done {
			other.Runs[i].Outputs = slices.Clone(run.Outputs)
			other.Runs[i].Outputs[output], values = values[0], values[1:]
		}
	}
	return other
}

// past is the median of a normal value, given that it lies past the limit.
func (l Limit) past(mean, variance float64) float64 {
	sd := math.Sqrt(variance)
	depth := l.Side * (l.Value - mean)
	if mass := special.NormalCDF(depth/sd) / 2; mass > 1e-300 {
		depth -= sd * special.NormalQuantile(mass)
	}
	return l.Value - l.Side*max(depth, 0)
}

// continued gives each clipped run its median under a model of the others, from the nearest to them outwards.
func (l Limit) continued(f fitter, d data) ([]float64, error) {
	var free data
	var clipped []int
	for i, y := range d.y {
		if y == l.Value {
			clipped = append(clipped, i)
		} else {
			free.x, free.y = append(free.x, d.x[i]), append(free.y, y)
		}
	}
	trend := kriging.Constant
	if free = free.thinned(len(free.y), mostForChoice); len(free.y) > len(f.scale)+2 {
		trend = kriging.Linear
	}
	fitted := f.fresh(free, Warp{}, kriging.Matern52, trend, false)
	if fitted.err != nil {
		return nil, fitted.err
	}
	_, doubt := fitted.model.Predict(d.x)
	slices.SortStableFunc(clipped, func(a, b int) int { return cmp.Compare(doubt[a], doubt[b]) })
	values := slices.Clone(d.y)
	for count, i := range clipped {
		mean, variance := fitted.model.Predict(d.x[i : i+1])
		if values[i] = l.past(mean[0], variance[0]); count < mostForChoice {
			if next := fitted.with(data{d.x[i : i+1], values[i : i+1]}); next.err == nil {
				fitted = next
			}
		}
	}
	return values, f.ctx.Err()
}
