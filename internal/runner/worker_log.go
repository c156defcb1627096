package runner

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// journalFile lists a worker's jobs. The replies in its standard output are in the same order.
const journalFile = ".sonde-jobs"

// loggedJob is a job that a worker was sent.
type loggedJob struct {
	key    string
	run    int
	worker jobFolder
	// reply is nil if the log has none.
	reply []byte
	// orphan is set if the worker has yet to answer. It started when the job was sent.
	orphan *owner
	// index is the job's place in the log. batched says that the worker has yet to answer others too.
	index   int
	batched bool
}

func (j loggedJob) report() Report {
	if j.reply == nil || replyFault(j.reply, j.run) != "" {
		return Report{State: Lost}
	}
	return Report{State: Ended, Reply: j.reply}
}

// readLogs finds the jobs of earlier drivers' workers, and ends the workers that linger without one.
func (w *Workers) readLogs() error {
	w.earlier = map[string]loggedJob{}
	for n := 1; ; n++ {
		folder := folderOf(w.Root, workerPrefix+strconv.Itoa(n))
		if !folder.has(".") {
			return nil
		}
		// The lock is tried first: a worker that has let it go has logged all that it will.
		alive, err := folder.alive()
		if err != nil {
			return err
		}
		jobs, err := readLog(folder)
		if err != nil {
			return err
		}
		if alive && !w.owns(folder) {
			if err := w.reclaim(folder, jobs); err != nil {
				return err
			}
		}
		for _, job := range jobs {
			// A job that one worker did not answer may have gone to another.
			if other := w.earlier[job.key]; other.orphan == nil && other.report().State == Lost {
				w.earlier[job.key] = job
			}
		}
	}
}

func (w *Workers) owns(folder jobFolder) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.own[folder]
}

// reclaim marks the jobs that a live worker has not answered, or else ends the worker.
func (w *Workers) reclaim(folder jobFolder, jobs []loggedJob) error {
	owner, err := w.ownerOf(folder)
	if err != nil {
		return err
	}
	first := slices.IndexFunc(jobs, func(job loggedJob) bool { return job.reply == nil })
	if first < 0 {
		endTree(owner.pid, folder.path(lockFile))
		return nil
	}
	info, err := os.Stat(folder.path(journalFile))
	if err != nil {
		return err
	}
	owner.started = info.ModTime()
	for i := first; i < len(jobs); i++ {
		jobs[i].orphan, jobs[i].batched = &owner, len(jobs)-first > 1
	}
	return nil
}

// readLog reads up to a line that is too long. A missing file has no lines.
func readLog(folder jobFolder) (jobs []loggedJob, err error) {
	journal, err := os.ReadFile(folder.path(journalFile))
	for line := range strings.Lines(string(journal[:bytes.LastIndexByte(journal, '\n')+1])) {
		key, number, _ := strings.Cut(strings.TrimSpace(line), " ")
		run, _ := strconv.Atoi(number)
		jobs = append(jobs, loggedJob{key: key, run: run, worker: folder, index: len(jobs)})
	}
	output, problem := os.Open(folder.path(StdoutFile))
	if err = cmp.Or(err, problem); problem == nil {
		defer output.Close()
		lines := replyLines(output)
		for answered := 0; answered < len(jobs) && lines.Scan(); {
			if isReply(lines.Bytes()) {
				jobs[answered].reply = bytes.Clone(lines.Bytes())
				answered++
			}
		}
		err = cmp.Or(err, lines.Err())
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, bufio.ErrTooLong) {
		err = nil
	}
	return jobs, err
}

// await follows the job of an earlier driver's worker. It ends that worker, unless it has more to answer.
func (w *Workers) await(ctx context.Context, job loggedJob) (Report, error) {
	limit := w.Timeout
	if job.batched {
		limit = batchTime
	} else if job.index == 0 && limit > 0 {
		limit += w.startup
	}
	limited, release := within(ctx, job.orphan.started, limit)
	defer release()
	written, sent := &gauge{Config: w.Config, folder: job.worker}, Job{Key: job.key}
	for written.rebase(); ; {
		if end := written.read(); end != "" && !job.batched {
			endTree(job.orphan.pid, job.worker.path(lockFile))
			written.trim(end.report())
			return w.conclude(sent, job.worker, end)
		}
		start := time.Now()
		alive, err := job.worker.alive()
		if err != nil {
			return Report{}, err
		}
		jobs, err := readLog(job.worker)
		if err != nil || len(jobs) <= job.index {
			return Report{State: Lost}, err
		}
		answered, late := jobs[job.index].reply != nil, limited.Err() != nil
		if alive && (jobs[len(jobs)-1].reply != nil || late && !answered) {
			endTree(job.orphan.pid, job.worker.path(lockFile))
		}
		switch {
		case answered || !alive:
			return jobs[job.index].report(), nil
		case late && (ctx.Err() != nil || job.batched):
			return w.conclude(sent, job.worker, interrupted)
		case late:
			return w.conclude(sent, job.worker, timedOut(limit))
		}
		// A long log is read less often.
		pause(limited, adoptedPoll+20*time.Since(start))
	}
}
