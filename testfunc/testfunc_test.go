package testfunc_test

import (
	"fmt"
	"slices"

	"example.com/sonde/testfunc"
)

func Example() {
	centre := slices.Repeat([]float64{0.5}, 8)
	fmt.Printf("%.8f %.8f %.8f\n", testfunc.Branin(centre), testfunc.Hartmann4(centre), testfunc.Ackley(centre))
	fmt.Printf("%.4f\n", testfunc.Borehole(centre))
	fmt.Printf("%.5f\n", testfunc.Hartmann6([]float64{0.20169, 0.150011, 0.476874, 0.275332, 0.311652, 0.6573}))
	// Output:
	// 24.12996441 -2.36542529 4.25365403
	// 70.8729
	// -3.32237
}
