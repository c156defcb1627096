package design

import (
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
)

// Random returns independent draws.
func Random(ctx context.Context, request Request) ([][]float64, error) {
	return sample(ctx, request, func(j *job) ([][]float64, error) { return j.resume(j.independent) })
}

// Sobol returns points of a scrambled Sobol' sequence, which are most even when
// their number is a power of 2. With the seed that made the existing points, it
// continues their sequence.
func Sobol(ctx context.Context, request Request) ([][]float64, error) {
	return sample(ctx, request, func(j *job) ([][]float64, error) { return j.resume(j.sobol("sobol", 0)) })
}

// FillSobol writes to dst, row after row, the points in the unit cube that Sobol
// gives for a dimension and a seed. It spares millions of points their slices.
func FillSobol(dst []float64, dim int, seed uint64) error {
	sequence, err := qmc.NewSobol(dim, (&job{seed: seed}).random("sobol", 0))
	if err != nil {
		return err
	}
	if len(dst)%dim != 0 {
		return fmt.Errorf("%d values are no whole number of points in %d dimensions", len(dst), dim)
	}
	parallel.Chunks(len(dst)/dim, 1<<16/dim, func(lo, hi int) { sequence.Fill(dst[lo*dim:hi*dim], lo) })
	return nil
}

// UnscrambledSobol is Sobol on Joe and Kuo's sequence as it is published, from
// the origin on. It has no use for a seed.
func UnscrambledSobol(ctx context.Context, request Request) ([][]float64, error) {
	return sample(ctx, request, func(j *job) ([][]float64, error) {
		sequence, _ := qmc.NewSobol(j.dim, nil)
		return j.resume(func(start, n int) [][]float64 {
			points := sequence.Points(start, n)
			if start == 0 {
				// The origin stands for minus infinity under a law that has no lower end.
				j.snap(points[0])
			}
			return points
		})
	})
}

// Halton is Sobol for a scrambled Halton sequence.
func Halton(ctx context.Context, request Request) ([][]float64, error) {
	return sample(ctx, request, func(j *job) ([][]float64, error) {
		sequence, _ := qmc.NewHalton(j.dim, j.random("halton", 0))
		return j.resume(sequence.Points)
	})
}

// A source returns n points of an endless sequence, from index start on.
type source func(start, n int) [][]float64

func (j *job) sobol(purpose string, index int) source {
	// A region has fewer dimensions than the sequence can have.
	sequence, _ := qmc.NewSobol(j.dim, j.random(purpose, index))
	return sequence.Points
}

// independent is the source of random points.
func (j *job) independent(start, n int) [][]float64 {
	return qmc.Random{Dim: j.dim, Stream: rng.Indexed(rng.Seed(j.seed, "design random", 0))}.Points(start, n)
}

// resume returns the feasible points of a source that follow as many as exist already.
func (j *job) resume(next source) ([][]float64, error) {
	if j.feasible == nil {
		return next(len(j.existing), j.n), nil
	}
	points, err := j.draw(next, j.total(), 1)
	if err != nil {
		return nil, err
	}
	return points[len(j.existing):], nil
}

// scatter returns n evenly spread points of the region, with their discrete coordinates snapped.
func (j *job) scatter(purpose string, index, n int) ([][]float64, error) {
	return j.cloud(j.snapped(j.sobol(purpose, index)), n)
}

// probes is scatter with many of the points moved to the faces, edges and
// corners of the box, where the extremes of most criteria lie.
func (j *job) probes(purpose string, index, n int) ([][]float64, error) {
	return j.cloud(j.probeSource(purpose, index), n)
}

func (j *job) probeSource(purpose string, index int) source {
	stretches := [...]float64{1, 1.2, 1, 2, 1.2, 1, 8}
	return j.mapped(j.sobol(purpose, index), func(i int, u float64) float64 {
		return 0.5 + (u-0.5)*stretches[i%len(stretches)]
	})
}

func (j *job) snapped(next source) source {
	return j.mapped(next, func(_ int, u float64) float64 { return u })
}

// mapped changes each coordinate of a source's i-th point, and snaps it.
func (j *job) mapped(next source, change func(i int, u float64) float64) source {
	return func(start, n int) [][]float64 {
		points := next(start, n)
		for i, point := range points {
			for k, u := range point {
				point[k] = j.axes[k].snap(change(start+i, u))
			}
		}
		return points
	}
}

// replaceRepeats moves each point that repeats another to a free place.
func (j *job) replaceRepeats(points [][]float64) error {
	if math.IsInf(j.count(), 0) {
		return nil
	}
	taken := map[string]bool{}
	claim := func(u []float64) bool {
		k := key(j.physical(u))
		free := !taken[k]
		taken[k] = true
		return free
	}
	for _, point := range j.existing {
		claim(point)
	}
	repeats := slices.DeleteFunc(slices.Clone(points), claim)
	// A stride that shares no factor with the count visits every point, in a scattered order.
	count := int(min(j.count(), 1<<30))
	stride := int(float64(count) * (math.Phi - 1))
	for gcd(stride, count) != 1 {
		stride++
	}
	for i := 0; i < min(count, 1<<22) && len(repeats) > 0 && !j.stopped(); i++ {
		if u := j.space.ToUnit(nil, j.space.Point(i*stride%count)); j.allows(u) && claim(u) {
			copy(repeats[0], u)
			repeats = repeats[1:]
		}
	}
	if len(repeats) > 0 {
		return fmt.Errorf("only %d distinct new points are possible, fewer than the %d wanted", j.n-len(repeats), j.n)
	}
	return nil
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
