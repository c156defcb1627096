package kriging

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
)

const (
	// mostAnchors bounds the guide's sample.
	mostAnchors = 2000
	// neighbors is how many sites a prediction rests on, and givenSites how many a group of sites does in the likelihood.
	neighbors  = 5 * width
	givenSites = 4 * width
	// mostGroups bounds the groups whose likelihood the search follows.
	mostGroups      = 150
	leastExactLimit = 200
)

func (f *fitter) fitLarge() (*Model, error) {
	n := len(f.quiet.y)
	m, anchors, err := f.fitGuide()
	if err != nil {
		return nil, err
	}
	f.meter.stage(0.85)
	r := f.runs
	p := parameters{Kernel: Matern52, Trend: Known, Ranges: m.parameters.Ranges, Jitter: leastJitter(neighbors), Weight: 1}
	if !f.flat() {
		best := f.chooseLocal(m)
		if best == nil {
			return nil, cmp.Or(f.ctx.Err(), errSingular)
		}
		p = best.parameters(neighbors)
	}
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	if r.Noise == nil {
		r.Noise = num.Filled(len(r.Y), m.squared(p.Noise))
	}
	m.local = newLocal(f.ctx, m, r, p, neighbors, anchors)
	if f.meter.stage(1); !f.PlugIn && !f.flat() {
		sites := shuffled(n)[max(0, n-3000):]
		ratios := make([]float64, len(sites))
		for i, b := range m.local.leaveOneOut(f.ctx, m, sites, f.meter) {
			value, _ := m.frame.Warp.forward(f.noisy.y[sites[i]])
			ratios[i] = m.frame.Warp.ratio(value, b.noisy(m.local.sites.noise[sites[i]]))
		}
		m.calibration = inflation(ratios)
	}
	return m, f.ctx.Err()
}

// fitGuide fits a sample of the sites. Without noise, it then adds sites that it
// predicts badly, since a sample misses features that fill little of the space.
func (f *fitter) fitGuide() (guide *Model, anchors []int, err error) {
	n, size := len(f.quiet.y), min(mostAnchors, cmp.Or(f.ExactLimit, DefaultExactLimit))
	anchors, options := shuffled(n)[:size], f.Options
	if options.PlugIn = true; f.quiet.conflict {
		options.Noise = EstimateNoise
	}
	f.meter.stage(0.2)
	guide, err = f.fitAnchors(anchors, options)
	if err != nil || guide.Noise() > 0 || f.runs.Noise != nil || f.flat() {
		return guide, anchors, err
	}
	// The smallest of these keys are a sample with chances in proportion to the squared errors.
	keys, random := guide.leftAt(f.ctx, f.runs).y, rng.New(0, "kriging anchors", 0)
	for i, left := range keys {
		keys[i] = random.ExpFloat64() / (left*left + 1e-300)
	}
	others := shuffled(n)[size:]
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	anchors = slices.Concat(anchors, others[:min(size/5, len(others)/2)])
	f.meter.stage(0.35)
	guide, err = f.fitAnchors(anchors, options)
	return guide, anchors, err
}

// fitAnchors fits the first run at each anchor.
func (f *fitter) fitAnchors(anchors []int, options Options) (*Model, error) {
	first := make([]int, len(f.quiet.y))
	for run, site := range slices.Backward(f.quiet.of) {
		first[site] = run
	}
	chosen := num.Pick(first, anchors)
	r := runs{X: num.Pick(f.runs.X, chosen), Y: num.Pick(f.runs.Y, chosen)}
	if f.runs.Noise != nil {
		r.Noise = num.Pick(f.runs.Noise, chosen)
	}
	guide := newFitter(f.ctx, options, f.frame, r, f.meter.inner())
	guide.alone = true
	return guide.fitExact()
}

// chooseLocal fits a process to what a guide leaves. The groups follow its
// ranges, so they are made twice.
func (f *fitter) chooseLocal(guide *Model) *candidate {
	d, r := f.dim(), f.runs
	if r.Noise == nil {
		r.Noise = num.Filled(len(r.Y), guide.squared(1))
	}
	left := sample{noisy: guide.leftAt(f.ctx, r)}
	if left.quiet = left.noisy; f.runs.Noise == nil {
		left.quiet = &sites{x: left.noisy.x, y: left.noisy.y, noise: make([]float64, len(left.noisy.y))}
	}
	var all []group
	regroup := func(ranges []float64) {
		m := newMetric(Matern12, ranges, nil)
		all = groups(m.tree(left.quiet.x), m, left.quiet.x, mostGroups)
	}
	regroup(guide.parameters.Ranges)
	start, radius := f.start(), groupRadius(all, left.quiet.x, guide.parameters.Ranges)
	for k, r := range guide.parameters.Ranges {
		start[k] = math.Log(2 * radius * r)
	}
	start[d+logVariance] = math.Log(floats.Dot(left.quiet.y, left.quiet.y)/float64(len(left.quiet.y)) + 1e-26)
	if guide.parameters.Noise > 0 {
		start[d+logNugget] = 0
	}
	first := f.searchLocal(form{kernel: Matern52, trend: Known, noisy: f.noises[len(f.noises)-1]}, left, all, start)
	regroup(exps(first.theta[:d]))

	var best *candidate
	judges := newJury(left.quiet.y, nil, 1500)
	try := func(kernel Kernel, noisy bool, from []float64, handicap float64) {
		c := f.searchLocal(form{kernel: kernel, trend: Known, noisy: noisy}, left, all, from)
		if c.value < math.Inf(1) && f.ctx.Err() == nil {
			if c.squaredError = judges.squaredError(c, left.seenBy(c.form)); best == nil || handicap*c.squaredError < best.squaredError {
				best = c
			}
		}
	}
	try(Matern52, first.noisy, first.theta, 1)
	try(Gaussian, first.noisy, slices.Concat(start[:d], first.theta[d:]), 1.02)
	// A rougher kernel is worth trying only while roughness pays.
	for _, pair := range [][2]Kernel{{Matern52, Matern32}, {Matern32, Matern12}} {
		if best != nil && best.kernel == pair[0] {
			try(pair[1], first.noisy, best.theta, 1)
		}
	}
	if best != nil && len(f.noises) > 1 {
		try(best.kernel, false, best.theta, 0.9)
	}
	return best
}

// squaredError estimates the sum of a candidate's squared leave-one-out errors.
func (j jury) squaredError(c *candidate, s *sites) float64 {
	p := c.parameters(neighbors)
	l := &local{parameters: p, neighbors: neighbors, sites: s, nuggets: p.nuggets(s.noise), metric: p.metric()}
	if l.tree = l.metric.tree(s.x); c.noisy {
		floats.Scale(p.Noise, l.nuggets)
	}
	squares := make([]float64, len(j.sites))
	parallel.Chunks(len(squares), 100, func(lo, hi int) {
		h := l.newNeighborhood()
		for i, site := range j.sites[lo:hi] {
			squares[lo+i] = math.Pow(h.correct(belief{}, s.x[site], site).mean-s.y[site], 2)
		}
	})
	return floats.Dot(squares, j.weights)
}

// groupRadius returns the usual distance within a group, in ranges.
func groupRadius(all []group, units [][]float64, ranges []float64) float64 {
	sum := 0.0
	for _, g := range all {
		for k, r := range ranges {
			sum += math.Pow((units[g.sites[0]][k]-units[g.sites[len(g.sites)-1]][k])/r, 2)
		}
	}
	return math.Sqrt(sum/float64(len(all))) + 1e-12
}

func (f *fitter) searchLocal(shape form, left sample, all []group, start []float64) *candidate {
	d, known := f.dim(), f.runs.Noise != nil
	low, high := make([]float64, len(start)), make([]float64, len(start))
	for k := range d {
		low[k], high[k] = math.Log(1e-7), math.Log(1e4)
	}
	if shape.noisy {
		low[d+logNugget], high[d+logNugget] = leastLogNugget, mostLogNugget
	}
	if known {
		low[d+logVariance], high[d+logVariance] = math.Log(1e-26), math.Log(1e10)
	}
	v := newVecchia(f.ctx, shape, left.seenBy(shape), all, !known)
	theta, value := descent{
		low: low, high: high, effort: effort{evaluations: 20, tolerance: 1}, inform: v.inform,
		evaluate: func(theta, gradient []float64) float64 {
			f.meter.step(0.04)
			return v.evaluate(theta, gradient)
		},
	}.from(start)
	return &candidate{form: shape, theta: theta, value: value, variance: v.variance, weight: 1}
}
