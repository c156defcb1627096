package kriging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
)

// Fit returns a model of the outputs y at the points x. The same runs and options give the same model.
func Fit(ctx context.Context, x [][]float64, y []float64, options Options) (*Model, error) {
	if len(x) == 0 {
		return nil, errors.New("there are no runs to fit")
	}
	if err := cmp.Or(checkRuns(x, y, len(x[0])), options.check(len(x), len(x[0]))); err != nil {
		return nil, err
	}
	options.inherit()
	r := runs{num.Clone(x), slices.Clone(y), slices.Clone(options.NoiseVariances)}
	f := newFitter(ctx, options, newFrame(x, y, &options), r, newMeter(options.Progress))
	if len(f.quiet.y) > cmp.Or(f.ExactLimit, DefaultExactLimit) {
		return f.fitLarge()
	}
	return f.fitExact()
}

// inherit applies what Warm and Estimator imply.
func (o *Options) inherit() {
	o.PlugIn = o.PlugIn || o.Warm != nil || o.Estimator != Penalized
	o.Plain = o.Plain || o.Warm != nil || o.Estimator != Penalized || len(o.Kernels) == 1
	if w := o.Warm; w != nil {
		o.Kernels, o.Trends, o.Bend = []Kernel{w.Kernel()}, []Trend{w.Trend()}, o.Bend || w.parameters.Bends != nil
		if o.Noise == ChooseNoise {
			if o.Noise = NoNoise; w.Noise() > 0 {
				o.Noise = EstimateNoise
			}
		}
	}
}

// A fitter makes one model.
type fitter struct {
	Options
	ctx   context.Context
	meter *meter
	frame frame
	// runs has a nil Noise unless that is known.
	runs runs
	sample
	// noises lists the values that form.noisy may take.
	noises []bool
	// alone forbids companions.
	alone bool
	// span is a warp that lacks only its curve, and angles bounds that. Unless steep, so does mildAngle.
	span   warp
	angles [2]float64
	steep  bool
}

// A sample is the same sites as forms see them without and with estimated noise.
type sample struct{ quiet, noisy *sites }

func (s sample) seenBy(f form) *sites {
	if f.noisy {
		return s.noisy
	}
	return s.quiet
}

func (s sample) subset(indices []int) sample {
	return sample{s.quiet.subset(indices), s.noisy.subset(indices)}
}

func newFitter(ctx context.Context, options Options, fr frame, r runs, m *meter) *fitter {
	f := &fitter{Options: options, ctx: ctx, meter: m, frame: fr, runs: r}
	f.quiet = newSites(&fr, r.X, r.Y, r.Noise)
	if f.Estimator == Penalized {
		f.quiet.round()
	}
	// Repeats that agree exactly are copies, and say nothing of the size of any noise.
	f.noisy = &sites{x: f.quiet.x, y: f.quiet.y, noise: num.Filled(len(f.quiet.y), 1)}
	switch {
	case r.Noise != nil, f.Noise == NoNoise && !f.quiet.conflict:
		f.noises = []bool{false}
	case f.Noise == EstimateNoise || f.quiet.conflict:
		f.noises, f.noisy = []bool{true}, newSites(&fr, r.X, r.Y, num.Filled(len(r.Y), fr.Spread*fr.Spread))
	default:
		f.noises = []bool{false, true}
	}
	return f
}

func (f *fitter) dim() int { return len(f.frame.Scale) }

// varying counts the inputs that the model does not ignore.
func (f *fitter) varying() (count int) {
	for _, scale := range f.frame.Scale {
		if scale > 0 {
			count++
		}
	}
	return max(count, 1)
}

// profiled reports whether the best variance has a closed form.
func (f *fitter) profiled() bool { return f.runs.Noise == nil && f.Variance == Bounds{} }

// flat reports whether the outputs are all the same.
func (f *fitter) flat() bool {
	return f.profiled() && !f.quiet.conflict && f.frame.Spread*floats.Norm(f.quiet.y, math.Inf(1)) < 1e-15*math.Abs(f.frame.Offset)+1e-150
}

func (f *fitter) fitExact() (*Model, error) {
	if n := len(f.quiet.y); len(f.Trends) > 0 && f.profiled() {
		if trend := slices.Min(f.Trends); trend > Constant && len(trend.terms(f.quiet.x)) >= n {
			return nil, fmt.Errorf("a %s trend in %d inputs needs more than %d distinct points", trend, f.dim(), n)
		}
	}
	members := f.choose()
	if err := f.ctx.Err(); err != nil {
		return nil, err
	}
	if len(members) == 0 {
		return nil, errSingular
	}
	leader, fr, r := members[0], f.frame, f.runs
	fr.Warp = leader.warp
	all := make([]parameters, len(members))
	for i, c := range members {
		all[i] = c.parameters(len(f.quiet.y))
		if f.flat() {
			all[i].Variance, all[i].Noise = 0, 0
		} else if leader.noisy && i > 0 {
			// The runs have one noise, and only its share of the variance shapes a mean.
			all[i].Variance, all[i].Noise = all[i].Variance*all[0].Noise/all[i].Noise, all[0].Noise
		}
	}
	if r.Noise == nil {
		r.Noise = num.Filled(len(r.Y), all[0].Noise*fr.Spread*fr.Spread)
	}
	m, err := newModel(f.ctx, fr, r, all)
	if err != nil {
		return nil, err
	}
	if !f.PlugIn && f.Variance == (Bounds{}) && !f.flat() {
		f.calibrate(m, leader)
	}
	return m, f.ctx.Err()
}

// shuffled returns the numbers below n in an order that depends on n alone.
func shuffled(n int) []int { return rng.New(0, "kriging order", n).Perm(n) }
