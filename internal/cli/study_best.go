package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"example.com/sonde/study"
)

// writeBest writes an optimum as a list, and a Pareto set as a table.
func writeBest(b *strings.Builder, answer study.Answer) {
	if len(answer.Best) == 0 {
		return
	}
	first := answer.Best[0]
	inputs, outputs := numbered(first.Inputs), numbered(first.Outputs)
	// An objective may be an input itself.
	outputs = slices.DeleteFunc(outputs, func(name string) bool { return first.Inputs[name] != nil })
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	defer w.Flush()
	if answer.Goal == "pareto" || len(answer.Best) > 1 {
		predicted := map[bool]string{true: ", with predicted outputs"}[first.Predicted]
		fmt.Fprintf(b, "Pareto set of %d%s:\n", len(answer.Best), predicted)
		fmt.Fprintf(w, "  run\t%s\n", strings.Join(slices.Concat(inputs, outputs), "\t"))
		for _, best := range answer.Best {
			fmt.Fprintf(w, "  %d", best.Run)
			for _, name := range inputs {
				fmt.Fprintf(w, "\t%s", valueText(best.Inputs[name], 6))
			}
			for _, name := range outputs {
				fmt.Fprintf(w, "\t%s", valueText(best.Outputs[name], 6))
			}
			fmt.Fprintln(w)
		}
		return
	}
	if first.Predicted {
		// The results above give its outputs.
		b.WriteString("Best predicted inputs:\n")
		outputs = nil
	} else {
		fmt.Fprintf(b, "Best: run %d\n", first.Run)
	}
	// Every digit is shown, since an optimum often lies on a constraint that rounding would cross.
	for _, name := range inputs {
		fmt.Fprintf(w, "  %s\t= %s\n", name, valueText(first.Inputs[name], -1))
	}
	for _, name := range outputs {
		fmt.Fprintf(w, "  %s\t= %s\n", name, valueText(first.Outputs[name], -1))
	}
}

func valueText(value any, digits int) string {
	if number, ok := value.(float64); ok {
		return strconv.FormatFloat(number, 'g', digits, 64)
	}
	return fmt.Sprint(value)
}

// numbered sorts a map's names, with x2 before x10.
func numbered[T any](values map[string]T) []string {
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		const digits = "0123456789"
		return cmp.Or(cmp.Compare(strings.TrimRight(a, digits), strings.TrimRight(b, digits)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
}
