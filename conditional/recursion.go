package conditional

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"example.com/sonde/risk"
)

// Recursion tunes the nearest-neighbour Robbins–Monro recursion. The n-th run moves
// a point's quantile only if it is among the ⌊n^Beta⌋ nearest of the first n.
// A zero field takes its default, which for d inputs is the best in theory.
type Recursion struct {
	// Gamma is the exponent of Textbook's steps, Constant × n^−Gamma: 1/(1+d).
	Gamma float64
	// Beta is that of the neighbourhood: Gamma + 0.05 for Textbook, and 2/(2+d) for ScaleFree.
	Beta float64
	// SuperGamma is the exponent of the superquantile's steps. For Textbook they are
	// n^−SuperGamma: Gamma. For ScaleFree the m-th is (2/(m+1))^SuperGamma: 1.
	SuperGamma float64
	// SuperBeta is that of the superquantile's neighbourhood: Beta.
	SuperBeta float64
	// Constant, which is 1, and Start, which is 0, are Textbook's, in the output's units.
	Constant, Start float64
	// Pilot is the number of first runs that set the inputs' scales and start ScaleFree:
	// a fifth of the runs for Fit, and 2,000 for a Stream.
	Pilot int
}

// maxPilot is the most runs of a pilot.
const maxPilot = 1_000_000

// Check refuses a tuning that makes no sense for a method.
func (r Recursion) Check(method Method) error {
	switch {
	case !method.streams() && r != (Recursion{}):
		return errors.New("the recursion's settings are for the methods scale-free and textbook")
	case method == ScaleFree && (r.Gamma != 0 || r.Constant != 0 || r.Start != 0):
		return errors.New("gamma, constant and start are for the method textbook; scale-free takes its steps from the pilot")
	case r.Constant < 0 || cmp.Or(checkValue(r.Constant), checkValue(r.Start)) != nil:
		return fmt.Errorf("the constant must be above 0, and it and the start at most %v in size", maxMagnitude)
	case r.Pilot != 0 && (r.Pilot < MinRuns || r.Pilot > maxPilot):
		return fmt.Errorf("the pilot is %d runs, and the limits are %d and %d", r.Pilot, MinRuns, maxPilot)
	}
	for _, exponent := range []float64{r.Gamma, r.Beta, r.SuperGamma, r.SuperBeta} {
		if !(exponent >= 0 && exponent <= 1) {
			return fmt.Errorf("an exponent of the recursion must be above 0 and at most 1, not %v", exponent)
		}
	}
	return nil
}

// resolve returns the tuning with the defaults of a Stream filled in, for a method and a number of inputs.
func (r Recursion) resolve(method Method, inputs int) Recursion {
	d := float64(inputs)
	if method == Textbook {
		r.Gamma, r.Constant = cmp.Or(r.Gamma, 1/(1+d)), cmp.Or(r.Constant, 1)
		r.Beta, r.SuperGamma = cmp.Or(r.Beta, min(1, r.Gamma+0.05)), cmp.Or(r.SuperGamma, r.Gamma)
	}
	r.Beta, r.SuperGamma = cmp.Or(r.Beta, 2/(2+d)), cmp.Or(r.SuperGamma, 1)
	r.SuperBeta, r.Pilot = cmp.Or(r.SuperBeta, r.Beta), cmp.Or(r.Pilot, 2000)
	return r
}

// kept is about how many neighbours a point keeps after n runs.
func (r Recursion) kept(n int) int {
	kept := 2 * min(n, neighbourCount(n, r.Beta)+fewestToStart)
	if r.SuperBeta != r.Beta {
		kept += 2 * min(n, neighbourCount(n, r.SuperBeta)+fewestToStart)
	}
	return kept
}

// neighbourCount returns ⌊n^beta⌋.
func neighbourCount(n int, beta float64) int { return int(math.Pow(float64(n), beta) * (1 + 1e-12)) }

// A follower holds the recursions of one level at one point.
type follower struct {
	quantile *risk.Recursion
	means    []followedMean
}

// followedMean is the mean of h over the tail. It has no h until the quantile is in the generator's domain.
type followedMean struct {
	h, inverse func(float64) float64
	value      float64
}

// start sets the mean from an estimate of the measure, if that is in the domain.
func (m *followedMean) start(g risk.Generator, estimate float64) {
	if g.Contains(estimate) && !math.IsNaN(estimate) {
		m.h, m.inverse = g.About(estimate, estimate)
		m.value = m.h(estimate)
	}
}

// stepMeans is the second line of the double algorithm: each mean moves towards
// h(quantile) + (h(y) − h(quantile)) / share, or h(quantile) if y is not in the tail.
func (f *follower) stepMeans(q *question, level, y, step float64) {
	quantile := f.quantile.Quantile()
	for i, g := range q.generators {
		m := &f.means[i]
		if !g.Contains(quantile) {
			continue
		} else if m.h == nil {
			m.start(g, quantile)
		}
		target := m.h(quantile)
		if y > quantile == q.upper(level) {
			if target += (m.h(y) - target) / q.share(level); !g.Contains(y) {
				target = math.NaN()
			}
		}
		m.value += step * (target - m.value)
	}
}

func (m *followedMean) estimate() float64 {
	if m.h == nil {
		return math.NaN()
	}
	if value := m.inverse(m.value); !math.IsInf(value, 0) {
		return value
	}
	return math.NaN()
}

// A tracker follows every level at one point.
type tracker struct {
	point []float32
	// near is the quantiles' neighbourhood, and superNear the superquantiles' if it is another.
	near      nearest
	superNear *nearest
	followers []follower
	// last is the number of the last run that moved the quantiles, and accepted how many were near.
	last, accepted int
	// averaged is how many runs the superquantiles hold.
	averaged int
	// own is the number of a run that is held out, or 0.
	own int
}

// fewestToStart is the least number of nearest runs of the pilot from which ScaleFree starts.
const fewestToStart = 20

// start begins the recursions: Textbook's before any run, and ScaleFree's after the pilot.
func (t *tracker) start(s *Stream) error {
	var pilot, superPilot []float64
	if s.options.Method == ScaleFree {
		pilot = t.near.outputs(max(fewestToStart, neighbourCount(s.tuning.Pilot, s.tuning.Beta)))
		if superPilot = pilot; t.superNear != nil {
			superPilot = t.superNear.outputs(max(fewestToStart, neighbourCount(s.tuning.Pilot, s.tuning.SuperBeta)))
		}
		t.averaged = len(superPilot)
	}
	t.followers = make([]follower, len(s.question.Levels))
	for k, level := range s.question.Levels {
		f := &t.followers[k]
		if f.means = make([]followedMean, len(s.question.generators)); pilot == nil {
			f.quantile = risk.Textbook{Constant: s.tuning.Constant, Exponent: s.tuning.Gamma}.Start(s.tuning.Start, level, s.question.Tail)
			continue
		}
		var err error
		if f.quantile, err = risk.StartAveraged(pilot, level, s.question.Tail); err != nil {
			return err
		}
		for i, g := range s.question.generators {
			if mean, err := g.Superquantile(superPilot, level, s.question.Tail); err == nil {
				f.means[i].start(g, mean)
			}
		}
	}
	return nil
}

// take offers the n-th run to the neighbourhoods, which then hold k and superK runs.
func (t *tracker) take(s *Stream, run neighbour, n, k, superK int) {
	near := t.near.offer(run, k)
	superNear := near
	if t.superNear != nil {
		superNear = t.superNear.offer(run, superK)
	}
	if near {
		t.accepted++
	}
	if t.followers == nil {
		return
	}
	textbook := s.options.Method == Textbook
	if superNear {
		t.averaged++
		step := 2 / float64(t.averaged+1)
		if textbook {
			step = 1 / float64(n)
		}
		step = math.Pow(step, s.tuning.SuperGamma)
		for i, level := range s.question.Levels {
			t.followers[i].stepMeans(s.question, level, run.y, step)
		}
	}
	if !near {
		return
	}
	for _, f := range t.followers {
		if textbook && n > t.last+1 {
			f.quantile.Skip(n - t.last - 1)
		}
		f.quantile.Add(run.y)
	}
	t.last = n
}

func (t *tracker) floor() float32 {
	if t.superNear != nil {
		return min(t.near.floor(), t.superNear.floor())
	}
	return t.near.floor()
}

// values returns, for each level, the quantile and then the means of the tail.
func (t *tracker) values() (values []float64) {
	for _, f := range t.followers {
		values = append(values, f.quantile.Quantile())
		for m := range f.means {
			values = append(values, f.means[m].estimate())
		}
	}
	return values
}
