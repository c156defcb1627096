package optimise

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/space"
	"example.com/sonde/study"
)

// Runs cannot tell a rugged response from a noisy one, and the best run of a noisy one is only the
// luckiest. So where the models see noise that was not declared, one run is made as the twin of another.

const (
	// twinStep is the distance between twins, in model coordinates.
	twinStep = 1e-7
	// twinShare is the part of a term's usual change by which twins differ only through noise.
	twinShare = 2e-4
)

// twinOf returns the physical values a tiny step from x, or nil if no input can take such a step.
func (s *scene) twinOf(x []float64) []float64 {
	inputs := s.state.Space
	i := slices.IndexFunc(inputs.Inputs(), func(input space.Input) bool { return !input.Discrete() })
	if i < 0 {
		return nil
	}
	twin, m := slices.Clone(x), inputs.ToModel(nil, x)
	k, _ := inputs.ModelRange(i)
	m[k] += math.Copysign(twinStep, 0.5-m[k])
	twin[i] = inputs.FromModel(m)[i]
	return s.rounded(twin)
}

// findTwins returns the first run that is the twin of a finished one or repeats it, after that one.
// Of a large import it looks only at the end.
func (s *scene) findTwins() []study.Run {
	key := func(x []float64) string {
		bytes, _ := binary.Append(nil, binary.LittleEndian, x)
		return string(bytes)
	}
	firsts, runs := map[string]int{}, s.state.Runs[max(0, len(s.state.Runs)-2*study.MaxChosen):]
	for j, run := range runs {
		if first, found := firsts[key(run.Inputs)]; found {
			return []study.Run{runs[first], run}
		} else if run.Status == study.Done {
			firsts[key(run.Inputs)], firsts[key(s.twinOf(run.Inputs))] = j, j
		}
	}
	return nil
}

// provenNoise returns a note if the twins differ by noise, and else nothing.
func (s *scene) provenNoise() []string {
	if s.twins == nil || s.twins[1].Status != study.Done {
		return nil
	}
	a, b := s.twins[0], s.twins[1]
	for i, t := range s.Terms() {
		var changes []float64
		for _, run := range s.runs[:min(len(s.runs), s.state.Initial)] {
			changes = append(changes, math.Abs(run.Outputs[i]-a.Outputs[i]))
		}
		slices.Sort(changes)
		if gap := math.Abs(a.Outputs[i] - b.Outputs[i]); gap > twinShare*stat.Quantile(0.75, stat.Empirical, changes, nil) {
			return []string{fmt.Sprintf("runs %d and %d have all but the same inputs, and their %s differs by %.2g, so the simulator is taken as stochastic", a.ID, b.ID, t.Subject, gap)}
		}
	}
	return nil
}

// looksNoisy reports that some model takes the runs as noisy.
func (s *scene) looksNoisy() bool {
	return slices.ContainsFunc(s.terms, func(e estimate) bool { return study.NoiseShare(e.surrogate.Model) > 0 })
}

// twin returns the run that tells noise from ruggedness, or none if the models see neither.
func (s *scene) twin() []study.Proposal {
	if !s.looksNoisy() {
		return nil
	}
	for _, run := range slices.Backward(s.runs) {
		if x := s.twinOf(run.Inputs); x != nil && s.Allowed(x) {
			return []study.Proposal{{Inputs: x, Origin: study.Adaptive}}
		}
	}
	return nil
}

// averaged is the scale of a noisy term's mean, which a warp parts from its median.
type averaged struct {
	warp  study.Warp
	noise float64
}

// Inverse uses the Gauss–Hermite rule of three points.
func (a averaged) Inverse(v float64) float64 {
	node := math.Sqrt(3) * a.noise
	return (a.warp.Inverse(v-node) + 4*a.warp.Inverse(v) + a.warp.Inverse(v+node)) / 6
}

func (a averaged) Forward(value float64) float64 {
	v := a.warp.Forward(value)
	for step := a.noise; step > 1e-9*a.noise; step /= 2 {
		v -= math.Copysign(step, a.Inverse(v)-value)
	}
	return v
}
