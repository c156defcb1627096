package surrogate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
)

// SensitivityOptions steer Model.Sensitivity. The zero value suits most uses.
type SensitivityOptions struct {
	Seed uint64
	// Confidence is that of the intervals: 0.95.
	Confidence float64
	// Progress, if set, is told what share of the work is done.
	Progress func(share float64)
}

// An Index is a share of an output's variance, with its interval.
type Index struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

// An Effect is the Sobol' indices of one input.
type Effect struct {
	Input string `json:"input"`
	// First is the share that the input explains alone, and Total the share that it has any part in.
	First Index `json:"first"`
	Total Index `json:"total"`
}

// Errors of Sensitivity.
var (
	ErrConstant = errors.New("the model predicts the same value everywhere")
	// ErrDependent is for a model whose Dependent is not empty. Clear that to get the indices as if it were.
	ErrDependent = errors.New("Sobol' indices hold only for independent inputs") //nolint:staticcheck // a name
)

const (
	// replicates is the number of independent estimates, whose spread gives their error.
	replicates = 16
	paths      = 400
)

// Sensitivity returns the Sobol' indices of an output's predicted mean, with each
// input independent and under its Law. The intervals allow for the model's
// error, for the integration, and for laws whose ends were guessed from the runs.
func (m *Model) Sensitivity(ctx context.Context, output int, options SensitivityOptions) ([]Effect, error) {
	confidence := cmp.Or(options.Confidence, 0.95)
	if !(confidence > 0 && confidence < 1) {
		return nil, fmt.Errorf("the confidence must be between 0 and 1, not %g", confidence)
	}
	if len(m.Dependent) > 0 {
		return nil, fmt.Errorf("%s are correlated, and %w", strings.Join(m.Dependent[:min(len(m.Dependent), 5)], " and "), ErrDependent)
	}
	a, err := m.newAnalysis(ctx, output, options)
	if err != nil {
		return nil, err
	}
	values, errs := a.integrate()
	shifts := a.endShifts()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(values, math.IsNaN) {
		return nil, ErrConstant
	}
	effects := make([]Effect, len(m.Inputs))
	a.each(len(effects), func(k int) {
		var indices [2]Index
		random := rng.New(options.Seed, "sensitivity errors", k)
		for kind, draws := range a.modelShifts(k) {
			at := 2*k + kind
			for i := range draws {
				// The factor 1.1 is Student's, for an error that came from few replicates.
				draws[i] += 1.1*errs[at]*random.NormFloat64() + shifts[i%replicates][at]
			}
			indices[kind] = newIndex(values[at], draws, confidence)
		}
		effects[k] = Effect{m.Inputs[k].Name, indices[0], indices[1]}
	})
	return effects, ctx.Err()
}

// newIndex makes an interval as wide on each side as the errors are on either.
// Simulated responses are rougher than the mean, so their indices lean one way,
// while the mean's own may be wrong the other way.
func newIndex(value float64, errs []float64, confidence float64) Index {
	for i := range errs {
		errs[i] = math.Abs(errs[i])
	}
	slices.Sort(errs)
	share := func(v float64) float64 { return min(max(v, 0), 1) }
	half := stat.Quantile(confidence, stat.Empirical, errs, nil)
	return Index{share(value), share(value - half), share(value + half)}
}

// An analysis estimates indices by picking and freezing: it compares the output
// at points a and b, and at a with one input taken from b.
type analysis struct {
	*Model
	ctx      context.Context
	seed     uint64
	progress *parallel.Meter
	// guide is the model itself unless that is large.
	model, guide *kriging.Model
	laws         []dist.Law
	// pairs and simulatedPairs count the pairs of a and b in a replicate, and in a simulation.
	pairs, simulatedPairs int
}

func (m *Model) newAnalysis(ctx context.Context, output int, options SensitivityOptions) (*analysis, error) {
	model := m.Outputs[output].Kriging
	a := &analysis{Model: m, ctx: ctx, seed: options.Seed, model: model, guide: model.Guide(), pairs: 4096, simulatedPairs: 384}
	a.progress = parallel.NewMeter(options.Progress)
	for _, in := range m.Inputs {
		law, err := in.Law.law()
		if err != nil {
			return nil, fmt.Errorf("the law of %s: %w", in.Name, err)
		}
		a.laws = append(a.laws, law)
	}
	if model.Neighbors() > 0 {
		a.simulatedPairs = 64
	} else if model.Len() > 1500 {
		a.simulatedPairs = 256
	}
	// cost is about the multiplications in one pair.
	cost := float64(a.guide.Len()) * float64((model.Dim()+20)*len(model.Members())*(len(m.Inputs)+2))
	for a.pairs > 256 && float64(a.pairs)*cost > 1e9 {
		a.pairs /= 2
	}
	return a, nil
}

// each does one of the three stages of the work, in parts that run on all cores.
func (a *analysis) each(parts int, body func(part int)) {
	parallel.For(parts, func(part int) {
		if a.ctx.Err() == nil {
			body(part)
			a.progress.Advance(1.0 / 3 / float64(parts))
		}
	})
}

// sample returns n pairs of points from some laws.
func sample(laws []dist.Law, n int, random *rand.Rand) (a, b [][]float64) {
	d := len(laws)
	sequence, _ := qmc.NewSobol(2*d, random) // a model has fewer inputs than the sequence allows
	for _, unit := range sequence.Points(0, n) {
		for k, u := range unit {
			unit[k] = laws[k%d].Quantile(u)
		}
		a, b = append(a, unit[:d]), append(b, unit[d:])
	}
	return a, b
}

// crossed returns the points a with input k taken from b.
func crossed(a, b [][]float64, k int) [][]float64 {
	points := num.Clone(a)
	for i := range points {
		points[i][k] = b[i][k]
	}
	return points
}

// indices returns Saltelli's first-order and Jansen's total estimate, from the
// outputs at the points a, then b, then the crossed ones.
func indices(y []float64) [2]float64 {
	n := len(y) / 3
	mean, variance := stat.PopMeanVariance(y[:2*n], nil)
	var first, total float64
	for i, a := range y[:n] {
		change := y[2*n+i] - a
		first, total = first+(y[n+i]-mean)*change, total+change*change/2
	}
	return [2]float64{first / float64(n) / variance, total / float64(n) / variance}
}

// ofMean returns the two indices of each input in turn, from one replicate.
func (a *analysis) ofMean(model *kriging.Model, laws []dist.Law, pairs, replicate int) []float64 {
	first, second := sample(laws, pairs, rng.New(a.seed, "sensitivity", replicate))
	all, y := make([]float64, 2*len(laws)), model.Mean(a.Coordinates(slices.Concat(first, second)))
	for k := 0; k < len(laws) && a.ctx.Err() == nil; k++ {
		both := indices(append(y[:2*pairs], model.Mean(a.Coordinates(crossed(first, second, k)))...))
		copy(all[2*k:], both[:])
	}
	return all
}

// integrate returns the indices of the mean, and their standard errors.
func (a *analysis) integrate() (values, errs []float64) {
	estimates := num.Zeros(replicates, 2*len(a.laws))
	a.each(replicates, func(r int) {
		if estimates[r] = a.ofMean(a.guide, a.laws, a.pairs, r); a.model.Neighbors() > 0 {
			// A large model is slow, but near its guide, so few pairs show the difference.
			difference := a.ofMean(a.model, a.laws, 64, r)
			floats.Sub(difference, a.ofMean(a.guide, a.laws, 64, r))
			if num.AllFinite(difference) {
				floats.Add(estimates[r], difference)
			}
		}
	})
	for at := range estimates[0] {
		mean, deviation := stat.MeanStdDev(num.Column(estimates, at), nil)
		values, errs = append(values, mean), append(errs, deviation/math.Sqrt(replicates))
	}
	return values, errs
}

// endShifts returns how the indices move when laws reach past the runs, by as
// much as the extremes of a uniform sample fall short of its ends.
func (a *analysis) endShifts() [][]float64 {
	shifts := num.Zeros(replicates, 2*len(a.laws))
	if !slices.ContainsFunc(a.Inputs, func(in Input) bool { return in.Law.Slack > 2e-4*(in.High-in.Low) }) {
		a.progress.Advance(1.0 / 3)
		return shifts
	}
	pairs := min(a.pairs/4, 1024)
	base := a.ofMean(a.guide, a.laws, pairs, 0)
	units := qmc.LatinHypercube(replicates, 2*len(a.laws), rng.New(a.seed, "sensitivity ends", 0))
	a.each(replicates, func(r int) {
		laws, unit := slices.Clone(a.laws), units[r]
		for k, in := range a.Inputs {
			if slack := in.Law.Slack; slack > 0 {
				if wider, err := dist.Uniform(in.Low+slack*math.Log(unit[2*k]), in.High-slack*math.Log(unit[2*k+1])); err == nil {
					laws[k] = wider
				}
			}
		}
		floats.SubTo(shifts[r], a.ofMean(a.guide, laws, pairs, 0), base)
	})
	return shifts
}

// modelShifts returns by how much an input's two indices differ from those of
// the mean, for each of many responses that the runs allow.
func (a *analysis) modelShifts(k int) (shifts [2][]float64) {
	random := rng.New(a.seed, "sensitivity paths", k)
	first, second := sample(a.laws, a.simulatedPairs, random)
	posterior := a.model.At(a.Coordinates(slices.Concat(first, second, crossed(first, second, k))))
	center := indices(posterior.Mean())
	for _, path := range posterior.SimulateExactly(random, paths) {
		for kind, value := range indices(path) {
			shift := value - center[kind]
			if math.IsNaN(shift) {
				// The mean is flat at these few points, and so tells nothing.
				shift = 2*random.Float64() - 1
			}
			shifts[kind] = append(shifts[kind], shift)
		}
	}
	return shifts
}
