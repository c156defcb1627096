package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/studyfile"
)

func newRerun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun STUDY [RUN...]",
		Short: "Run a study's failed runs again, and print the answer",
		Args:  func(cmd *cobra.Command, args []string) error { return oneStudy(cmd, args[:min(1, len(args))]) },
	}
	flags := newStudyFlags(cmd).withParallel()
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var ids []int
		for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(args[1:], " "), ",", " ")) {
			id, err := strconv.Atoi(word)
			if err != nil {
				return badInput(fmt.Errorf("%q is not the number of a run", word))
			}
			ids = append(ids, id)
		}
		return driveStudy(cmd, args[0], flags, *asJSON, func(ctx context.Context, file *studyfile.Study, options campaign.Options) (campaign.Outcome, error) {
			return campaign.Rerun(ctx, file, options, ids)
		})
	}
	return cmd
}
