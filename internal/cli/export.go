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
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		snapshot, err := openStudy(cmd, args[0], *dir)
		if err != nil {
			return err
		}
		if snapshot.Edited() != nil {
			printWarnings(cmd, []string{"the simulator has been edited; these are the runs of the earlier one"})
		}
		return writeExport(cmd.Context(), cmd.OutOrStdout(), snapshot)
	}
	return cmd
}

func writeExport(ctx context.Context, out io.Writer, snapshot *campaign.Snapshot) error {
	header := table.Export{Others: []string{"seed", "reason"}}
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
			if value := run.Inputs[i]; snapshot.Inputs[i].Labels == nil || math.IsNaN(value) {
				w.Number(value)
			} else {
				w.Text(snapshot.Inputs[i].Text(value))
			}
		}
		for i := range snapshot.Outputs {
			if run.Status == study.Done {
				w.Number(run.Outputs[i])
			} else {
				w.Text("")
			}
		}
		w.Number(float64(run.Seed))
		w.Text(run.Reason)
		if err := cmp.Or(w.EndRow(), ctx.Err()); err != nil {
			return err
		}
	}
	return w.Flush()
}
