package cli

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

func newAsk() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ask STUDY",
		Short: "Choose runs for you to make, and write their inputs as CSV",
		Long: "Choose runs for you to make, and write their inputs as CSV. 'sonde tell' takes their results.\n" +
			"Each call gives new runs. When the study wants no more, only the header is written.",
		Args: oneStudy,
	}
	flags := newStudyFlags(cmd).withPlan()
	n := cmd.Flags().IntP("runs", "n", 1, "the number of runs")
	pending := cmd.Flags().Bool("pending", false, "write the runs that still wait for their results, and choose none")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	for _, other := range []string{"runs", "budget", "seed", "restart", "keep-runs"} {
		cmd.MarkFlagsMutuallyExclusive("pending", other)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *n < 1 || *n > studyfile.MaxBudget {
			return badInput(fmt.Errorf("-n must be from 1 to %d, not %d", studyfile.MaxBudget, *n))
		}
		write := writeAsked
		if *asJSON {
			write = writeAskedJSON
		}
		if *pending {
			snapshot, err := openStudy(cmd, args[0], *flags.dir)
			if err != nil {
				return err
			}
			if err := snapshot.Edited(); err != nil {
				return studyError(err)
			}
			return write(cmd.OutOrStdout(), snapshot.File, slices.DeleteFunc(snapshot.Records, func(r store.Record) bool { return r.Status != study.Pending }))
		}
		file, options, err := flags.load(args[0])
		if err != nil {
			return err
		}
		asked, err := campaign.Ask(cmd.Context(), file, options, *n)
		if err != nil {
			return studyError(err)
		}
		if len(asked.Runs) < *n {
			flags.progress.Note(whyNoMore(asked))
		}
		return write(cmd.OutOrStdout(), file, asked.Runs)
	}
	return cmd
}

func whyNoMore(asked campaign.Asked) string {
	switch waiting := asked.Counts.Pending - len(asked.Runs); {
	case asked.Remaining == 0 && waiting > 0:
		return fmt.Sprintf("the budget allows no more runs; %d earlier ones wait for their results, and --pending lists them", waiting)
	case asked.Remaining == 0:
		return "the budget allows no more runs"
	case asked.Counts.Pending > 0:
		return "the study wants no more runs until it has the results of the pending ones"
	}
	return "the study needs no more runs"
}

func writeAsked(out io.Writer, file *studyfile.Study, runs []store.Record) error {
	names := []string{"run"}
	for _, input := range file.Inputs {
		names = append(names, input.Name)
	}
	if file.Stochastic {
		names = append(names, "seed")
	}
	w := table.NewWriter(out, names)
	for _, run := range runs {
		w.Number(float64(run.ID))
		for i, input := range file.Inputs {
			writeValue(w, input.Labels, run.Inputs[i])
		}
		if file.Stochastic {
			w.Number(float64(run.Seed))
		}
		_ = w.EndRow() // Flush reports it again.
	}
	return w.Flush()
}

func writeAskedJSON(out io.Writer, file *studyfile.Study, runs []store.Record) error {
	type asked struct {
		Run    int            `json:"run"`
		Inputs map[string]any `json:"inputs"`
		Seed   uint64         `json:"seed"`
	}
	list := make([]asked, len(runs))
	for i, run := range runs {
		list[i] = asked{run.ID, inputsJSON(file, run.Inputs), run.Seed}
	}
	return printJSON(out, map[string]any{"runs": list})
}
