package cli

import (
	"io"
	"math"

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
			salvaged, problem := patiently(cmd, "reading the runs", func() (*campaign.Snapshot, error) { return campaign.Salvage(cmd.Context(), args[0], *dir) })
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
		bar := newProgress(cmd, "writing")
		defer bar.Clear()
		return exportOf(snapshot).Write(cmd.Context(), cmd.OutOrStdout(), bar.Show)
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

func exportOf(snapshot *campaign.Snapshot) table.Export {
	runs := snapshot.Records
	e := table.Export{
		Rows:   len(runs),
		Run:    func(row int) float64 { return float64(runs[row].ID) },
		Status: func(row int) string { return string(runs[row].Status) },
		Origin: func(row int) string { return string(runs[row].Origin) },
		Others: []table.Column{
			{Name: "seed", Number: func(row int) float64 { return float64(runs[row].Seed) }},
			{Name: "attempts", Number: func(row int) float64 { return float64(runs[row].Attempt) }},
			{Name: "reason", Text: func(row int) string { return runs[row].Reason }},
		},
	}
	for i, input := range snapshot.Inputs {
		column := table.Column{Name: input.Name, Number: func(row int) float64 { return runs[row].Inputs[i] }}
		if input.Labels != nil {
			column.Number, column.Text = nil, func(row int) string {
				if value := runs[row].Inputs[i]; !math.IsNaN(value) {
					return input.Labels[int(value)]
				}
				return ""
			}
		}
		if input.Role == campaign.Varying {
			e.Inputs = append(e.Inputs, column)
		} else {
			e.Derived = append(e.Derived, column)
		}
	}
	for i, output := range snapshot.Outputs {
		e.Outputs = append(e.Outputs, table.Column{Name: output.Name, Number: func(row int) float64 {
			if runs[row].Status != study.Done {
				return math.NaN()
			}
			return runs[row].Outputs[i]
		}})
	}
	return e
}
