package main

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/goal"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

func simulationTable() {
	header("Problem, by Arnaud's and Jala's criterion", tallyHeader)
	rows(headline[:1], func(p problem) trial {
		t := byDefault(p)
		t.goal = bySimulation{t.goal.(goal.Quantile)}
		return t
	}, nil)
}

// bySimulation is the quantile goal with the older criterion of Arnaud and of
// Jala: the variance that the quantile keeps after the run, over conditional simulations.
type bySimulation struct{ goal.Quantile }

const (
	simulatedPoints = 1024
	simulatedPaths  = 40
	simulatedRuns   = 100
	simulatedValues = 5
)

func (g bySimulation) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	build := func() (study.Criterion, error) {
		surrogate, err := state.Hedge(ctx, 0)
		if err != nil {
			return nil, err
		}
		random := rng.New(state.Seed, "simulation", len(state.Runs))
		c := &remainingVariance{level: g.Levels[0], model: surrogate.Model}
		for _, u := range bench.Must(qmc.NewSobol(state.Space.Dim(), random)).Points(0, simulatedPoints) {
			c.points = append(c.points, state.Space.ToModel(nil, state.Space.FromUnit(u, u)))
		}
		c.posterior = c.model.At(c.points)
		c.paths = c.posterior.Simulate(random, simulatedPaths)
		return c, nil
	}
	return state.Choose(ctx, n, study.Plan{Criteria: []func() (study.Criterion, error){build}})
}

// remainingVariance scores only its own first points, at which its paths have values.
type remainingVariance struct {
	level         float64
	model         *kriging.Model
	points, paths [][]float64
	posterior     *kriging.Posterior
}

func (c *remainingVariance) Candidates() [][]float64 { return c.points[:simulatedRuns] }

func (c *remainingVariance) Given([][]float64) (study.Criterion, error) {
	return nil, errors.New("this criterion chooses one run at a time")
}

func (c *remainingVariance) Score(points [][]float64) []float64 {
	scores := num.Filled(len(points), math.Inf(-1))
	parallel.For(len(points), func(i int) {
		j := slices.IndexFunc(c.Candidates(), func(x []float64) bool { return floats.EqualApprox(x, points[i], 1e-12) })
		if j < 0 || c.posterior.Variance()[j] <= 0 {
			return
		}
		covariance, variance := c.posterior.Covariance(c.posterior.Subset([]int{j}))[0], c.posterior.Variance()[j]
		moved, quantiles, sum := make([]float64, len(c.points)), make([]float64, len(c.paths)), 0.0
		for k := range simulatedValues {
			output := c.posterior.Mean()[j] + math.Sqrt(variance)*special.NormalQuantile((float64(k)+0.5)/simulatedValues)
			for p, path := range c.paths {
				quantiles[p] = bench.Must(risk.Quantile(floats.AddScaledTo(moved, path, (output-path[j])/variance, covariance), c.level))
			}
			sum += stat.Variance(quantiles, nil)
		}
		scores[i] = -math.Log(sum)
	})
	return scores
}
