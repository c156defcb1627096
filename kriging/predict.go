package kriging

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/simd"
)

// Mean returns the predicted output at each point.
func (m *Model) Mean(points [][]float64) []float64 {
	p := Posterior{model: m, mean: make([]float64, len(points))}
	p.fill(points, false)
	return p.mean
}

// Predict returns the mean and the variance of the response at each point. A new run would add its noise.
func (m *Model) Predict(points [][]float64) (mean, variance []float64) {
	return m.predict(points, false)
}

// PredictRuns is like Predict, but the variance is that of a new run's output: it includes the estimated noise.
func (m *Model) PredictRuns(points [][]float64) (mean, variance []float64) {
	return m.predict(points, true)
}

func (m *Model) predict(points [][]float64, withNoise bool) (mean, variance []float64) {
	p := Posterior{model: m, mean: make([]float64, len(points)), variance: make([]float64, len(points))}
	p.fill(points, withNoise)
	return p.mean, p.variance
}

// A belief is what a model holds of one point, on its own scale. The variance is share·amplitude.
type belief struct{ mean, share, amplitude float64 }

// gain returns the deviation of the output for a share of 1.
func (m *Model) gain(b belief) float64 {
	return m.frame.Spread * math.Sqrt(m.calibration*b.amplitude) * m.frame.Warp.gain(b.mean, b.share*b.amplitude)
}

// noisy returns a belief of the response as one of a run, whose noise has a variance in the frame.
func (b belief) noisy(variance float64) belief {
	return belief{b.mean, 1, b.share*b.amplitude + variance}
}

// fill writes those of p's fields that are not nil. Each panel takes its
// points' coordinates and then their solved block.
func (p *Posterior) fill(points [][]float64, withNoise bool) {
	m := p.model
	s, d, noise := m.system, m.Dim(), m.finest().Noise+m.finest().Jitter*m.finest().Variance
	cost := s.depth() * (d + 20) * (1 + len(m.companions))
	if p.variance != nil {
		cost += s.depth() * s.depth() / 2
	}
	// With many points, longer ranges make less scratch space.
	count := linalg.Panels(len(points))
	parallel.Chunks(count, max(4, 200_000/cost, count/40), func(first, end int) {
		units, scratch := num.Zeros(width, d), m.scratch(p.panels == nil)
		var near *neighborhood
		if m.local != nil {
			near = m.local.newNeighborhood()
		}
		for j := first; j < end; j++ {
			lo, hi := linalg.Span(j, len(points))
			panel := scratch
			if p.panels != nil {
				panel = p.panels[j]
			}
			for i, point := range points[lo:hi] {
				m.frame.toUnit(units[i], point)
			}
			means := m.means(units[:hi-lo], panel, scratch)
			var shares simd.Row
			if p.variance != nil {
				shares = s.variance(panel[d : d+s.depth()])
			}
			for i := lo; i < hi; i++ {
				b := belief{means[i-lo], shares[i-lo], m.parameters.Variance}
				if near != nil {
					b = near.correct(b, units[i-lo], none)
				}
				if p.stencils != nil {
					p.stencils[i] = near.stencil(units[i-lo])
				}
				if withNoise {
					b = b.noisy(noise)
				}
				p.set(i, b)
			}
		}
	})
}

func (p *Posterior) set(i int, b belief) {
	p.mean[i] = p.model.frame.output(b.mean)
	if p.variance != nil {
		gain := p.model.gain(b)
		if p.variance[i] = gain * gain * b.share; p.gains != nil {
			p.gains[i] = gain
		}
	}
}

// scratch returns room for any companion's panel, and if asked for the leader's.
func (m *Model) scratch(leader bool) linalg.Panel {
	depth := 0
	if leader {
		depth = m.system.depth()
	}
	for _, c := range m.companions {
		depth = max(depth, c.system.depth())
	}
	return make(linalg.Panel, m.Dim()+depth)
}

// means returns the weighted mean of the processes at a panel of points. It leaves the leader's block in panel.
func (m *Model) means(units [][]float64, panel, scratch linalg.Panel) (sum simd.Row) {
	d := m.Dim()
	add := func(p *process, panel linalg.Panel) {
		for i, mean := range p.system.mean(units, panel[:d], panel[d:]) {
			sum[i] += p.parameters.Weight * mean
		}
	}
	for i := range m.companions {
		add(&m.companions[i], scratch)
	}
	add(&m.process, panel)
	return sum
}

// eachPanels shares out the panels of some points, in ranges that are worth a
// core's while if each point costs about so many multiplications.
func eachPanels(points, cost int, body func(first, end int)) {
	parallel.Chunks(linalg.Panels(points), max(4, 200_000/cost), body)
}

// Gradient returns the gradients of the mean and of the variance at a point.
func (m *Model) Gradient(point []float64) (mean, variance []float64) {
	_, _, mean, variance = m.PredictGradient(point)
	return mean, variance
}

// PredictGradient returns what Predict and Gradient do for one point, at the cost of Gradient.
func (m *Model) PredictGradient(point []float64) (mean, variance float64, byMean, byVariance []float64) {
	unit := make([]float64, m.Dim())
	m.frame.toUnit(unit, point)
	center, spread := m.system.jets(unit)
	center.scale(m.parameters.Weight)
	spread.scale(m.parameters.Variance)
	for _, c := range m.companions {
		other, _ := c.system.jets(unit)
		center.add(c.parameters.Weight, other)
	}
	if m.local != nil {
		m.local.correctJets(&center, &spread, unit)
	}
	byMean, byVariance = center.gradient, spread.gradient
	m.frame.Warp.chain(center.value, spread.value, byMean, byVariance)
	for k, scale := range m.frame.Scale {
		if scale > 0 {
			byMean[k] *= m.frame.Spread / scale
			byVariance[k] *= m.squared(m.calibration) / scale
		}
	}
	deviation := m.gain(belief{center.value, 1, spread.value})
	return m.frame.output(center.value), deviation * deviation, byMean, byVariance
}

func (j *jet) scale(by float64) {
	j.value *= by
	floats.Scale(by, j.gradient)
}

func (j *jet) add(weight float64, other jet) {
	j.value += weight * other.value
	floats.AddScaled(j.gradient, weight, other.gradient)
}
