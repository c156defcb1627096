package kriging

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/parallel"
)

// A contest compares forms on some sites.
type contest struct {
	*fitter
	sites sample
	// ranked holds the best candidate of each form that was tried, best first.
	ranked []*candidate
}

// choose returns the processes of the model, the leader first.
func (f *fitter) choose() []*candidate {
	n := len(f.quiet.y)
	sizes := f.rungs()
	var c *contest
	for rung, size := range sizes {
		// Each rung takes some five times as long as the one before.
		f.meter.stage(0.75 * math.Pow(0.2, float64(len(sizes)-1-rung)))
		next := &contest{fitter: f, sites: f.sample}
		if size < n {
			next.sites = f.subset(shuffled(n)[:size])
		}
		if c == nil {
			next.open()
		} else {
			next.succeed(c)
		}
		if c = next; len(c.ranked) == 0 {
			return nil
		}
	}
	if hook != nil {
		hook(c)
	}
	return c.blend()
}

// rungs returns a rising series of numbers of sites, up to all. Every form is
// compared on the first, and the best few go on from there.
func (f *fitter) rungs() []int {
	sizes, least := []int{len(f.quiet.y)}, min(max(200, 15*f.varying()), 600)
	if f.single() {
		least = 480
	}
	for sizes[0] > least*5/4 {
		next := sizes[0] / 2
		if next < least*3/2 {
			next = least
		}
		sizes = slices.Insert(sizes, 0, next)
	}
	return sizes
}

// single reports whether the options leave one form.
func (f *fitter) single() bool {
	return len(f.Kernels) == 1 && len(f.Trends) == 1 && len(f.noises) == 1
}

func (c *contest) size() int { return len(c.sites.quiet.y) }

// open starts from the plainest form, and changes one part of the best at a time.
func (c *contest) open() {
	kernels, trends := c.Kernels, c.Trends
	if len(kernels) == 0 {
		kernels = []Kernel{Matern52, Gaussian, Matern52Product, Matern32}
	}
	if len(trends) == 0 {
		trends = []Trend{Constant, Linear, Quadratic}
	}
	if c.begin(form{kernel: kernels[0], trend: slices.Min(trends), bent: c.Bend}); c.single() || len(c.ranked) == 0 || c.flat() {
		return
	}
	few := 3
	if c.size() > 150 {
		few = 2
	}
	warps := c.flexible() && c.spanWarp()
	if warps {
		c.vary(1, c.toggleWarp)
		c.trySteeper()
	}
	c.tryKernels(kernels)
	if len(c.Kernels) == 0 {
		if c.contends(Matern32) || c.contends(Matern52Product) {
			c.tryKernels([]Kernel{Matern32Product})
		}
		if best := c.ranked[0].kernel; best == Matern32 || best == Matern32Product {
			c.tryKernels([]Kernel{Matern12, Matern12Product})
		}
	}
	c.vary(few, c.bend)
	if warps {
		c.vary(few, c.toggleWarp)
		c.trySteeper()
	}
	// With few runs the leave-one-out error can hide a likely kernel, which a trend may then put far ahead.
	likeliest := slices.MinFunc(c.ranked, func(a, b *candidate) int { return cmp.Compare(a.value, b.value) }).value
	likely := slices.DeleteFunc(leaders(c.ranked, 4), func(old *candidate) bool { return few < 3 || old.value > likeliest+5 })
	for _, trend := range trends {
		if size := trend.size(c.varying()); c.size() > 3*size+2 && (size <= 70 || len(c.Trends) > 0) {
			c.change(append(c.contenders(few-1), likely...), func(f *form) { f.trend = trend })
		}
	}
	c.vary(few-1, c.toggleNoise)
}

func (c *contest) flexible() bool { return !c.Plain && c.Ranges == nil && c.size() >= 10 }

func (c *contest) bend(f *form) { f.bent = f.bent || c.flexible() && c.size() >= 10*c.varying() }

func (c *contest) toggleWarp(f *form) { f.warped = !f.warped && c.span.Half > 0 }

func (c *contest) toggleNoise(f *form) { f.noisy = f.noisy != (len(c.noises) > 1) }

// begin searches for a form's parameters from afar, with and without noise.
func (c *contest) begin(shape form) {
	starts := cmp.Or(c.Starts, 2)
	if c.Warm != nil {
		starts = 1
	}
	var jobs []job
	for _, shape.noisy = range c.noises {
		for _, start := range c.coldStarts(starts) {
			jobs = append(jobs, job{form: shape, start: start})
		}
		starts = cmp.Or(c.Starts, 1)
	}
	if c.single() && c.Starts == 0 {
		// Where runs predict each other to a fraction of their spread, there is seldom a second minimum.
		if c.run(jobs[:1]); len(c.ranked) > 0 && c.ranked[0].value < -float64(c.size()) && c.size() >= 5*c.varying() {
			return
		}
		jobs = jobs[1:]
	}
	c.run(jobs)
}

// succeed refits the best forms of a contest on fewer sites.
func (c *contest) succeed(earlier *contest) {
	count := 1
	if c.size() <= 1200 {
		count = 3
	} else if c.size() <= 2500 {
		count = 2
	}
	var jobs []job
	for _, old := range leaders(earlier.ranked, count) {
		jobs = append(jobs, job{form: old.form, start: old.theta})
	}
	if c.run(jobs); count > 2 {
		c.vary(1, c.toggleNoise, c.bend, func(f *form) { f.warped = c.span.Half > 0 })
	} else if count > 1 {
		c.vary(1, c.toggleNoise)
	}
}

// leaders returns the best candidate of each of the best few kernels.
func leaders(ranked []*candidate, count int) (best []*candidate) {
	for _, next := range ranked {
		if len(best) < count && !slices.ContainsFunc(best, func(l *candidate) bool { return l.kernel == next.kernel }) {
			best = append(best, next)
		}
	}
	return best
}

// contends reports whether a kernel is one of the two best.
func (c *contest) contends(kernel Kernel) bool {
	return slices.ContainsFunc(leaders(c.ranked, 2), func(l *candidate) bool { return l.kernel == kernel })
}

func (f form) same(other form) bool {
	return f.kernel == other.kernel && f.trend == other.trend && f.noisy == other.noisy && f.bent == other.bent && f.warped == other.warped
}

func (c *contest) tried(shape form) bool {
	return slices.ContainsFunc(c.ranked, func(old *candidate) bool { return old.same(shape) })
}

func (c *contest) tryKernels(kernels []Kernel) {
	var jobs []job
	best := c.ranked[0]
	for _, kernel := range kernels {
		j := job{form: best.form, start: slices.Clone(best.theta)}
		if j.kernel = kernel; c.tried(j.form) || c.varying() == 1 && strings.HasSuffix(string(kernel), "-product") && len(c.Kernels) == 0 {
			continue
		}
		if kernel == Gaussian {
			// The other kernels are smooth only at long ranges, where this one is singular.
			for k, logRange := range j.start[:c.dim()] {
				j.start[k] = logRange - 0.3 - 0.8*min(max(logRange-usualLogRange(c.varying()), 0), 3)
			}
		}
		jobs = append(jobs, j)
	}
	c.run(jobs)
}

// contenders returns the best few kernels' candidates, but for those so far behind that no one change is likely to make up for it.
func (c *contest) contenders(count int) []*candidate {
	return slices.DeleteFunc(leaders(c.ranked, count), func(old *candidate) bool { return old.score > c.ranked[0].score+float64(c.size())/4 })
}

// vary tries each change on each of the best few candidates.
func (c *contest) vary(count int, changes ...func(*form)) { c.change(c.contenders(count), changes...) }

func (c *contest) change(olds []*candidate, changes ...func(*form)) {
	var jobs []job
	for _, old := range olds {
		for _, change := range changes {
			j := job{form: old.form, start: slices.Clone(old.theta)}
			if change(&j.form); c.tried(j.form) || slices.ContainsFunc(jobs, func(other job) bool { return other.same(j.form) }) {
				continue
			}
			if j.noisy && !old.noisy {
				// Start from a noise of about the size of the errors that the candidate makes.
				j.start[c.dim()+logNugget] = math.Log(0.1 * old.squaredError / old.variance)
			}
			jobs = append(jobs, j)
		}
	}
	c.run(jobs)
}

// mildAngle bounds a warp's slope at one end of the runs to 13 times that at the other.
const mildAngle = 1.3

// trySteeper lets a leader whose warp is at its mild bound go past it, if that
// clearly lowers its error. The likelihood alone would often go too far: it
// counts precision where the output is flat as much as where it is steep.
func (c *contest) trySteeper() {
	leader := c.ranked[0]
	if c.steep || math.Abs(leader.theta[c.dim()+warpAngle]) < mildAngle {
		return
	}
	c.steep = true
	trial := &contest{fitter: c.fitter, sites: c.sites}
	trial.run([]job{{form: leader.form, start: leader.theta}})
	if c.steep = len(trial.ranked) > 0 && trial.ranked[0].squaredError < 0.6*leader.squaredError; c.steep {
		c.ranked[0] = trial.ranked[0]
	}
}

// run does jobs and ranks their results among the others.
func (c *contest) run(jobs []job) {
	results := make([]*candidate, len(jobs))
	do := func(i int) {
		jobs[i].effort = c.effort()
		result, o := c.search(jobs[i], c.sites.seenBy(jobs[i].form))
		if result.value < math.Inf(1) {
			if results[i] = result; !c.single() {
				c.rate(result, o)
			}
		}
	}
	if c.size() <= 1200 {
		parallel.For(len(jobs), do)
	} else {
		// Each job uses every core, and much memory.
		for i := range jobs {
			do(i)
		}
	}
	for _, result := range results {
		if result == nil {
			continue
		}
		if i := slices.IndexFunc(c.ranked, func(old *candidate) bool { return old.same(result.form) }); i < 0 {
			c.ranked = append(c.ranked, result)
		} else if result.value < c.ranked[i].value {
			c.ranked[i] = result
		}
	}
	slices.SortStableFunc(c.ranked, byScore)
}

// effort is what a search is worth. Forms that come near each other are averaged
// or refined on more sites, so their ranks need not be exact.
func (c *contest) effort() (e effort) {
	if !c.single() || c.size() < len(c.quiet.y) {
		e.tolerance = 0.1
	}
	if !c.single() && len(c.ranked) > 0 {
		e.rival = c.ranked[0].value
	}
	if c.size() > 3000 {
		e.evaluations = 5
	} else if c.Warm != nil {
		e.evaluations = 25
	}
	return e
}

// rate scores a candidate by its estimator and by its leave-one-out error in
// the output's own units, with a price on each part beyond the plainest.
func (c *contest) rate(result *candidate, o *objective) {
	n := float64(c.size())
	misses, _ := o.system.leaveOneOut(o.inverted())
	for i, miss := range misses {
		predicted, _ := o.warp.inverse(o.system.y[i] - miss)
		result.squaredError += (predicted - o.sites.y[i]) * (predicted - o.sites.y[i]) / n
	}
	result.squaredError = max(result.squaredError, 1e-26)
	result.score = 0.4*result.value + 0.6*n/2*math.Log(result.squaredError) + c.price(result.form)
	if nugget := result.theta[c.dim()+logNugget]; result.noisy && len(c.noises) > 1 && (nugget == leastLogNugget || math.Exp(nugget)*result.variance < 1e-10) {
		// So little noise is rounding.
		result.score = math.MaxFloat64
	}
}

// price is what a form must gain on the plainest, in log-likelihood.
func (c *contest) price(shape form) float64 {
	price := len(shape.terms)
	if shape.kernel == Gaussian {
		// It errs most in the corners, where there are no runs to show it.
		price += 5
	}
	if shape.warped {
		price += 4
	}
	if shape.bent {
		price += c.varying()
	}
	if shape.noisy {
		// A simulator that repeats an output exactly is seldom noisy.
		price += 3 + min(5*(len(c.runs.Y)-len(c.quiet.y)), 10)
	}
	return float64(price)
}

const mostMembers = 4

// blend shares the mean among the best candidates. They must have the leader's
// warp, and pass through the runs if it does.
func (c *contest) blend() []*candidate {
	leader := c.ranked[0]
	if c.Plain || c.alone || c.size() > 1200 {
		return c.ranked[:1]
	}
	// No kernel is the truth, so differences of score mean less than they would.
	temperature := 3 + float64(c.size())/9
	alike := slices.DeleteFunc(slices.Clone(c.ranked), func(old *candidate) bool {
		return old.noisy != leader.noisy || old.score > leader.score+2*temperature
	})
	rivals := &contest{fitter: c.fitter, sites: c.sites}
	var jobs []job
	for _, old := range leaders(alike, mostMembers)[1:] {
		if !old.warped && !leader.warped {
			rivals.ranked = append(rivals.ranked, old)
			continue
		}
		j := job{form: old.form, start: slices.Clone(old.theta), heldWarp: true}
		j.warped, j.start[c.dim()+warpAngle] = leader.warped, leader.theta[c.dim()+warpAngle]
		jobs = append(jobs, j)
	}
	rivals.run(jobs)
	members, total := []*candidate{leader}, 1.0
	for _, rival := range rivals.ranked {
		if rival.weight = min(1, math.Exp((leader.score-rival.score)/temperature)); rival.weight > 0.1 {
			members, total = append(members, rival), total+rival.weight
		}
	}
	for _, member := range members {
		member.weight /= total
	}
	return members
}

// spanWarp prepares for warps, and reports whether the runs allow any.
func (f *fitter) spanWarp() bool {
	if !f.profiled() || f.quiet.conflict || f.noisy.differences > 0 || slices.Contains(f.Trends, Known) {
		return false
	}
	y := slices.Sorted(slices.Values(f.quiet.y))
	n := len(y)
	span := y[n-1] - y[0]
	f.span = warp{Middle: y[0] + span/2, Half: span / 2}
	// The likelihood has no bound as the pole nears a run, so it stays as far away as the outermost outputs are apart.
	angle := func(second, third float64) float64 {
		if second < 1e-12*span {
			return 1
		}
		return math.Log1p(span/max(0.3*third, 1e-5*span)) / 2
	}
	f.angles = [2]float64{-angle(y[n-1]-y[n-2], y[n-1]-y[n-3]), angle(y[1]-y[0], y[2]-y[0])}
	return span > 0
}

var hook func(*contest)
