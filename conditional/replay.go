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
}

// replayPoints is how many points follow the runs together, which bounds the memory.
const replayPoints = 2048

// play returns a stream that has taken all the runs. If first is not 0, the points are
// the runs from that number on, and each is held out of its own recursion.
func (r *replay) play(ctx context.Context, points [][]float64, asked risk.Options, first int) (*Stream, error) {
	options := r.options
	options.Recursion.Pilot = min(len(r.y), cmp.Or(options.Recursion.Pilot, max(fewestToStart, min(len(r.y)/5, MaxPilot))))
	s, err := NewStream(points, asked, options)
	if err != nil {
		return nil, err
	}
	s.firstOwn = first
	return s, s.add(ctx, r.runs)
}

// heldOut implements estimator.
func (r *replay) heldOut(ctx context.Context, _ runs, levels []float64, count int, visit func(run int, quantiles []float64)) error {
	s, err := r.play(ctx, num.Transpose(sliceColumns(r.columns, 0, count)), risk.Options{Levels: levels}, 1)
	if err != nil {
		return err
	}
	quantiles := make([]float64, len(levels))
	for run := range s.trackers {
		for k, f := range s.trackers[run].followers {
			quantiles[k] = f.quantile.Quantile()
		}
		visit(run, quantiles)
	}
	return nil
}

// answer implements estimator.
func (r *replay) answer(ctx context.Context, q *question, points [][]float64, result *Result) error {
	for lo := 0; lo < len(points); lo += replayPoints {
		hi := min(len(points), lo+replayPoints)
		s, err := r.play(ctx, points[lo:hi], q.Options, 0)
		if err != nil {
			return err
		}
		some, part := *q, Result{Values: result.Values[lo:hi]}
		if q.failed != nil {
			some.failed = q.failed[lo:hi]
		}
		if err := s.fill(ctx, &some, &part); err != nil {
			return err
		}
		result.Warnings = part.Warnings
		q.meter.advance(float64(hi-lo) / float64(len(points)))
	}
	return nil
}
