package campaign

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
)

// Cancel ends the jobs that an earlier driver left running, and returns their number.
// Their runs stay pending, and a job that has finished keeps its result.
func Cancel(ctx context.Context, file *studyfile.Study, options Options) (int, error) {
	if err := needSimulator(file, options); err != nil {
		return 0, err
	}
	return withDriver(ctx, file, options, func(d *driver) (int, error) {
		reports, err := d.poll(ctx, d.history.own, isPending)
		if err != nil {
			return 0, err
		}
		return d.cancelRunning(ctx, reports)
	})
}

// cancelRunning ends the stored runs' jobs that are reported as running, and returns their number.
func (d *driver) cancelRunning(ctx context.Context, reports map[int]runner.Report) (int, error) {
	var running []*store.Record
	for i := range d.history.own {
		if record := &d.history.own[i]; reports[record.ID].State == runner.Running {
			running = append(running, record)
		}
	}
	if len(running) == 0 {
		return 0, nil
	}
	defer d.observer.Busy("ending the jobs")()
	return len(running), d.runner.Cancel(ctx, jobKeys(running))
}

// results returns the outputs of a job that has ended, or why it failed. That is ctx's error if ctx ended first.
func results(ctx context.Context, file *studyfile.Study, folder string, inputs []float64, report runner.Report) ([]float64, error) {
	switch {
	case report.Excess:
		return nil, simio.LimitError{Reason: report.Failure}
	case report.Failure != "":
		if lines, _ := file.Simulator.Folder(ctx, folder).Tail(runner.StderrFile, 1); len(lines) > 0 {
			return nil, fmt.Errorf("%s, after printing %s", report.Failure, simio.Excerpt(lines[0]))
		}
		return nil, errors.New(report.Failure)
	case report.Reply == nil:
		return file.Results(file.Simulator.Folder(ctx, folder), inputs)
	}
	outputs, failure := file.Results(simio.NewReply(runner.StdoutFile, report.Reply), inputs)
	if failure != nil {
		_ = keepReply(folder, report.Reply) // The worker's log has it too.
	}
	return outputs, failure
}

// isExcess reports whether a run failed for writing more than a limit allows.
func isExcess(failure error) bool {
	_, ok := errors.AsType[simio.LimitError](failure)
	return ok
}

// keepReply gives a worker's run a folder, for the user and for retry's regex.
func keepReply(folder string, reply []byte) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, runner.StdoutFile), fmt.Appendf(nil, "%s\n", reply), 0o666)
}
