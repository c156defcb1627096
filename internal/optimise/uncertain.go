package optimise

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/problem"
	"example.com/sonde/internal/tail"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// A sample holds weighted draws of the random inputs, in model coordinates, and of the simulator's noise.
type sample struct {
	points         [][]float64
	noise, weights []float64
}

// randomDim is the number of normal scores behind a draw.
func (s *scene) randomDim() (dim int) {
	for _, input := range s.state.Space.Inputs() {
		if !input.Chosen {
			dim++
		}
	}
	if s.state.Stochastic || s.looksNoisy() {
		dim++
	}
	return dim
}

func (s *scene) newSample(z [][]float64, weights []float64) sample {
	inputs := s.state.Space.Inputs()
	scores, noise := num.Zeros(len(z), len(inputs)), make([]float64, len(z))
	for j, draw := range z {
		for i, input := range inputs {
			if !input.Chosen {
				scores[j][i], draw = draw[0], draw[1:]
			}
		}
		if len(draw) > 0 {
			noise[j] = draw[0]
		}
	}
	points := num.Zeros(len(z), len(s.low))
	s.state.Space.NormalToModel(points, scores)
	return sample{points, noise, weights}
}

// measured is the response of a term that is a measure over the random inputs,
// as the model of both kinds of input gives it.
type measured struct {
	measure
	*scene
	// joint is the estimate of the term's subject.
	joint  estimate
	aim    tail.Aim
	sample sample
	// checks seed larger, independent samples, if the measure must be exact.
	checks []uint64
	// shift and blind correct for the sample's error, and allow for what is left of it.
	shift, blind float64
}

// aimed returns the scene with each term a measure, on a sample of the given size
// that covers its tail at a design.
func (s *scene) aimed(design []float64, size int, random *rand.Rand) (*scene, error) {
	aimed := *s
	aimed.terms = nil
	for i, t := range s.Terms() {
		e := s.terms[i]
		m := &measured{measure: measureOf(t, e.Inverse(e.limit)), scene: s, joint: e}
		if err := cmp.Or(s.ctx.Err(), m.aimAt(design, size, random)); err != nil {
			return nil, err
		}
		if e.response = m; m.kind == problem.Probability {
			e.scale, e.spread = study.Warp{}, 3
		}
		aimed.terms = append(aimed.terms, e)
	}
	return &aimed, nil
}

func (m *measured) aimAt(design []float64, size int, random *rand.Rand) (err error) {
	m.aim = tail.NoAim(m.randomDim())
	if q, far := m.question(); far {
		m.aim, err = tail.AimAt(q, m.randomDim(), func(z [][]float64) []float64 {
			values := m.read(design, m.newSample(z, nil))
			floats.Scale(m.side, values)
			return values
		}, random)
	} else if m.kind == problem.Mean {
		size /= 2
	}
	if err == nil {
		m.sample = m.draw(size, random)
	}
	return err
}

func (m *measured) draw(size int, random *rand.Rand) sample {
	// A space has fewer inputs than the sequence of draws can have dimensions.
	z, weights, _ := m.aim.Draw(size, random)
	return m.newSample(z, weights)
}

// read returns the subject's predicted value at a design for each draw.
// It leaves the design in the draws' points.
func (m *measured) read(design []float64, draws sample) []float64 {
	m.place(design, draws.points)
	values := m.joint.surrogate.Mean(draws.points)
	noise := math.Sqrt(m.joint.surrogate.Noise())
	for j, v := range values {
		values[j] = m.joint.Inverse(v + noise*draws.noise[j])
	}
	return values
}

// A reading is a measure at one design, on its response's scale.
type reading struct {
	mean float64
	// values are the subject's, and influence the derivatives of mean in them.
	values, influence []float64
}

func (m *measured) reading(design []float64, draws sample) reading {
	r := reading{values: m.read(design, draws), influence: make([]float64, len(draws.points))}
	if r.mean = m.reduce(r.values, draws.weights, r.influence); m.kind != problem.Probability {
		r.mean = m.joint.Forward(r.mean)
		floats.Scale(1/m.joint.stretch(r.mean), r.influence)
	}
	return r
}

// telling is the number of draws that stand for all in the model's error. It is one panel of kriging's.
const telling = 24

// witnesses returns some draws at a design, with weights such that the error of
// the measure is, to first order, the weighted sum of the model's errors there.
func (m *measured) witnesses(design []float64, r reading) (points [][]float64, weights []float64) {
	part := floats.Sum(r.influence) / telling
	if !(part > 0) {
		return m.placed(design, m.sample.points[:1]), []float64{0}
	}
	passed := 0.5
	for j, influence := range r.influence {
		if passed += influence / part; passed >= 1 {
			count := math.Floor(passed)
			passed -= count
			points = append(points, m.sample.points[j])
			weights = append(weights, count*part*m.joint.stretch(m.joint.Forward(r.values[j])))
		}
	}
	return m.placed(design, points), weights
}

func doubt(posterior *kriging.Posterior, weights []float64) float64 {
	variance := 0.0
	for j, row := range posterior.Covariance(posterior) {
		variance += weights[j] * floats.Dot(row, weights)
	}
	return math.Sqrt(max(variance, 0))
}

func (m *measured) laws(designs [][]float64) (mean, sd []float64) {
	mean, sd = make([]float64, len(designs)), make([]float64, len(designs))
	for j := 0; j < len(designs) && m.ctx.Err() == nil; j++ {
		design := designs[j]
		r := m.reading(design, m.sample)
		points, weights := m.witnesses(design, r)
		mean[j], sd[j] = r.mean+m.shift, math.Hypot(doubt(m.joint.surrogate.At(points), weights), m.blind)
	}
	return mean, sd
}

func (m *measured) mean(design []float64) (float64, func([]float64)) {
	r := m.reading(design, m.sample)
	return r.mean + m.shift, func(gradient []float64) {
		var active sample
		for j, influence := range r.influence {
			if influence != 0 {
				active.points, active.noise = append(active.points, m.sample.points[j]), append(active.noise, m.sample.noise[j])
				active.weights = append(active.weights, influence)
			}
		}
		moved := func(design []float64) float64 { return floats.Dot(active.weights, m.read(design, active)) }
		m.differences(moved, floats.Dot(r.influence, r.values), design, gradient, 1e-4)
	}
}
