package explore

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

// quadrature returns n nodes of the input law, with weights that fall from 1
// to nothing where the simulator is as likely to fail as to work.
func quadrature(ctx context.Context, state *study.State, n int, random *rand.Rand) (nodes [][]float64, weights []float64, err error) {
	failures, err := state.Failures(ctx)
	if err != nil {
		return nil, nil, err
	}
	nodes = domain.New(state.Space).Sample(n, random)
	weights = failures.Chances(nodes)
	for j, chance := range weights {
		weights[j] = max(1-2*chance, 1e-9)
	}
	return nodes, weights, nil
}

// squaredSlopes turn variances on a warp's scale, at the given values, into the output's units.
func squaredSlopes(warp study.Warp, values []float64) []float64 {
	const step = 1e-4
	slopes := make([]float64, len(values))
	for j, v := range values {
		slopes[j] = 1
		if warp != (study.Warp{}) {
			slope := (warp.Inverse(v+step) - warp.Inverse(v-step)) / (2 * step)
			slopes[j] = slope * slope
		}
	}
	return slopes
}

// prominences weigh the places where the output, given on a warp's scale, stands out from a plain. They draw
// runs to a feature before any miss shows it to be rough. Where the outputs spread evenly they are all 1.
func prominences(warp study.Warp, values []float64) []float64 {
	// normalMedian is the median of a normal value's squared distance from its centre, in variances.
	const normalMedian = 0.455
	median := func(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	centre, weights := warp.Inverse(median(values)), make([]float64, len(values))
	for j, v := range values {
		weights[j] = math.Abs(warp.Inverse(v) - centre)
	}
	floats.Scale(math.Sqrt(float64(len(values)))/max(floats.Norm(weights, 2), 1e-300), weights)
	floats.Mul(weights, weights)
	floats.Scale(max(0, 1-2*median(weights)/normalMedian), weights)
	floats.AddConst(1, weights)
	return weights
}

// missRatios returns each run's squared leave-one-out error over its variance.
func missRatios(model *kriging.Model) []float64 {
	_, y := model.Runs()
	ratios, variances := model.LeaveOneOut()
	for i, mean := range ratios {
		ratios[i] = (y[i] - mean) * (y[i] - mean) / max(variances[i], 1e-16*model.Variance())
	}
	return ratios
}

// localScales returns, at each point, the ratio of the true squared error to the
// kriging variance. Kriging takes the response to be equally rough everywhere;
// the leave-one-out errors of the runs nearby tell how rough it is there.
func localScales(model *kriging.Model, points [][]float64) []float64 {
	// floor is the share of the overall scale that every place keeps, since the runs may have missed something there.
	const floor = 0.02
	x, _ := model.Runs()
	ratios, units, column := missRatios(model), model.Ranges(), make([]float64, len(x))
	// Nearness is halfway between the model's and the plain one, as roughness can vary along an input of long range.
	for k, r := range units {
		for i, run := range x {
			column[i] = run[k]
		}
		units[k] = r
		if width := floats.Max(column) - floats.Min(column); width > 0 {
			units[k] = math.Sqrt(r) * math.Sqrt(width)
		}
	}
	for _, run := range x {
		floats.Div(run, units)
	}
	overall, scales := stat.Mean(ratios, nil), make([]float64, len(points))
	parallel.Chunks(len(points), 256, func(lo, hi int) {
		point := make([]float64, len(units))
		for j := lo; j < hi; j++ {
			floats.DivTo(point, points[j], units)
			var sum, total float64
			for i, run := range x {
				near := 1 / (num.SquaredDistance(point, run) + 1e-20)
				weight := near * near * near
				sum, total = sum+weight*ratios[i], total+weight
			}
			scales[j] = (1-floor)*sum/total + floor*overall
		}
	})
	return scales
}
