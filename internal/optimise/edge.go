package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

const (
	// edgeRuns bounds the runs from which an edge is learnt.
	edgeRuns = 240
	// edgeRounds of expectation propagation each move the estimate by edgePace of the way.
	edgeRounds, edgePace = 16, 0.7
)

// fitEdge returns a smooth process that is positive where the simulator fails. It is nil
// if the failures look like accidents that owe nothing to the inputs.
//
// An optimum often lies on that edge. Kriging on +1 and −1 cannot place it more finely than the runs
// are spaced along it, but a process of which only the signs are known can. Expectation propagation
// turns each sign into a noisy value.
func (s *scene) fitEdge() (*kriging.Model, error) {
	x, signs := s.outcomes()
	values, noise := slices.Clone(signs), num.Filled(len(x), 1)
	options := kriging.Options{
		Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Known}, Estimator: kriging.Likelihood, Starts: 1,
		Variance: kriging.Fixed(1), Scale: num.Filled(len(x[0]), 1), NoiseVariances: noise,
	}
	ranges := s.failures.Ranges()
	for _, r := range ranges {
		options.Ranges = append(options.Ranges, kriging.Fixed(2.5*math.Pow(min(r/floats.Min(ranges), 100), 0.8)))
	}
	for round := 0; ; round++ {
		model, err := kriging.Fit(s.ctx, x, values, options)
		if err != nil {
			return nil, err
		}
		// foresight is the logarithm of the chance of each sign, given the others.
		foresight := 0.0
		means, variances := model.LeaveOneOut()
		for i, mean := range means {
			variance := max(variances[i]-noise[i], 1e-12)
			z := num.Clamp(signs[i]*mean/math.Sqrt(variance), -30, 30)
			chance, pull := logChance(z)
			// The sign takes this share off the variance.
			cut := num.Clamp(pull*(z+pull), 1e-3, 0.999)
			precision := edgePace*cut/(1-cut)/variance + (1-edgePace)/noise[i]
			shift := edgePace*(cut*mean+signs[i]*pull*math.Sqrt(variance))/(1-cut)/variance + (1-edgePace)*values[i]/noise[i]
			values[i], noise[i], foresight = shift/precision, 1/precision, foresight+chance
		}
		if round == edgeRounds {
			failed := (1 + stat.Mean(signs, nil)) / 2
			if blind := -float64(len(x)) * stat.Entropy([]float64{failed, 1 - failed}); !(foresight > blind-2) {
				return nil, nil
			}
			return model, nil
		}
	}
}

// outcomes returns the model coordinates of the latest finished runs and of some
// earlier ones, with 1 for each that failed and −1 for the others.
func (s *scene) outcomes() (x [][]float64, signs []float64) {
	finished := slices.DeleteFunc(slices.Clone(s.state.Runs), func(run study.Run) bool { return run.Status == study.Pending })
	older := len(finished) - edgeRuns/2
	for j, run := range finished {
		if j >= older || j%(1+2*older/edgeRuns) == 0 {
			x, signs = append(x, s.state.Space.ToModel(nil, run.Inputs)), append(signs, map[study.Status]float64{study.Failed: 1, study.Done: -1}[run.Status])
		}
	}
	return x, signs
}

// brink returns the wall that keeps runs off the failing region. The more of the
// latest runs have failed, the more deviations it stands back from the edge.
func (s *scene) brink() curve {
	if s.Uncertain() {
		return s.averageBrink()
	}
	back := 0.0
	for _, run := range s.state.Runs {
		if back *= 0.75; run.Origin == study.Adaptive && run.Status == study.Failed {
			back += 0.5
		}
	}
	back += 0.9
	return func(design []float64) (float64, func([]float64)) {
		mean, sd := direct{s.edge}.laws([][]float64{design})
		return mean[0] + back*sd[0], func(gradient []float64) {
			_, _, byMean, byVariance := s.edge.PredictGradient(design)
			floats.AddScaledTo(gradient, byMean, back/max(2*sd[0], leastDoubt), byVariance)
		}
	}
}

// averageBrink is brink with random inputs, for whose law the first runs' stand.
// They may fail at every design, so a design may fail a little more often than the safest.
func (s *scene) averageBrink() curve {
	draws, _ := s.outcomes()
	draws = draws[:min(len(draws), telling)]
	chance := func(design []float64) (sum float64) {
		mean, sd := direct{s.edge}.laws(s.placed(design, draws))
		for j, m := range mean {
			sum += special.NormalCDF(m / max(sd[j], leastDoubt))
		}
		return sum / float64(len(draws))
	}
	safest := 1.0
	for _, design := range draws {
		safest = min(safest, chance(design))
	}
	return s.differenced(func(design []float64) float64 { return chance(design) - safest - 0.2 })
}

// failing returns the probability, over the random inputs, that the simulator fails at
// a design. It is the most that any of the samples shows, as each sees another tail.
func (s *scene) failing(design []float64, samples []sample) (most float64) {
	for _, draws := range samples {
		sum := 0.0
		for j, mean := range cmp.Or(s.edge, s.failures).Mean(s.placed(design, draws.points)) {
			if mean > 0 {
				sum += draws.weights[j]
			}
		}
		most = max(most, sum)
	}
	return min(most, 1)
}
