package cli

import (
	"github.com/spf13/cobra"

	"example.com/sonde/internal/studyfile"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print a JSON Schema of the study file, for editors",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return printJSON(cmd.OutOrStdout(), studyfile.Schema()) },
	}
}
