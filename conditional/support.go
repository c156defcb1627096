package conditional

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

const (
	// supportRuns is how many runs stand for all in judging where there are runs.
	supportRuns = 4096
	// failureRuns is how many of those around a point give the share that fails there.
	failureRuns = 100
)

// A support knows where there are runs, and where they fail.
type support struct {
	frame     frame
	low, high []float64
	// margin is the share of an input's range by which a point may lie outside it.
	margin float64
	// done and failed hold the same share of each kind of run.
	done, failed cloud
	// gap is the squared distance from the nearest run beyond which a point is far.
	gap float32
}

// newSupport takes runs in random order.
func newSupport(f frame, columns, failed [][]float64) *support {
	total := len(columns[0])
	n := min(total, supportRuns)
	s := &support{frame: f, done: f.cloud(sliceColumns(columns, 0, n)), margin: min(0.1, 0.01+5/float64(total))}
	for _, column := range columns {
		s.low, s.high = append(s.low, floats.Min(column)), append(s.high, floats.Max(column))
	}
	if len(failed) > 0 {
		kept := make([][]float64, (len(failed)*n+total-1)/total)
		for i := range kept {
			kept[i] = failed[i*len(failed)/len(kept)]
		}
		s.failed = f.cloud(num.Transpose(kept))
	}
	gaps := make([]float32, min(n, 512))
	parallel.Chunks(len(gaps), 64, func(lo, hi int) {
		var slacks []float32
		for i := lo; i < hi; i++ {
			slacks = s.done.slacks(slacks, f.point(columns, i))
			// Repeats of a point say nothing of the gaps between points.
			nearest := float32(-math.MaxFloat32)
			for _, slack := range slacks {
				if slack > nearest && slack < 0 {
					nearest, gaps[i] = slack, -slack
				}
			}
		}
	})
	slices.Sort(gaps)
	// An empty ball of three times the volume of the largest usual one is no accident.
	s.gap = gaps[len(gaps)*99/100] * float32(1.2*math.Pow(3, 2/float64(len(columns))))
	return s
}

// judge returns which points are far from the runs and, if any runs failed, what share did around each point.
func (s *support) judge(ctx context.Context, points [][]float64) (far []bool, failed []float64, err error) {
	if far = make([]bool, len(points)); s.failed.n > 0 {
		failed = make([]float64, len(points))
	}
	parallel.Chunks(len(points), 256, func(lo, hi int) {
		if ctx.Err() != nil {
			return
		}
		columns := num.Transpose(points[lo:hi])
		var ofDone, ofFailed []float32
		for i := lo; i < hi; i++ {
			point := s.frame.point(columns, i-lo)
			ofDone = s.done.slacks(ofDone, point)
			far[i] = s.outside(points[i]) || !slices.ContainsFunc(ofDone, func(slack float32) bool { return -slack <= s.gap })
			if failed != nil {
				ofFailed = s.failed.slacks(ofFailed, point)
				failed[i] = failedShare(ofDone, ofFailed)
			}
		}
	})
	return far, failed, ctx.Err()
}

// outside reports whether an input is beyond its range, or is a choice that no run made.
func (s *support) outside(point []float64) bool {
	for j, value := range point {
		if margin := s.margin * (s.high[j] - s.low[j]); value < s.low[j]-margin || value > s.high[j]+margin {
			return true
		}
	}
	for k, c := range s.frame {
		first := c.choice && (k == 0 || s.frame[k-1].input != c.input)
		if first && !slices.Contains(s.frame[k:], coordinate{input: c.input, centre: point[c.input], choice: true}) {
			return true
		}
	}
	return false
}

// failedShare returns that among the nearest runs, given the negated squared distances of each kind.
func failedShare(done, failed []float32) float64 {
	var nearest heap
	for kind, slacks := range [][]float32{done, failed} {
		for i, slack := range slacks {
			if key := neighbourKey(slack, uint64(2*i+kind)); len(nearest) < failureRuns {
				nearest.push(neighbour{key, float64(kind)})
			} else if key < nearest[0].key {
				nearest.pop()
				nearest.push(neighbour{key, float64(kind)})
			}
		}
	}
	count := 0.0
	for _, run := range nearest {
		count += run.y
	}
	return count / float64(len(nearest))
}
