package optimise

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/boxopt"
	"example.com/sonde/internal/num"
	"example.com/sonde/study"
)

// A wall is a function of the design that is known without a run, and must not exceed 0.
type wall func(design []float64) float64

// risk returns the largest chance of failing that a run may have. An optimum
// often lies at the edge of a failing region, so the more of the chosen runs have
// failed, the nearer it is to the chance that no input avoids.
func (s *scene) risk() float64 {
	chosen, failed := 4.0, 0.0
	for _, run := range s.state.Runs {
		if run.Origin == study.Adaptive {
			if chosen++; run.Status == study.Failed {
				failed++
			}
		}
	}
	unavoidable := floats.Min(s.failures.Chances(s.designs))
	return unavoidable + (1-unavoidable)*max(0.05, 0.5-2*failed/chosen)
}

// walls returns the constraints on the chosen inputs, each divided by its usual size.
func (s *scene) walls() (walls []wall) {
	for i := range s.Walls {
		size := 0.0
		for _, run := range s.runs {
			if excess := math.Abs(s.Excess(&s.Walls[i], run.Inputs)); excess < math.Inf(1) {
				size += excess / float64(len(s.runs))
			}
		}
		walls = append(walls, func(design []float64) float64 {
			if excess := s.Excess(&s.Walls[i], s.state.Space.FromModel(design)) / cmp.Or(size, 1); !math.IsNaN(excess) {
				return excess
			}
			return 1e6
		})
	}
	return walls
}

// barriers are the walls, and the edge of the region where the simulator fails.
func (s *scene) barriers() []wall {
	if s.failures == nil {
		return s.walls()
	}
	// The first runs' random inputs stand for their law.
	draws, risk := s.designs[:1], s.risk()
	if s.Uncertain() {
		draws = s.designs[:min(len(s.designs), 12)]
	}
	return append(s.walls(), func(design []float64) float64 {
		return floats.Sum(s.failures.Chances(s.placed(design, draws)))/float64(len(draws)) - risk
	})
}

// placed returns copies of points with the design's chosen inputs.
func (s *scene) placed(design []float64, points [][]float64) [][]float64 {
	copies := num.Zeros(len(points), len(design))
	for j, point := range points {
		copy(copies[j], point)
	}
	s.place(design, copies)
	return copies
}

func (s *scene) place(design []float64, points [][]float64) {
	for _, point := range points {
		for _, k := range s.free {
			point[k] = design[k]
		}
	}
}

// differences returns f at a design, and writes its gradient by steps that stay in the box.
func (s *scene) differences(f func(design []float64) float64, design, gradient []float64, step float64) float64 {
	clear(gradient)
	value, moved := f(design), slices.Clone(design)
	for _, k := range s.free {
		h := math.Copysign(step, 0.5-design[k])
		moved[k] += h
		gradient[k], moved[k] = (f(moved)-value)/h, design[k]
	}
	return value
}

// A standing ranks a design by how far it is from feasible, then by its first objective.
type standing struct {
	design               []float64
	violation, objective float64
}

func compareStandings(a, b standing) int {
	return cmp.Or(cmp.Compare(a.violation, b.violation), cmp.Compare(a.objective, b.objective))
}

func (s *scene) standings(designs [][]float64, f forecast, caution float64) []standing {
	standings, barriers := make([]standing, len(designs)), s.barriers()
	for j, design := range designs {
		standings[j] = standing{design, s.violation(f.mean[j], f.sd[j], caution), f.mean[j][0]}
		for _, barrier := range barriers {
			standings[j].violation += max(0, barrier(design))
		}
	}
	return standings
}

func (s *scene) leader(designs [][]float64, caution float64) standing {
	return slices.MinFunc(s.standings(designs, s.forecast(designs), caution), compareStandings)
}

// settle returns the best design that descent from start leads to, with
// constraints that hold when caution deviations worse than predicted.
func (s *scene) settle(start []float64, caution float64) standing {
	designs := [][]float64{start, s.snap(s.descend(start, caution, false))}
	if s.discrete {
		rounded := append(s.around(designs[1:], 48, s.random("rounding")), designs[1])
		for j := range rounded {
			rounded[j] = s.snap(rounded[j])
		}
		designs = append(designs, s.leader(rounded, caution).design)
		for _, design := range designs {
			designs = append(designs, s.descend(design, caution, true))
		}
	}
	return s.leader(designs, caution)
}

// descend minimises the first objective's mean under the constraints and
// barriers, by an augmented Lagrangian. Labels never move.
func (s *scene) descend(start []float64, caution float64, holdDiscrete bool) []float64 {
	// slack is how far inside its limit a constraint is aimed, as a share of its spread.
	slack := 1e-7
	if s.Uncertain() {
		slack = 1e-4
	}
	low, high := slices.Clone(s.low), slices.Clone(s.high)
	for i, input := range s.state.Space.Inputs() {
		if first, end := s.state.Space.ModelRange(i); len(input.Labels) > 0 || holdDiscrete && input.Discrete() {
			copy(low[first:end], start[first:end])
			copy(high[first:end], start[first:end])
		}
	}
	constraints, barriers := s.terms[len(s.Objectives):], s.barriers()
	n := len(constraints) + len(barriers)
	margins, multipliers, slope := make([]float64, n), make([]float64, n), make([]float64, len(start))
	excess := func(j int, design []float64) float64 {
		if j >= len(constraints) {
			return s.differences(barriers[j-len(constraints)], design, slope, 1e-6) + slack
		}
		e := constraints[j]
		value := e.slope(design, slope)
		floats.Scale(1/e.spread, slope)
		return (value-e.limit)/e.spread + margins[j] + slack
	}
	penalty, design := 30.0, start
	lagrangian := func(design, gradient []float64) float64 {
		value := s.terms[0].slope(design, gradient) / s.terms[0].spread
		floats.Scale(1/s.terms[0].spread, gradient)
		for j := range n {
			if pull := multipliers[j] + penalty*excess(j, design); pull > 0 {
				value += pull * pull / (2 * penalty)
				floats.AddScaled(gradient, pull, slope)
			}
		}
		return value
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
			value := excess(j, design)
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
