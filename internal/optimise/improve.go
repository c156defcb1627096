package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/num"
	"example.com/sonde/study"
)

// improvement is the criterion of a problem without random inputs.
type improvement struct {
	*worth
	candidates [][]float64
}

// found returns the feasible runs' designs and objectives. Where a model takes
// the runs as noisy, its means stand in for them.
func (s *scene) found() (designs, values [][]float64) {
	noisy := func(e estimate) bool { return e.surrogate.Noise() > 0 }
	var f forecast
	if s.state.Stochastic || slices.ContainsFunc(s.terms[:len(s.Objectives)], noisy) {
		f = s.forecast(s.designs)
	}
	for j, run := range s.runs {
		feasible := s.holds(run)
		if s.state.Stochastic {
			feasible = s.violation(f.mean[j], f.sd[j], 0) == 0 && s.Allowed(run.Inputs)
		}
		switch {
		case feasible && f.mean != nil:
			designs, values = append(designs, s.designs[j]), append(values, s.values(f.mean[j]))
		case feasible:
			designs, values = append(designs, s.designs[j]), append(values, run.Outputs[:len(s.Objectives)])
		}
	}
	return designs, values
}

// improvement returns nil while the runs all gave the same values.
func (s *scene) improvement(daring float64, scattered int) *improvement {
	if !slices.ContainsFunc(s.terms, func(e estimate) bool { return e.surrogate.Variance() > 0 }) {
		return nil
	}
	centres, found := s.found()
	switch {
	case len(found) == 0:
		centres = [][]float64{s.leader(s.designs, 0).design}
	case len(s.Objectives) == 1:
		ranked := order(len(found), func(a, b int) int { return cmp.Compare(found[a][0], found[b][0]) })
		centres = num.Pick(centres, append(ranked[:min(len(ranked), 4)], ranked[0], ranked[0]))
	default:
		best := front.Best(found)
		centres, found = num.Pick(centres, best), num.Pick(found, best)
	}
	random := s.random("candidates")
	c := &improvement{}
	c.candidates = append(s.scatter(scattered, random), s.around(centres, scattered, random)...)
	var reference []float64
	if len(s.Objectives) > 1 {
		reference = s.reference(append(s.promised(c.candidates, s.forecast(c.candidates)), found...))
	} else if len(s.terms)+len(s.barriers) > 1 {
		// The criterion's peak at a sharp constraint is too narrow to climb.
		c.candidates = append(c.candidates, s.descend(centres[0], 1.5, true))
	}
	c.worth = s.newWorth(found, reference, daring)
	return c
}

// promised returns the predicted objectives of the designs that are predicted to be feasible.
func (s *scene) promised(designs [][]float64, f forecast) (values [][]float64) {
	for j, standing := range s.standings(designs, f, 0) {
		if standing.violation == 0 {
			values = append(values, s.values(f.mean[j]))
		}
	}
	return values
}

func (c *improvement) Candidates() [][]float64 { return c.candidates }

func (c *improvement) Bounds() (low, high []float64) { return c.low, c.high }

func (c *improvement) Score(points [][]float64) []float64 {
	scores, f := make([]float64, len(points)), c.forecast(points)
	for j, point := range points {
		scores[j] = c.of(f.mean[j], f.sd[j], nil, nil) + c.learning(f.sd[j], nil)
		// The walls are the loop's to enforce, and the brink is not.
		if c.edge != nil {
			if excess, _ := c.barriers[len(c.barriers)-1](point); excess > 0 {
				scores[j] = math.Inf(-1)
			}
		}
	}
	return scores
}

// learning is the logarithm of the share of a design's doubt that one noisy run
// would remove, as in Huang's augmented improvement. It keeps the search from
// repeating what is already known. It adds its derivatives to bySD, unless that is nil.
func (c *improvement) learning(sd, bySD []float64) float64 {
	if !c.state.Stochastic {
		return 0
	}
	most, at := 0.0, 0
	for i, e := range c.terms {
		noise := math.Sqrt(e.surrogate.Noise())
		whole := math.Hypot(sd[i], noise)
		if share := sd[i] / whole * sd[i] / (whole + noise); share > most && (i < len(c.Objectives) || noise > 1e-3*e.spread) {
			most, at = share, i
		}
	}
	if noise := c.terms[at].surrogate.Noise(); bySD != nil {
		bySD[at] += math.Sqrt(noise) * sd[at] / math.Pow(sd[at]*sd[at]+noise, 1.5) / most
	}
	return math.Log(most)
}

// fenceWidth is the distance, in a barrier's usual size, over which it turns the ascent back.
const fenceWidth = 3e-4

func (c *improvement) Slope(point, gradient []float64) float64 {
	if c.ctx.Err() != nil {
		return math.NaN()
	}
	m := len(c.terms)
	table, meanSlopes, varianceSlopes := num.Zeros(4, m), make([][]float64, m), make([][]float64, m)
	mean, sd, byMean, bySD := table[0], table[1], table[2], table[3]
	for i, e := range c.terms {
		mean[i], sd[i], meanSlopes[i], varianceSlopes[i] = e.surrogate.PredictGradient(point)
		sd[i] = max(math.Sqrt(sd[i]), leastDoubt*e.spread)
	}
	value := c.of(mean, sd, byMean, bySD) + c.learning(sd, bySD)
	clear(gradient)
	for i, e := range c.terms {
		if floats.AddScaled(gradient, byMean[i], meanSlopes[i]); sd[i] > leastDoubt*e.spread {
			floats.AddScaled(gradient, bySD[i]/(2*sd[i]), varianceSlopes[i])
		}
	}
	for _, barrier := range c.barriers {
		excess, slope := barrier(point)
		if chance, pull := logChance(-excess/fenceWidth - 2); pull > 0 {
			outward := make([]float64, len(point))
			slope(outward)
			floats.AddScaled(gradient, -pull/fenceWidth, outward)
			value += chance
		}
	}
	return value
}

// Given takes the models' own means for the outputs of the runs under way.
func (c *improvement) Given(points [][]float64) (study.Criterion, error) {
	s, err := c.given(points)
	if err != nil {
		return nil, err
	}
	found := append(s.promised(points, s.forecast(points)), c.found...)
	reference := c.reference
	if reference == nil {
		reference = s.reference(found)
	}
	return &improvement{s.newWorth(found, reference, c.daring), c.candidates}, nil
}
