package design

import (
	"math"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// A relaxer spreads a hypercube that is too large for trades. All its points
// push their neighbours away at once, and then take the levels of their ranks.
type relaxer struct {
	*job
	// points holds the new points and then the existing ones.
	points   [][]float64
	velocity [][]float64
	levels   [][]float64
	// neighbours lists, for each new point, the points that were near it at the last survey.
	neighbours [][]int32
	// target is the squared distance within which points repel.
	target float64
}

const (
	// movesPerSurvey is how many moves share one search for neighbours.
	movesPerSurvey = 6
	// momentum is the part of its velocity that a point keeps from one move to the next.
	momentum = 0.8
)

// relax improves a hypercube over a number of surveys, and reports share of the job's work.
func (j *job) relax(start [][]float64, surveys int, share float64) candidate {
	r := &relaxer{
		job: j, points: j.withExisting(start), neighbours: make([][]int32, j.n),
		velocity: num.Zeros(j.n, j.dim),
	}
	for k := range j.dim {
		r.levels = append(r.levels, slices.Sorted(slices.Values(num.Column(start, k))))
	}
	for i := range min(32, j.n) {
		_, nearest := j.nearest(slices.Delete(slices.Clone(r.points), i, i+1), r.points[i])
		r.target += nearest / float64(min(32, j.n))
	}
	best := candidate{points: num.Clone(start), loss: math.Inf(1)}
	for survey := 0; !j.stopped(); survey++ {
		if closest := r.survey(share / float64(surveys+1)); -closest < best.loss {
			best = candidate{points: num.Clone(r.points[:j.n]), loss: -closest}
		}
		if survey == surveys {
			break
		}
		for move := 0; move < movesPerSurvey && j.working(); move++ {
			t := float64(survey*movesPerSurvey+move) / float64(surveys*movesPerSurvey)
			r.push(between(0.6, 0.01, t*t))
			r.rank()
		}
	}
	return best
}

// skin is the factor by which the target can grow before a survey misses neighbours.
func (r *relaxer) skin() float64 { return 1 + 3/float64(r.dim+4) }

// survey lists the neighbours, and returns the smallest squared distance if it is
// among them. It reports share of the job's work.
func (r *relaxer) survey(share float64) float64 {
	// A block of the grid stays in the cache while a chunk of points meets it.
	const chunk, block, most = 64, 64 * simd.Lanes, 600
	g := r.newGrid(r.points)
	scale := float64(g.size) * float64(g.size)
	reach := float32(r.target * r.skin() * scale)
	deepest := make([]float32, r.n)
	parallel.Chunks(r.n, chunk, func(lo, hi int) {
		defer r.advance(share * float64(hi-lo) / float64(r.n))
		var buffer [block]float32
		for i := lo; i < hi; i++ {
			r.neighbours[i] = r.neighbours[i][:0]
		}
		for first := 0; first < g.stride && !r.stopped(); first += block {
			slacks := buffer[:min(block, g.stride-first)]
			for i := lo; i < hi; i++ {
				g.slacks(slacks, i, first, reach)
				for m, slack := range slacks {
					if slack > 0 {
						deepest[i] = max(deepest[i], slack)
						if len(r.neighbours[i]) < most {
							r.neighbours[i] = append(r.neighbours[i], int32(first+m))
						}
					}
				}
			}
		}
	})
	return float64(reach-slices.Max(deepest)) / scale
}

// push updates the velocities, and steers the target so that each point's
// overlaps come to the given fraction of it.
func (r *relaxer) push(overlap float64) {
	sums, counts := make([]float64, r.n), make([]float64, r.n)
	parallel.Chunks(r.n, 64, func(lo, hi int) {
		force := make([]float64, r.dim)
		for i := lo; i < hi; i++ {
			own := r.points[i]
			clear(force)
			for _, m := range r.neighbours[i] {
				other := r.points[m]
				if slack := r.target - r.distance(own, other); slack > 0 {
					sums[i], counts[i] = sums[i]+slack, counts[i]+1
					for k := range force {
						force[k] += slack * (own[k] - other[k])
					}
				}
			}
			// The stiffness of a point grows with its contacts along each axis.
			rate := 0.4 / (r.target * (1 + 2*counts[i]/float64(r.dim)))
			for k, f := range force {
				r.velocity[i][k] = momentum*r.velocity[i][k] + rate*f
			}
		}
	})
	var sum, count float64
	for i := range sums {
		sum, count = sum+sums[i], count+counts[i]
	}
	most := r.target * (r.skin() - 1) / movesPerSurvey
	r.target += min(max((overlap*r.target*float64(r.n)-sum)/(count+1)/2, -most), most)
}

// rank moves the points and gives them the levels of their new ranks. Labels stay.
func (r *relaxer) rank() {
	const indexBits = 20
	orders := make([][]uint64, r.dim)
	parallel.For(r.dim, func(k int) {
		if r.axes[k].unordered {
			return
		}
		// The bits of positive numbers sort as the numbers do, and the last ones can carry an index.
		keys := make([]uint64, r.n)
		for i := range keys {
			keys[i] = math.Float64bits(max(0, 4+r.points[i][k]+r.velocity[i][k]))>>indexBits<<indexBits | uint64(i)
		}
		slices.Sort(keys)
		orders[k] = keys
	})
	for k, keys := range orders {
		for rank, key := range keys {
			r.points[key%(1<<indexBits)][k] = r.levels[k][rank]
		}
	}
}
