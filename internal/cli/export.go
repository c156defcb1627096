package cli

import (
	"cmp"
	"context"
	"io"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

func newExport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export STUDY",
		Short: "Write a study's runs as CSV",
		Args:  oneStudy,
	}
	dir := dirFlag(cmd)
	attempts := cmd.Flags().Bool("attempts", false, "list the attempts that were given up for another, in place of the runs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		snapshot, err := openStudy(cmd, args[0], *dir)
		if err != nil {
			// A slip in the study file must not keep anyone from their runs.
			salvaged, problem := campaign.Salvage(cmd.Context(), args[0], *dir)
			if snapshot = salvaged; problem != nil {
				return err
			}
			printWarnings(cmd, []string{err.Error() + "; these are the runs as they were stored"})
		}
		if snapshot.Edited() != nil {
			printWarnings(cmd, []string{"the simulator has been edited; these are the runs of the earlier one"})
		}
		if *attempts {
			return writeAttempts(cmd.OutOrStdout(), snapshot)
		}
		return writeExport(cmd.Context(), cmd.OutOrStdout(), snapshot)
	}
	return cmd
}

func writeAttempts(out io.Writer, snapshot *campaign.Snapshot) error {
	w := table.NewWriter(out, []string{"run", "attempt", "ended", "reason"})
	for _, attempt := range snapshot.Abandoned {
		w.Number(float64(attempt.Run), float64(attempt.Number))
		w.Text(attempt.Ended, attempt.Reason)
		_ = w.EndRow() // Flush reports it again.
	}
	return w.Flush()
}

// writeValue adds a cell with a number, or with the text that it stands for.
func writeValue(w *table.Writer, labels []string, value float64) {
	if labels == nil || math.IsNaN(value) {
		w.Number(value)
	} else {
		w.Text(labels[int(value)])
	}
}

func writeExport(ctx context.Context, out io.Writer, snapshot *campaign.Snapshot) error {
	header := table.Export{Others: []string{"seed", "attempts", "reason"}}
	var varying, derived []int
	for i, input := range snapshot.Inputs {
		if input.Role == campaign.Varying {
			header.Inputs, varying = append(header.Inputs, input.Name), append(varying, i)
		} else {
			header.Derived, derived = append(header.Derived, input.Name), append(derived, i)
		}
	}
	for _, output := range snapshot.Outputs {
		header.Outputs = append(header.Outputs, output.Name)
	}
	w := table.NewExportWriter(out, header)
	order := slices.Concat(varying, derived)
	for _, run := range snapshot.Records {
		w.Number(float64(run.ID))
		w.Text(string(run.Status), string(run.Origin))
		for _, i := range order {
			writeValue(w, snapshot.Inputs[i].Labels, run.Inputs[i])
		}
		for i := range snapshot.Outputs {
			if run.Status == study.Done {
				w.Number(run.Outputs[i])
			} else {
				w.Text("")
			}
		}
		w.Number(float64(run.Seed), float64(run.Attempt))
		w.Text(run.Reason)
		if err := cmp.Or(w.EndRow(), ctx.Err()); err != nil {
			return err
		}
	}
	return w.Flush()
}
