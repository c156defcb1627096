package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// climb returns a vertex of the Voronoi cell in which a probe lies. It walks
// away from the nearest site, along each face that it meets. The point of the
// region farthest from all sites is such a vertex. Discrete coordinates stay.
func (c *crowd) climb(probe []float64) []float64 {
	r, sites := c.region, c.sites
	x, heading := slices.Clone(probe), make([]float64, r.dim)
	nearest, margins := c.compare(x)
	r.flatten(floats.SubTo(heading, x, sites[nearest]))
	var faces [][]float64
	for range r.dim {
		length := math.Sqrt(floats.Dot(heading, heading))
		if length < 1e-9 {
			break
		}
		stride, wall := r.toWall(x, heading, 1e-9*length)
		rival, rates := -1, c.approach(heading)
		floats.AddConst(-rates[nearest], rates)
		for i, rate := range rates {
			// The first test is nearly always false, and so predictable.
			if margins[i] < stride*rate && rate > 1e-9*length {
				stride, rival = max(margins[i], 0)/rate, i
			}
		}
		floats.AddScaled(x, stride, heading)
		floats.AddScaled(margins, -stride, rates)
		normal := make([]float64, r.dim)
		if rival < 0 {
			normal[wall] = 1
		} else {
			r.flatten(floats.SubTo(normal, sites[rival], sites[nearest]))
		}
		for _, face := range faces {
			floats.AddScaled(normal, -floats.Dot(normal, face), face)
		}
		floats.Scale(1/math.Sqrt(floats.Dot(normal, normal)), normal)
		floats.AddScaled(heading, -floats.Dot(heading, normal), normal)
		faces = append(faces, normal)
	}
	return r.lastFeasible(probe, r.snap(x))
}

// flatten takes the discrete coordinates out of a direction.
func (r *region) flatten(direction []float64) {
	for k := range direction {
		if r.axes[k].discrete != nil {
			direction[k] = 0
		}
	}
}

// toWall returns how far x can go along a heading within the box, and the axis that stops it.
func (r *region) toWall(x, heading []float64, negligible float64) (stride float64, wall int) {
	stride = math.Inf(1)
	for k, h := range heading {
		end := r.axes[k].high
		if h < 0 {
			end = r.axes[k].low
		}
		if t := max((end-x[k])/h, 0); math.Abs(h) > negligible && t < stride {
			stride, wall = t, k
		}
	}
	return stride, wall
}

// lastFeasible returns to, or else a point near where the way to it from a feasible point leaves the region.
func (r *region) lastFeasible(from, to []float64) []float64 {
	if r.allows(to) {
		return to
	}
	inside, middle := slices.Clone(from), make([]float64, r.dim)
	for range 10 {
		floats.Scale(0.5, floats.AddTo(middle, inside, to))
		if r.allows(middle) {
			copy(inside, middle)
		} else {
			copy(to, middle)
		}
	}
	return inside
}

// A watch keeps the places at which a design is worst, as the design moves.
type watch struct {
	*job
	// badness scores places, given all the sites.
	badness func(sites *crowd, places [][]float64) []float64
	// places are the worst of each site's cell, and cells their sites.
	places [][]float64
	cells  []int
}

// update looks for bad places from the known ones and from fresh probes, and returns the worst score.
// If it is thorough it scores these too, and not only the vertices that they lead to.
func (w *watch) update(points, probes [][]float64, thorough bool) float64 {
	sites, starts := w.newCrowd(w.withExisting(points)), slices.Concat(w.places, probes)
	var found [][]float64
	for i, start := range starts {
		if i%64 == 0 && !w.working() {
			return math.Inf(1)
		}
		found = append(found, sites.climb(start))
	}
	if thorough {
		found = append(found, starts...)
	}
	scores := w.badness(sites, found)
	w.places, w.cells = nil, nil
	kept := make([][][]float64, w.total())
	near, perCell := math.Pow(0.03*w.spacing(), 2), w.perCell()
	for rank, i := range slices.Backward(order(scores)) {
		if rank%256 == 0 && !w.working() {
			break
		}
		// A vertex counts for each of the cells that meet at it.
		nearest, margins := sites.compare(found[i])
		tie := 1e-9*w.distance(sites.sites[nearest], found[i]) + 1e-14
		for cell, margin := range margins {
			if margin > tie || len(kept[cell]) >= perCell {
				continue
			}
			if _, d := w.nearest(kept[cell], found[i]); d > near {
				kept[cell] = append(kept[cell], found[i])
				w.places, w.cells = append(w.places, found[i]), append(w.cells, cell)
			}
		}
	}
	return slices.Max(scores)
}

// perCell is how many places a watch keeps in each cell. A large design can afford fewer.
func (j *job) perCell() int {
	return min(4+4*min(j.dim, 10), max(4, int(2e9/(j.climbCost()*float64(j.total())))))
}

// probesPerRound returns how many of the wanted probes a watch can afford.
func (j *job) probesPerRound(wanted int) int {
	return min(wanted, max(j.total(), int(1e9/j.climbCost())))
}

// climbCost is at most the nanoseconds that one probe of a watch takes.
func (j *job) climbCost() float64 {
	dim := float64(j.dim)
	return 300 + float64(j.total())*(dim+5)*(4+0.3*dim) + dim*dim*(10+0.3*dim) + 8*j.checkCost()
}
