package kriging

import (
	"cmp"
	"context"
	"math"
	"slices"

	"example.com/sonde/internal/num"
)

// LeaveOneOut returns, for each run, the mean and the variance of its output as
// the runs at other points predict it. The variance includes the run's noise.
func (m *Model) LeaveOneOut() (mean, variance []float64) {
	mean, variance, _ = m.CrossValidate(context.Background(), nil)
	return mean, variance
}

// CrossValidate is LeaveOneOut for models on which it takes long. It stops when
// ctx does, and tells progress, unless that is nil, what share is done.
func (m *Model) CrossValidate(ctx context.Context, progress func(share float64)) (mean, variance []float64, err error) {
	c := m.check(ctx, newJury(m.allSites().y, nil, math.MaxInt), progress)
	return c.Mean, c.Variance, ctx.Err()
}

// A Check is what LeaveOneOut gives for some of the runs.
type Check struct {
	// Runs lists their indices in rising order, and Weights how many runs each stands for.
	Runs                    []int
	Weights, Mean, Variance []float64
}

// SpotCheck is CrossValidate in a bounded time. Of a large model's runs it takes those
// that are likely to have the largest errors, and some 6,000 that stand for the others.
func (m *Model) SpotCheck(ctx context.Context, progress func(share float64)) (Check, error) {
	var anchors []int
	sampled := math.MaxInt
	if m.local != nil {
		anchors, sampled = m.local.anchors, 6000
	}
	return m.check(ctx, newJury(m.allSites().y, anchors, sampled), progress), ctx.Err()
}

func (m *Model) check(ctx context.Context, j jury, progress func(share float64)) (c Check) {
	beliefs := m.left
	if m.local != nil {
		beliefs = m.local.leaveOneOut(ctx, m, j.sites, newMeter(progress))
	} else if beliefs == nil {
		beliefs = m.leaveOneOut(ctx)
	}
	r := m.allRuns()
	for run, site := range m.allSites().of {
		if i, judged := slices.BinarySearch(j.sites, site); judged {
			b := beliefs[i].noisy(r.Noise[run] / m.squared(1))
			c.Runs, c.Weights = append(c.Runs, run), append(c.Weights, j.weights[i])
			c.Mean, c.Variance = append(c.Mean, m.frame.output(b.mean)), append(c.Variance, math.Pow(m.gain(b), 2))
		}
	}
	return c
}

// leaveOneOut returns what the other sites tell of the response at each site of an exact model.
func (m *Model) leaveOneOut(ctx context.Context) []belief {
	beliefs := make([]belief, len(m.sites.y))
	for rank, p := range m.processes() {
		misses, variances := p.system.leaveOneOut(p.system.invert(ctx))
		for i, y := range m.sites.y {
			if beliefs[i].mean += p.parameters.Weight * (y - misses[i]); rank == 0 {
				beliefs[i].share, beliefs[i].amplitude = max(variances[i]-p.system.nuggets[i], 0), p.parameters.Variance
			}
		}
	}
	return beliefs
}

// A jury is the sites on which a model is judged, in rising order, with how many each stands for.
type jury struct {
	sites   []int
	weights []float64
}

// newJury takes about sampled sites, or all if they are fewer than twice that. What a guide
// leaves is often large at a few sites, which a sample would miss, so a third as many
// of those are added. So are the anchors, where it leaves nothing even of a faulty run.
func newJury(left []float64, anchors []int, sampled int) (j jury) {
	step := len(left) / sampled
	if step < 2 {
		return jury{indices(len(left)), num.Filled(len(left), 1)}
	}
	weights, bySize := make([]float64, len(left)), shuffled(len(left))
	for _, site := range anchors {
		weights[site] = 1
	}
	bySize = slices.DeleteFunc(bySize, func(site int) bool { return weights[site] > 0 })
	slices.SortFunc(bySize, func(a, b int) int { return cmp.Compare(math.Abs(left[b]), math.Abs(left[a])) })
	for rank, site := range bySize {
		if rank < sampled/3 {
			weights[site] = 1
		} else if (rank-sampled/3)%step == step/2 {
			weights[site] = float64(step)
		}
	}
	for site, weight := range weights {
		if weight > 0 {
			j.sites, j.weights = append(j.sites, site), append(j.weights, weight)
		}
	}
	return j
}
