package design_test

import (
	"context"
	"fmt"
	"math"

	"example.com/sonde/design"
)

func ExampleMaximinLHS() {
	points, err := design.MaximinLHS(context.Background(), design.Request{N: 10, Dim: 2, Seed: 1})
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
