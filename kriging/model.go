// Package kriging fits a Gaussian process to a simulator's runs, and predicts
// the output elsewhere with its uncertainty.
//
// A point is a []float64 with one value for each input. Methods that return no
// error panic on a point of another length.
package kriging

import (
	"context"
	"errors"
	"math"
	"slices"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// parameters define a model of given runs. They are in a frame, so have no units.
type parameters struct {
	Kernel   Kernel    `json:"kernel"`
	Trend    Trend     `json:"trend"`
	Terms    []term    `json:"terms"`
	Ranges   []float64 `json:"ranges"`
	Variance float64   `json:"variance"`
	// Noise is the estimated variance of a run's noise.
	Noise float64 `json:"noise"`
	// Jitter is a share of Variance.
	Jitter float64 `json:"jitter"`
	// Calibration multiplies every predicted variance.
	Calibration float64 `json:"calibration"`
}

// nugget returns a noise variance as a share of the model's variance.
func (p *parameters) nugget(noise float64) float64 {
	if p.Variance == 0 {
		return 0
	}
	return noise / p.Variance
}

// A Model is a fitted Gaussian process. It never changes, and is safe for concurrent use.
type Model struct {
	frame      frame
	parameters parameters
	// The runs as they were given, with the variances of their noise.
	x        [][]float64
	y, noise []float64
	sites    *sites
	system   *system
}

// newModel solves the equations of runs that it keeps.
func newModel(ctx context.Context, f frame, p parameters, x [][]float64, y, noise []float64) (*Model, error) {
	m := &Model{frame: f, parameters: p, x: x, y: y, noise: noise, sites: newSites(&f, x, y, noise)}
	m.system = newSystem(m.sites.x, m.sites.y, p.Terms)
	for i, variance := range m.sites.noise {
		m.system.nuggets[i] = p.nugget(variance)
	}
	if !m.system.solve(ctx, newMetric(p.Kernel, p.Ranges), p.Jitter) {
		return nil, errors.Join(ctx.Err(), errSingular)
	}
	m.parameters.Jitter = m.system.jitter
	return m, nil
}

var errSingular = errors.New("the kriging equations have no solution")

// Dim returns the number of inputs.
func (m *Model) Dim() int { return len(m.frame.Scale) }

// Len returns the number of runs.
func (m *Model) Len() int { return len(m.y) }

// Runs returns a copy of the runs.
func (m *Model) Runs() (x [][]float64, y []float64) { return clonePoints(m.x), slices.Clone(m.y) }

// Kernel returns the kernel.
func (m *Model) Kernel() Kernel { return m.parameters.Kernel }

// Trend returns the trend.
func (m *Model) Trend() Trend { return m.parameters.Trend }

// Ranges returns each input's range, in its own units. An input that never varied has the range +Inf.
func (m *Model) Ranges() []float64 {
	ranges := filled(m.Dim(), math.Inf(1))
	for k, scale := range m.frame.Scale {
		if scale > 0 {
			ranges[k] = scale * m.parameters.Ranges[k]
		}
	}
	return ranges
}

// Variance returns the variance of the response around its trend. It is 0 if all
// outputs were equal, and the model then knows nothing of its own error.
func (m *Model) Variance() float64 { return m.parameters.Variance * m.frame.Spread * m.frame.Spread }

// Noise returns the estimated variance of a run's noise, or 0 if none was estimated.
func (m *Model) Noise() float64 { return m.parameters.Noise * m.frame.Spread * m.frame.Spread }

// Jitter returns the share of Variance that was added to each run's noise so that rounding cannot break the equations.
func (m *Model) Jitter() float64 { return m.parameters.Jitter }

// Calibration returns the factor in every predicted variance that allows for
// the parameters' having been estimated. It is 1 with Options.PlugIn.
func (m *Model) Calibration() float64 { return m.parameters.Calibration }

// amplitude turns the equations' variances into predicted ones.
func (m *Model) amplitude() float64 { return m.Variance() * m.parameters.Calibration }

// LogLikelihood returns the log density of the outputs under the fitted
// parameters, whichever estimator found them.
func (m *Model) LogLikelihood() float64 {
	if m.parameters.Variance == 0 {
		return 0
	}
	s := m.sites
	deviance := m.system.deviance(m.parameters.Variance) + s.squares + s.logDet + float64(s.differences)*math.Log(2*math.Pi)
	return -deviance/2 - float64(len(s.y)+s.differences)*math.Log(m.frame.Spread)
}

// Mean returns the predicted output at each point.
func (m *Model) Mean(points [][]float64) []float64 {
	mean := make([]float64, len(points))
	m.predict(points, mean, nil, nil)
	return mean
}

// Predict returns the mean and the variance of the response at each point. A new run would add its noise.
func (m *Model) Predict(points [][]float64) (mean, variance []float64) {
	mean, variance = make([]float64, len(points)), make([]float64, len(points))
	m.predict(points, mean, variance, nil)
	return mean, variance
}

// predict fills mean, and variance and kept unless they are nil. Each panel of
// kept takes its points' coordinates and then their solved block.
func (m *Model) predict(points [][]float64, mean, variance []float64, kept []linalg.Panel) {
	s, d := m.system, m.Dim()
	cost := s.depth() * (d + 20)
	if variance != nil {
		cost += s.depth() * s.depth() / 2
	}
	eachPanels(len(points), cost, func(first, end int) {
		units := matrix(width, d)
		var panel linalg.Panel
		if kept == nil {
			panel = make(linalg.Panel, d+s.depth())
		}
		for j := first; j < end; j++ {
			lo, hi := linalg.Span(j, len(points))
			if kept != nil {
				panel = kept[j]
			}
			for i, point := range points[lo:hi] {
				m.frame.toUnit(units[i], point)
			}
			row := s.mean(units[:hi-lo], panel[:d], panel[d:])
			rescale(mean[lo:hi], &row, m.frame.Spread, m.frame.Offset)
			if variance != nil {
				row = s.variance(panel[d:])
				rescale(variance[lo:hi], &row, m.amplitude(), 0)
			}
		}
	})
}

// eachPanels shares out the panels of some points, in ranges that are worth a
// core's while if each point costs about so many multiplications.
func eachPanels(points, cost int, body func(first, end int)) {
	parallel.Chunks(linalg.Panels(points), max(4, 200_000/cost), body)
}

func rescale(dst []float64, row *simd.Row, scale, offset float64) {
	for i := range dst {
		dst[i] = offset + scale*row[i]
	}
}

// Gradient returns the gradients of the mean and of the variance at a point.
func (m *Model) Gradient(point []float64) (mean, variance []float64) {
	unit := make([]float64, m.Dim())
	m.frame.toUnit(unit, point)
	mean, variance = m.system.gradient(unit)
	for k, scale := range m.frame.Scale {
		if scale > 0 {
			mean[k] *= m.frame.Spread / scale
			variance[k] *= m.amplitude() / scale
		}
	}
	return mean, variance
}

// LeaveOneOut returns, for each run, the mean and the variance of its output as
// the runs at other points predict it. The variance includes the run's noise.
func (m *Model) LeaveOneOut() (mean, variance []float64) {
	misses, variances := m.system.leaveOneOut(context.Background())
	mean, variance = make([]float64, m.Len()), make([]float64, m.Len())
	for i, site := range m.sites.of {
		mean[i] = m.frame.Offset + m.frame.Spread*(m.sites.y[site]-misses[site])
		variance[i] = m.amplitude()*max(variances[site]-m.system.nuggets[site], 0) + m.noise[i]
	}
	return mean, variance
}

// Condition returns the model with more runs and the same parameters, in time
// that grows with the square of the number of runs. noise gives the variance of
// each new run's noise. Nil means that of Noise.
func (m *Model) Condition(x [][]float64, y, noise []float64) (*Model, error) {
	if err := errors.Join(checkRuns(x, y, m.Dim()), checkNoise(noise, len(y))); err != nil {
		return nil, err
	}
	if noise == nil {
		noise = filled(len(y), m.Noise())
	}
	next, s := *m, *m.sites
	next.x, next.y, next.noise = slices.Concat(m.x, clonePoints(x)), slices.Concat(m.y, y), slices.Concat(m.noise, noise)
	added := newSites(&m.frame, x, y, noise)
	s.of = slices.Clone(s.of)
	for _, site := range added.of {
		s.of = append(s.of, len(s.y)+site)
	}
	s.differences, s.squares, s.logDet = s.differences+added.differences, s.squares+added.squares, s.logDet+added.logDet
	s.x, s.y, s.noise = slices.Concat(s.x, added.x), slices.Concat(s.y, added.y), slices.Concat(s.noise, added.noise)
	for i, variance := range added.noise {
		added.noise[i] = m.parameters.nugget(variance)
	}
	next.sites, next.system = &s, m.system.with(added.x, added.y, added.noise)
	return &next, nil
}

func clonePoints(points [][]float64) [][]float64 {
	if len(points) == 0 {
		return nil
	}
	clone := matrix(len(points), len(points[0]))
	for i, point := range points {
		copy(clone[i], point)
	}
	return clone
}
