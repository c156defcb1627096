package campaign

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/studyfile"
)

// Trial is one run at the median of every input. It is no part of the study.
type Trial struct {
	Inputs, Outputs []float64
	// Failure is why there are no Outputs.
	Failure error
	// Folder, Commands and Env are empty if no job ran.
	Folder        string
	Commands, Env []string
	Elapsed       time.Duration
	// Placeholders are the values that the templates took.
	Placeholders []float64
}

// Try makes a trial run. Its folder, in the study's state, replaces that of the last trial.
func Try(ctx context.Context, file *studyfile.Study, dir string) (*Trial, error) {
	inputs, err := file.Expand(file.Space.FromUnit(nil, slices.Repeat([]float64{0.5}, file.Space.Dim())))
	if err != nil {
		return nil, InputError{err}
	}
	trial := &Trial{Inputs: inputs, Failure: file.Undefined(inputs)}
	if trial.Failure != nil {
		return trial, nil
	}
	if file.ByHand() {
		return trial, nil
	}
	if file.Simulator == nil {
		trial.Outputs, trial.Failure = file.Results("", inputs)
		return trial, nil
	}

	const root, key = "check", "trial"
	state := stateOf(file, dir)
	lock, err := state.lock(ctx, "check.lock", "check")
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	jobs, err := newRunner(file, state.path(root))
	if err != nil {
		return nil, err
	}
	// A check that was killed may have left its job running.
	if err := jobs.Cancel(ctx, []string{key}); err != nil {
		return nil, err
	}
	trial.Folder = state.path(root, key)
	if err := os.RemoveAll(trial.Folder); err != nil {
		return nil, err
	}
	trial.Placeholders = studyfile.Placeholders(inputs, 1, 1)
	job, start := newJob(file, key, trial.Placeholders), time.Now()
	report, err := runOne(ctx, jobs, job)
	if err != nil {
		return nil, err
	}
	trial.Commands, trial.Env, trial.Elapsed = job.Commands, job.Env, time.Since(start)
	trial.Outputs, trial.Failure = results(file, trial.Folder, inputs, report)
	return trial, nil
}

func runOne(ctx context.Context, jobs runner.Runner, job runner.Job) (runner.Report, error) {
	if err := jobs.Submit(ctx, []runner.Job{job}); err != nil {
		return runner.Report{}, err
	}
	for keys := []string{job.Key}; ; {
		select {
		case <-jobs.Wake():
		case <-ctx.Done():
			return runner.Report{}, errors.Join(ctx.Err(), jobs.Cancel(context.WithoutCancel(ctx), keys))
		}
		switch reports, err := jobs.Poll(ctx, keys); {
		case err != nil:
			return runner.Report{}, err
		case reports[0].State == runner.Ended:
			return reports[0], nil
		case reports[0].State != runner.Running:
			return runner.Report{}, errors.New("the trial run was lost")
		}
	}
}
