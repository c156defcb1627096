package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/studyfile"
)

// Trial is one run at the median of every input. It is no part of the study.
type Trial struct {
	Inputs, Outputs []float64
	// Failure is why there are no Outputs.
	Failure error
	// Folder, Commands, Env and Request are empty if no job had them.
	Folder                 string
	Commands, Env, Request []string
	Elapsed                time.Duration
	// Placeholders are the values that the templates took.
	Placeholders []float64
}

// Try makes a trial run. Its folder, in the study's state, replaces that of the last trial.
func Try(ctx context.Context, file *studyfile.Study, dir string, observer Observer) (*Trial, error) {
	inputs, err := file.Expand(file.Space.Medians())
	if err != nil {
		return nil, InputError{err}
	}
	trial := &Trial{Inputs: inputs}
	if trial.Outputs, trial.Failure = file.Foregone(inputs); trial.Failure != nil || file.Simulator == nil {
		return trial, nil
	}

	const root, key = "check", "trial"
	state := stateOf(file, dir)
	lock, err := state.seize(ctx, "check.lock", "check")
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	defer observer.Busy("making the trial run")()
	// A check that was killed may have left its job running.
	err = withRunner(ctx, file, state.path(root), observer.Note, func(jobs runner.Runner) error { return jobs.Cancel(ctx, []string{key}) })
	if err != nil {
		return nil, err
	}
	if err := os.RemoveAll(state.path(root)); err != nil {
		return nil, err
	}
	trial.Folder, trial.Placeholders = state.path(root, key), studyfile.Placeholders(inputs, 1, 1)
	job, start := file.Simulator.Job(ctx, key, trial.Placeholders), time.Now()
	var report runner.Report
	err = withRunner(ctx, file, state.path(root), observer.Note, func(jobs runner.Runner) (err error) {
		report, err = runOne(ctx, jobs, job)
		trial.Elapsed = time.Since(start)
		return err
	})
	if err == nil && report.Reply != nil {
		err = keepReply(trial.Folder, report.Reply)
	}
	if err != nil {
		return nil, err
	}
	if job.Request != nil {
		trial.Request = []string{strings.TrimSpace(string(job.Request))}
	}
	if job.Commands == nil {
		job = file.Launch(ctx)
	}
	trial.Commands, trial.Env = job.Commands, job.Env
	trial.Outputs, trial.Failure = results(ctx, file, trial.Folder, inputs, report)
	if isExcess(trial.Failure) {
		trial.Failure = InputError{trial.Failure}
	}
	return trial, ctx.Err()
}

func withRunner(ctx context.Context, file *studyfile.Study, root string, note func(message string), use func(runner.Runner) error) error {
	jobs, err := file.OpenRunner(ctx, root, note)
	if err != nil {
		return err
	}
	defer jobs.Close()
	return use(jobs)
}

func runOne(ctx context.Context, jobs runner.Runner, job runner.Job) (runner.Report, error) {
	if err := jobs.Submit(ctx, []runner.Job{job}); err != nil && ctx.Err() == nil {
		return runner.Report{}, err
	}
	for keys := []string{job.Key}; ; {
		select {
		case <-jobs.Wake():
		case <-ctx.Done():
			return runner.Report{}, errors.Join(ctx.Err(), jobs.Cancel(context.WithoutCancel(ctx), keys))
		}
		switch reports, err := jobs.Poll(ctx, keys); {
		case ctx.Err() != nil:
		case err != nil:
			return runner.Report{}, err
		case reports[0].State == runner.Ended || reports[0].Excess:
			return reports[0], nil
		case reports[0].State != runner.Running:
			return runner.Report{}, fmt.Errorf("the trial run was lost: %s", cmp.Or(reports[0].Failure, interrupted))
		}
	}
}
