package design_test

import (
	"context"
	"fmt"
	"math"

	"example.com/sonde/design"
)

func ExampleMaximinLHS() {
	points, err := design.MaximinLHS(context.Background(), design.Request{N: 10, Dim: 2, Seed: 1, Effort: 0.02})
	if err != nil {
		panic(err)
	}
	closest := math.Inf(1)
	for i, a := range points {
		for _, b := range points[:i] {
			closest = min(closest, math.Hypot(a[0]-b[0], a[1]-b[1]))
		}
	}
	fmt.Printf("%d points, at least %.4f apart\n", len(points), closest)
	// Output: 10 points, at least 0.3162 apart
}

func ExampleDOptimalWeights() {
	request := design.Request{Dim: 1}
	quadratic, err := design.Polynomial(2, request)
	if err != nil {
		panic(err)
	}
	optimum, err := design.DOptimalWeights(context.Background(), quadratic, request)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v with weights %.3f, 27 det M = %.3f\n", optimum.Points, optimum.Weights, 27*math.Exp(optimum.LogDet))
	// Output: [[0] [0.5] [1]] with weights [0.333 0.333 0.333], 27 det M = 4.000
}
