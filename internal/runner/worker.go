package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"
)

// Workers are long-lived processes that answer each line of JSON with one. It gives each job to an idle worker,
// and starts another if there is none.
// Only a job that fails gets a folder: a worker's own folder logs the others.
type Workers struct {
	watcher
	machine
	Config
	// start has the Prepare, Commands and Env of a worker, whose first job gets startup beyond the timeout.
	start   Job
	startup time.Duration
	// earlier holds the jobs in the workers' logs, once an unknown key has been polled.
	earlier map[string]loggedJob
	// silentSince is when the first job was sent, until any has ended.
	silentSince time.Time

	mutex   sync.Mutex
	idle    []*worker
	backlog []task
	// quick says that a worker has lately been fast enough for batches, and wary that a batch has gone wrong.
	quick, wary bool
	closed      bool
	// started is the number of the last worker.
	started int
	// own has the folders of the workers that this runner started.
	own map[jobFolder]bool
}

// NewWorkers returns a runner whose workers a job starts.
func NewWorkers(config Config, start Job, startup time.Duration) (*Workers, error) {
	m, err := thisMachine()
	w := &Workers{machine: m, Config: config, start: start, startup: startup, own: map[jobFolder]bool{}}
	w.watcher = newWatcher(w.takeOver)
	return w, err
}

// task is a job with its watch.
type task struct {
	Job
	*watch
}

// Submit implements Runner.
func (w *Workers) Submit(_ context.Context, jobs []Job) error {
	for _, job := range jobs {
		go w.work(w.take(), []task{{job, w.expect(job.Key)}})
	}
	return nil
}

// work gives a worker, which may be nil, some tasks and then those of the backlog.
func (w *Workers) work(process *worker, tasks []task) {
	for len(tasks) > 0 {
		done := tasks
		if len(tasks) == 1 {
			process, tasks[0].report, tasks[0].err = w.serve(tasks[0].ctx, process, tasks[0].Job)
		} else {
			process, done = w.hurry(process, tasks)
		}
		// The worker is idle before the driver hears of it, or its next job would start another.
		tasks = w.next(process)
		for _, t := range done {
			close(t.done)
		}
		w.ring()
	}
}

// serve has a worker make one run. It returns the worker that is left, or nil.
func (w *Workers) serve(ctx context.Context, process *worker, job Job) (_ *worker, report Report, err error) {
	for ctx.Err() == nil {
		fresh, limit := process == nil, w.Timeout
		if fresh {
			if process, err = w.spawn(); err != nil {
				return nil, Report{}, err
			}
			if limit > 0 {
				limit += w.startup
			}
		}
		replies, late, err := process.exchange(ctx, []task{{Job: job}}, limit)
		if len(replies) > 0 && replyFault(replies[0], job.Run) == "" {
			if late {
				process = nil
			}
			return process, Report{State: Ended, Reply: replies[0]}, nil
		}
		process.end()
		var end outcome
		switch {
		case err != nil:
		case ctx.Err() != nil:
			end = interrupted
		case late && fresh && w.startup == 0:
			end = timedOut(limit) + ", the worker's start included (startup allows time for that)"
		case late:
			end = timedOut(limit)
		case len(replies) > 0:
			end = failed(replyFault(replies[0], job.Run))
		case !fresh:
			// A worker may die of its earlier runs. Only a fresh one shows that this run is at fault.
			process = nil
			continue
		default:
			end, err = process.death(ctx)
		}
		if err == nil {
			report, err = w.conclude(job, process.folder, end)
		}
		return nil, report, err
	}
	return process, Report{State: Lost}, nil
}

// conclude gives a job that got no reply a folder, with the last that its worker printed.
func (w *Workers) conclude(job Job, worker jobFolder, end outcome) (Report, error) {
	folder := folderOf(w.Root, job.Key)
	job.Prepare = func(string) error {
		return errors.Join(
			os.WriteFile(folder.path(StdoutFile), worker.tail(StdoutFile), 0o666),
			os.WriteFile(folder.path(StderrFile), worker.tail(StderrFile), 0o666))
	}
	if err := folder.create(job); err != nil {
		return Report{}, err
	}
	return folder.overrule(end)
}

func (w *Workers) take() (process *worker) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if last := len(w.idle) - 1; last >= 0 {
		process, w.idle = w.idle[last], w.idle[:last]
	}
	return process
}

// Poll implements Runner.
func (w *Workers) Poll(ctx context.Context, keys []string) ([]Report, error) {
	const patience = 10 * time.Second
	reports, err := w.watcher.Poll(ctx, keys)
	if w.Note == nil {
		return reports, err
	}
	if w.silentSince.IsZero() {
		w.silentSince = time.Now()
	}
	for _, report := range reports {
		if report.Reply != nil {
			w.Note = nil
			return reports, err
		}
	}
	if time.Since(w.silentSince) > patience {
		w.Note(fmt.Sprintf("no worker has replied in %v; if a run takes less, check that it prints a line such as %s and then flushes its output", patience, replyForm))
		w.Note = nil
	}
	return reports, err
}

// Close dismisses the idle workers. A busy one finishes its job first, and logs it.
func (w *Workers) Close() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	var leaving sync.WaitGroup
	for _, process := range w.idle {
		leaving.Go(process.dismiss)
	}
	leaving.Wait()
	w.idle, w.closed = nil, true
}

// takeOver reports on a job from its folder or else from the logs, and follows it if a worker still has it.
func (w *Workers) takeOver(key string) (Report, error) {
	folder := folderOf(w.Root, key)
	if report, err := folder.recorded(); !errors.Is(err, fs.ErrNotExist) {
		return report, err
	}
	if w.earlier == nil {
		if err := w.readLogs(); err != nil {
			return Report{}, err
		}
	}
	job, logged := w.earlier[key]
	if !logged {
		return folder.inspect()
	}
	if job.orphan == nil {
		return job.report(), nil
	}
	w.follow(key, func(ctx context.Context) (Report, error) { return w.await(ctx, job) })
	return Report{State: Running}, nil
}
