package explore

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/design"
	"example.com/sonde/internal/num"
	"example.com/sonde/study"
)

// largestBlueprint is the budget up to which a study has a Blueprint.
const largestBlueprint = 1000

// A Blueprint is a maximin Latin hypercube for the whole budget. Runs chosen one
// at a time are spaced less evenly than runs chosen together, so on a response
// that is alike everywhere they would lose to it. Its methods accept nil.
type Blueprint struct {
	// inputs are physical values, and points their model coordinates. Every leading part is well spread.
	inputs, points [][]float64
}

// NewBlueprint returns nil if the study's runs began in another way, as they do
// after an import or a change of budget.
func NewBlueprint(ctx context.Context, state *study.State) (*Blueprint, error) {
	if state.Planned > largestBlueprint || float64(2*state.Planned) > state.Space.Count() || len(state.Runs) > 0 && state.Runs[0].Origin != study.Initial {
		return nil, nil
	}
	type key struct{}
	b := study.Memo[Blueprint](state, key{})
	if b.inputs == nil {
		// On a lattice a wave in one input can look like a slow response to the others,
		// and fool leave-one-out too. In a plane a lattice is dense, and far the most even.
		d := state.Space.Dim()
		unit, err := design.MaximinLHS(ctx, design.Request{N: state.Planned, Dim: d, Seed: state.Seed, Effort: 0.1, Aperiodic: d > 2})
		if err != nil {
			return nil, err
		}
		for _, u := range herd(unit) {
			x := state.Space.FromDesign(u, 1)
			b.inputs, b.points = append(b.inputs, x), append(b.points, state.Space.ToModel(nil, x))
		}
	}
	if first := min(len(state.Runs), state.Initial, len(b.points)); 2*(len(b.points)-len(b.left(state))) < first {
		return nil, nil
	}
	return b, nil
}

// Inputs returns the physical values of the runs, in their order.
func (b *Blueprint) Inputs() [][]float64 {
	if b == nil {
		return nil
	}
	return b.inputs
}

// left returns the points that no run has taken.
func (b *Blueprint) left(state *study.State) [][]float64 {
	if b == nil {
		return nil
	}
	taken := make([][]float64, len(state.Runs))
	for i, run := range state.Runs {
		taken[i] = state.Space.ToModel(nil, run.Inputs)
	}
	return without(b.points, taken)
}

// without allows for the rounding of a run's inputs by the format in a template.
func without(points, taken [][]float64) [][]float64 {
	return slices.DeleteFunc(slices.Clone(points), func(point []float64) bool {
		return num.Gap(point, taken) < 2.5e-5*float64(len(point))
	})
}

// herd orders points by kernel herding: each next one lies where those before
// it fall furthest short of the density of them all.
func herd(points [][]float64) [][]float64 {
	n, width := len(points), 0.05*float64(len(points[0]))
	kernel := func(i, j int) float64 { return math.Exp(-num.SquaredDistance(points[i], points[j]) / width) }
	wanted, placed, shortfall := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := range n {
		for j := range n {
			wanted[i] += kernel(i, j) / float64(n)
		}
	}
	ordered := make([][]float64, n)
	for count := range ordered {
		next := floats.MaxIdx(floats.AddScaledTo(shortfall, wanted, -1/float64(count+1), placed))
		ordered[count], wanted[next] = points[next], math.Inf(-1)
		for j := range n {
			placed[j] += kernel(next, j)
		}
	}
	return ordered
}
