package design

import (
	"context"
	"fmt"
	"math"

	"example.com/sonde/internal/num"
)

// maxCoverInputs is the most inputs of the methods that integrate or maximise over the whole region.
const maxCoverInputs = 50

// Minimax returns points from which no place is far: they minimise the covering
// radius. It takes up to 1,000 points and 50 inputs.
func Minimax(ctx context.Context, request Request) ([][]float64, error) {
	return search(ctx, request, 1000, (*job).minimax)
}

func (j *job) checkCover() error {
	if j.dim > maxCoverInputs {
		return fmt.Errorf("this method takes at most %d inputs, not %d; a maximin Latin hypercube takes more", maxCoverInputs, j.dim)
	}
	return nil
}

func (j *job) minimax() ([][]float64, error) {
	if err := j.checkCover(); err != nil {
		return nil, err
	}
	const fullRounds = 80
	probes := j.probesPerRound(j.total()*j.dim + 40)
	rounds := j.afford(1.5e9, j.climbCost()*float64(probes+j.total()*j.perCell()), 20, 48*fullRounds)
	chains := chainsFor(rounds, fullRounds)
	return j.bestOf(chains, func(i int) candidate {
		part := j.part(i, 0)
		points, err := part.centroids()
		if err != nil {
			return candidate{err: err}
		}
		w := &watch{job: j, badness: (*crowd).depths}
		random := part.random("minimax", 0)
		return w.refine(points, i, max(rounds/chains, 2), probes, 1/float64(chains), false, func(t float64) {
			j.polish(points, w.enclosure(between(6, 400, t)), 12, j.spacing()*between(0.3, 0.02, t), random)
		})
	})
}

// refine alternates between finding the worst places and a step that moves the
// points, which is told the fraction of the rounds done. It returns the best design seen.
func (w *watch) refine(points [][]float64, chain, rounds, probes int, share float64, thorough bool, step func(t float64)) candidate {
	best := candidate{points: points, loss: math.Inf(1)}
	for round := 0; round <= rounds && w.advance(share/float64(rounds+1)); round++ {
		fresh, err := w.probes("watch", chain*(rounds+1)+round, probes)
		if err != nil {
			return candidate{err: err}
		}
		// In the first rounds the worst place may not have been found yet.
		if loss := w.update(points, fresh, thorough); loss < best.loss && 2*round > rounds {
			best = candidate{points: num.Clone(points), loss: loss}
		}
		if round < rounds && !w.stopped() {
			step(float64(round) / float64(rounds))
		}
	}
	return best
}

// enclosure is least when each point is the centre of the smallest ball around the places of its cell.
func (w *watch) enclosure(power float64) objective {
	members := make([][][]float64, w.n)
	for i, cell := range w.cells {
		if cell < w.n {
			members[cell] = append(members[cell], w.places[i])
		}
	}
	var slopes []float64
	return func(points, grad [][]float64) (sum float64) {
		for i, places := range members {
			// The first entry keeps the loss finite for a cell that is empty or a single place.
			slopes = append(slopes[:0], 1e-12)
			for _, place := range places {
				slopes = append(slopes, w.distance(points[i], place))
			}
			sum += softMax(slopes, power)
			for m, place := range places {
				for k := range place {
					grad[i][k] += 2 * slopes[m+1] * (points[i][k] - place[k])
				}
			}
		}
		return sum
	}
}

// centroids returns a start whose points lie near the middles of their cells, by Lloyd's method.
func (j *job) centroids() ([][]float64, error) {
	points, err := j.centred(j.random("centroids", 0))
	if err != nil {
		return nil, err
	}
	cloud, err := j.scatter("centroids", 0, 16*j.total())
	if err != nil {
		return nil, err
	}
	for pass := 0; pass < 5 && j.working(); pass++ {
		sites, means, counts := j.newCrowd(j.withExisting(points)), num.Clone(points), make([]float64, j.n)
		for _, place := range cloud {
			if i, _ := sites.compare(place); i < j.n {
				counts[i]++
				for k := range place {
					if !j.axes[k].unordered {
						means[i][k] += (place[k] - means[i][k]) / counts[i]
					}
				}
			}
		}
		for i, mean := range means {
			if j.allows(j.snap(mean)) {
				points[i] = mean
			}
		}
	}
	return points, nil
}
