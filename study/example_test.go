package study_test

import (
	"context"
	"fmt"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/space"
	"example.com/sonde/study"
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
