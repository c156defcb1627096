package studyfile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
)

// runnerKeys returns a struct with a key for each of runner.Tables, for decode and the schema.
func runnerKeys() any {
	var fields []reflect.StructField
	for i, name := range slices.Sorted(maps.Keys(runner.Tables)) {
		tag := fmt.Sprintf("key:%q doc:%q", name, runner.Tables[name].Doc)
		fields = append(fields, reflect.StructField{Name: fmt.Sprint("Table", i), Type: reflect.TypeFor[node](), Tag: reflect.StructTag(tag)})
	}
	return reflect.New(reflect.StructOf(fields)).Interface()
}

// readRunner reads the table, such as [slurm], that says where the simulator's command runs.
func (s *Study) readRunner(root node) error {
	names, _ := root.names()
	for _, name := range names {
		table, ok := runner.Tables[name]
		if !ok {
			continue
		}
		n, kind, sim := root.child(name), table.Keys(), s.Simulator
		if err := n.decode(kind); err != nil {
			return err
		}
		if sim == nil || sim.protocol == umBridge {
			return n.errorf("it needs a [simulator] with a command to run")
		} else if sim.kind != nil {
			return n.errorf("another table already says where the command runs; keep one")
		}
		slots, err := kind.Check()
		if problem, ok := errors.AsType[*runner.KeyError](err); ok {
			n = n.child(problem.Key)
		}
		if err != nil {
			return n.blame(err)
		}
		if sim.kind = kind; slots > 0 {
			s.Parallel = min(s.Parallel, slots)
		}
		if versioned, ok := kind.(runner.Versioned); ok && versioned.Version() != "" {
			sim.definitions[optional+"the set-up of ["+name+"]"] = versioned.Version()
		}
	}
	return nil
}

// OpenRunner returns the runner that the study asks for, with its jobs' folders in root, or nil if it has no simulator.
func (s *Study) OpenRunner(ctx context.Context, root string, note func(message string)) (runner.Runner, error) {
	sim := s.Simulator
	if sim == nil {
		return nil, nil
	}
	config := runner.Config{Root: root, Timeout: sim.timeout, MaxOutput: sim.maxOutput, Outputs: s.resultFiles(), Note: note}
	for _, pattern := range []*simio.Pattern{sim.success, sim.failure, s.Retry.Pattern} {
		if pattern != nil {
			config.Outputs = append(config.Outputs, pattern.Files...)
		}
	}
	switch {
	case sim.kind != nil:
		return sim.kind.Open(config)
	case sim.protocol == worker:
		return runner.NewWorkers(config, s.Launch(ctx), sim.startup)
	case sim.protocol == umBridge:
		return runner.NewUMBridge(config, sim.server), nil
	}
	return runner.NewLocal(config)
}

// Folder returns that of a finished run, for reading.
func (sim *Simulator) Folder(ctx context.Context, path string) *simio.Folder {
	return simio.NewFolder(ctx, path, int64(sim.maxOutput))
}

// Job returns the job of a run, from the values of Placeholders. Filling its folder stops when ctx ends.
func (sim *Simulator) Job(ctx context.Context, key string, values []float64) runner.Job {
	job := runner.Job{Key: key, Run: int(values[len(values)-3])}
	if sim.protocol == worker || sim.protocol == umBridge {
		job.Request = sim.request(values)
	}
	if sim.protocol == umBridge || sim.protocol == worker && sim.kind == nil {
		return job
	}
	job.Prepare = func(folder string) error { return sim.Prepare(ctx, folder, values) }
	job.Commands, job.Env = sim.Lines(values)
	switch last := len(job.Commands) - 1; sim.protocol {
	case dakota:
		sim.dakota.complete(&job)
	case worker:
		// Each job of a cluster starts a worker for its one request.
		job.Commands[last] = "exec <" + runner.RequestFile + "; " + job.Commands[last]
	}
	return job
}

// Launch returns the job that starts a worker.
func (s *Study) Launch(ctx context.Context) runner.Job {
	values := make([]float64, len(s.Simulator.variables))
	for i, input := range s.Inputs {
		values[i] = input.constant
	}
	job := runner.Job{Prepare: func(folder string) error { return s.Simulator.Prepare(ctx, folder, values) }}
	job.Commands, job.Env = s.Simulator.Lines(values)
	return job
}
