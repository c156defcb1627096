package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// A lesson is the criterion of a problem with random inputs. It finds the design
// of most worth, and scores a run by how much it would teach about that worth.
// So the random inputs go where the measures are in doubt, never where they look good.
type lesson struct {
	*scene
	refining bool
	// The rest is filled when first needed, which is after the last Given.
	candidates [][]float64
	topics     []topic
}

// A topic is one term's witnesses at the design, weighted by their bearing on its worth.
type topic struct {
	model     *kriging.Model
	posterior *kriging.Posterior
	weights   []float64
}

const (
	// searchSample is the number of draws on which designs are compared.
	searchSample = 192
	// recentDesigns is how many of the latest runs' designs are looked at again.
	recentDesigns = 24
	// caution is the number of deviations by which a constraint must hold to be
	// trusted: 1.1 times Student's 97.5% point for 8 degrees of freedom, since a model's variance is itself an estimate.
	caution = 2.54
)

// shortlist returns the designs from which a search over measures starts.
func (s *scene) shortlist(scattered int) [][]float64 {
	recent := s.designs[max(0, len(s.designs)-recentDesigns):]
	if len(s.Objectives) > 1 {
		recent = s.designs[max(0, len(s.designs)-8*recentDesigns):]
	}
	return slices.Concat(recent, s.snapped(s.scatter(scattered, s.random("shortlist"))))
}

// target returns the design of most worth, with the worth that says so.
func (l *lesson) target() (design []float64, w *worth, err error) {
	random := l.random("lesson")
	s, err := l.aimed(l.designs[len(l.designs)-1], searchSample, random)
	if err != nil {
		return nil, nil, err
	}
	designs := l.shortlist(16 + 2*len(l.free))
	f := s.forecast(designs)
	add := func(more ...[]float64) {
		next := s.forecast(more)
		designs, f.mean, f.sd = append(designs, more...), append(f.mean, next.mean...), append(f.sd, next.sd...)
	}
	single := len(l.Objectives) == 1
	if single {
		design = s.settle(slices.MinFunc(s.standings(designs, f, 0), compareStandings).design, 0).design
		add(append(l.snapped(l.around([][]float64{design}, 12, random)), design)...)
	}
	// What has been found is what would still be good if the models erred a little.
	var found [][]float64
	for j, standing := range s.standings(designs, f, 1) {
		if standing.violation == 0 && (single || j < min(len(l.designs), 8*recentDesigns)) {
			mean := slices.Clone(f.mean[j])
			if !single {
				floats.Add(mean, f.sd[j])
			}
			found = append(found, s.values(mean))
		}
	}
	w = s.newWorth(found, s.reference(append(s.promised(designs, f), found...)), 1)
	if single && l.refining && len(found) > 0 {
		return design, w, nil
	}
	ranked := func() []int {
		scores := make([]float64, len(designs))
		for j, design := range designs {
			scores[j] = w.of(f.mean[j], f.sd[j], nil, nil)
			if excess := s.trespass(design); excess > 0 {
				scores[j] = -1e200 * excess
			}
		}
		return order(len(designs), func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	}
	for range 2 {
		add(l.snapped(l.around(num.Pick(designs, ranked()[:2]), 12, random))...)
	}
	return designs[ranked()[0]], w, nil
}

// Candidates are the witnesses. With none, as after an error, the run fills the space.
func (l *lesson) Candidates() [][]float64 {
	if l.candidates != nil {
		return l.candidates
	}
	design, w, err := l.target()
	if err != nil {
		return nil
	}
	s, err := l.aimed(design, searchSample, l.random("witnesses"))
	if err != nil {
		return nil
	}
	f, by := w.forecast([][]float64{design}), num.Zeros(2, len(s.terms))
	w.of(f.mean[0], f.sd[0], by[0], by[1])
	for i, e := range s.terms {
		m := e.response.(*measured)
		points, weights := m.witnesses(design, m.reading(design, m.sample))
		// A term that hardly bears on the worth still takes the run if no other does.
		floats.Scale(max(math.Abs(by[0][i]), 1e-6/e.spread), weights)
		l.candidates = append(l.candidates, points...)
		l.topics = append(l.topics, topic{e.surrogate.Model, e.surrogate.At(points), weights})
	}
	if l.failures != nil {
		// The witnesses may all lie where the simulator fails.
		l.candidates = append(l.candidates, l.placed(design, l.designs[:min(len(l.designs), telling)])...)
	}
	return l.candidates
}

// Score is the variance of the design's worth that a run would remove, to first order.
func (l *lesson) Score(points [][]float64) []float64 {
	scores := make([]float64, len(points))
	for _, t := range l.topics {
		runs := t.model.At(points)
		for j, row := range t.posterior.Covariance(runs) {
			if variance := runs.Variance()[j] + study.Nugget(t.model); variance > 0 {
				move := floats.Dot(t.weights, row)
				scores[j] += move * move / variance
			}
		}
	}
	for j, score := range scores {
		scores[j] = math.Log(score)
	}
	return scores
}

func (l *lesson) Given(points [][]float64) (study.Criterion, error) {
	s, err := l.given(points)
	return &lesson{scene: s, refining: l.refining}, err
}
