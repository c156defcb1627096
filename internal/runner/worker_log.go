package runner

import (
	"bufio"
	"bytes"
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
	Job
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
	if j.reply == nil || replyFault(j.reply, j.Run) != "" {
		return Report{State: Lost}
	}
	return Report{State: Ended, Reply: j.reply}
}

// readLogs finds the jobs of earlier drivers' workers, and ends the workers that linger without one.
func (w *Workers) readLogs() error {
	w.earlier = map[string]loggedJob{}
	for n := 1; ; n++ {
		folder := folderOf(w.root, workerPrefix+strconv.Itoa(n))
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
			if other := w.earlier[job.Key]; other.orphan == nil && other.report().State == Lost {
				w.earlier[job.Key] = job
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

func readLog(folder jobFolder) (jobs []loggedJob, err error) {
	err = eachLine(folder.path(journalFile), func(line []byte) {
		key, number, _ := strings.Cut(string(line), " ")
		run, _ := strconv.Atoi(number)
		jobs = append(jobs, loggedJob{Job: Job{Key: key, Run: run}, worker: folder, index: len(jobs)})
	})
	answered := 0
	return jobs, errors.Join(err, eachLine(folder.path(StdoutFile), func(line []byte) {
		if isReply(line) && answered < len(jobs) {
			jobs[answered].reply = bytes.Clone(line)
			answered++
		}
	}))
}

// eachLine visits the whole lines of a file, up to one that is too long. A missing file has none.
func eachLine(path string, visit func(line []byte)) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	lines := wholeLines(file)
	for lines.Scan() {
		visit(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil
	}
	return lines.Err()
}

// await follows the job of an earlier driver's worker. It ends that worker, unless it has more to answer.
func (w *Workers) await(ctx context.Context, job loggedJob) (Report, error) {
	limit := w.Timeout
	if job.batched {
		limit = batchTime
	} else if job.index == 0 && limit > 0 {
		limit += w.Startup
	}
	limited, release := within(ctx, job.orphan.started, limit)
	defer release()
	for {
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
			return w.conclude(job.Job, job.worker, interrupted)
		case late:
			return w.conclude(job.Job, job.worker, timedOut(limit))
		}
		// A long log is read less often.
		pause(limited, adoptedPoll+20*time.Since(start))
	}
}
