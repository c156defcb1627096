package design

import (
	"cmp"
	"context"
	"slices"

	"example.com/sonde/internal/parallel"
)

// MaximinLHS returns a Latin hypercube, as LHS describes it, whose two closest
// points are as far apart as the search can put them. Its points lie at the
// middles of their slices. It takes up to 50,000 points, or 5,000 with constraints.
func MaximinLHS(ctx context.Context, request Request) ([][]float64, error) {
	limit := 50_000
	if request.Feasible != nil {
		limit = 5000
	}
	return search(ctx, request, limit, (*job).maximinLHS)
}

// mostAnnealed is the size above which moving all points at once beats trades.
const mostAnnealed = 400

// A candidate is a design and its loss, of which less is better.
type candidate struct {
	points [][]float64
	loss   float64
	err    error
}

// chainsFor returns how many searches of about a given length share a number of
// steps. It is even, so that two cores finish together.
func chainsFor(steps, length int) int { return min(max(2, steps/length&^1), 256) }

// bestOf runs n searches in parallel and returns the best design, or the first error.
func (j *job) bestOf(n int, find func(i int) candidate) ([][]float64, error) {
	found := make([]candidate, n)
	parallel.For(n, func(i int) {
		if found[i].err = j.ctx.Err(); found[i].err == nil {
			found[i] = find(i)
		}
	})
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
	if j.n > mostAnnealed && j.feasible == nil {
		return j.largeMaximinLHS()
	}
	// A trade costs about this many nanoseconds.
	cost := 25 + 0.3*float64(j.total()) + j.checkCost()/2
	cells := j.n * j.dim
	trades := j.afford(6e8, cost, 100*cells, 30_000*cells*j.n)
	chains := chainsFor(trades, 5000*cells)
	periodic := 0
	if j.suitsPeriodic() {
		periodic = max(1, chains/4)
	}
	return j.bestOf(chains+periodic, func(i int) candidate {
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

// suitsPeriodic reports whether a periodic design is possible, and has a chance of being the best.
func (j *job) suitsPeriodic() bool {
	return !j.aperiodic && j.plain() && len(j.existing) == 0 && j.dim <= 7 && j.n >= 4*j.dim
}

func (j *job) largeMaximinLHS() ([][]float64, error) {
	start, err := j.centred(j.random("maximin-lhs", 0))
	if err != nil {
		return nil, err
	}
	n, dim := float64(j.n), float64(j.dim)
	cost := n*float64(j.total())*(0.4+0.04*dim) + movesPerSurvey*n*dim*(80+4*min(dim, 40))
	best := j.relax(start, max(2, j.afford(8e8, cost, 20, 200)), 0.9)
	if j.suitsPeriodic() {
		lattice := j.relax(j.periodic(j.effort*2e8, j.random("periodic", 0)), 0, 0.1)
		if lattice.loss < best.loss {
			best = lattice
		}
	}
	return best.points, nil
}
