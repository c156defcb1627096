package surrogate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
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

// ErrConstant is the error of Sensitivity for an output that has no variance to share.
var ErrConstant = errors.New("the model predicts the same value everywhere")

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
	effects, random := make([]Effect, len(m.Inputs)), rng.New(options.Seed, "sensitivity errors", 0)
	for k, in := range m.Inputs {
		var indices [2]Index
		for kind, draws := range a.modelShifts(k) {
			at := 2*k + kind
			for i := range draws {
				// The factor 1.1 is Student's, for an error that came from few replicates.
				draws[i] += 1.1*errs[at]*random.NormFloat64() + shifts[i%replicates][at]
			}
			indices[kind] = newIndex(values[at], draws, confidence)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		effects[k] = Effect{in.Name, indices[0], indices[1]}
	}
	return effects, nil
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
	SensitivityOptions
	ctx    context.Context
	output int
	laws   []dist.Law
	// pairs and simulatedPairs count the pairs of a and b in a replicate, and in a simulation.
	pairs, simulatedPairs int
	steps                 int
}

func (m *Model) newAnalysis(ctx context.Context, output int, options SensitivityOptions) (*analysis, error) {
	a := &analysis{Model: m, SensitivityOptions: options, ctx: ctx, output: output, pairs: 4096, simulatedPairs: 384}
	for _, in := range m.Inputs {
		law, err := in.Law.law()
		if err != nil {
			return nil, fmt.Errorf("the law of %s: %w", in.Name, err)
		}
		a.laws = append(a.laws, law)
	}
	model := m.Outputs[output].Kriging
	// cost is about the multiplications in one mean.
	cost := model.Len() * (model.Dim() + 20) * len(model.Members())
	if model.Neighbors() > 0 {
		cost, a.simulatedPairs = 2_000_000, 64
	} else if model.Len() > 1500 {
		a.simulatedPairs = 256
	}
	for a.pairs > 256 && float64(a.pairs)*float64(cost)*float64(len(m.Inputs)+2) > 1e9 {
		a.pairs /= 2
	}
	return a, nil
}

func (a *analysis) step() {
	if a.steps++; a.Progress != nil {
		a.Progress(float64(a.steps) / float64(replicates+len(a.laws)))
	}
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
	points := num.Rows(slices.Concat(a...), len(a[0]))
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
func (a *analysis) ofMean(laws []dist.Law, pairs, replicate int) []float64 {
	first, second := sample(laws, pairs, rng.New(a.Seed, "sensitivity", replicate))
	all, y := make([]float64, 2*len(laws)), a.Mean(a.output, slices.Concat(first, second))
	for k := 0; k < len(laws) && a.ctx.Err() == nil; k++ {
		both := indices(append(y[:2*pairs], a.Mean(a.output, crossed(first, second, k))...))
		copy(all[2*k:], both[:])
	}
	return all
}

// integrate returns the indices of the mean, and their standard errors.
func (a *analysis) integrate() (values, errs []float64) {
	var estimates [][]float64
	for r := range replicates {
		if estimates = append(estimates, a.ofMean(a.laws, a.pairs, r)); a.ctx.Err() != nil {
			return nil, nil
		}
		a.step()
	}
	for at := range estimates[0] {
		mean, deviation := stat.MeanStdDev(num.Column(estimates, at), nil)
		values, errs = append(values, mean), append(errs, deviation/math.Sqrt(replicates))
	}
	return values, errs
}

// endShifts returns how the indices move when laws reach past the runs, by as
// much as the extremes of a uniform sample fall short of its ends.
func (a *analysis) endShifts() [][]float64 {
	shifts := num.Rows(make([]float64, replicates*2*len(a.laws)), 2*len(a.laws))
	if !slices.ContainsFunc(a.Inputs, func(in Input) bool { return in.Law.Slack > 2e-4*(in.High-in.Low) }) {
		return shifts
	}
	pairs := min(a.pairs/4, 1024)
	base := a.ofMean(a.laws, pairs, 0)
	for r, unit := range qmc.LatinHypercube(replicates, 2*len(a.laws), rng.New(a.Seed, "sensitivity ends", 0)) {
		laws := slices.Clone(a.laws)
		for k, in := range a.Inputs {
			if slack := in.Law.Slack; slack > 0 {
				if wider, err := dist.Uniform(in.Low+slack*math.Log(unit[2*k]), in.High-slack*math.Log(unit[2*k+1])); err == nil {
					laws[k] = wider
				}
			}
		}
		if a.ctx.Err() != nil {
			break
		}
		for at, value := range a.ofMean(laws, pairs, 0) {
			shifts[r][at] = value - base[at]
		}
	}
	return shifts
}

// modelShifts returns by how much an input's two indices differ from those of
// the mean, for each of many responses that the runs allow.
func (a *analysis) modelShifts(k int) (shifts [2][]float64) {
	defer a.step()
	random := rng.New(a.Seed, "sensitivity paths", k)
	first, second := sample(a.laws, a.simulatedPairs, random)
	posterior := a.Outputs[a.output].Kriging.At(a.Coordinates(slices.Concat(first, second, crossed(first, second, k))))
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
