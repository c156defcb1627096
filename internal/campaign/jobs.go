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

// newRunner returns the runner that a study asks for, with its folders in root, or nil if it has no simulator.
func newRunner(file *studyfile.Study, root string, note func(message string)) (runner.Runner, error) {
	switch sim := file.Simulator; {
	case sim == nil:
		return nil, nil
	case sim.Slurm != nil:
		config := *sim.Slurm
		config.Note = note
		slurm, err := runner.NewSlurm(root, config)
		return cluster{slurm, file, stateDir(filepath.Dir(root))}, err
	case sim.Protocol == studyfile.Worker:
		return runner.NewWorkers(root, runner.WorkerConfig{Launch: file.Launch(), Timeout: sim.Timeout, Startup: sim.Startup, Note: note})
	case sim.Protocol == studyfile.UMBridge:
		return runner.NewUMBridge(root, sim.Server, sim.Timeout, note), nil
	default:
		return runner.NewLocal(root, sim.Timeout)
	}
}

// cluster is a runner whose jobs go on after Ctrl-C.
type cluster struct {
	*runner.Slurm
	file  *studyfile.Study
	state stateDir
}

// Farewell says what the user can do about the jobs.
func (c cluster) Farewell(running int) string {
	arguments := runner.Quote(c.file.Path)
	if string(c.state) != filepath.Clean(string(stateOf(c.file, ""))) {
		arguments += " --dir " + runner.Quote(string(c.state))
	}
	return fmt.Sprintf("the jobs of %d runs are left to Slurm\n  to resume:      sonde run %s\n  to cancel them: sonde cancel %[2]s", running, arguments)
}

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
	return len(running), d.runner.Cancel(ctx, jobKeys(running))
}

// results returns the outputs of a job that has ended, or why it failed.
func results(file *studyfile.Study, folder string, inputs []float64, report runner.Report) ([]float64, error) {
	switch {
	case report.Failure != "":
		if lines, _ := simio.NewFolder(folder).Tail(runner.StderrFile, 1); len(lines) > 0 {
			return nil, fmt.Errorf("%s, after printing %s", report.Failure, simio.Excerpt(lines[0]))
		}
		return nil, errors.New(report.Failure)
	case report.Reply == nil:
		return file.Results(folder, inputs)
	}
	outputs, failure := file.ResultsIn(simio.NewReply(runner.StdoutFile, report.Reply), inputs)
	if failure != nil {
		_ = keepReply(folder, report.Reply) // The worker's log has it too.
	}
	return outputs, failure
}

// keepReply gives a worker's run a folder, for the user and for retry's regex.
func keepReply(folder string, reply []byte) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, runner.StdoutFile), fmt.Appendf(nil, "%s\n", reply), 0o666)
}
