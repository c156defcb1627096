package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/parametric"
)

func newDemo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo [parametric]",
		Short: "Show why a parametric model does not explore",
		Long: "Learns " + parametric.Formula + " on [0, 1] in five ways: with D-optimal runs for three\n" +
			"parametric models, with the kriging variance and with a committee. It prints how many\n" +
			"distinct points each visits, and the error of its final model.",
		ValidArgs: []string{"parametric"},
		Args:      cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs),
	}
	runs := cmd.Flags().Int("runs", 40, "the number of runs of each way")
	seed := cmd.Flags().Uint64("seed", 1, "the seed of every random choice")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := parametric.CheckRuns(*runs); err != nil {
			return badInput(err)
		}
		cases, err := await(cmd, "comparing", func(tell func(float64)) ([]parametric.Case, error) {
			return parametric.Compare(cmd.Context(), *runs, *seed, tell)
		})
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"response": parametric.Formula, "cases": cases})
		}
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		fmt.Fprintf(w, "%d runs of %s, of which the first %d fill [0, 1].\n\n", *runs, parametric.Formula, parametric.Initial)
		fmt.Fprintln(w, "Model\tDistinct points\tNew in 2nd half\tRMSE/sd\tRuns from 0 to 1")
		for _, c := range cases {
			fmt.Fprintf(w, "%s\t%d\t%d\t%.2g\t%s\n", c.Name, c.Distinct, c.Late, c.Error, tally(c.Runs))
		}
		fmt.Fprint(w, "\nA formula of p parameters has a best design on at most p(p+1)/2 points, so its runs\n"+
			"return to the same few, and it never learns that it is wrong in between. Kriging and\n"+
			"the committee doubt wherever no run has been, so their runs go everywhere.\n")
		return w.Flush()
	}
	return cmd
}

// tally shows how many values fall in each of 32 equal parts of [0, 1].
func tally(values []float64) string {
	const marks = ".123456789+"
	var counts [32]int
	for _, value := range values {
		counts[min(int(value*float64(len(counts))), len(counts)-1)]++
	}
	var b strings.Builder
	for _, count := range counts {
		b.WriteByte(marks[min(count, len(marks)-1)])
	}
	return b.String()
}
