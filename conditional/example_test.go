package conditional_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"example.com/sonde/conditional"
	"example.com/sonde/risk"
)

// simulate runs 10x + (1 + x)·U once at each of n inputs. Its 90% quantile is 0.9 + 10.9x.
func simulate(n int) (x [][]float64, y []float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for range n {
		input := random.Float64()
		x, y = append(x, []float64{input}), append(y, 10*input+(1+input)*random.Float64())
	}
	return x, y
}

func Example() {
	ctx := context.Background()
	x, y := simulate(2000)
	model, err := conditional.Fit(ctx, x, y, conditional.Options{})
	if err != nil {
		log.Fatal(err)
	}
	result, err := model.At(ctx, [][]float64{{0.1}, {0.8}, {3}}, risk.Options{Levels: []float64{0.9}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Describe())
	fmt.Printf("%.1f %.1f %v\n", result.Values[0][0].Value, result.Values[1][0].Value, result.Far)
	// Output:
	// location-scale, with the tail of all 2000 residuals
	// 2.0 9.6 [false false true]
}

func ExampleStream() {
	ctx := context.Background()
	stream, err := conditional.NewStream([][]float64{{0.1}}, risk.Options{Levels: []float64{0.9}}, conditional.Options{})
	if err != nil {
		log.Fatal(err)
	}
	x, y := simulate(50_000)
	for lo := 0; lo < len(y); lo += 1000 {
		if err := stream.Add(ctx, x[lo:lo+1000], y[lo:lo+1000]); err != nil {
			log.Fatal(err)
		}
	}
	result, err := stream.Result(ctx)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.0f\n", result.Measures[0].Name, result.Values[0][0].Value)
	// Output: quantile 2
}
