package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
)

// A standing ranks a design by how far it is from feasible, then by its first objective.
type standing struct {
	design               []float64
	violation, objective float64
}

func compareStandings(a, b standing) int {
	return cmp.Or(cmp.Compare(a.violation, b.violation), cmp.Compare(a.objective, b.objective))
}

func (s *scene) standings(designs [][]float64, f forecast, caution float64) []standing {
	standings := make([]standing, len(designs))
	for j, design := range designs {
		standings[j] = standing{design, s.violation(f.mean[j], f.sd[j], caution) + s.trespass(design), f.mean[j][0]}
	}
	return standings
}

// trespass sums by how much a design is beyond the barriers.
func (s *scene) trespass(design []float64) (sum float64) {
	for _, barrier := range s.barriers {
		excess, _ := barrier(design)
		sum += max(0, excess)
	}
	return sum
}

func (s *scene) leader(designs [][]float64, caution float64) standing {
	return slices.MinFunc(s.standings(designs, s.forecast(designs), caution), compareStandings)
}

// settle returns the best design that descent from start leads to, with
// constraints that hold when caution deviations worse than predicted.
func (s *scene) settle(start []float64, caution float64) standing {
	designs := [][]float64{start, s.snap(s.descend(start, caution, false))}
	if s.discrete {
		rounded := s.snapped(append(s.around(designs[1:], 48, s.random("rounding")), designs[1]))
		designs = append(designs, s.leader(rounded, caution).design)
		for _, design := range designs {
			designs = append(designs, s.descend(design, caution, true))
		}
	}
	return s.leader(designs, caution)
}

// descend minimises the first objective's mean under the constraints and
// barriers, by an augmented Lagrangian.
func (s *scene) descend(start []float64, caution float64, holdDiscrete bool) []float64 {
	// slack is how far inside its limit a constraint is aimed, as a share of its spread.
	slack := 1e-7
	if s.Uncertain() {
		slack = 1e-4
	}
	low, high := s.box(start, holdDiscrete)
	constraints := s.terms[len(s.Objectives):]
	n := len(constraints) + len(s.barriers)
	margins, multipliers, outward := make([]float64, n), make([]float64, n), make([]float64, len(start))
	excess := func(j int, design []float64) (value, unit float64, slope func([]float64)) {
		if j >= len(constraints) {
			value, slope = s.barriers[j-len(constraints)](design)
			return value + slack, 1, slope
		}
		e := constraints[j]
		value, slope = e.mean(design)
		return (value-e.limit)/e.spread + margins[j] + slack, e.spread, slope
	}
	penalty, design := 30.0, start
	lagrangian := func(design, gradient []float64) float64 {
		if s.ctx.Err() != nil {
			return math.Inf(1)
		}
		sum, slope := s.terms[0].mean(design)
		slope(gradient)
		floats.Scale(1/s.terms[0].spread, gradient)
		sum /= s.terms[0].spread
		for j := range n {
			value, unit, slope := excess(j, design)
			if pull := multipliers[j] + penalty*value; pull > 0 {
				slope(outward)
				floats.AddScaled(gradient, pull/unit, outward)
				sum += pull * pull / (2 * penalty)
			}
		}
		return sum
	}
	doubts := make([]float64, n)
	for round := 0; round < 10 && s.ctx.Err() == nil; round++ {
		for j, e := range constraints {
			_, sd := e.laws([][]float64{design})
			doubts[j] = sd[0] / e.spread
			margins[j] = (caution + 0.1) * doubts[j]
		}
		settled := round > 0
		for j := 0; j < n && round > 0; j++ {
			value, _, _ := excess(j, design)
			settled = settled && math.Abs(max(value, -multipliers[j]/penalty)) < slack+0.1*doubts[j]
			multipliers[j] = max(0, multipliers[j]+penalty*value)
		}
		if settled {
			break
		}
		if round > 0 {
			penalty *= 3
		}
		options := boxopt.Options{MaxEvaluations: 15 + 3*len(s.free), FirstStep: 1 / penalty, MaxStep: 0.3, ValueTolerance: 1e-3 * slack}
		design = boxopt.Minimize(lagrangian, design, low, high, options).X
	}
	return design
}
