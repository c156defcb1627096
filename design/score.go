package design

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

// Scores measure a design in the unit cube. Only the first is better when
// larger. A score that does not exist is NaN.
type Scores struct {
	// SmallestDistance is that between the two closest points.
	SmallestDistance float64
	// CoveringRadius is the distance from the design to the farthest place found, so the true one may be larger.
	CoveringRadius float64
	// MorrisMitchell is (Σ distance⁻⁵⁰)^(1/50), over the pairs.
	MorrisMitchell float64
	// MaxPro is (mean of 1/Π gap²)^(1/dim). It is infinite if two points share a continuous coordinate.
	MaxPro float64
	// Discrepancy is Hickernell's centred L2 discrepancy, not its square.
	Discrepancy float64
	// Correlation is the largest in size between two inputs that have an order.
	Correlation float64
	// MeanVariance and LargestVariance estimate the criteria of IMSE and MMSE, within their limits.
	MeanVariance, LargestVariance float64
}

func (s *Scores) fields() []*float64 {
	return []*float64{
		&s.SmallestDistance, &s.CoveringRadius, &s.MorrisMitchell, &s.MaxPro,
		&s.Discrepancy, &s.Correlation, &s.MeanVariance, &s.LargestVariance,
	}
}

// Comparison holds a design's scores beside those of random designs of its size.
type Comparison struct {
	// Random holds the medians over RandomDesigns designs.
	Design, Random Scores
	RandomDesigns  int
	// Range is that of the model behind the variances.
	Range float64
}

// MaxScored is the most points that Score takes.
const MaxScored = 200_000

// Score measures a design. The request gives their region and the
// effort of the estimates; its N and Existing are not used.
func Score(ctx context.Context, points [][]float64, request Request) (Comparison, error) {
	if len(points) == 0 {
		return Comparison{}, errors.New("there are no points to score")
	}
	request.N, request.Existing = len(points), nil
	j, err := newJob(ctx, request, MaxScored)
	if err != nil {
		return Comparison{}, err
	}
	if points, err = j.toUnit(points); err != nil {
		return Comparison{}, err
	}
	probes, err := j.probes("score", 0, j.afford(2e7, float64(j.n*(j.dim+2)), 1024, 16384))
	if err != nil {
		return Comparison{}, err
	}
	nodes, err := j.scatter("score", 1, j.afford(1, 1, 8192, 8192))
	if err != nil {
		return Comparison{}, err
	}
	cost := float64(j.n) * float64(j.n*j.dim)
	if j.hasField() {
		cost += 8192 * j.placeCost()
	}
	c := Comparison{RandomDesigns: j.afford(5e8, cost+8e7, 1, 15) | 1, Range: j.correlationRange()}
	share := 1 / float64(c.RandomDesigns+1)
	c.Design = j.score(points, probes, nodes, share)
	samples := make([][]float64, len(c.Random.fields()))
	for i := range c.RandomDesigns {
		part := j.part(i, 1)
		random, err := j.cloud(j.snapped(part.independent), j.n)
		if err != nil {
			return Comparison{}, err
		}
		scores := j.score(random, probes, nodes, share)
		for f, field := range scores.fields() {
			samples[f] = append(samples[f], *field)
		}
	}
	for f, field := range c.Random.fields() {
		slices.Sort(samples[f])
		*field = samples[f][c.RandomDesigns/2]
	}
	return c, ctx.Err()
}

func (j *job) hasField() bool { return j.n <= maxFieldPoints && j.dim <= maxCoverInputs }

func (j *job) score(points, probes, nodes [][]float64, share float64) Scores {
	s := j.pairScores(points, share)
	s.Correlation, s.MeanVariance, s.LargestVariance = j.correlation(points), math.NaN(), math.NaN()
	holes, radius := j.deepestHoles(points, probes)
	s.CoveringRadius = radius
	if j.hasField() && !j.stopped() {
		variances := j.newField().at(points, slices.Concat(nodes, holes, probes))
		s.MeanVariance, s.LargestVariance = stat.Mean(variances[:len(nodes)], nil), slices.Max(variances)
	}
	return s
}

// deepestHoles climbs from the probes that are farthest from the points. It returns where they lead, and the largest distance.
func (j *job) deepestHoles(points, probes [][]float64) (holes [][]float64, radius float64) {
	sites, depths := j.newCrowd(points), make([]float64, len(probes))
	parallel.Chunks(len(probes), 64, func(lo, hi int) {
		if !j.stopped() {
			copy(depths[lo:hi], sites.fork().depths(probes[lo:hi]))
		}
	})
	deepest := order(depths)[len(probes)-min(len(probes), j.afford(4e7, j.climbCost(), 4, 4096)):]
	holes = make([][]float64, len(deepest))
	parallel.Chunks(len(deepest), 16, func(lo, hi int) {
		sites := sites.fork()
		for h := lo; h < hi && !j.stopped(); h++ {
			holes[h] = sites.climb(probes[deepest[h]])
			depths[deepest[h]] = sites.depth(holes[h])
		}
	})
	return holes, math.Sqrt(slices.Max(depths))
}

// pairSums hold what one point adds to the scores, with the points before it.
type pairSums struct {
	closest float64
	// repulsion is Σ (closest/distance²)²⁵.
	repulsion, projection, discrepancy float64
}

// pairScores returns the scores that are sums over the pairs.
func (j *job) pairScores(points [][]float64, share float64) Scores {
	n := float64(j.n)
	rows := make([]pairSums, j.n)
	parallel.Chunks(j.n, 32, func(lo, hi int) {
		if !j.advance(share * float64(hi-lo) * float64(hi+lo) / (n * n)) {
			return
		}
		distances := make([]float64, hi)
		for i := lo; i < hi; i++ {
			rows[i] = j.sumPairs(points[i], points[:i], distances[:i])
		}
	})
	total := pairSums{closest: math.Inf(1)}
	for _, row := range rows {
		total.closest = min(total.closest, row.closest)
	}
	for _, row := range rows {
		total.repulsion += row.repulsion * math.Pow(total.closest/row.closest, 25)
		total.projection += row.projection
		total.discrepancy += row.discrepancy
	}
	s := Scores{
		SmallestDistance: math.Sqrt(total.closest),
		MorrisMitchell:   math.Pow(total.repulsion, 1.0/50) / math.Sqrt(total.closest),
		MaxPro:           math.Pow(total.projection/(n*(n-1)/2), 1/float64(j.dim)) * gapScale * gapScale,
		Discrepancy:      math.Sqrt(max(math.Pow(13.0/12, float64(j.dim))+total.discrepancy/(n*n), 0)),
	}
	if total.closest == 0 {
		s.MorrisMitchell = math.Inf(1)
	} else if j.n == 1 {
		s.SmallestDistance = math.NaN()
	}
	return s
}

// sumPairs leaves in distances the squared ones from a point to the others.
func (j *job) sumPairs(point []float64, others [][]float64, distances []float64) pairSums {
	type coordinate struct {
		value, pad, kernel float64
		unordered          bool
	}
	own, self, single := make([]coordinate, len(point)), 1.0, 1.0
	for k, u := range point {
		out := math.Abs(u - 0.5)
		own[k] = coordinate{u, j.axes[k].pad(), 1 + out/2, j.axes[k].unordered}
		self, single = self*(1+out), single*(1+out/2-out*out/2)
	}
	sums := pairSums{closest: math.Inf(1), discrepancy: self - 2*float64(j.n)*single}
	for m, other := range others {
		distance, product, kernel := 0.0, 1.0, 1.0
		for k, u := range other[:len(own)] {
			c := &own[k]
			gap := math.Abs(c.value - u)
			kernel *= c.kernel + 0.5*(math.Abs(u-0.5)-gap)
			if c.unordered && gap > 0 {
				distance, product = distance+labelDistance, product*(gapScale*(1+c.pad))
			} else {
				distance, product = distance+gap*gap, product*(gapScale*(gap+c.pad))
			}
		}
		sums.projection, sums.discrepancy = sums.projection+1/(product*product), sums.discrepancy+2*kernel
		if distances[m] = distance; distance < sums.closest {
			sums.closest = distance
		}
	}
	for _, d := range distances {
		if d < 4*sums.closest {
			ratio := sums.closest / d
			fifth := ratio * ratio * ratio * ratio * ratio
			sums.repulsion += fifth * fifth * fifth * fifth * fifth
		}
	}
	return sums
}

func (j *job) correlation(points [][]float64) float64 {
	var columns [][]float64
	for k, a := range j.axes {
		if values := num.Column(points, k); !a.unordered && slices.Min(values) < slices.Max(values) {
			floats.AddConst(-stat.Mean(values, nil), values)
			floats.Scale(1/floats.Norm(values, 2), values)
			columns = append(columns, values)
		}
	}
	if len(columns) < 2 {
		return math.NaN()
	}
	largest := 0.0
	for k := 0; k < len(columns) && j.working(); k++ {
		for _, other := range columns[:k] {
			largest = max(largest, math.Abs(floats.Dot(columns[k], other)))
		}
	}
	return min(largest, 1)
}
