package runner

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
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
	// orphan is set if the worker is still at the job. It started when the job did.
	orphan *owner
	first  bool
}

func (j loggedJob) report() Report {
	if j.reply == nil {
		return Report{State: Lost}
	}
	return Report{State: Ended, Failure: replyFault(j.reply, j.Run), Reply: j.reply}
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
			w.earlier[job.Key] = job
		}
	}
}

func (w *Workers) owns(folder jobFolder) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.own[folder]
}

// reclaim marks the job that a live worker has not answered, or else ends the worker.
func (w *Workers) reclaim(folder jobFolder, jobs []loggedJob) error {
	owner, err := w.ownerOf(folder)
	if err != nil {
		return err
	}
	if len(jobs) == 0 || jobs[len(jobs)-1].reply != nil {
		endTree(owner.pid, folder.path(lockFile))
		return nil
	}
	info, err := os.Stat(folder.path(journalFile))
	if err == nil {
		owner.started, jobs[len(jobs)-1].orphan = info.ModTime(), &owner
	}
	return err
}

func readLog(folder jobFolder) (jobs []loggedJob, err error) {
	err = eachLine(folder.path(journalFile), func(line []byte) {
		key, number, _ := strings.Cut(string(line), " ")
		run, _ := strconv.Atoi(number)
		jobs = append(jobs, loggedJob{Job: Job{Key: key, Run: run}, worker: folder, first: len(jobs) == 0})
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
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxLineBytes)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	for lines.Scan() {
		visit(lines.Bytes())
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil
	}
	return lines.Err()
}

// await follows the job of an earlier driver's worker, and then ends that worker.
func (w *Workers) await(ctx context.Context, job loggedJob) (Report, error) {
	limit := w.Timeout
	if job.first && limit > 0 {
		limit += w.Startup
	}
	limited, release := within(ctx, job.orphan.started, limit)
	defer release()
	defer endTree(job.orphan.pid, job.worker.path(lockFile))
	for {
		start := time.Now()
		alive, err := job.worker.alive()
		if err != nil {
			return Report{}, err
		}
		jobs, err := readLog(job.worker)
		if err != nil || len(jobs) == 0 {
			return Report{State: Lost}, err
		}
		if last := jobs[len(jobs)-1]; last.reply != nil || !alive {
			return last.report(), nil
		}
		if ctx.Err() != nil {
			return w.conclude(job.Job, job.worker, interrupted)
		} else if limited.Err() != nil {
			return w.conclude(job.Job, job.worker, timedOut(limit))
		}
		// A long log is read less often.
		pause(limited, adoptedPoll+20*time.Since(start))
	}
}
