package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/campaign"
	"example.com/sonde/internal/studyfile"
)

func newRun() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run STUDY",
		Short: "Run a study or resume it, and print the answer",
		Args:  oneStudy,
	}
	flags := newStudyFlags(cmd).withPlan().withParallel()
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return driveStudy(cmd, args[0], flags, *asJSON, campaign.Run)
	}
	return cmd
}

// driveStudy shows the progress of a call that makes runs, and then its answer.
func driveStudy(cmd *cobra.Command, path string, flags *studyFlags, asJSON bool, drive func(context.Context, *studyfile.Study, campaign.Options) (campaign.Outcome, error)) error {
	file, options, err := flags.load(path)
	if err != nil {
		return err
	}
	outcome, err := drive(cmd.Context(), file, options)
	flags.progress.clear()
	if err != nil {
		if cmd.Context().Err() != nil {
			flags.progress.Note("the finished runs are kept, and 'sonde run' with the same options resumes the study")
		}
		return studyError(err)
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), withEstimateWarnings(outcome.Answer))
	}
	return printAnswer(cmd, outcome.Answer, outcome.Budget)
}

// studyFlags are those of the commands that change a study's state.
type studyFlags struct {
	cmd      *cobra.Command
	options  campaign.Options
	dir      *string
	budget   int
	seed     uint64
	progress *runProgress
}

func newStudyFlags(cmd *cobra.Command) *studyFlags {
	f := &studyFlags{cmd: cmd, dir: dirFlag(cmd)}
	cmd.Flags().BoolVar(&f.options.KeepRuns, "keep-runs", false, "go on with the runs so far, although the simulator was edited")
	return f
}

// withPlan adds the flags of a command that chooses runs.
func (f *studyFlags) withPlan() *studyFlags {
	flags := f.cmd.Flags()
	flags.IntVar(&f.budget, "budget", 0, "runs in all, those already made included (default: the study file's)")
	flags.Uint64Var(&f.seed, "seed", 0, "the seed of every random choice (default: the study file's)")
	flags.BoolVar(&f.options.Restart, "restart", false, "set the runs so far aside, and begin anew")
	f.cmd.MarkFlagsMutuallyExclusive("restart", "keep-runs")
	return f
}

func (f *studyFlags) withParallel() *studyFlags {
	f.cmd.Flags().IntVar(&f.options.Parallel, "parallel", 0, "runs at a time (default: the study file's)")
	return f
}

// load checks the flags and reads the study file.
func (f *studyFlags) load(path string) (*studyfile.Study, campaign.Options, error) {
	flags, options := f.cmd.Flags(), f.options
	if err := studyfile.CheckParallel(options.Parallel); err != nil && flags.Changed("parallel") {
		return nil, options, badInput(fmt.Errorf("--parallel %w", err))
	}
	if flags.Changed("budget") {
		options.Budget = &f.budget
	}
	if flags.Changed("seed") {
		options.Seed = &f.seed
	}
	f.progress = newRunProgress(f.cmd)
	options.Dir, options.Observer = *f.dir, f.progress
	file, err := loadStudy(f.cmd, path)
	if err != nil {
		return nil, options, err
	}
	if err := file.CheckBudget(f.budget); err != nil {
		return nil, options, badInput(fmt.Errorf("--budget %w", err))
	}
	return file, options, nil
}
