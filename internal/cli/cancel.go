package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
)

func newCancel() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel STUDY",
		Short: "End the jobs that a stopped driver left running, on Slurm or here",
		Args:  oneStudy,
	}
	dir, asJSON := dirFlag(cmd), cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := loadStudy(cmd, args[0])
		if err != nil {
			return err
		}
		cancelled, err := campaign.Cancel(cmd.Context(), file, campaign.Options{Dir: *dir, Observer: newRunProgress(cmd)})
		if err != nil {
			return studyError(err)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]int{"cancelled": cancelled})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Jobs cancelled: %d. Finished runs are kept, and 'sonde run' makes the others.\n", cancelled)
		return err
	}
	return cmd
}
