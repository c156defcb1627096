package conditional

import (
	"cmp"
	"context"

	"example.com/sonde/internal/num"
	"example.com/sonde/risk"
)

// A replay is the recursion over runs that are all at hand, and so can be in random order.
type replay struct {
	runs
	options Options
	// reference gives the intervals, since a recursion cannot tell its own bias.
	reference estimator
}

// pointsAtOnce is how many points follow the runs together, which bounds the memory.
func (r *replay) pointsAtOnce(measures int) int {
	tuning := r.options.Recursion.resolve(r.options.Method, len(r.columns))
	return max(1, min(2048, maxFollowed/measures, maxKept/tuning.kept(len(r.y))))
}

// play returns a stream that has taken all the runs. If first is not 0, the points are
// the runs from that number on, and each is held out of its own recursion.
func (r *replay) play(ctx context.Context, points [][]float64, asked risk.Options, first int) (*Stream, error) {
	options := r.options
	options.Recursion.Pilot = min(len(r.y), cmp.Or(options.Recursion.Pilot, max(fewestToStart, min(len(r.y)/5, maxPilot))))
	s, err := NewStream(points, asked, options)
	if err != nil {
		return nil, err
	}
	s.firstOwn = first
	return s, s.add(ctx, r.runs)
}

// heldOut implements estimator.
func (r *replay) heldOut(ctx context.Context, levels []float64, count int, visit func(run int, quantiles []float64)) error {
	quantiles, step := make([]float64, len(levels)), r.pointsAtOnce(2*len(levels))
	for lo := 0; lo < count; lo += step {
		points := num.Transpose(sliceColumns(r.columns, lo, min(count, lo+step)))
		s, err := r.play(ctx, points, risk.Options{Levels: levels}, 1+lo)
		if err != nil {
			return err
		}
		for i := range s.trackers {
			for k, f := range s.trackers[i].followers {
				quantiles[k] = f.quantile.Quantile()
			}
			visit(lo+i, quantiles)
		}
	}
	return nil
}

// answer implements estimator.
func (r *replay) answer(ctx context.Context, q *question, points [][]float64, result *Result) error {
	quiet := *q
	quiet.meter = nil
	if err := r.reference.answer(ctx, &quiet, points, result); err != nil {
		return err
	}
	step := r.pointsAtOnce(len(result.Measures))
	for lo := 0; lo < len(points); lo += step {
		hi := min(len(points), lo+step)
		s, err := r.play(ctx, points[lo:hi], q.Options, 0)
		if err != nil {
			return err
		}
		s.fill(result.Values[lo:hi])
		q.meter.Advance(float64(hi-lo) / float64(len(points)))
	}
	return nil
}
