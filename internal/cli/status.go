package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/store"
	"example.com/sonde/study"
)

func newStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status STUDY",
		Short: "Show a study's progress and its answer so far, also while it runs",
		Args:  oneStudy,
	}
	dir, asJSON := dirFlag(cmd), cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		snapshot, err := openStudy(cmd, args[0], *dir)
		if err != nil {
			return err
		}
		answer, err := patiently(cmd, "computing the answer", func() (study.Answer, error) { return snapshot.Latest(cmd.Context()) })
		if err != nil {
			return studyError(err)
		}
		switch {
		case snapshot.Running:
			answer.Notes = append(answer.Notes, "the study is running")
		case snapshot.File.ByHand() && answer.Runs.Pending > 0:
			answer.Notes = append(answer.Notes, "'sonde tell' takes the results of the pending runs, and 'sonde ask --pending' lists them")
		case snapshot.File.ByHand() && len(snapshot.Records) == 0:
			answer.Notes = append(answer.Notes, "the study has not begun; 'sonde ask' gives its first runs")
		case len(snapshot.Records) == 0:
			answer.Notes = append(answer.Notes, "the study has not begun; 'sonde run' starts it")
		case answer.Runs.Pending > 0:
			answer.Notes = append(answer.Notes, "no driver is at work; 'sonde run' finishes the pending runs and goes on")
		}
		if i := slices.IndexFunc(snapshot.Records, func(r store.Record) bool { return r.Status == study.Failed }); i >= 0 {
			first := &snapshot.Records[i]
			answer.Notes = append(answer.Notes, failureText(first.ID, first.Reason, snapshot.Folder(first)))
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), withEstimateWarnings(answer))
		}
		return printAnswer(cmd, answer, snapshot.Budget)
	}
	return cmd
}

func failureText(id int, reason, folder string) string {
	if folder != "" {
		reason += " (in " + folder + ")"
	}
	return fmt.Sprintf("run %d failed: %s", id, reason)
}
