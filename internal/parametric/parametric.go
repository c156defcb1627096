// Package parametric shows why a parametric model does not explore. It chooses
// runs of one response with three such models, with kriging and with a committee.
package parametric

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/rbf"
	"example.com/sonde/kriging"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

const (
	// Initial is the number of space-filling runs with which every case starts.
	Initial = 7
	// MaxRuns is the most runs of a comparison.
	MaxRuns = 200
	// Formula spells Response.
	Formula = "sin(8 x) + exp(-((x - 0.62) / 0.04)^2)"
)

// Response is the function to learn, for x from 0 to 1: a wave with a narrow bump.
func Response(x float64) float64 { return math.Sin(8*x) + gaussian((x-0.62)/0.04) }

// Grid returns the inputs that can be run. With a grid, it is plain when two runs are at one point.
func Grid() []float64 {
	grid := make([]float64, 201)
	for i := range grid {
		grid[i] = float64(i) / 200
	}
	return grid
}

// Case is what one way of choosing runs did.
type Case struct {
	Name string `json:"name"`
	// Parametric says that the runs are D-optimal for a formula.
	Parametric bool `json:"parametric"`
	// Runs are the inputs, in their order.
	Runs []float64 `json:"runs"`
	// Distinct counts the points run, and Late those first run in the second half of the study.
	Distinct int `json:"distinct_points"`
	Late     int `json:"new_in_second_half"`
	// Predictions are the final model's, on the Grid. Error is their RMSE over the response's deviation.
	Predictions []float64 `json:"-"`
	Error       float64   `json:"error"`
}

// A predictor returns a case's final model on the grid, given its runs and its goal's answer.
type predictor func(runs []float64, answer study.Answer) ([]float64, error)

// CheckRuns refuses a number of runs that Compare does not take.
func CheckRuns(runs int) error {
	if runs < 2*Initial || runs > MaxRuns {
		return fmt.Errorf("the comparison takes from %d to %d runs, not %d", 2*Initial, MaxRuns, runs)
	}
	return nil
}

// Compare makes so many runs, which CheckRuns must accept, in each way. progress, if set, is told what share of them is done.
func Compare(ctx context.Context, runs int, seed uint64, progress func(done float64)) ([]Case, error) {
	fixed := goal.Calibrate{Gradient: fixedBumps, Parameters: []goal.Parameter{{Name: "a"}, {Name: "b"}, {Name: "c"}, {Name: "d"}, {Name: "e"}}}
	universal := goal.Calibrate{Gradient: dense, Parameters: []goal.Parameter{
		{Name: "shift", Start: 0.5, Max: 2}, {Name: "frequency", Start: 3, Min: 0.5, Max: 10},
		{Name: "level", Start: 2}, {Name: "width", Start: 0.5, Min: 0.1, Max: 3},
	}}
	var cases []Case
	ways := []struct {
		name    string
		goal    study.Goal
		predict predictor
	}{
		{"Gaussians on 5 fixed centres", fixed, atEstimate(fixed)},
		{"Gaussians, a centre on each new point", growingBumps{}, func(runs []float64, _ study.Answer) ([]float64, error) {
			f, err := throughRuns(runs)
			return apply(f, Grid()), err
		}},
		{"dense family of 4 parameters", universal, atEstimate(universal)},
		{"kriging variance", goal.Explore{Criterion: "variance"}, func(runs []float64, _ study.Answer) ([]float64, error) {
			model, err := kriging.Fit(ctx, points(runs), apply(Response, runs), kriging.Options{PlugIn: true})
			if err != nil {
				return nil, err
			}
			return model.Mean(points(Grid())), nil
		}},
		{"committee", goal.Explore{Criterion: "committee"}, func(runs []float64, _ study.Answer) ([]float64, error) {
			fit, err := rbf.New(ctx, points(runs), apply(Response, runs), false)
			if err != nil {
				return nil, err
			}
			return fit.Predict(points(Grid())), nil
		}},
	}
	for i, way := range ways {
		c, err := play(ctx, way.goal, way.predict, runs, seed)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", way.name, err)
		}
		c.Name = way.name
		if cases = append(cases, c); progress != nil {
			progress(float64(i+1) / float64(len(ways)))
		}
	}
	return cases, nil
}

func play(ctx context.Context, g study.Goal, predict predictor, runs int, seed uint64) (c Case, err error) {
	law, err := dist.Values(Grid(), nil)
	if err != nil {
		return c, err
	}
	inputs, err := space.New(space.Input{Name: "x", Law: law})
	if err != nil {
		return c, err
	}
	_, explores := g.(goal.Explore)
	// The theory of D-optimality takes runs to be noisy, so it may repeat them.
	c.Parametric = !explores
	config := study.Config{Space: inputs, Goal: g, Budget: runs, Initial: Initial, Seed: seed, Stochastic: c.Parametric}
	answer, err := study.Solve(ctx, config, study.Func(func(x []float64) float64 {
		c.Runs = append(c.Runs, x[0])
		return Response(x[0])
	}))
	if err != nil {
		return c, err
	}
	if c.Predictions, err = predict(c.Runs, answer); err != nil {
		return c, err
	}
	truth := apply(Response, Grid())
	c.Distinct = len(distinct(c.Runs))
	c.Late = c.Distinct - len(distinct(c.Runs[:runs/2]))
	c.Error = floats.Distance(c.Predictions, truth, 2) / math.Sqrt(float64(len(truth))) / stat.PopStdDev(truth, nil)
	return c, nil
}

func atEstimate(g goal.Calibrate) predictor {
	return func(_ []float64, answer study.Answer) ([]float64, error) {
		var theta []float64
		for _, result := range answer.Results {
			theta = append(theta, result.Value)
		}
		return apply(func(x float64) float64 { return g.Gradient([]float64{x}, theta, make([]float64, len(theta))) }, Grid()), nil
	}
}

func distinct(values []float64) []float64 {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func points(values []float64) [][]float64 { return slices.Collect(slices.Chunk(values, 1)) }

func apply(f func(float64) float64, values []float64) []float64 {
	results := make([]float64, len(values))
	for i, value := range values {
		results[i] = f(value)
	}
	return results
}
