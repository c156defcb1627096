package study_test

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// The 99% quantile of a Go function, from 20 calls of it.
func Example() {
	load, _ := dist.LogNormal(1000, 150)
	area, _ := dist.LogNormal(10, 0.5)
	inputs, _ := space.New(space.Input{Name: "load", Law: load}, space.Input{Name: "area", Law: area})
	stress := func(x []float64) float64 { return x[0] / x[1] }

	config := study.Config{Space: inputs, Goal: goal.Quantile{Levels: []float64{0.99}}, Budget: 20}
	answer, err := study.Solve(context.Background(), config, study.Func(stress))
	if err != nil {
		panic(err)
	}
	q := answer.Results[0]
	fmt.Printf("%.0f, from %.0f to %.0f\n", q.Value, q.Low, q.High)
	// Output: 143, from 143 to 143
}

// average is a goal of one's own: the mean of the output over runs that fill the space.
type average struct{}

func (average) Check(study.Config) error { return nil }

func (average) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	return state.Choose(ctx, n, study.Plan{})
}

func (average) Assess(_ context.Context, state *study.State) (study.Answer, error) {
	answer := study.Answer{Goal: "average"}
	if _, y := state.Finished(0); len(y) > 0 {
		answer.Results = []risk.Estimate{{Measure: "mean", Output: state.Outputs[0], Value: stat.Mean(y, nil)}}
	}
	return answer, nil
}

func ExampleGoal() {
	config := study.Config{Space: testfunc.Cube(2), Goal: average{}, Budget: 20, Initial: 20}
	answer, err := study.Solve(context.Background(), config, study.Func(func(x []float64) float64 { return x[0] + x[1] }))
	if err != nil {
		panic(err)
	}
	fmt.Printf("%.1f\n", answer.Results[0].Value)
	// Output: 1.0
}
