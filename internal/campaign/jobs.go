package campaign

import (
	"errors"
	"fmt"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/studyfile"
)

// newRunner returns nil for a study that has no simulator.
func newRunner(file *studyfile.Study, root string) (runner.Runner, error) {
	if file.Simulator == nil {
		return nil, nil
	}
	return runner.NewLocal(root, file.Simulator.Timeout)
}

func newJob(file *studyfile.Study, key string, values []float64) runner.Job {
	job := runner.Job{Key: key, Prepare: func(folder string) error { return file.Simulator.Prepare(folder, values) }}
	job.Commands, job.Env = file.Simulator.Lines(values)
	return job
}

// results returns the outputs of a job that has ended, or why it failed.
func results(file *studyfile.Study, folder string, inputs []float64, report runner.Report) ([]float64, error) {
	if report.Failure == "" {
		return file.Results(folder, inputs)
	}
	if lines, _ := simio.NewFolder(folder).Tail(runner.StderrFile, 1); len(lines) > 0 {
		return nil, fmt.Errorf("%s, after printing %s", report.Failure, simio.Excerpt(lines[0]))
	}
	return nil, errors.New(report.Failure)
}
