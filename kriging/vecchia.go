package kriging

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/nearest"
	"example.com/sonde/internal/parallel"
)

const (
	mostAnchors = 2000
	// neighbors is how many sites a prediction rests on, and givenSites how many a group of sites does in the likelihood.
	neighbors  = 5 * width
	givenSites = 4 * width
	// mostGroups bounds the groups whose likelihood the search follows.
	mostGroups      = 150
	leastExactLimit = 200
)

// A group is the sites of one leaf of a tree, after the nearest sites of the
// leaves before it. Vecchia's likelihood is the product of the densities of
// the leaves, each given those sites.
type group struct {
	sites []int
	given int
}

// groups returns at most count groups, evenly from a random order of the leaves.
func groups(tree *nearest.Tree, m metric, units [][]float64, count int) []group {
	order, rank := shuffled(tree.Leaves()), make([]int, tree.Leaves())
	for i, leaf := range order {
		rank[leaf] = i
	}
	all := make([]group, min(count, len(order)))
	parallel.For(len(all), func(i int) {
		leaf, searcher, center := order[(i+1)*len(order)/len(all)-1], tree.NewSearcher(), make([]float64, len(m.rates))
		own := tree.Leaf(leaf)
		for _, site := range own {
			floats.AddScaled(center, 1/float64(len(own)), units[site])
		}
		searcher.Allowed = func(other int) bool { return rank[other] < rank[leaf] }
		given := searcher.Nearest(floats.MulTo(center, center, m.rates), givenSites, none)
		all[i] = group{slices.Concat(given, own), len(given)}
	})
	return all
}

// A vecchia is minus the log-likelihood of some groups: that of each whole, less that of its given sites.
type vecchia struct {
	objectives []*objective
	signs      []float64
	// variance is that of the last evaluation.
	variance float64
}

func newVecchia(ctx context.Context, shape form, s *sites, all []group, profiled bool) *vecchia {
	v := &vecchia{}
	for _, g := range all {
		for side, members := range [][]int{g.sites, g.sites[:g.given]} {
			if len(members) > 0 {
				v.objectives = append(v.objectives, newObjective(ctx, shape, s.subset(members), Likelihood, profiled))
				v.signs = append(v.signs, float64(1-2*side))
			}
		}
	}
	return v
}

func (v *vecchia) evaluate(theta, gradient []float64) float64 {
	parts, gradients := make([]deviance, len(v.objectives)), matrix(len(v.objectives), len(theta))
	parallel.For(len(parts), func(i int) {
		var ok bool
		if parts[i], ok = v.objectives[i].measure(theta, true); !ok {
			parts[i].logDet = math.NaN()
		}
	})
	var total deviance
	for i, part := range parts {
		total = deviance{total.count + v.signs[i]*part.count, total.logDet + v.signs[i]*part.logDet, total.misfit + v.signs[i]*part.misfit}
	}
	first := v.objectives[0]
	if math.IsNaN(total.logDet) || first.stopped() {
		return math.Inf(1)
	}
	if v.variance = first.variance; first.profiled {
		v.variance = total.best()
	}
	parallel.For(len(parts), func(i int) {
		v.objectives[i].variance = v.variance
		v.objectives[i].differentiate(parts[i], gradients[i])
	})
	clear(gradient)
	for i, part := range gradients {
		floats.AddScaled(gradient, v.signs[i], part)
	}
	return total.at(v.variance)
}

// deviance returns minus twice Vecchia's log-likelihood of all the sites.
func (l *local) deviance() float64 {
	all := groups(l.tree, l.metric, l.sites.x, math.MaxInt)
	parts := make([]float64, len(all))
	of := func(members []int) float64 {
		if len(members) == 0 {
			return 0
		}
		s := newSystem(pick(l.sites.x, members), pick(l.sites.y, members), nil)
		s.nuggets = pick(l.nuggets, members)
		s.solve(context.Background(), l.metric, l.parameters.Jitter)
		return s.deviance(l.parameters.Variance)
	}
	parallel.For(len(all), func(i int) { parts[i] = of(all[i].sites) - of(all[i].sites[:all[i].given]) })
	return floats.Sum(parts)
}

func (f *fitter) fitLarge() (*Model, error) {
	n := len(f.quiet.y)
	anchors := shuffled(n)[:min(mostAnchors, cmp.Or(f.ExactLimit, DefaultExactLimit))]
	m, err := f.fitGuide(anchors)
	if err != nil {
		return nil, err
	}
	f.meter.stage(0.9)
	r := f.runs
	p := parameters{Kernel: Matern52, Trend: Known, Ranges: m.parameters.Ranges, Jitter: leastJitter(neighbors), Weight: 1}
	if !f.flat() {
		best := f.chooseLocal(m)
		if best == nil {
			return nil, cmp.Or(f.ctx.Err(), errSingular)
		}
		p = best.parameters(neighbors)
	}
	if r.Noise == nil {
		r.Noise = filled(len(r.Y), m.squared(p.Noise))
	}
	m.local = newLocal(m, r, p, neighbors, anchors)
	if f.meter.stage(1); !f.PlugIn && !f.flat() {
		sites := shuffled(n)[max(0, n-3000):]
		ratios := make([]float64, len(sites))
		values := newSites(&m.frame, r.X, r.Y, r.Noise).y
		for i, b := range m.local.leaveOneOut(f.ctx, m, sites, f.meter) {
			ratios[i] = m.frame.Warp.ratio(values[sites[i]], b.noisy(m.local.sites.noise[sites[i]]))
		}
		m.calibration = inflation(ratios)
	}
	return m, f.ctx.Err()
}

// fitGuide fits the first run at each anchor.
func (f *fitter) fitGuide(anchors []int) (*Model, error) {
	first := make([]int, len(f.quiet.y))
	for run, site := range slices.Backward(f.quiet.of) {
		first[site] = run
	}
	chosen := pick(first, anchors)
	r, options := runs{X: pick(f.runs.X, chosen), Y: pick(f.runs.Y, chosen)}, f.Options
	if f.runs.Noise != nil {
		r.Noise = pick(f.runs.Noise, chosen)
	}
	if options.PlugIn = true; f.quiet.conflict {
		options.Noise = EstimateNoise
	}
	f.meter.stage(0.5)
	guide := newFitter(f.ctx, options, f.frame, r, f.meter.inner())
	guide.alone = true
	return guide.fitExact()
}

// chooseLocal fits a process to what a guide leaves. The groups follow its
// ranges, so they are made twice.
func (f *fitter) chooseLocal(guide *Model) *candidate {
	d, r := f.dim(), f.runs
	if r.Noise == nil {
		r.Noise = filled(len(r.Y), guide.squared(1))
	}
	left := sample{noisy: guide.leftAt(r)}
	if left.quiet = left.noisy; f.runs.Noise == nil {
		left.quiet = &sites{x: left.noisy.x, y: left.noisy.y, noise: make([]float64, len(left.noisy.y))}
	}
	var all []group
	regroup := func(ranges []float64) {
		m := newMetric(Matern12, ranges, nil)
		all = groups(m.tree(left.quiet.x), m, left.quiet.x, mostGroups)
	}
	var ranked []*candidate
	try := func(kernel Kernel, noisy bool, start []float64) {
		if c := f.searchLocal(form{kernel: kernel, trend: Known, noisy: noisy}, left, all, start); c.value < math.Inf(1) {
			ranked = append(ranked, c)
			slices.SortStableFunc(ranked, byScore)
		}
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
	if try(Matern52, f.noises[len(f.noises)-1], start); len(ranked) == 0 {
		return nil
	}
	first := ranked[0]
	regroup(exps(first.theta[:d]))
	ranked = nil
	for _, kernel := range []Kernel{Matern52, Gaussian, Matern32, Matern12} {
		from := slices.Clone(first.theta)
		if kernel == Gaussian {
			copy(from, start[:d])
		}
		// A rougher kernel is worth trying only while roughness pays.
		if kernel >= Matern52 || len(ranked) == 0 || ranked[0].kernel == kernel+1 {
			try(kernel, first.noisy, from)
		}
	}
	if len(ranked) == 0 {
		return nil
	}
	if len(f.noises) > 1 {
		try(ranked[0].kernel, false, ranked[0].theta)
	}
	return ranked[0]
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
		low[d+logNugget], high[d+logNugget] = math.Log(1e-12), math.Log(1e4)
	}
	if known {
		low[d+logVariance], high[d+logVariance] = math.Log(1e-26), math.Log(1e10)
	}
	v := newVecchia(f.ctx, shape, left.seenBy(shape), all, !known)
	result := boxopt.Minimize(func(theta, gradient []float64) float64 {
		f.meter.step(0.02)
		return v.evaluate(theta, gradient)
	}, start, low, high, boxopt.Options{MaxEvaluations: 30, ValueTolerance: 1, GradientTolerance: 0.5, FirstStep: 0.5, MaxStep: 2})
	v.evaluate(result.X, make([]float64, len(start)))
	c := &candidate{form: shape, theta: result.X, value: result.F, variance: v.variance, score: result.F, weight: 1}
	if shape.noisy {
		c.score += 10
	}
	return c
}
