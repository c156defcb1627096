package cli

import (
	"fmt"
	"math"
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
	const shown = 16
	for _, support := range c.Optimal[:min(shown, len(c.Optimal))] {
		var values []string
		for _, name := range numbered(support.Inputs) {
			values = append(values, name+" = "+valueText(support.Inputs[name], 5))
		}
		fmt.Fprintf(b, "  %4.1f%% of the runs at %s\n", 100*support.Weight, strings.Join(values, ", "))
	}
	if len(c.Optimal) > shown {
		fmt.Fprintf(b, "  and %d more points, which --json lists\n", len(c.Optimal)-shown)
	}
}
