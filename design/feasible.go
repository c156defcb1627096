package design

import (
	"cmp"
	"errors"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

var errNoRoom = errors.New("the constraints leave no room, or too little to find; check them, or narrow the inputs' ranges")

// patience is how many coordinates are drawn in search of a first feasible point.
const patience = 1 << 25

// sift returns the first n feasible points of a source and how many it tried.
// It ends early once it has drawn more coordinates than a limit that depends on the points found.
func (j *job) sift(next source, n int, limit func(found int) int, share float64) (points [][]float64, tried int) {
	for before := 0; len(points) < n && tried*j.dim < limit(len(points)) && j.advance(share*float64(len(points)-before)/float64(n)); {
		block := next(tried, min(max(n, tried, 64), 1<<18/j.dim))
		before, tried = len(points), tried+len(block)
		allowed := make([]bool, len(block))
		parallel.Chunks(len(block), 512, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				allowed[i] = j.allows(block[i])
			}
		})
		for i, point := range block {
			if allowed[i] && len(points) < n {
				points = append(points, slices.Clone(point))
			}
		}
	}
	return points, tried
}

// draw returns the first n feasible points of a source, and reports share of the job's work.
func (j *job) draw(next source, n int, share float64) ([][]float64, error) {
	if j.feasible == nil {
		return next(0, n), nil
	}
	points, _ := j.sift(next, n, func(found int) int { return patience + found*(patience/8) }, share)
	if len(points) < n {
		return nil, cmp.Or(j.ctx.Err(), errNoRoom)
	}
	return points, nil
}

// findRoom checks that the constraints leave room, and keeps footholds if it is narrow.
func (j *job) findRoom() error {
	if j.feasible == nil {
		return nil
	}
	footholds, tried := j.sift(j.snapped(j.sobol("room", 0)), 32, func(int) int { return patience }, 0)
	if len(footholds) == 0 {
		return cmp.Or(j.ctx.Err(), errNoRoom)
	}
	// Beyond this a walk costs less than rejection.
	if tried > 50*j.dim*len(footholds) {
		j.footholds = footholds
	}
	return nil
}

// cloud is draw for points that need only be spread over the region. In a narrow
// one they come from random walks, by Neal's slice sampling along each axis in turn.
func (j *job) cloud(next source, n int) ([][]float64, error) {
	if j.footholds == nil {
		return j.draw(next, n, 0)
	}
	// The source's first point stands for its seed.
	random := j.random("walk", int(next(0, 1)[0][0]*(1<<30)))
	walkers, points := num.Clone(j.footholds), num.Zeros(n, j.dim)
	for i := 0; i < n && (i%256 > 0 || j.working()); i++ {
		u := walkers[i%len(walkers)]
		for step := range 3 * j.dim {
			k := step % j.dim
			from, low, high := u[k], 0.0, 1.0
			for high-low > 1e-9 {
				to := low + (high-low)*random.Float64()
				if u[k] = j.axes[k].snap(to); u[k] == from || j.allows(u) {
					break
				}
				if u[k] = from; to < from {
					low = to
				} else {
					high = to
				}
			}
		}
		copy(points[i], u)
	}
	return points, j.ctx.Err()
}
