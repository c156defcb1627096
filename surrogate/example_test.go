package surrogate_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"math"

	"example.com/sonde/kriging"
	"example.com/sonde/surrogate"
)

func Example() {
	runs := surrogate.Table{
		Inputs:  []surrogate.Input{{Name: "load"}, {Name: "metal", Labels: []string{"steel", "brass"}}},
		Outputs: []surrogate.Column{{Name: "sag"}},
	}
	for i := range 20 {
		load, metal := 1+float64(i)/4, float64(i%2)
		runs.Points = append(runs.Points, []float64{load, metal})
		runs.Outputs[0].Values = append(runs.Outputs[0].Values, math.Sqrt(load)*(1+metal))
	}
	model, err := surrogate.Fit(context.Background(), runs, kriging.Options{})
	if err != nil {
		log.Fatal(err)
	}

	var file bytes.Buffer
	if err := model.Save(&file); err != nil {
		log.Fatal(err)
	}
	if model, err = surrogate.Load(context.Background(), &file); err != nil {
		log.Fatal(err)
	}
	const brass = 1 // the index of its label
	points := [][]float64{{4, brass}, {9, brass}}
	fmt.Printf("%.2f %v\n", model.Mean(0, points)[0], model.Extrapolates(points))
	// Output: 4.00 [false true]
}
