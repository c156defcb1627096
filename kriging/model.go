// Package kriging fits a Gaussian process to a simulator's runs, and predicts
// the output elsewhere with its uncertainty.
//
// A point is a []float64 with one value for each input. Methods that return no
// error panic on a point of another length. Package surrogate adds named
// inputs, listed inputs and several outputs.
package kriging

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

// parameters define a process at given runs. They are in a frame, so have no units.
type parameters struct {
	Kernel   Kernel    `json:"kernel"`
	Trend    Trend     `json:"trend"`
	Terms    []term    `json:"terms"`
	Ranges   []float64 `json:"ranges"`
	Bends    []float64 `json:"bends,omitempty"`
	Variance float64   `json:"variance"`
	// Noise is the estimated variance of a run's noise.
	Noise float64 `json:"noise"`
	// Jitter is a share of Variance.
	Jitter float64 `json:"jitter"`
	// Weight is the process's share of the model's mean.
	Weight float64 `json:"weight"`
}

func (p *parameters) metric() metric { return newMetric(p.Kernel, p.Ranges, p.Bends) }

// nuggets returns noise variances as shares of the process's variance.
func (p *parameters) nuggets(noise []float64) []float64 {
	shares := make([]float64, len(noise))
	for i := 0; p.Variance > 0 && i < len(noise); i++ {
		shares[i] = noise[i] / p.Variance
	}
	return shares
}

// A process is parameters with their solved equations.
type process struct {
	parameters parameters
	system     *system
}

// runs are as they were given, with the variances of their noise.
type runs struct {
	X     [][]float64 `json:"x"`
	Y     []float64   `json:"y"`
	Noise []float64   `json:"noise"`
}

func (r runs) with(more runs) runs {
	return runs{slices.Concat(r.X, more.X), slices.Concat(r.Y, more.Y), slices.Concat(r.Noise, more.Noise)}
}

// A Model is a fitted Gaussian process. It never changes, and is safe for concurrent use.
type Model struct {
	frame frame
	runs  runs
	sites *sites
	// The leading process gives the variances. The companions share only in the mean.
	process
	companions []process
	// calibration multiplies every predicted variance.
	calibration float64
	// heldOut is the mean squared error, in the frame, on runs held out of the estimation, or 0.
	heldOut float64
	// left is nil, or what leaveOneOut returns, if Fit needed that.
	left []belief
	// local is nil unless the model is large. It then holds all the runs, and the
	// fields above are of the few that guide it.
	local *local
}

// newModel solves the equations of runs that it keeps. The first parameters lead.
func newModel(ctx context.Context, f frame, r runs, all []parameters) (*Model, error) {
	m := &Model{frame: f, runs: r, sites: newSites(&f, r.X, r.Y, r.Noise), calibration: 1}
	processes, errs := make([]process, len(all)), make([]error, len(all))
	parallel.For(len(all), func(i int) {
		p, s := all[i], newSystem(m.sites.x, m.sites.y, all[i].Terms)
		s.nuggets = p.nuggets(m.sites.noise)
		if !s.solve(ctx, p.metric(), p.Jitter) {
			errs[i] = errSingular
		}
		p.Jitter = s.jitter
		processes[i] = process{p, s}
	})
	if err := cmp.Or(ctx.Err(), cmp.Or(errs...)); err != nil {
		return nil, err
	}
	m.process, m.companions = processes[0], processes[1:]
	return m, nil
}

var errSingular = errors.New("the kriging equations have no solution")

func (m *Model) processes() []process { return append([]process{m.process}, m.companions...) }

func (m *Model) allRuns() runs {
	if m.local != nil {
		return m.local.runs
	}
	return m.runs
}

func (m *Model) allSites() *sites {
	if m.local != nil {
		return m.local.sites
	}
	return m.sites
}

// finest returns the parameters that explain the smallest differences between runs.
func (m *Model) finest() *parameters {
	if m.local != nil {
		return &m.local.parameters
	}
	return &m.parameters
}

// Dim returns the number of inputs.
func (m *Model) Dim() int { return len(m.frame.Scale) }

// Len returns the number of runs.
func (m *Model) Len() int { return len(m.allRuns().Y) }

// Distinct returns the number of distinct points among the runs.
func (m *Model) Distinct() int { return len(m.allSites().y) }

// Conflicting reports whether noise was estimated and runs at one point have different outputs.
func (m *Model) Conflicting() bool { return m.Noise() > 0 && m.allSites().squares > 0 }

// Runs returns a copy of the runs.
func (m *Model) Runs() (x [][]float64, y []float64) {
	r := m.allRuns()
	return num.Clone(r.X), slices.Clone(r.Y)
}

// Kernel returns the kernel.
func (m *Model) Kernel() Kernel { return m.parameters.Kernel }

// Trend returns the trend.
func (m *Model) Trend() Trend { return m.parameters.Trend }

// A Member is one of the processes whose means a model averages.
type Member struct {
	Kernel Kernel  `json:"kernel"`
	Trend  Trend   `json:"trend"`
	Weight float64 `json:"weight"`
}

// Members returns the processes whose means the model averages. The first is
// the one that Kernel, Trend and Ranges describe, and gives the variances.
func (m *Model) Members() (members []Member) {
	for _, p := range m.processes() {
		members = append(members, Member{p.parameters.Kernel, p.parameters.Trend, p.parameters.Weight})
	}
	return members
}

// Pole reports whether the process is of the logarithm of the output's distance
// from some value beyond the runs, and returns that value. Predictions are of
// the output itself all the same. Variance and Noise then hold for an output
// midway between the runs' extremes.
func (m *Model) Pole() (float64, bool) {
	w := m.frame.Warp
	if w.identity() {
		return 0, false
	}
	return m.frame.Offset + m.frame.Spread*(w.Middle-w.Half/w.Curve), true
}

// Neighbors returns how many runs Vecchia's approximation conditions a point on, or 0 if the model is exact.
func (m *Model) Neighbors() int {
	if m.local == nil {
		return 0
	}
	return m.local.neighbors
}

// Guide returns the exact model of a sample that a large model corrects, or else the model itself.
func (m *Model) Guide() *Model {
	guide := *m
	guide.local = nil
	return &guide
}

// Ranges returns each input's range, in its own units. An input that never varied has the range +Inf.
func (m *Model) Ranges() []float64 {
	ranges := num.Filled(m.Dim(), math.Inf(1))
	for k, scale := range m.frame.Scale {
		if scale > 0 {
			ranges[k] = scale * m.parameters.Ranges[k]
		}
	}
	return ranges
}

// Bends returns each input's bend, between −1 and 1, or nil if the inputs are not
// bent. With a positive bend the response changes faster at the input's high
// values than at its low ones. Ranges then holds at the middle of the runs.
func (m *Model) Bends() []float64 { return slices.Clone(m.parameters.Bends) }

// squared gives a variance in the frame the output's units.
func (m *Model) squared(variance float64) float64 { return variance * m.frame.Spread * m.frame.Spread }

// Variance returns the variance of the response around its trend. It is 0 if all
// outputs were equal, and the model then knows nothing of its own error.
func (m *Model) Variance() float64 { return m.squared(m.parameters.Variance) }

// Noise returns the estimated variance of a run's noise, or 0 if none was estimated.
func (m *Model) Noise() float64 { return m.squared(m.finest().Noise) }

// KnownNoise returns the mean variance of the runs' noise beyond Noise, which is what was given as known.
func (m *Model) KnownNoise() float64 {
	return max(stat.Mean(m.allRuns().Noise, nil)-m.Noise()*(1+1e-9), 0)
}

// Jitter returns the share of Variance that was added to each run's noise so that rounding cannot break the equations.
func (m *Model) Jitter() float64 { return m.parameters.Jitter }

// Calibration returns the factor in every predicted variance that allows for
// the parameters' having been estimated. It is 1 with Options.PlugIn.
func (m *Model) Calibration() float64 { return m.calibration }

// HeldOutError returns the root mean squared error on runs that were also held
// out of the estimation of the parameters, if Fit measured it. With few runs it
// is well above the error of LeaveOneOut.
func (m *Model) HeldOutError() (float64, bool) { return math.Sqrt(m.squared(m.heldOut)), m.heldOut > 0 }

// LogLikelihood returns the log density of the outputs under the leading
// process's parameters, whichever estimator found them. That of a large model
// is of what its guide leaves, by Vecchia's approximation.
func (m *Model) LogLikelihood() float64 {
	if m.finest().Variance == 0 {
		return 0
	}
	s, deviance := m.allSites(), 0.0
	if m.local != nil {
		deviance = m.local.deviance()
	} else {
		deviance = m.system.deviance(m.parameters.Variance)
	}
	deviance += s.squares + s.logDet + float64(s.differences)*math.Log(2*math.Pi)
	if !m.frame.Warp.identity() {
		for _, y := range m.allRuns().Y {
			_, slope := m.frame.value(y)
			deviance -= 2 * math.Log(slope)
		}
	}
	return -deviance/2 - float64(len(s.y)+s.differences)*math.Log(m.frame.Spread)
}

// Condition returns the model with more runs and the same parameters, in time
// that grows with the square of the number of runs, or about with that number
// if the model is large. noise gives the variance of each new run's noise. Nil
// means that of Noise.
func (m *Model) Condition(x [][]float64, y, noise []float64) (*Model, error) {
	if err := errors.Join(checkRuns(x, y, m.Dim()), checkNoise(noise, len(y))); err != nil {
		return nil, err
	}
	more := runs{num.Clone(x), y, num.Filled(len(y), m.Noise())}
	for i, variance := range noise {
		_, slope := m.frame.value(y[i])
		more.Noise[i] = variance * slope * slope
	}
	next := *m
	next.left = nil
	if l := m.local; l != nil {
		next.local = newLocal(context.Background(), m, l.runs.with(more), l.parameters, l.neighbors, l.anchors)
		return &next, nil
	}
	added := newSites(&m.frame, more.X, more.Y, more.Noise)
	next.runs, next.sites = m.runs.with(more), m.sites.with(added)
	processes := m.processes()
	for i, p := range processes {
		processes[i].system = p.system.with(added.x, added.y, p.parameters.nuggets(added.noise))
	}
	next.process, next.companions = processes[0], processes[1:]
	return &next, nil
}
