package explore

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
	"example.com/sonde/surrogate"
)

// mostJudged bounds the runs of a judged surrogate, which only an import can pass.
const mostJudged = 4 * study.MaxChosen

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
	// Best and Worst bound the true accuracy. Worst's error is infinite if the runs cannot bound it.
	Best, Worst Accuracy
	// Doubt, unless empty, says why leave-one-out is a poor guide.
	Doubt string
}

// leaveOneOut returns the accuracy of some predictions of y, and the largest share of its error that one run makes.
func leaveOneOut(y, predictions []float64) (accuracy Accuracy, largest float64) {
	squares := floats.SubTo(make([]float64, len(y)), y, predictions)
	floats.Mul(squares, squares)
	return Accuracy{stat.Mean(squares, nil), stat.PopVariance(y, nil)}, floats.Max(squares) / floats.Sum(squares)
}

// Glance returns the leave-one-out Q² of the model that chooses the runs, which costs little.
func Glance(ctx context.Context, state *study.State, output int) (float64, error) {
	model, err := state.Surrogate(ctx, output)
	if err != nil {
		return 0, err
	}
	_, y := model.Runs()
	means, _ := model.LeaveOneOut()
	for i := range y {
		y[i], means[i] = model.Warp.Inverse(y[i]), model.Warp.Inverse(means[i])
	}
	accuracy, _ := leaveOneOut(y, means)
	return accuracy.Q2(), nil
}

// Judge estimates the accuracy of the surrogate that a user gets from so many of
// the first runs that are done: that of package surrogate. The output must have varied.
func Judge(ctx context.Context, state *study.State, output, runs int) (Quality, error) {
	type (
		key     struct{ output int }
		verdict struct {
			y      []float64
			failed int
			Quality
		}
	)
	var (
		x [][]float64
		y []float64
	)
	done, stride := 0, 1+(runs-1)/mostJudged
	for _, run := range state.Runs {
		if run.Status != study.Done {
			continue
		}
		if done < runs && done%stride == 0 {
			x, y = append(x, run.Inputs), append(y, run.Outputs[output])
		}
		done++
	}
	kept := study.Memo[verdict](state, key{output})
	if !slices.Equal(kept.y, y) || kept.failed != state.Counts.Failed {
		q, err := judge(ctx, state, x, y)
		if err != nil {
			return q, err
		}
		*kept = verdict{y, state.Counts.Failed, q}
	}
	return kept.Quality, nil
}

func judge(ctx context.Context, state *study.State, x [][]float64, y []float64) (q Quality, err error) {
	var options kriging.Options
	if state.Stochastic {
		options.Noise = kriging.EstimateNoise
	}
	table := surrogate.Table{Points: x, Outputs: []surrogate.Column{{Values: y}}}
	for _, input := range state.Space.Inputs() {
		table.Inputs = append(table.Inputs, surrogate.Input{Name: input.Name, Labels: input.Labels})
	}
	fitted, err := surrogate.Fit(ctx, table, options)
	if err != nil {
		return q, err
	}
	nodes, weights, err := quadrature(ctx, state, 4096, rng.New(state.Seed, "quality", 0))
	if err != nil {
		return q, err
	}
	for j, node := range nodes {
		nodes[j] = state.Space.FromModel(node)
	}
	model, nodes := fitted.Outputs[0].Kriging, fitted.Coordinates(nodes)
	predictions, _, err := model.CrossValidate(ctx, nil)
	if err != nil {
		return q, err
	}
	var largest float64
	q.LeaveOneOut, largest = leaveOneOut(y, predictions)
	// Leave-one-out flatters a model whose parameters were chosen on the very runs that it leaves out.
	flattery := 1.0
	if heldOut, measured := model.HeldOutError(); measured && q.LeaveOneOut.Squares > 0 {
		flattery = max(1, heldOut*heldOut/q.LeaveOneOut.Squares)
	}
	var means, squares []float64
	for part := range slices.Chunk(nodes, 768) {
		if err := ctx.Err(); err != nil {
			return q, err
		}
		mean, variance := model.Predict(part)
		means, squares = append(means, mean...), append(squares, variance...)
	}
	floats.Mul(squares, localScales(model, nodes))
	q.Noise = min(model.Noise(), q.LeaveOneOut.Squares)
	q.Integrated.Squares = flattery*stat.Mean(squares, weights) + q.Noise
	q.Integrated.Variance = stat.PopVariance(means, weights) + q.Integrated.Squares
	q.bound(len(y))
	switch ratio := math.Sqrt((1 - q.Integrated.Q2()) / (1 - q.LeaveOneOut.Q2())); {
	case len(y) < FewestTrusted(state) && float64(len(y)) < state.Space.Count():
		q.Doubt = fmt.Sprintf("with %d inputs it takes %d runs to rule out a fit by chance", state.Space.Dim(), FewestTrusted(state))
		q.Worst.Squares = math.Inf(1)
	case max(1-q.Integrated.Q2(), 1-q.LeaveOneOut.Q2()) < 1e-8:
	case ratio > 10:
		q.Doubt = "the runs do not cover the input law, and much of it is left to extrapolation"
		q.Worst.Squares = math.Inf(1)
	case flattery > 4 && ratio > 1, flattery > 2 && ratio > 2:
		q.Doubt = "runs that the model's parameters have not seen are predicted far worse"
	case ratio > 2:
		q.Doubt = "the runs do not cover the input law evenly"
	case ratio < 0.5:
		q.Doubt = "the runs stand where the output is hardest to predict, and leaving one out opens a wide hole"
	case largest > 0.6:
		q.Doubt = fmt.Sprintf("one run makes %.0f%% of its squared error, so the output may have more such features that no run has met", 100*largest)
		q.Worst.Squares = math.Inf(1)
	}
	return q, nil
}

// bound lets the error be half that of the better estimate, or twice that of the worse. Noise is known more surely.
func (q *Quality) bound(runs int) {
	variance, slack := q.Integrated.Variance, 1+3*math.Sqrt(2/float64(runs))
	a, b := q.Integrated.Squares-q.Noise, max((1-q.LeaveOneOut.Q2())*variance-q.Noise, 0)
	q.Best = Accuracy{q.Noise/slack + min(a, b)/4, variance}
	q.Worst = Accuracy{q.Noise*slack + 4*max(a, b), variance}
}

// FewestTrusted is the number of runs below which no estimate of the accuracy can be trusted.
func FewestTrusted(state *study.State) int { return 12 + 4*state.Space.ModelDim() }
