package tail

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A lobe is the standard normal law, moved and narrowed along one direction.
// Leaving the other directions alone keeps importance weights tame in many dimensions.
type lobe struct {
	// direction is a unit vector, or nil for a centred law with deviation sd in every direction.
	direction []float64
	shift, sd float64
	// logVolume is the dimension times ln sd, for a centred law.
	logVolume float64
	// share is the number of points drawn from the lobe, in blocks.
	share int
}

// place moves a standard normal point to a point of the lobe. The first number,
// which Sobol' points spread best, goes along the direction.
func (l *lobe) place(z []float64) {
	if l.direction == nil {
		floats.Scale(l.sd, z)
		return
	}
	// Reflect in the plane that swaps the first axis with ∓direction.
	sign := math.Copysign(1, l.direction[0])
	z[0] = -sign * (l.shift + l.sd*z[0])
	along := (floats.Dot(l.direction, z) + sign*z[0]) / (1 + sign*l.direction[0])
	floats.AddScaled(z, -along, l.direction)
	z[0] -= along * sign
}

// ratio is the lobe's density over the standard normal's.
func (l *lobe) ratio(z []float64) float64 {
	if l.direction == nil {
		if l.sd == 1 {
			return 1
		}
		return math.Exp(floats.Dot(z, z)*(1-1/(l.sd*l.sd))/2 - l.logVolume)
	}
	t := floats.Dot(l.direction, z)
	own := (t - l.shift) / l.sd
	return math.Exp((t*t-own*own)/2) / l.sd
}

// A mixture is an importance law over independent normal scores.
type mixture []lobe

func (m mixture) blocks() (count int) {
	for _, l := range m {
		count += l.share
	}
	return count
}

// ratio is the sum of the lobes' ratios, each times its share.
func (m mixture) ratio(z []float64) (sum float64) {
	for i := range m {
		sum += float64(m[i].share) * m[i].ratio(z)
	}
	return sum
}

// fitLobes covers the weighted points with at most as many lobes as there are
// blocks to share among them. It splits the points by direction for as long as
// that pays for the added parameters.
func fitLobes(points [][]float64, weights []float64, blocks int, random *rand.Rand) mixture {
	const most = 512
	picks := resample(weights, most, random.Float64())
	if len(picks) == 0 {
		return mixture{{sd: 1, share: blocks}}
	}
	c := clustering{member: make([]int, len(picks))}
	total, squares := 0.0, 0.0
	for _, p := range picks {
		weight := weights[p.index] * p.factor
		c.points, c.weights = append(c.points, points[p.index]), append(c.weights, weight)
		total, squares = total+weight, squares+weight*weight
	}
	floats.Scale(1/total, c.weights)
	price := 0.05 + float64(len(points[0])+1)*squares/(total*total)
	best, bestFit := c.refine(make(mixture, 1))
	for k := 1; k < min(blocks, 6); k++ {
		trial, fit := c.refine(append(slices.Clone(best), c.worstServed(best)))
		if fit < bestFit+price {
			break
		}
		best, bestFit = trial, fit
	}
	c.assign(best)
	return c.share(best, blocks)
}

type clustering struct {
	points  [][]float64
	weights []float64
	member  []int
}

// refine is k-means on directions. Its fit is the mean log-density gained over the standard law.
func (c *clustering) refine(lobes mixture) (refined mixture, fit float64) {
	for range 4 {
		c.assign(lobes)
		fit = 0
		for k := range lobes {
			var mass float64
			lobes[k], mass = c.lobeOf(k)
			if mass > 0 {
				fit += mass * (math.Log(mass) + lobes[k].shift*lobes[k].shift/2 - math.Log(lobes[k].sd))
			}
		}
	}
	return lobes, fit
}

func (c *clustering) assign(lobes mixture) {
	for j, z := range c.points {
		best := math.Inf(-1)
		for k, l := range lobes {
			if l.direction != nil {
				if along := floats.Dot(l.direction, z); along > best {
					c.member[j], best = k, along
				}
			}
		}
	}
}

func (c *clustering) lobeOf(k int) (l lobe, mass float64) {
	centre := make([]float64, len(c.points[0]))
	for j, z := range c.points {
		if c.member[j] == k {
			floats.AddScaled(centre, c.weights[j], z)
			mass += c.weights[j]
		}
	}
	length := floats.Norm(centre, 2)
	if length == 0 {
		return lobe{sd: 1}, mass
	}
	floats.Scale(1/length, centre)
	l = lobe{direction: centre, shift: length / mass}
	for j, z := range c.points {
		if c.member[j] == k {
			gap := floats.Dot(centre, z) - l.shift
			l.sd += c.weights[j] * gap * gap / mass
		}
	}
	// A lobe narrower than this would give its own outskirts large weights.
	l.sd = max(1.1*math.Sqrt(l.sd), 0.6)
	return l, mass
}

// worstServed starts a lobe at the point that the others reach least.
func (c *clustering) worstServed(lobes mixture) lobe {
	worst, lowest := c.points[0], math.Inf(1)
	for _, z := range c.points {
		nearest := math.Inf(-1)
		for _, l := range lobes {
			if l.direction != nil {
				nearest = max(nearest, floats.Dot(l.direction, z))
			}
		}
		if nearest < lowest {
			worst, lowest = z, nearest
		}
	}
	return lobe{direction: floats.ScaleTo(make([]float64, len(worst)), 1/floats.Norm(worst, 2), worst)}
}

// share gives each lobe one block, and the rest by mass.
func (c *clustering) share(lobes mixture, blocks int) mixture {
	masses := make([]float64, len(lobes))
	for j, k := range c.member {
		masses[k] += c.weights[j]
	}
	need := make([]float64, len(lobes))
	for range blocks {
		for k, mass := range masses {
			need[k] = mass / (float64(lobes[k].share) + 1e-9)
		}
		lobes[floats.MaxIdx(need)].share++
	}
	return slices.DeleteFunc(lobes, func(l lobe) bool { return l.share == 0 })
}
