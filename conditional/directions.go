package conditional

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/sonde/internal/series"
)

// An output that depends on a sum of inputs needs a great many products of them, but
// few functions of the sum. So a series may have such sums as further inputs.
const (
	// Directions are sought on between so many runs, and when so many products are in the series.
	fewestForDirections, mostForDirections = 500, 10_000
	productsForDirections                  = 20
	// directionShare is the least share of the products' squared slope along a direction.
	directionShare = 0.3
)

// locate prepares points for the surface's series.
func (s *surface) locate(columns [][]float64) *series.Points {
	return s.basis.Locate(s.withSums(columns))
}

// withSums returns the inputs' columns, and one for each direction.
func (s *surface) withSums(columns [][]float64) [][]float64 {
	all := slices.Clip(columns)
	for _, direction := range s.directions {
		sums := make([]float64, len(columns[0]))
		for k, c := range s.frame {
			for i := 0; direction[k] != 0 && i < len(sums); i++ {
				sums[i] += direction[k] * c.at(columns[c.input][i])
			}
		}
		all = append(all, sums)
	}
	return all
}

// setDirections gives the surface a basis with the given sums, and returns the runs' points in it.
func (s *surface) setDirections(directions, columns [][]float64, unordered []bool) *series.Points {
	s.directions = directions
	all := s.withSums(columns)
	s.basis = series.NewBasis(all, slices.Concat(unordered, make([]bool, len(directions))))
	return s.basis.Locate(all)
}

// findDirections gives the surface those along which a first fit's products change most,
// if it has many, and returns the runs' points. A fit with the sums then sharpens them.
func (s *surface) findDirections(ctx context.Context, w *workshop, y []float64) *series.Points {
	n := min(len(y), mostForDirections)
	if n < fewestForDirections || len(w.columns) < 2 {
		return w.points
	}
	trial, columns, points := *s, sliceColumns(w.columns, 0, n), w.points.Slice(0, n)
	for round := range 3 {
		l := (&fit{series: trial.basis.NewModel(0), logScale: trial.basis.NewModel(0)}).on(points, y[:n])
		l.fitLocation(ctx, series.Huber, 6, 6)
		joint := l.series.Joint(len(columns))
		if round == 0 && joint.Len() < productsForDirections {
			return w.points
		}
		directions := trial.steepest(joint, sliceColumns(columns, 0, fewestForDirections))
		if directions == nil {
			break
		}
		points = trial.setDirections(directions, columns, w.options.Unordered)
	}
	if trial.directions == nil {
		return w.points
	}
	return s.setDirections(trial.directions, w.columns, w.options.Unordered)
}

// steepest returns the leading eigenvectors of the mean outer product of a function's
// gradient over some points, but for those that are close to one input alone.
func (s *surface) steepest(f *series.Model, columns [][]float64) (directions [][]float64) {
	const step = 0.05
	slopes, here := mat.NewDense(len(s.frame), len(columns[0]), nil), f.At(s.locate(columns))
	for k, c := range s.frame {
		if c.choice || math.IsInf(c.unit, 0) {
			continue
		}
		moved := slices.Clone(columns)
		moved[c.input] = slices.Clone(columns[c.input])
		floats.AddConst(step*c.unit, moved[c.input])
		floats.SubTo(slopes.RawRowView(k), f.At(s.locate(moved)), here)
	}
	var outer mat.SymDense
	var eigen mat.EigenSym
	var vectors mat.Dense
	if outer.SymOuterK(1, slopes); !eigen.Factorize(&outer, true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	for k, value := range eigen.Values(nil) {
		if direction := mat.Col(nil, k, &vectors); value > directionShare*outer.Trace() && floats.Norm(direction, math.Inf(1)) < 0.97 {
			directions = append(directions, direction)
		}
	}
	return directions
}

// overInputs moves the directions' importance to the inputs that they sum.
func (s *surface) overInputs(importance []float64) []float64 {
	inputs := len(importance) - len(s.directions)
	for i, direction := range s.directions {
		for k, c := range s.frame {
			importance[c.input] += importance[inputs+i] * direction[k] * direction[k]
		}
	}
	return importance[:inputs]
}
