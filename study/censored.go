package study

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
)

// Censored returns the state whose surrogates are of a smooth response behind an output that
// is clipped or has steps. Of that response a run tells only a range, which within gives for the
// run's output. No kernel can follow a crease or a staircase, but one can follow what lies behind.
func (s *State) Censored(within func(y float64) (low, high float64)) *State {
	type key struct{}
	censored := s.variant(key{})
	censored.within = within
	return censored
}

// Indicated returns the state in which an output is 1 where it passes a test, and else 0.
func (s *State) Indicated(output int, passes func(y float64) bool) *State {
	type key struct{}
	indicated := s.variant(key{})
	indicated.Runs, indicated.unwarped = slices.Clone(s.modelled()), true
	for i, run := range indicated.Runs {
		if run.Status == Done {
			indicated.Runs[i].Outputs = make([]float64, len(run.Outputs))
			if passes(run.Outputs[output]) {
				indicated.Runs[i].Outputs[output] = 1
			}
		}
	}
	return indicated
}

// propagate fits runs that give ranges, by expectation propagation, for all runs at once and damped.
// Each run gets a stand-in: a noisy output that tells this model about as much as the range does.
func (f fitter) propagate(d data, warp Warp, options kriging.Options) form {
	const sweeps, firstFit, sweepsPerFit, damping = 15, 6, 3, 0.5
	f.coarse = !slices.ContainsFunc(d.ranges, func(r span) bool { return r.low == r.high })
	d.ranges = warp.spans(d.ranges)
	standIns, noise := data{x: d.x, y: make([]float64, len(d.y))}, make([]float64, len(d.y))
	for i, r := range d.ranges {
		standIns.y[i] = min(max(d.y[i], r.low), r.high)
		if num.Finite(r.high - r.low) {
			standIns.y[i] = (r.low + r.high) / 2
		}
	}
	scatter := max(stat.PopVariance(standIns.y, nil), 1e-300)
	for i, r := range d.ranges {
		noise[i] = min((r.high-r.low)*(r.high-r.low)/12, scatter)
	}
	// The stand-ins of a model with short ranges hold it to them, so a fresh fit starts from long ones.
	next := kriging.Options{
		Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Constant},
		Ranges: slices.Repeat([]kriging.Bounds{kriging.Fixed(2)}, len(f.scale)), Variance: kriging.Fixed(100 * scatter),
	}
	if options.Warm != nil {
		next = held(options.Warm)
	}
	for sweep := 1; ; sweep++ {
		next.NoiseVariances = noise
		fitted := f.fit(standIns, Warp{}, next)
		if fitted.err != nil {
			return fitted
		}
		mean, variance := fitted.model.LeaveOneOut()
		for i, r := range d.ranges {
			if r.low == r.high {
				continue
			}
			others := max(variance[i]-noise[i], 1e-9*noise[i])
			value, doubt, logChance := r.standIn(mean[i], others)
			// The score is of the range, not of its stand-in.
			fitted.score += logChance - distuv.Normal{Mu: mean[i], Sigma: math.Sqrt(others + noise[i])}.LogProb(standIns.y[i])
			old, fresh := damping/noise[i], (1-damping)/doubt
			if value = (old*standIns.y[i] + fresh*value) / (old + fresh); num.Finite(value) {
				standIns.y[i], noise[i] = value, 1/(old+fresh)
			}
		}
		switch next = held(fitted.model); {
		case sweep == sweeps:
			fitted.warp = warp
			return fitted
		case sweep == firstFit:
			next = options
		case sweep > firstFit && sweep%sweepsPerFit == 0:
			next = kriging.Options{Warm: fitted.model}
		}
	}
}

// held returns the options that keep a model's parameters.
func held(model *kriging.Model) kriging.Options {
	return kriging.Options{Warm: model, Ranges: heldRanges(model), Variance: kriging.Fixed(model.Variance())}
}

// standIns returns outputs and their noises for runs that a model is about to be given.
func (d data) standIns(model *kriging.Model, warp Warp) (y, noise []float64) {
	y, noise = model.Predict(d.x)
	for i, r := range warp.spans(d.ranges) {
		y[i], noise[i], _ = r.standIn(y[i], noise[i])
	}
	return y, noise
}

// A span is the range in which a response is known to lie.
type span struct{ low, high float64 }

func (w Warp) spans(ranges []span) (warped []span) {
	for _, r := range ranges {
		warped = append(warped, span{w.Forward(r.low), w.Forward(r.high)})
	}
	return warped
}

// standIn returns the noisy output that gives a normal value the mean and the variance
// that it has within the span, and the logarithm of its chance of lying there.
func (r span) standIn(mean, variance float64) (value, noise, logChance float64) {
	sd := math.Sqrt(max(variance, 1e-300))
	if middle, width := (r.low+r.high)/2, r.high-r.low; width < 1e-3*sd {
		return middle, width * width / 12, math.Log(width) + distuv.Normal{Mu: mean, Sigma: sd}.LogProb(middle)
	}
	near := min(max(mean, r.low-6*sd), r.high+6*sd)
	a, b, side := max((r.low-near)/sd, -40), min((r.high-near)/sd, 40), 1.0
	if a+b > 0 {
		a, b, side = -b, -a, -1
	}
	mass := special.NormalCDF(b) - special.NormalCDF(a)
	shift := (special.NormalPDF(a) - special.NormalPDF(b)) / mass
	removed := min(max(shift*shift+(b*special.NormalPDF(b)-a*special.NormalPDF(a))/mass, 1e-4), 1-1e-9)
	beyond := math.Abs(mean-near) / sd
	return near + side*sd*shift/removed, sd * sd * (1/removed - 1), math.Log(mass) - beyond*(6+beyond/2)
}

// distinct keeps one run of each output, as if it were exact.
func distinct(d data) (exact data) {
	for i, y := range d.y {
		if !slices.Contains(exact.y, y) {
			exact.x, exact.y = append(exact.x, d.x[i]), append(exact.y, y)
		}
	}
	return exact
}
