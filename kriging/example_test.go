package kriging_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"example.com/sonde/kriging"
)

func Example() {
	var x [][]float64
	var y []float64
	for i := range 12 {
		x, y = append(x, []float64{float64(i) / 2}), append(y, math.Sin(float64(i)/2))
	}
	model, err := kriging.Fit(context.Background(), x, y, kriging.Options{})
	if err != nil {
		log.Fatal(err)
	}
	mean, variance := model.Predict([][]float64{{1.25}})
	fmt.Printf("%s kernel: %.4f, sure to 0.001: %t\n", model.Kernel(), mean[0], math.Sqrt(variance[0]) < 0.001)
	// Output: gaussian kernel: 0.9490, sure to 0.001: true
}
