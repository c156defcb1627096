package design

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// maxFieldPoints is the most points of the methods that work on the kriging variance.
const maxFieldPoints = 500

// IMSE returns points that minimise the kriging variance averaged over the
// region, for the model that Request.Range describes. It takes up to 500 points and 50 inputs.
func IMSE(ctx context.Context, request Request) ([][]float64, error) {
	return search(ctx, request, maxFieldPoints, (*job).imse)
}

// MMSE is IMSE for the largest kriging variance.
func MMSE(ctx context.Context, request Request) ([][]float64, error) {
	return search(ctx, request, maxFieldPoints, (*job).mmse)
}

// placeCost is about the nanoseconds that the variance and its gradient take at one place.
func (j *job) placeCost() float64 {
	n := float64(j.total())
	return 30 + n*(10+1.5*float64(j.dim)+0.12*n)
}

func (j *job) imse() ([][]float64, error) {
	if err := j.checkCover(); err != nil {
		return nil, err
	}
	// With too few nodes the points would fit the nodes, and not the region.
	nodes, err := j.scatter("imse", 0, 1<<int(math.Ceil(math.Log2(float64(max(2048, min(16*j.total()*j.dim, 16384)))))))
	if err != nil {
		return nil, err
	}
	const fullSearch = 60
	evaluations := j.afford(1.5e9, j.placeCost()*float64(len(nodes)), 50, 16*fullSearch)
	chains := chainsFor(evaluations, fullSearch)
	return j.bestOf(chains, func(i int) candidate {
		part := j.part(i, 0.05/float64(chains))
		points, err := []func() ([][]float64, error){part.maximinLHS, part.centroids}[i%2]()
		if err != nil {
			return candidate{err: err}
		}
		f, length := j.newField(), evaluations/chains+2
		j.polish(points, f.objective(nodes, func(variances []float64) float64 {
			sum := floats.Sum(variances) + nugget
			for q := range variances {
				variances[q] = 1 / sum
			}
			j.advance(1 / float64(chains*length))
			return math.Log(sum)
		}), length, j.spacing()/3, part.random("imse", 0))
		return candidate{points: points, loss: stat.Mean(f.at(j.withExisting(points), nodes), nil)}
	})
}

func (j *job) mmse() ([][]float64, error) {
	if err := j.checkCover(); err != nil {
		return nil, err
	}
	const fullRounds, evaluations = 25, 10
	probes, places := j.probesPerRound(2*j.total()*j.dim+100), j.total()*j.perCell()
	cost := (j.climbCost()+j.placeCost())*float64(probes+places) + evaluations*j.placeCost()*float64(places)
	rounds := j.afford(2e9, cost, 24, 16*fullRounds)
	chains := chainsFor(rounds, fullRounds)
	return j.bestOf(chains, func(i int) candidate {
		part := j.part(i, 0.05/float64(chains))
		points, err := []func() ([][]float64, error){part.maximinLHS, part.maximin}[i%2]()
		if err != nil {
			return candidate{err: err}
		}
		f, random := j.newField(), part.random("mmse", 0)
		w := &watch{job: j, badness: func(c *crowd, places [][]float64) []float64 { return f.at(c.sites, places) }}
		return w.refine(points, i, max(rounds/chains, 2), probes, 1/float64(chains), true, func(t float64) {
			worst := f.objective(w.places, func(variances []float64) float64 { return softMax(variances, between(10, 200, t)) })
			j.polish(points, worst, evaluations, j.spacing()*between(0.1, 0.01, t), random)
		})
	})
}
