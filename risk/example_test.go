package risk_test

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"example.com/sonde/risk"
)

func ExampleMeasure() {
	var values []float64
	for i := 1.0; i <= 20; i++ {
		values = append(values, i*i)
	}
	estimates, err := risk.Measure(values, risk.Options{Levels: []float64{0.8}, Bregman: []risk.Generator{risk.Geometric}})
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range estimates {
		fmt.Printf("%s %.1f, at least %.1f\n", e.Measure, e.Value, e.Low)
	}
	// Output:
	// quantile 256.0, at least 144.0
	// superquantile 343.5, at least 276.1
	// geometric 341.0, at least 274.0
}

func ExampleStream() {
	stream, err := risk.NewStream(risk.Options{Levels: []float64{0.95}})
	if err != nil {
		log.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500_000 {
		stream.Add(random.NormFloat64())
	}
	estimates, err := stream.Estimates()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.1f %.1f\n", estimates[0].Value, estimates[1].Value)
	// Output: 1.6 2.1
}

func ExampleGenerator() {
	cosh := risk.Generator{Name: "cosh", Gamma: math.Cosh, H: math.Sinh, Inverse: math.Asinh}
	values := []float64{-1, 0, 1, 2, 3}
	mean, _ := cosh.Mean(values)
	tail, _ := cosh.Superquantile(values, 0.6, risk.Upper)
	fmt.Printf("%.3f %.3f %.3f\n", mean, tail, cosh.Divergence(1, 0))
	// Output: 1.729 2.619 0.543
}
