package explore

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
)

// Accuracy is how well a surrogate predicts a new run.
type Accuracy struct {
	// Squares is the mean squared error, and Variance that of the output.
	Squares, Variance float64
}

// Q2 is the share of the output's variance that the surrogate predicts.
func (a Accuracy) Q2() float64 { return 1 - a.Squares/a.Variance }

// RMSE is the root of the mean squared error.
func (a Accuracy) RMSE() float64 { return math.Sqrt(a.Squares) }

// Quality holds two estimates of a surrogate's accuracy.
type Quality struct {
	// LeaveOneOut predicts each run from the others.
	LeaveOneOut Accuracy
	// Integrated averages over the input law the kriging variance, scaled to the errors seen nearby.
	Integrated Accuracy
	// Noise is the part of Integrated's squared error that no number of runs takes away.
	Noise float64
	// Doubt, unless empty, says why leave-one-out is a poor guide.
	Doubt string
}

// LeaveOneOut returns that accuracy in the output's units, and the largest share of its error that one run makes.
func LeaveOneOut(surrogate *study.Surrogate) (accuracy Accuracy, largest float64) {
	_, y := surrogate.Runs()
	squares, _ := surrogate.LeaveOneOut()
	for i, mean := range squares {
		y[i] = surrogate.Warp.Inverse(y[i])
		squares[i] = math.Pow(y[i]-surrogate.Warp.Inverse(mean), 2)
	}
	return Accuracy{stat.Mean(squares, nil), stat.PopVariance(y, nil)}, floats.Max(squares) / floats.Sum(squares)
}

// Judge estimates the accuracy of the surrogate of an output that has varied.
func Judge(ctx context.Context, state *study.State, output int, surrogate *study.Surrogate) (q Quality, err error) {
	nodes, weights, err := quadrature(ctx, state, 4096, rng.New(state.Seed, "quality", 0))
	if err != nil {
		return q, err
	}
	surprise, err := surprise(ctx, state, output)
	if err != nil {
		return q, err
	}
	means, squares := surrogate.Predict(nodes)
	slopes := squaredSlopes(surrogate.Warp, means)
	for j, scale := range localScales(surrogate.Model, nodes) {
		means[j], squares[j] = surrogate.Warp.Inverse(means[j]), squares[j]*slopes[j]*scale*surprise
	}
	q.Noise = surrogate.Noise() * stat.Mean(slopes, weights)
	q.Integrated.Squares = stat.Mean(squares, weights) + q.Noise
	q.Integrated.Variance = stat.PopVariance(means, weights) + q.Integrated.Squares

	var largest float64
	q.LeaveOneOut, largest = LeaveOneOut(surrogate)
	ratio := math.Sqrt((1 - q.Integrated.Q2()) / (1 - q.LeaveOneOut.Q2()))
	switch n := surrogate.Len(); {
	case n < FewestTrusted(state) && float64(n) < state.Space.Count():
		q.Doubt = fmt.Sprintf("%d runs are too few for %d inputs, and the model may fit them by chance", n, state.Space.Dim())
	case max(1-q.Integrated.Q2(), 1-q.LeaveOneOut.Q2()) < 1e-8:
	case ratio > 2 && surprise > 2:
		q.Doubt = "the latest runs missed their predictions by more than it led to expect, so the error is likely larger"
	case ratio > 2:
		q.Doubt = "the runs do not cover the input law evenly, so the error is likely larger"
	case ratio < 0.5:
		q.Doubt = "the runs stand where the output is hardest to predict, and leaving one out opens a wide hole, so the error is likely smaller"
	case largest > 0.6:
		q.Doubt = fmt.Sprintf("one run makes %.0f%% of its squared error, so the output may have more such features that no run has met", 100*largest)
	}
	return q, nil
}

// FewestTrusted is the number of runs below which no estimate of the accuracy can be trusted.
func FewestTrusted(state *study.State) int { return 12 + 4*state.Space.ModelDim() }

// surprise is the factor, from 1 to 4, by which the latest runs missed what a
// model of the earlier ones expected. Leave-one-out flatters a model, whose
// kernel and ranges were chosen on the very runs that it leaves out.
func surprise(ctx context.Context, state *study.State, output int) (float64, error) {
	latest := min(max(2, state.Counts.Done/6), 50)
	x, y := state.Finished(output)
	x, y = x[len(x)-latest:], y[len(y)-latest:]
	earlier, err := state.Earlier(state.Counts.Done-latest).Surrogate(ctx, output)
	if err != nil || earlier.Variance() == 0 || earlier.Len() < 3 {
		return 1, err
	}
	means, variances := earlier.Predict(x)
	var seen, expected float64
	for i, scale := range localScales(earlier.Model, x) {
		seen += math.Pow(earlier.Warp.Forward(y[i])-means[i], 2)
		expected += scale*variances[i] + study.Nugget(earlier.Model)
	}
	// A far larger factor tells of a mistake that the model has since seen and mended.
	return min(max(1, seen/expected), 4), nil
}
