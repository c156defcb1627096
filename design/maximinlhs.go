package design

import (
	"cmp"
	"context"
	"slices"

	"example.com/sonde/internal/parallel"
)

// MaximinLHS returns a Latin hypercube, as LHS describes it, whose two closest
// points are as far apart as the search can put them. Its points lie at the
// middles of their slices. It takes up to 100,000 points, or 5,000 with constraints.
func MaximinLHS(ctx context.Context, request Request) ([][]float64, error) {
	limit := 100_000
	if request.Feasible != nil {
		limit = 5000
	}
	return search(ctx, request, limit, (*job).maximinLHS)
}

// A candidate is a design and its loss, of which less is better.
type candidate struct {
	points [][]float64
	loss   float64
	err    error
}

// bestOf runs n searches in parallel and returns the best design, or the first error.
func bestOf(n int, find func(i int) candidate) ([][]float64, error) {
	found := make([]candidate, n)
	parallel.For(n, func(i int) { found[i] = find(i) })
	for _, c := range found {
		if c.err != nil {
			return nil, c.err
		}
	}
	return slices.MinFunc(found, func(a, b candidate) int { return cmp.Compare(a.loss, b.loss) }).points, nil
}

func (j *job) maximinLHS() ([][]float64, error) {
	if j.n == 1 || j.dim == 1 {
		return j.centred(j.random("maximin-lhs", 0))
	}
	// A trade costs about this many nanoseconds.
	cost := 25 + 0.3*float64(j.total())
	cells := j.n * j.dim
	trades := j.afford(7e8, cost, 100*cells, 2500*cells*j.n)
	chains := min(max(2, trades/(int(tune.chain)*cells)&^1), 256)
	periodic := 0
	if j.plain() && len(j.existing) == 0 && j.dim <= 7 && j.n >= 4*j.dim {
		periodic = max(1, chains/4)
	}
	return bestOf(chains+periodic, func(i int) candidate {
		random, share := j.random("maximin-lhs", i), 1/float64(chains+periodic)
		length := int(share * float64(trades))
		var a *annealer
		if i >= chains {
			a = j.newAnnealer(j.periodic(0.7*cost*float64(length), random), random)
			a.window = 2
			a.anneal(length/3, 0.7, share)
		} else {
			points, err := j.centred(random)
			if err != nil {
				return candidate{err: err}
			}
			a = j.newAnnealer(points, random)
			a.anneal(length, 0, share)
		}
		return candidate{points: a.best, loss: -float64(a.separation)}
	})
}
