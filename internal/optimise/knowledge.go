package optimise

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/front"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// knowledge refines the optimum of a noisy objective. It scores a run by how far
// it is expected to lower the least predicted value, as the knowledge gradient does.
// Runs at the optimum itself would tell its value, but not where it is.
type knowledge struct {
	model *kriging.Model
	// rivals are the designs that might be best, with the best predicted first.
	rivals     [][]float64
	posterior  *kriging.Posterior
	candidates [][]float64
}

func (s *scene) knowledge() study.Criterion {
	const rivals = 48
	random := s.random("rivals")
	best := s.settle(s.leader(s.designs, 0).design, 0).design
	designs := s.snapped(append(s.around([][]float64{best}, 128+8*len(s.free), random), s.around(s.designs, 64, random)...))
	model := s.terms[0].surrogate.Model
	at, posterior := model.At([][]float64{best}), model.At(designs)
	// A rival's hope is its expected improvement on the best, whose value is in doubt too.
	hopes, shared := make([]float64, len(designs)), posterior.Covariance(at)[0]
	for j, standing := range s.standings(designs, s.forecast(designs), 0) {
		doubt := math.Sqrt(max(posterior.Variance()[j]+at.Variance()[0]-2*shared[j], 1e-300))
		improvement, _ := front.LogImprovement((at.Mean()[0] - posterior.Mean()[j]) / doubt)
		if hopes[j] = improvement + math.Log(doubt); standing.violation > 0 {
			hopes[j] = math.Inf(-1)
		}
	}
	k := &knowledge{model: model, rivals: [][]float64{best}, candidates: designs}
	for _, j := range order(len(designs), func(a, b int) int { return cmp.Compare(hopes[b], hopes[a]) })[:rivals-1] {
		if !math.IsInf(hopes[j], -1) {
			k.rivals = append(k.rivals, designs[j])
		}
	}
	k.posterior = model.At(k.rivals)
	return k
}

func (k *knowledge) Candidates() [][]float64 { return k.candidates }

// Score sums what each rival is expected to gain on the best.
func (k *knowledge) Score(points [][]float64) []float64 {
	scores, gains := make([]float64, len(points)), make([]float64, len(k.rivals))
	runs, mean := k.model.At(points), k.posterior.Mean()
	for i, moves := range k.posterior.Covariance(runs) {
		whole := math.Sqrt(runs.Variance()[i] + study.Nugget(k.model))
		for j, move := range moves {
			gains[j] = math.Inf(-1)
			if swing := math.Abs(move-moves[0]) / whole; swing > 0 {
				improvement, _ := front.LogImprovement(-math.Abs(mean[j]-mean[0]) / swing)
				gains[j] = improvement + math.Log(swing)
			}
		}
		scores[i] = floats.LogSumExp(gains)
	}
	return scores
}

func (k *knowledge) Given(points [][]float64) (study.Criterion, error) {
	model, err := study.Believe(k.model, points)
	if err != nil {
		return nil, err
	}
	return &knowledge{model, k.rivals, model.At(k.rivals), k.candidates}, nil
}
