package study

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/kriging"
)

// Describe says in a sentence what kind of model this is, for an Answer's notes.
func (s *Surrogate) Describe(output string) string {
	if pole := s.Warp.edge - s.Warp.side*s.Warp.gap; s.Warp.side > 0 {
		output = fmt.Sprintf("log(%s %+.4g)", output, -pole)
	} else if s.Warp.side < 0 {
		output = fmt.Sprintf("-log(%.4g - %s)", pole, output)
	}
	parts := ""
	if s.Bends() != nil {
		parts += ", bent inputs"
	}
	if s.Noise() > 0 {
		parts += ", noise"
	}
	return fmt.Sprintf("the model of %s is kriging on %d runs: %v kernel, %v trend%s", output, s.Len(), s.Kernel(), s.Trend(), parts)
}

// NoiseShare is the deviation of a model's noise over that of its runs. It is 0
// for a noise too small to move a quantile, which it does only by its square.
func NoiseShare(model *kriging.Model) float64 {
	if model.Noise() == 0 {
		return 0
	}
	_, y := model.Runs()
	if share := math.Sqrt(model.Noise()) / stat.StdDev(y, nil); share > 0.005 {
		return share
	}
	return 0
}

// NoiseWarning returns a warning if the runs show noise in a simulator that is not declared stochastic.
func (s *State) NoiseWarning(surrogate *Surrogate, output string) []string {
	belief := 0.0
	for _, rival := range surrogate.Rivals {
		if rival.Model.Noise() > 0 {
			belief += rival.Weight
		}
	}
	share := NoiseShare(surrogate.Model)
	if s.Stochastic || belief < 0.7 || share == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s looks noisy: the runs scatter around a smooth response by %.2g%% of their deviation, and the answer counts that as noise; "+
		"if the simulator is random, set stochastic = true and give it {{seed}}", output, 100*share)}
}
