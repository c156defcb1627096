package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"example.com/sonde/study"
)

// writeCalibration writes nothing for nil.
func writeCalibration(b *strings.Builder, c *study.Calibration) {
	if c == nil {
		return
	}
	fmt.Fprintf(b, "Deviation of the runs around the formula: %.4g\n", c.Residual)
	if len(c.Parameters) > 0 {
		b.WriteString("Covariance:\n")
		w := tabwriter.NewWriter(b, 0, 0, 2, ' ', tabwriter.AlignRight)
		fmt.Fprintf(w, "\t%s\t\n", strings.Join(c.Parameters, "\t"))
		for i, row := range c.Covariance {
			fmt.Fprintf(w, "%s\t", c.Parameters[i])
			for _, value := range row {
				fmt.Fprintf(w, "%.4g\t", value)
			}
			fmt.Fprintln(w)
		}
		w.Flush()
	}
	if len(c.Optimal) == 0 {
		return
	}
	fmt.Fprintf(b, "D-efficiency of the runs: at least %.1f%%\nOptimal design:\n", math.Floor(1000*c.Efficiency)/10)
	for _, support := range c.Optimal {
		var values []string
		for _, name := range slices.Sorted(maps.Keys(support.Inputs)) {
			if number, ok := support.Inputs[name].(float64); ok {
				values = append(values, fmt.Sprintf("%s = %.5g", name, number))
			} else {
				values = append(values, fmt.Sprintf("%s = %v", name, support.Inputs[name]))
			}
		}
		fmt.Fprintf(b, "  %4.1f%% of the runs at %s\n", 100*support.Weight, strings.Join(values, ", "))
	}
}
