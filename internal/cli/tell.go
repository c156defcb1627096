package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
)

func newTell() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tell STUDY TABLE",
		Short: "Record the results of runs that 'sonde ask' gave you",
		Long: "Record the results of runs that 'sonde ask' gave you. The table has the column run and one for each output.\n" +
			"Rows may come in any order, in part, and twice. Write failed in place of the outputs of a run that failed.",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("give a study file and a table, as in '%s study.toml results.csv'", cmd.CommandPath())
			}
			return nil
		},
	}
	flags, layout := newStudyFlags(cmd), tableFlags(cmd)
	_ = cmd.Flags().MarkHidden("skip-missing") // Rows without outputs are always left pending.
	replace := cmd.Flags().Bool("replace", false, "let the table's results replace others that were told before")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, options, err := flags.load(args[0])
		if err != nil {
			return err
		}
		reader, err := openTable(cmd, args[1], *layout)
		if err != nil {
			return err
		}
		defer reader.Close()
		t, err := campaign.Tell(cmd.Context(), file, options, reader, *replace)
		if err != nil {
			return studyError(err)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), t)
		}
		printWarnings(cmd, t.Warnings)
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Told: %d done, %d failed, %d known already, %d without outputs\n%s\n",
			t.Told.Done, t.Told.Failed, t.Told.Known, t.Told.Empty, countsText(t.Runs))
		return err
	}
	return cmd
}
