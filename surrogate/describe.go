package surrogate

import (
	"math"
	"slices"

	"example.com/sonde/kriging"
)

// A Description is the form and the parameters of one output's model, in the units of the table.
type Description struct {
	Kernel kriging.Kernel `json:"kernel"`
	Trend  kriging.Trend  `json:"trend"`
	// Members lists the processes whose means are averaged. The first is the one described.
	Members []kriging.Member `json:"members"`
	// Pole is set if the process is of the logarithm of the output's distance from it.
	Pole     *float64 `json:"pole,omitempty"`
	Variance float64  `json:"variance"`
	// NoiseSD is that of the estimated noise, or 0.
	NoiseSD float64 `json:"noise_sd"`
	// Jitter is a share of Variance.
	Jitter float64 `json:"jitter"`
	// Widening is the factor in every deviation that allows for the parameters' having been estimated.
	Widening      float64 `json:"widening"`
	LogLikelihood float64 `json:"log_likelihood"`
	// Neighbors is 0 unless the model uses Vecchia's approximation.
	Neighbors int     `json:"neighbors,omitempty"`
	Ranges    []Range `json:"ranges"`
}

// A Range is the distance along an input over which the output stays correlated.
type Range struct {
	Input string `json:"input"`
	// Range is nil for an input that never varied. That of a logarithmic input is in
	// decades, and that of a listed one is the least of its labels', which are 1 from the rest.
	Range *float64 `json:"range"`
	// Spans is Range over what the runs span.
	Spans *float64 `json:"spans"`
	Bend  float64  `json:"bend,omitempty"`
}

// Describe returns what Fit chose for an output.
func (m *Model) Describe(output int) Description {
	k := m.Outputs[output].Kriging
	d := Description{
		Kernel: k.Kernel(), Trend: k.Trend(), Members: k.Members(), Variance: k.Variance(), NoiseSD: math.Sqrt(k.Noise()),
		Jitter: k.Jitter(), Widening: math.Sqrt(k.Calibration()), LogLikelihood: k.LogLikelihood(), Neighbors: k.Neighbors(),
	}
	if pole, ok := k.Pole(); ok {
		d.Pole = &pole
	}
	ranges, bends, at := k.Ranges(), k.Bends(), 0
	for _, in := range m.Inputs {
		r, length, span := Range{Input: in.Name}, slices.Min(ranges[at:at+in.width()]), 1.0
		if in.Labels == nil {
			if span = in.coordinate(in.High) - in.coordinate(in.Low); bends != nil {
				r.Bend = bends[at]
			}
		}
		if in.High > in.Low && !math.IsInf(length, 0) {
			if r.Range, r.Spans = new(length), new(length/span); in.Logarithmic {
				*r.Range /= math.Ln10
			}
		}
		d.Ranges, at = append(d.Ranges, r), at+in.width()
	}
	return d
}
