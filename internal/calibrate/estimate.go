package calibrate

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
)

const (
	// A start gets roughSteps iterations, and the best few get fullSteps more.
	roughSteps, fullSteps = 20, 300
	mostPolished          = 16
	// mostScreened bounds the runs on which starts are compared.
	mostScreened = 400
	// mostSlopes bounds the runs times the parameters. Only an import can pass it, and is then thinned.
	mostSlopes = 5_000_000
)

func (p *Problem) finished(state *study.State, output int) (d data) {
	for _, run := range state.Runs {
		if run.Status == study.Done {
			d.x, d.y = append(d.x, run.Inputs), append(d.y, run.Outputs[output])
		}
	}
	return d.thinned(mostSlopes / len(p.Start))
}

func (d data) thinned(size int) (kept data) {
	size = min(size, len(d.y))
	for i := range size {
		kept.x, kept.y = append(kept.x, d.x[i*len(d.y)/size]), append(kept.y, d.y[i*len(d.y)/size])
	}
	return kept
}

// search returns local minima, the estimate first, from the given starts and so many random ones.
func (p *Problem) search(ctx context.Context, d data, starts [][]float64, draws int, seed uint64) []solution {
	few, given, random := d.thinned(mostScreened), len(starts), rng.New(seed, "starts", len(d.y))
	sizes := few.sizes()
	for range draws {
		starts = append(starts, p.draw(sizes, random))
	}
	found := make([]solution, len(starts))
	parallel.For(len(found), func(i int) { found[i] = p.descend(ctx, few, starts[i], roughSteps) })
	slices.SortStableFunc(found[given:], bySquares)
	found = append(found[:given], distinct(found[given:], min(draws/8, mostPolished))...)
	polish := func(d data) {
		parallel.For(len(found), func(i int) { found[i] = p.descend(ctx, d, found[i].theta, fullSteps) })
	}
	if polish(few); len(few.y) < len(d.y) {
		best := slices.MinFunc(found, bySquares)
		found = distinct(slices.DeleteFunc(found, func(s solution) bool { return s.squares > 2*best.squares && !few.tied(s, best) }), len(found))
		polish(d)
	}
	return p.ranked(d, found)
}

// distinct returns the first n solutions that repeat no earlier one.
func distinct(found []solution, n int) (kept []solution) {
	for _, s := range found {
		repeats := func(other solution) bool { return remoteness(s.theta, other.theta) < 1e-3 }
		if len(kept) < n && !slices.ContainsFunc(kept, repeats) {
			kept = append(kept, s)
		}
	}
	return kept
}

func bySquares(a, b solution) int { return cmp.Compare(a.squares, b.squares) }

// ranked puts the best solution first. Of equal ones, as when two terms of a sum
// change places, it prefers that nearest to the first guess.
func (p *Problem) ranked(d data, found []solution) []solution {
	best, chosen := slices.MinFunc(found, bySquares), -1
	for i, s := range found {
		if d.tied(s, best) && (chosen < 0 || remoteness(s.theta, p.Start) < remoteness(found[chosen].theta, p.Start)-1e-3) {
			chosen = i
		}
	}
	found[0], found[chosen] = found[chosen], found[0]
	return found
}

func (d data) tied(s, best solution) bool {
	return s.squares <= best.squares*(1+1e-7)+1e-24*floats.Dot(d.y, d.y)
}

func remoteness(theta, from []float64) (sum float64) {
	for k, value := range theta {
		sum += math.Abs(value-from[k]) / max(math.Abs(value)+math.Abs(from[k]), 1e-300)
	}
	return sum
}

// sizes returns magnitudes that a parameter may have, in the units of the runs.
func (d data) sizes() []float64 {
	y := cmp.Or(floats.Norm(d.y, math.Inf(1)), 1)
	sizes := []float64{1, y, y}
	for k := range d.x[0] {
		x := 0.0
		for _, point := range d.x {
			x += math.Abs(point[k]) / float64(len(d.x))
		}
		if x > 0 {
			sizes = append(sizes, x, 1/x, y/x)
		}
	}
	return sizes
}

// draw returns a random start: within the bounds, or else near the guess or one of the sizes.
func (p *Problem) draw(sizes []float64, random *rand.Rand) []float64 {
	theta := make([]float64, len(p.Start))
	for k, guess := range p.Start {
		low, high := p.Low[k], p.High[k]
		size := sizes[random.IntN(len(sizes))]
		if guess != 0 && random.IntN(3) == 0 {
			size = guess
		}
		size *= math.Exp(1.5 * random.NormFloat64())
		if random.IntN(5) == 0 {
			size = -size
		}
		switch u := random.Float64(); {
		case num.Finite(high-low) && low > 0 && random.IntN(2) == 0:
			theta[k] = low * math.Pow(high/low, u)
		case num.Finite(high-low) && (size <= low || size >= high || random.IntN(2) == 0):
			theta[k] = low + u*(high-low)
		case size <= low:
			theta[k] = low + math.Abs(size)
		case size >= high:
			theta[k] = high - math.Abs(size)
		default:
			theta[k] = size
		}
	}
	return theta
}

// A milestone is what a wide search found on the first runs. Later estimates
// start from it, so they are quick and still a function of the runs alone.
type milestone struct {
	y     []float64
	theta []float64
	// support holds the model coordinates of the optimal design at theta, once a criterion has needed it.
	support [][]float64
}

// FewestRuns is how many runs must be done before there is an estimate.
func (p *Problem) FewestRuns() int { return len(p.Start) + 1 }

func (p *Problem) milestone(ctx context.Context, state *study.State, d data) (*milestone, error) {
	count := p.FewestRuns()
	for next := count; next <= len(d.y); next += max(1, next/2) {
		count = next
	}
	type key struct{}
	m, first := study.Memo[milestone](state, key{}), data{d.x[:count], d.y[:count]}
	if !slices.Equal(m.y, first.y) {
		found := p.search(ctx, first, [][]float64{p.Start}, min(8+4*len(p.Start), 48), state.Seed)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		*m = milestone{y: first.y, theta: found[0].theta}
	}
	return m, nil
}

// estimate returns local minima, the estimate first. Only a thorough one searches widely on all the runs.
func (p *Problem) estimate(ctx context.Context, state *study.State, d data, thorough bool) ([]solution, *milestone, error) {
	m, err := p.milestone(ctx, state, d)
	if err != nil {
		return nil, nil, err
	}
	draws := 0
	if thorough {
		draws = min(32+16*len(p.Start), 256)
	}
	found := p.search(ctx, d, [][]float64{p.Start, m.theta}, draws, state.Seed)
	return found, m, ctx.Err()
}
