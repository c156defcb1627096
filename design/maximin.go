package design

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// Maximin returns points whose closest two are as far apart as the search can
// put them. Many lie on the boundary. It takes up to 3,000 points.
func Maximin(ctx context.Context, request Request) ([][]float64, error) {
	return search(ctx, request, 3000, (*job).maximin)
}

func (j *job) maximin() ([][]float64, error) {
	// A hop takes about this many evaluations.
	const hopEvaluations = 150
	cost := float64(j.n)*float64(j.total())*(2+0.4*float64(j.dim)) + float64(j.n)*(100+60*float64(j.dim)+4*j.checkCost())
	evaluations := j.afford(1e9, cost, 150, 30*hopEvaluations*j.n)
	chains := chainsFor(evaluations, 60*hopEvaluations)
	return j.bestOf(chains, func(i int) candidate {
		pool, err := j.probes("maximin", i, 4*j.total()+200)
		if err != nil {
			return candidate{err: err}
		}
		s := spreader{job: j, pool: pool, random: j.random("maximin", i), evaluations: min(evaluations/chains/4+2, hopEvaluations/2)}
		hops := evaluations / chains / hopEvaluations
		share := 1 / float64(chains*(hops+1+min(hops, 1)))
		current := s.settle(s.farthestFirst(), share, 6, 30, 150)
		best := current
		for hop := 0; hop < hops && !j.stopped(); hop++ {
			// A slightly worse design may lead on to a better one.
			if next := s.settle(s.shake(current), share, 20, 150); next.loss < current.loss*0.99 {
				current = next
			}
			if current.loss < best.loss {
				best = current
			}
		}
		if hops > 0 {
			s.evaluations *= 3
			if hard := s.settle(num.Clone(best.points), share, 600, 5000, 1e5); hard.loss < best.loss {
				best = hard
			}
		}
		return best
	})
}

// A spreader hops between local maxima of the smallest distance.
type spreader struct {
	*job
	pool        [][]float64
	random      *rand.Rand
	evaluations int
	closeness   []float64
}

// farthestFirst takes from the pool, again and again, the point farthest from those before.
func (s *spreader) farthestFirst() (points [][]float64) {
	room := make([]float64, len(s.pool))
	for i, probe := range s.pool {
		if !s.stopped() {
			_, room[i] = s.nearest(s.existing, probe)
		}
	}
	for range s.n {
		point := slices.Clone(s.pool[floats.MaxIdx(room)])
		if points = append(points, point); !s.working() {
			continue
		}
		for i, probe := range s.pool {
			room[i] = min(room[i], s.distance(point, probe))
		}
	}
	return points
}

// shake returns a design with one point moved to a hole, or with all of them jostled.
func (s *spreader) shake(c candidate) [][]float64 {
	points := num.Clone(c.points)
	if s.random.IntN(2) == 0 {
		all, hole, widest := s.withExisting(points), s.pool[0], 0.0
		for range 40 {
			probe := s.pool[s.random.IntN(len(s.pool))]
			if _, room := s.nearest(all, probe); room > widest {
				hole, widest = probe, room
			}
		}
		copy(points[s.random.IntN(s.n)], hole)
		return points
	}
	spread := math.Sqrt(-c.loss/float64(s.dim)) * (0.1 + 0.6*s.random.Float64())
	for i, point := range points {
		for k := range point {
			// Reflection keeps two points from meeting in a corner.
			point[k] = 1 - math.Abs(1-math.Abs(point[k]+spread*s.random.NormFloat64()))
		}
		if !s.allows(s.snap(point)) {
			copy(point, c.points[i])
		}
	}
	return points
}

// settle polishes points under ever harder repulsions, and reports share of
// the job's work. The loss is minus the smallest squared distance.
func (s *spreader) settle(points [][]float64, share float64, powers ...float64) candidate {
	for _, power := range powers {
		s.polish(points, func(points, grad [][]float64) float64 { return s.repulsion(points, grad, power) },
			s.evaluations, s.spacing()*min(0.3, 6/power), s.random)
		s.advance(share / float64(len(powers)))
	}
	return candidate{points: points, loss: -1 / slices.Max(s.measure(s.withExisting(points)))}
}

// measure returns the inverse squared distance from each new point to each point after it.
func (s *spreader) measure(all [][]float64) []float64 {
	// The first entry stands for a pair that is far apart, in case there is no other.
	s.closeness = append(s.closeness[:0], 1e-9)
	for i, point := range all[:s.n] {
		for _, other := range all[i+1:] {
			s.closeness = append(s.closeness, 1/(s.distance(point, other)+1e-18))
		}
	}
	return s.closeness
}

// repulsion is a smooth stand-in for minus the logarithm of the smallest squared distance.
func (s *spreader) repulsion(points, grad [][]float64, power float64) float64 {
	all := s.withExisting(points)
	slopes := s.measure(all)
	value := softMax(slopes, power)
	for i, point := range points {
		for m := i + 1; m < len(all); m++ {
			if slopes = slopes[1:]; slopes[0] == 0 {
				continue
			}
			d := s.distance(point, all[m]) + 1e-18
			for k := range point {
				push := 2 * slopes[0] / (d * d) * (point[k] - all[m][k])
				if grad[i][k] -= push; m < s.n {
					grad[m][k] += push
				}
			}
		}
	}
	return value
}
