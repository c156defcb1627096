// Package design chooses where to run a simulator before anything is known of
// its outputs, and measures how good such a choice is.
//
// Every method takes a Request and returns one row for each new point. The
// same Request gives the same points on any number of threads.
package design

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
)

const (
	// MaxValues is the most numbers, points times inputs, that a design can hold.
	MaxValues = 100_000_000
	// MaxPoints is the most points that any method takes.
	MaxPoints = 20_000_000
	// MaxEffort is the largest Request.Effort.
	MaxEffort = 10_000
)

// Request says what design is wanted.
type Request struct {
	// N is the number of new points.
	N int
	// Dim is the dimension of the unit cube in which the points lie, if Space is nil.
	Dim int
	// Space gives the inputs laws and units. Points are then physical values,
	// here and in the result, and are spread evenly in probability.
	Space *space.Space
	// Existing holds earlier points, which the new ones complement.
	Existing [][]float64
	// Feasible, if set, says where points may lie. It must be safe for concurrent use.
	Feasible func(x []float64) bool
	Seed     uint64
	// Effort scales the work of a search, and defaults to 1. At 0.02 a maximin
	// Latin hypercube of up to 100 points takes about 15 ms.
	Effort float64
	// Range is that of the model behind IMSE and MMSE: kriging with an unknown
	// mean and a Matérn 5/2 kernel, in the unit cube. For n points in all it
	// defaults to the smaller of √Dim/3 and 3/n^(1/Dim).
	Range float64
	// Aperiodic keeps MaximinLHS from lattices, on which a periodic response can pass for another.
	Aperiodic bool
	// Progress, if set, is told what fraction of a search is done, by one goroutine at a time.
	Progress func(done float64)
}

// Method is the form that the designs without a model share.
type Method func(ctx context.Context, request Request) ([][]float64, error)

// A job is a checked Request, carried out in the unit cube.
type job struct {
	*region
	ctx    context.Context
	n      int
	seed   uint64
	effort float64
	// rangeWanted is Request.Range.
	rangeWanted float64
	aperiodic   bool
	progress    *parallel.Meter
}

// newJob checks a request against the most points, existing ones included, that its method takes.
func newJob(ctx context.Context, request Request, limit int) (*job, error) {
	region, err := newRegion(request)
	if err != nil {
		return nil, err
	}
	limit = min(limit, MaxValues/region.dim)
	switch {
	case request.N < 1:
		return nil, fmt.Errorf("a design needs at least 1 point, not %d", request.N)
	case request.N > limit-len(request.Existing):
		return nil, fmt.Errorf("this method takes at most %d points in all for %d inputs", limit, region.dim)
	case !(request.Effort >= 0 && request.Effort <= MaxEffort):
		return nil, fmt.Errorf("the effort must be above 0 and at most %d, not %v", MaxEffort, request.Effort)
	case request.Range != 0 && !(request.Range >= 1e-3 && request.Range <= 100):
		return nil, fmt.Errorf("the range is a length in the unit cube, from 0.001 to 100, not %v", request.Range)
	}
	j := &job{
		region: region, ctx: ctx, n: request.N, seed: request.Seed,
		effort: cmp.Or(request.Effort, 1), rangeWanted: request.Range, aperiodic: request.Aperiodic, progress: parallel.NewMeter(request.Progress),
	}
	return j, j.findRoom()
}

// sample runs a method whose points are draws of the inputs' law, and so may repeat.
func sample(ctx context.Context, request Request, draw func(*job) ([][]float64, error)) ([][]float64, error) {
	j, err := newJob(ctx, request, MaxPoints)
	if err != nil {
		return nil, err
	}
	return j.finish(draw(j))
}

// search runs a method that optimises its points. None of them repeats another.
func search(ctx context.Context, request Request, limit int, find func(*job) ([][]float64, error)) ([][]float64, error) {
	j, err := newJob(ctx, request, limit)
	if err != nil {
		return nil, err
	}
	if count := j.count(); float64(j.n) > count {
		return nil, fmt.Errorf("the inputs have only %.0f distinct points, fewer than the %d wanted", count, j.n)
	}
	points, err := find(j)
	if err == nil && !j.stopped() {
		err = j.replaceRepeats(points)
	}
	return j.finish(points, err)
}

// finish takes points from the unit cube to the user's units.
func (j *job) finish(points [][]float64, err error) ([][]float64, error) {
	if err == nil && j.space != nil {
		parallel.Chunks(len(points), 1+4096/j.dim, func(lo, hi int) {
			if j.working() {
				for _, point := range points[lo:hi] {
					copy(point, j.physical(point))
				}
			}
		})
	}
	if err = cmp.Or(j.ctx.Err(), err); err != nil {
		return nil, err
	}
	return points, nil
}

func (j *job) random(purpose string, index int) *rand.Rand {
	return rng.New(j.seed, "design "+purpose, index)
}

func (j *job) total() int { return j.n + len(j.existing) }

func (j *job) stopped() bool { return j.ctx.Err() != nil }

// advance reports that a further share of the work is done, and whether to go on.
func (j *job) advance(share float64) bool {
	j.progress.Advance(share)
	return !j.stopped()
}

// working shows a sign of life, and reports whether to go on.
func (j *job) working() bool { return j.advance(0) }

// part returns a job for a step of this one, at a share of its effort. It shows signs of life, but no progress.
func (j *job) part(index int, share float64) *job {
	return &job{
		region: j.region, ctx: j.ctx, n: j.n, seed: rng.Seed(j.seed, "design part", index),
		effort: j.effort * share, progress: parallel.NewMeter(func(float64) { j.advance(0) }),
	}
}

// afford returns how many steps of a given cost the effort buys, when an effort
// of 1 has the given budget and needs between fewest and most of them.
func (j *job) afford(budget, cost float64, fewest, most int) int {
	return int(math.Ceil(j.effort * min(max(budget/cost, float64(fewest)), float64(most))))
}
