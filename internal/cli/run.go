package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/studyfile"
)

func newRun() *cobra.Command {
	var options campaign.Options
	cmd := &cobra.Command{
		Use:   "run STUDY",
		Short: "Run a study or resume it, and print the answer",
		Args:  oneStudy,
	}
	flags, dir := cmd.Flags(), dirFlag(cmd)
	budget := flags.Int("budget", 0, "runs in all, those already made included (default: the study file's)")
	seed := flags.Uint64("seed", 0, "the seed of every random choice (default: the study file's)")
	flags.IntVar(&options.Parallel, "parallel", 0, "runs at a time (default: the study file's)")
	flags.BoolVar(&options.Restart, "restart", false, "set the runs so far aside, and begin anew")
	flags.BoolVar(&options.KeepRuns, "keep-runs", false, "go on with the runs so far, although the simulator was edited")
	asJSON := flags.Bool("json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("restart", "keep-runs")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := studyfile.CheckBudget(*budget); err != nil {
			return badInput(fmt.Errorf("--budget %w", err))
		}
		if err := studyfile.CheckParallel(options.Parallel); err != nil && flags.Changed("parallel") {
			return badInput(fmt.Errorf("--parallel %w", err))
		}
		file, err := loadStudy(cmd, args[0])
		if err != nil {
			return err
		}
		if !flags.Changed("budget") {
			budget = &file.Budget
		}
		if flags.Changed("seed") {
			options.Seed = seed
		}
		progress := newRunProgress(cmd.ErrOrStderr())
		options.Dir, options.Budget, options.Observer = *dir, budget, progress
		answer, err := campaign.Run(cmd.Context(), file, options)
		progress.clear()
		if err != nil {
			if cmd.Context().Err() != nil {
				progress.Note("the finished runs are kept, and the same command resumes the study")
			}
			return studyError(err)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), answer)
		}
		return printAnswer(cmd, answer, *budget)
	}
	return cmd
}
