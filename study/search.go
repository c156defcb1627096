package study

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
)

// A trial is a possible run, in physical values and model coordinates, with its score.
type trial struct {
	x, m  []float64
	score float64
}

type scorer func(points [][]float64) []float64

const (
	climbers    = 3
	climbRounds = 5
	climbTrials = 16
	finalists   = 12
	polishTries = 8
)

// maximize screens the criterion's candidates, climbs from the best few and
// polishes the winner. It returns nil if no new point has any worth.
func (c *chooser) maximize(criterion Criterion) []float64 {
	screen := scorer(criterion.Score)
	screener, cheap := criterion.(Screener)
	if cheap {
		screen = screener.Screen
	}
	field := c.rank(criterion.Candidates(), screen)
	if len(field) == 0 {
		return nil
	}
	if smooth, ok := criterion.(Smooth); ok {
		return c.ascend(field, criterion.Score, smooth)
	}
	random := rng.New(c.Seed, "search", len(c.taken))
	d := float64(c.Space.ModelDim())
	step := c.step * math.Pow(float64(len(c.taken)), -1/d)
	starts := apart(field, finalists-climbers, step*math.Sqrt(d))
	best := slices.Clone(starts[:min(climbers, len(starts))])
	for round := range climbRounds {
		c.climb(best, screen, climbTrials, step*math.Pow(0.7, float64(round)), random)
	}
	var points [][]float64
	for _, t := range append(best, starts...) {
		points = append(points, t.m)
	}
	if best = c.rank(points, criterion.Score); len(best) == 0 {
		return nil
	}
	c.climb(best[:1], criterion.Score, polishTries, step/3, random)
	return best[0].x
}

// rank moves each point to the nearest possible run, and returns the new and worthy ones, best first.
func (c *chooser) rank(points [][]float64, score scorer) []trial {
	trials := slices.DeleteFunc(c.try(points, score), func(t trial) bool { return math.IsInf(t.score, -1) })
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.score, a.score) })
	return trials
}

func (c *chooser) try(points [][]float64, score scorer) []trial {
	trials, snapped := make([]trial, len(points)), make([][]float64, len(points))
	for i, m := range points {
		trials[i].x = c.rounded(c.Space.FromModel(m))
		snapped[i] = c.Space.ToModel(nil, trials[i].x)
	}
	penalties := c.failures.penalties(snapped)
	for i, value := range score(snapped) {
		if math.IsNaN(value) || !c.allowed(trials[i].x) || c.repeats(snapped[i]) {
			value = math.Inf(-1)
		}
		trials[i].m, trials[i].score = snapped[i], value+penalties[i]
	}
	return trials
}

// climb moves each trial to the best of some mirrored random steps from it, or
// along the slope that they show, if that is better.
func (c *chooser) climb(trials []trial, score scorer, tries int, step float64, random *rand.Rand) {
	d := c.Space.ModelDim()
	var points [][]float64
	for _, t := range trials {
		for range tries / 2 {
			forth, back := make([]float64, d), make([]float64, d)
			for k, v := range t.m {
				move := step * random.NormFloat64()
				forth[k], back[k] = v+move, v-move
			}
			points = append(points, forth, back)
		}
	}
	around := c.try(points, score)
	points = points[:0]
	for i, t := range trials {
		slope := make([]float64, d)
		for pair := range slices.Chunk(around[i*tries:(i+1)*tries], 2) {
			if rise := pair[0].score - pair[1].score; num.Finite(rise) {
				floats.AddScaled(slope, rise, pair[0].m)
				floats.AddScaled(slope, -rise, pair[1].m)
			}
		}
		length := step * math.Sqrt(float64(d)) / max(floats.Norm(slope, 2), 1e-300)
		for _, part := range []float64{0.3, 1} {
			points = append(points, floats.AddScaledTo(make([]float64, d), t.m, part*length, slope))
		}
	}
	along := c.try(points, score)
	for i := range trials {
		for _, t := range slices.Concat(around[i*tries:(i+1)*tries], along[2*i:2*i+2]) {
			if t.score > trials[i].score {
				trials[i] = t
			}
		}
	}
}

// apart returns the first n trials that keep the given distance from each other.
func apart(ranked []trial, n int, distance float64) (kept []trial) {
	for _, t := range ranked {
		near := func(other trial) bool { return floats.Distance(t.m, other.m, 2) < distance }
		if len(kept) < n && !slices.ContainsFunc(kept, near) {
			kept = append(kept, t)
		}
	}
	return kept
}

// ascents is the number of candidates from which the gradient is followed.
const ascents = 3

// ascend follows the gradient from the best few of the ranked candidates. Ordered
// discrete inputs first move freely, and then stay where they were rounded to.
func (c *chooser) ascend(field []trial, score scorer, smooth Smooth) []float64 {
	low, high := smooth.Bounds()
	starts := apart(field, ascents, 0.05*floats.Distance(low, high, 2))
	best := append(c.rank(c.summits(starts, smooth, false), score), field[0])
	if slices.ContainsFunc(c.Space.Inputs(), space.Input.Discrete) {
		random := rng.New(c.Seed, "search", len(c.taken))
		for _, step := range []float64{0.4, 0.15, 0.05} {
			c.climb(best, score, climbTrials, step, random)
		}
		best = append(best, c.rank(c.summits(best, smooth, true), score)...)
	}
	return slices.MaxFunc(best, func(a, b trial) int { return cmp.Compare(a.score, b.score) }).x
}

// summits returns where the gradient leads from each start. Labels never move.
func (c *chooser) summits(starts []trial, smooth Smooth, holdDiscrete bool) (points [][]float64) {
	descent := func(m, gradient []float64) float64 {
		value := smooth.Slope(m, gradient) + c.failures.slope(m, gradient)
		floats.Scale(-1, gradient)
		return -value
	}
	for _, start := range starts {
		low, high := smooth.Bounds()
		low, high = slices.Clone(low), slices.Clone(high)
		for i, input := range c.Space.Inputs() {
			if len(input.Labels) > 0 || holdDiscrete && input.Discrete() {
				first, end := c.Space.ModelRange(i)
				copy(low[first:end], start.m[first:end])
				copy(high[first:end], start.m[first:end])
			}
		}
		options := boxopt.Options{MaxEvaluations: 20 + 2*len(low), ValueTolerance: 0.01, FirstStep: 0.3*math.Sqrt(c.gap(start.m)/float64(len(low))) + 1e-9}
		points = append(points, boxopt.Minimize(descent, start.m, low, high, options).X)
	}
	return points
}
