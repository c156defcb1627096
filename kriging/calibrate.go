package kriging

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/parallel"
)

// calibrate scales a model's variances to the errors that it makes.
func (f *fitter) calibrate(m *Model, leader *candidate) {
	f.meter.stage(1)
	n := len(m.sites.y)
	freedom := n - len(leader.terms)
	if freedom < 3 {
		// There are no errors to go by, so this is Student's law.
		m.calibration = math.Pow(distuv.StudentsT{Sigma: 1, Nu: 1}.Quantile(0.975)/distuv.UnitNormal.Quantile(0.975), 2)
		return
	}
	var ratios []float64
	if n < 40*f.estimated(leader.form) && n <= 1200 {
		// Errors are smaller on runs that had much say in the parameters.
		ratios, m.heldOut = f.holdOut(leader)
	} else {
		m.left = m.leaveOneOut(f.ctx)
		for i, b := range m.left {
			ratios = append(ratios, m.frame.Warp.ratio(m.sites.y[i], b.noisy(m.sites.noise[i])))
		}
	}
	// Few runs show the size of the errors only roughly, and had a say in the choice of the form.
	// So their factor is drawn towards 1, and gets a margin. The constants come from trials on random functions.
	trust, margin := max(0.5, 1-1.5/math.Sqrt(float64(freedom))), 1+15/float64(freedom)
	m.calibration = math.Pow(inflation(ratios), trust) * margin * margin
}

// estimated counts the parameters that a search moves.
func (f *fitter) estimated(shape form) (count int) {
	low, high := f.bounds(shape)
	for i := range low {
		if low[i] < high[i] {
			count++
		}
	}
	return count
}

// ratio returns the error of a belief in a warped value over its deviation, both on the output's scale.
func (w warp) ratio(value float64, b belief) float64 {
	y, _ := w.inverse(value)
	predicted, _ := w.inverse(b.mean)
	variance := b.share * b.amplitude
	return math.Abs(y-predicted) / max(w.gain(b.mean, variance)*math.Sqrt(variance), 1e-150)
}

// holdOut predicts each site from the others, with parameters that were
// estimated without its fold. It returns each error over its deviation, and the mean squared error.
func (f *fitter) holdOut(leader *candidate) (ratios []float64, squaredError float64) {
	s := f.seenBy(leader.form)
	const folds = 4
	n := len(s.y)
	order, ratios, squares := shuffled(n), make([]float64, n), make([]float64, n)
	parallel.For(folds, func(fold int) {
		lo, hi := fold*n/folds, (fold+1)*n/folds
		kept := s.subset(slices.Concat(order[:lo], order[hi:]))
		refitted, _ := f.search(job{form: leader.form, start: leader.theta, effort: effort{evaluations: 12, tolerance: 0.05}}, kept)
		o := newObjective(f.ctx, leader.form, s, f.Estimator, f.profiled())
		if o.warp = refitted.warp; math.IsInf(o.evaluate(refitted.theta, nil), 1) {
			return
		}
		misses, variances := o.system.leaveOneOut(o.inverted())
		for _, i := range order[lo:hi] {
			b := belief{o.system.y[i] - misses[i], variances[i], refitted.variance}
			predicted, _ := o.warp.inverse(b.mean)
			ratios[i], squares[i] = o.warp.ratio(o.system.y[i], b), (predicted-s.y[i])*(predicted-s.y[i])
		}
	})
	return ratios, stat.Mean(squares, nil)
}

// inflation returns the factor in the variances that the ratios of errors to
// deviations call for. Errors often have heavier tails than the normal law, so it
// follows the largest ratios, and not their mean square.
func inflation(ratios []float64) float64 {
	slices.Sort(ratios)
	n := float64(len(ratios))
	// The mean of the ratios between two levels, over that of a normal law's.
	var sum, normal float64
	for i, ratio := range ratios {
		level := (float64(i) + 0.6) / (n + 0.2)
		if level >= min(0.9, 1-9/n) && level <= 0.985 {
			sum, normal = sum+ratio, normal+distuv.UnitNormal.Quantile((1+level)/2)
		}
	}
	return min(max(sum*sum/(normal*normal), 0.1), 1e12)
}
