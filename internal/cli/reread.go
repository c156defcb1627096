package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
)

func newReread() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "reread STUDY",
		Short: "Read the outputs again from the runs' folders, without simulating",
		Args:  oneStudy,
	}
	flags := newStudyFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, options, err := flags.load(args[0])
		if err != nil {
			return err
		}
		r, err := campaign.Reread(cmd.Context(), file, options)
		if err != nil {
			return studyError(err)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), r)
		}
		if r.Kept > 0 {
			printWarnings(cmd, []string{fmt.Sprintf("runs left as they were, for lack of files to read: %d", r.Kept)})
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Read %d runs again: %d have other outputs, %d no longer fail, %d now fail\n%s\n",
			r.Read, r.Changed, r.Recovered, r.Spoilt, countsText(r.Runs))
		return err
	}
	return cmd
}
