package runner

import (
	"cmp"
	"slices"
	"time"
)

// Where a run takes microseconds, waking the worker and the driver for each costs more than
// the run. Such a worker is sent several lines at once. A batch is only a try: if anything
// goes wrong with one, its other jobs, and all later ones, are sent singly.
const (
	quickRun = time.Millisecond
	// A worker's batch may have one job for each quickShare quick runs that it has made.
	quickShare = 4
	// batchBytes fit in any pipe, so that sending never waits for the worker.
	batchBytes = 4096
	batchTime  = 5 * time.Second
	maxBacklog = 512
)

// Room implements Batcher.
func (w *Workers) Room() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.quick || w.wary {
		return 0
	}
	return maxBacklog - len(w.backlog)
}

// Queue implements Batcher. Its jobs wait for a busy worker, where Submit would start another.
func (w *Workers) Queue(jobs []Job) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, job := range jobs {
		w.backlog = append(w.backlog, task{job, w.expect(job.Key)})
	}
}

// next returns the tasks of the backlog for a worker, which may be nil. With none left, the worker is idle.
func (w *Workers) next(process *worker) (tasks []task) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	size := 1
	if process != nil && !w.wary {
		size = max(1, process.quickRuns/quickShare)
	}
	w.quick = size > 1
	n := 0
	for bytes := 0; n < min(size, len(w.backlog)); n++ {
		if bytes += len(w.backlog[n].Request); n > 0 && (bytes > batchBytes || w.backlog[0].ctx.Err() != nil) {
			break
		}
	}
	switch tasks, w.backlog = w.backlog[:n:n], w.backlog[n:]; {
	case n > 0 || process == nil:
	case w.closed:
		process.dismiss()
	default:
		w.idle = append(w.idle, process)
	}
	return tasks
}

// hurry sends a batch, and returns the worker that is left and the tasks that are done. The others go back to the backlog.
func (w *Workers) hurry(process *worker, tasks []task) (*worker, []task) {
	replies, late, _ := process.exchange(tasks[0].ctx, tasks, min(cmp.Or(w.Timeout, batchTime), batchTime)) // A single job will meet the error again.
	done := 0
	for ; done < len(replies) && replyFault(replies[done], tasks[done].Run) == ""; done++ {
		tasks[done].report = Report{State: Ended, Reply: replies[done]}
	}
	if done == len(tasks) && !late {
		return process, tasks
	}
	process.end()
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.backlog, w.wary = slices.Concat(tasks[done:], w.backlog), true
	return nil, tasks[:done]
}
