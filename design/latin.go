package design

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
)

// LHS returns a Latin hypercube: each of N equally likely slices of each input
// holds one point, at a random place. With existing points, the slices are cut
// for all the points and the new ones take empty slices. With constraints, the
// slices follow the feasible region, as far as it allows.
func LHS(ctx context.Context, request Request) ([][]float64, error) {
	return sample(ctx, request, func(j *job) ([][]float64, error) {
		return j.stratify(j.random("lhs", 0), false)
	})
}

// stratify returns a random Latin hypercube. Each coordinate lies at the middle of its slice, or anywhere in it.
func (j *job) stratify(random *rand.Rand, middles bool) ([][]float64, error) {
	if j.feasible != nil {
		return j.stratifyFeasible(random, middles)
	}
	orders := qmc.Shuffles(j.n, j.dim, rng.Indexed(random.Uint64()))
	for k := 0; k < j.dim && len(j.existing) > 0 && j.working(); k++ {
		empty := j.emptySlices(k, func(u float64) float64 { return u })
		for i, rank := range orders[k] {
			orders[k][i] = int32(empty[rank])
		}
	}
	return qmc.Place(orders, j.total(), rng.Indexed(random.Uint64()), middles), j.ctx.Err()
}

// stratifyFeasible moves feasible points to the slices of the region's marginal laws.
func (j *job) stratifyFeasible(random *rand.Rand, middles bool) ([][]float64, error) {
	pool, err := j.cloud(j.sobol("strata", random.Int()), max(2048, 2*j.total()))
	if err != nil {
		return nil, err
	}
	points, targets := pool[:j.n:j.n], make([][]float64, j.dim)
	for k := range targets {
		marginal := num.Column(pool, k)
		slices.Sort(marginal)
		size := float64(len(marginal))
		for _, slice := range j.emptySlices(k, func(u float64) float64 {
			below, _ := slices.BinarySearch(marginal, u)
			return float64(below) / size
		}) {
			within := 0.5
			if !middles {
				within = rng.Open(random)
			}
			at := (float64(slice) + within) / float64(j.total())
			targets[k] = append(targets[k], marginal[min(int(at*size), len(marginal)-1)])
		}
	}
	for range 3 {
		for k := 0; k < j.dim && j.working(); k++ {
			for rank, i := range order(num.Column(points, k)) {
				before := points[i][k]
				if points[i][k] = targets[k][rank]; !j.allows(points[i]) {
					points[i][k] = before
				}
			}
		}
	}
	return points, nil
}

// emptySlices returns, in order, a slice of input k for each new point, evenly
// chosen among those that hold no existing one. level is the input's distribution function.
func (j *job) emptySlices(k int, level func(u float64) float64) []int {
	taken := make([]bool, j.total())
	for _, point := range j.existing {
		taken[min(int(level(point[k])*float64(len(taken))), len(taken)-1)] = true
	}
	if j.axes[k].discrete != nil {
		// Equal values share out the slices that stand for them.
		clear(taken)
		rooms := map[float64][]int{}
		for slice := range taken {
			value := j.axes[k].snap((float64(slice) + 0.5) / float64(len(taken)))
			rooms[value] = append(rooms[value], slice)
		}
		for _, point := range j.existing {
			if room := rooms[point[k]]; len(room) > 0 {
				taken[room[0]], rooms[point[k]] = true, room[1:]
			}
		}
	}
	empty := make([]int, 0, len(taken))
	for slice := range taken {
		if !taken[slice] {
			empty = append(empty, slice)
		}
	}
	chosen := make([]int, j.n)
	for i := range chosen {
		chosen[i] = empty[(2*i+1)*len(empty)/(2*j.n)]
	}
	return chosen
}

// centred returns a random Latin hypercube with its points at the middles of their slices.
func (j *job) centred(random *rand.Rand) ([][]float64, error) {
	points, err := j.stratify(random, true)
	for k := range j.axes {
		if a := &j.axes[k]; a.discrete != nil {
			for _, point := range points {
				point[k] = space.Level(a.discrete, a.discrete.Quantile(point[k]))
			}
		}
	}
	return points, err
}

// A hypercube is a design whose points trade coordinates, which keeps it Latin.
type hypercube struct {
	*job
	points [][]float64
	// owners[k] lists the points in the order of their k-th coordinate.
	owners [][]int
	// window is how many ranks apart two traded coordinates can be.
	window float64
	// state drives the choice of trades, which must cost only a few cycles.
	state rand.PCG
}

// A trade swaps coordinate k between points a and b, which have the given ranks in it.
type trade struct{ k, a, b, rankA, rankB int }

func (j *job) newHypercube(points [][]float64, random *rand.Rand) hypercube {
	h := hypercube{job: j, points: points, window: float64(j.n), state: *rand.NewPCG(random.Uint64(), random.Uint64())}
	for k := range j.dim {
		h.owners = append(h.owners, order(num.Column(points, k)))
	}
	return h
}

// propose picks a trade, and a byte that decides its fate. Its points are the same if it fell off an end.
func (h *hypercube) propose() (t trade, luck uint8) {
	bits := h.state.Uint64()
	t.k, t.rankA = int(bits&0xffff)*h.dim>>16, int(bits>>16&0xfffff)*h.n>>20
	fraction := int(bits >> 36 & 0xfffff)
	if t.rankB = t.rankA + 1 + fraction*int(h.window)>>20; h.axes[t.k].discrete != nil {
		t.rankB = fraction * h.n >> 20
	}
	if t.rankB >= h.n {
		t.rankB = t.rankA
	}
	owners := h.owners[t.k]
	t.a, t.b = owners[t.rankA], owners[t.rankB]
	return t, uint8(bits >> 56)
}

// swap makes a trade if it is feasible, and reports whether it was.
func (h *hypercube) swap(t trade) bool {
	a, b := h.points[t.a], h.points[t.b]
	a[t.k], b[t.k] = b[t.k], a[t.k]
	if h.feasible != nil && (!h.allows(a) || !h.allows(b)) {
		a[t.k], b[t.k] = b[t.k], a[t.k]
		return false
	}
	h.owners[t.k][t.rankA], h.owners[t.k][t.rankB] = t.b, t.a
	return true
}

// steer widens or narrows the window, so that a quarter of the trades is accepted.
func (h *hypercube) steer(accepted, proposed int) {
	factor := 0.9
	if 4*accepted > proposed {
		factor = 1.1
	}
	h.window = min(max(h.window*factor, 2), float64(h.n/2+1))
}

// labelSides marks the points that have the label from with 1, and those that
// have to with −1. A trade of labels is then one of these two numbers.
func labelSides[T float32 | float64](sides, labels []T, from, to T) []T {
	for i, label := range labels {
		switch label {
		case from:
			sides[i] = 1
		case to:
			sides[i] = -1
		default:
			sides[i] = 0
		}
	}
	return sides
}

// order returns the indices of values, from that of the smallest on.
func order(values []float64) []int {
	indices := make([]int, len(values))
	for i := range indices {
		indices[i] = i
	}
	slices.SortFunc(indices, func(a, b int) int { return cmp.Or(cmp.Compare(values[a], values[b]), a-b) })
	return indices
}
