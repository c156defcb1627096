package cli

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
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
	cmd.Flags().Lookup("budget").Usage = "runs in all, those already made included (default: the last one used, or the study file's)"
	n := cmd.Flags().IntP("runs", "n", 1, "the number of runs")
	pending := cmd.Flags().Bool("pending", false, "write the runs that still wait for their results, and choose none")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	for _, other := range []string{"runs", "budget", "seed", "restart", "keep-runs"} {
		cmd.MarkFlagsMutuallyExclusive("pending", other)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *n < 1 || *n > campaign.MaxByHand {
			return badInput(fmt.Errorf("-n must be from 1 to %d, not %d", campaign.MaxByHand, *n))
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
			return write(cmd, snapshot.File, slices.DeleteFunc(snapshot.Records, func(r store.Record) bool { return r.Status != study.Pending }))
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
		return write(cmd, file, asked.Runs)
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

func writeAsked(cmd *cobra.Command, file *studyfile.Study, runs []store.Record) error {
	names := []string{"run"}
	for _, input := range file.Inputs {
		names = append(names, input.Name)
	}
	if file.Stochastic {
		names = append(names, "seed")
	}
	bar := newProgress(cmd, "writing")
	defer bar.Clear()
	w := table.NewWriter(cmd.OutOrStdout(), names)
	err := w.Rows(cmd.Context(), len(runs), bar.Show, func(w *table.Writer, row int) {
		run := &runs[row]
		w.Number(float64(run.ID))
		for i, value := range run.Inputs {
			writeValue(w, file.Inputs[i].Labels, value)
		}
		if file.Stochastic {
			w.Number(float64(run.Seed))
		}
	})
	if err != nil {
		return err
	}
	return w.Flush()
}

// writeAskedJSON writes a run at a time, and so never holds them all as text.
func writeAskedJSON(cmd *cobra.Command, file *studyfile.Study, runs []store.Record) error {
	type asked struct {
		Run    int            `json:"run"`
		Inputs map[string]any `json:"inputs"`
		Seed   uint64         `json:"seed"`
	}
	bar, out := newProgress(cmd, "writing"), bufio.NewWriter(cmd.OutOrStdout())
	defer bar.Clear()
	fmt.Fprint(out, "{\n  \"runs\": [")
	separator, end := "\n    ", "]\n}\n"
	for i, run := range runs {
		text, err := json.MarshalIndent(asked{run.ID, inputsJSON(file, run.Inputs), run.Seed}, "    ", "  ")
		if err = cmp.Or(err, cmd.Context().Err()); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s%s", separator, text)
		separator, end = ",\n    ", "\n  ]\n}\n"
		bar.Show(float64(i) / float64(len(runs)))
	}
	fmt.Fprint(out, end)
	return out.Flush()
}
