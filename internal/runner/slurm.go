package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The bounds of the time between cycles, unless the key poll sets it.
const shortestCycle, longestCycle = 500 * time.Millisecond, 30 * time.Second

// Slurm sends jobs to a Slurm cluster that shares the folder root with this machine.
//
// Jobs go in batches, each with a random name. A job's folder gets that name
// before sbatch is called, so any later driver finds the job in squeue's
// listing, whatever became of sbatch's answer.
type Slurm struct {
	bell
	Config
	SlurmKeys
	// jobs holds each job until Poll has reported its end. Those in unsent wait for room in the queue.
	jobs   map[string]*slurmJob
	unsent []*slurmJob
	// batchSize shrinks while the site refuses more jobs, and arraySize if it refuses an array.
	batchSize, arraySize int
	// stalled says that nothing more is sent before the next cycle, and away that Slurm has not answered.
	stalled, away bool
	noted         map[string]bool

	timer               *time.Timer
	lastNews, nextCycle time.Time
	// turnaround is how long the job that ended last was in the queue, and cost how long the last cycle took.
	turnaround, cost time.Duration
}

type slurmJob struct {
	Job
	folder   jobFolder
	prepared bool
	// task is the batch's name, a dot and the job's index in it. It is empty while the job is unsent.
	task string
	sent time.Time
	// accepted says that Slurm is known to have taken the job.
	accepted bool
	// doubted is when the job was first seen gone with no outcome.
	doubted time.Time
	report  Report
}

// Open implements Kind.
func (k *SlurmKeys) Open(config Config) (_ Runner, err error) {
	if config.Root, err = filepath.Abs(config.Root); err != nil {
		return nil, err
	}
	s := &Slurm{bell: newBell(), Config: config, SlurmKeys: *k, jobs: map[string]*slurmJob{},
		batchSize: maxArray, arraySize: maxArray, noted: map[string]bool{}, lastNews: time.Now()}
	s.timer = time.AfterFunc(longestCycle, s.ring)
	return s, nil
}

// Submit implements Runner.
func (s *Slurm) Submit(ctx context.Context, jobs []Job) error {
	if len(s.jobs) == 0 {
		s.lastNews = time.Now()
		defer s.schedule()
	}
	for _, job := range jobs {
		s.jobs[job.Key] = &slurmJob{Job: job, folder: folderOf(s.Root, job.Key), report: Report{State: Running}}
		s.unsent = append(s.unsent, s.jobs[job.Key])
	}
	return s.send(ctx)
}

// Poll implements Runner. It asks Slurm only when a cycle is due.
func (s *Slurm) Poll(ctx context.Context, keys []string) ([]Report, error) {
	if err := s.adopt(keys); err != nil {
		return nil, err
	}
	if len(s.jobs) > 0 && !time.Now().Before(s.nextCycle) {
		if err := s.cycle(ctx); err != nil {
			return nil, err
		}
	}
	return pollEach(keys, func(key string) (Report, error) {
		job := s.jobs[key]
		if job == nil {
			return folderOf(s.Root, key).settled()
		}
		if job.report.State != Running {
			delete(s.jobs, key)
		}
		return job.report, nil
	})
}

// settled reports on a job of which Slurm has nothing more to say.
func (f jobFolder) settled() (Report, error) {
	if f.has(slurmScript) {
		return f.recorded()
	}
	return f.inspect()
}

// adopt takes up the jobs that an earlier driver sent and did not see end.
func (s *Slurm) adopt(keys []string) error {
	for _, key := range keys {
		if s.jobs[key] != nil {
			continue
		}
		folder := folderOf(s.Root, key)
		task, err := folder.task()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if _, err := folder.recorded(); err != nil || s.links().has(task) {
			s.jobs[key] = &slurmJob{Job: Job{Key: key}, folder: folder, task: task, sent: time.Now(), report: Report{State: Running}}
			s.nextCycle = time.Time{}
		}
	}
	return nil
}

// queued returns the jobs that Slurm has, or may have.
func (s *Slurm) queued() (jobs []*slurmJob) {
	for _, job := range s.jobs {
		if job.task != "" && job.report.State == Running {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// cycle lists the queue once, settles the jobs that have ended, and sends more.
func (s *Slurm) cycle(ctx context.Context) error {
	start := time.Now()
	defer s.schedule()
	sending := s.sending()
	queue, err := s.list(ctx)
	if ctx.Err() != nil || errors.Is(err, exec.ErrNotFound) {
		return errors.Join(ctx.Err(), err)
	}
	if err != nil {
		s.cost = 0
		s.setAway(err)
		return s.settleSuccesses()
	}
	if s.away {
		s.Note("Slurm answers again")
	}
	s.away, s.stalled = false, sending

	var restarted []string
	for _, job := range s.queued() {
		entry := queue[job.task]
		if entry.live() || entry.state == "" && sending {
			job.doubted, job.accepted = time.Time{}, job.accepted || entry.live()
			if entry.requeued() {
				restarted = append(restarted, entry.id)
			} else if entry.stuck() {
				s.noteOnce(entry.reason, fmt.Sprintf("Slurm holds back job %s (%s): %s; the study waits for it", entry.id, job.Key, entry.reason))
			}
		} else if err := s.review(job, entry); err != nil {
			return err
		}
	}
	// A requeued job would wait some minutes, only to find its folder used. The driver gives its run a fresh one.
	_ = s.scancel(ctx, restarted) // The next cycle tries again.
	s.cost = time.Since(start)
	return s.send(ctx)
}

func (s *Slurm) setAway(err error) {
	if !s.away {
		s.Note(fmt.Sprintf("%v; nothing is lost, and Sonde keeps trying", err))
	}
	s.away, s.stalled = true, true
}

func (s *Slurm) noteOnce(topic, message string) {
	if !s.noted[topic] {
		s.noted[topic] = true
		s.Note(message)
	}
}

// schedule sets the next cycle. Slow jobs, a long silence and a slow controller each put it off.
func (s *Slurm) schedule() {
	wait := cmp.Or(s.SlurmKeys.Poll, min(max(shortestCycle, s.turnaround/10, time.Since(s.lastNews)/10, 5*s.cost), longestCycle))
	s.nextCycle = time.Now().Add(wait)
	s.timer.Reset(wait)
}

// Cancel implements Runner.
func (s *Slurm) Cancel(ctx context.Context, keys []string) error {
	if err := s.adopt(keys); err != nil {
		return err
	}
	var jobs []*slurmJob
	for _, key := range keys {
		if job := s.jobs[key]; job != nil && job.task == "" {
			job.report = Report{State: Lost}
		} else if job != nil && job.report.State == Running {
			jobs = append(jobs, job)
		}
	}
	s.unsent = slices.DeleteFunc(s.unsent, func(job *slurmJob) bool { return job.report.State == Lost })
	if len(jobs) == 0 {
		return nil
	}
	queue, err := s.list(ctx)
	if err != nil {
		return err
	}
	var ids []string
	for _, job := range jobs {
		if entry := queue[job.task]; entry.live() {
			ids = append(ids, entry.id)
		}
	}
	if err := s.scancel(ctx, ids); err != nil {
		return err
	}
	for _, job := range jobs {
		entry := queue[job.task]
		end, known := job.verdict(entry)
		if report, _ := job.folder.recorded(); !known || entry.live() && !report.succeeded() {
			end = interrupted
		}
		if err := s.settle(job, end); err != nil {
			return err
		}
	}
	return nil
}

// Close implements Runner.
func (s *Slurm) Close() { s.timer.Stop() }

// Keeper implements Detached.
func (s *Slurm) Keeper() string { return "Slurm" }

// command is one of Slurm's, in an environment that cannot change what it means.
func (s *Slurm) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	if s.Cluster != "" {
		args = append([]string{"--clusters=" + s.Cluster}, args...)
	}
	cmd := exec.CommandContext(ctx, name, args...)
	// A driver that is itself a job must not hand its allocation down.
	inJob := os.Getenv("SLURM_JOB_ID") != ""
	cmd.Env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		has := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(pair, prefix) })
		}
		return has("SQUEUE_", "SCANCEL_", "SBATCH_ARRAY_INX=", "SBATCH_WAIT=", "SBATCH_CLUSTERS=") ||
			inJob && has("SLURM_") && !has("SLURM_CONF", "SLURM_CLUSTERS=", "SLURM_JWT=")
	})
	// Ctrl-C reaches the command through ctx alone, so that it is never taken for a refusal.
	cmd.SysProcAttr, cmd.WaitDelay = detached(), time.Second
	return cmd
}

// output runs one of Slurm's commands. Its error has what the command complained of.
func output(cmd *exec.Cmd) (string, error) {
	text, err := cmd.Output()
	name := cmd.Args[0]
	if errors.Is(err, exec.ErrNotFound) {
		return "", fmt.Errorf("[slurm] needs Slurm's commands, so run the study on a login node: %w", err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() && len(exit.Stderr) > 0 {
		complaint := strings.NewReplacer(name+": error: ", "", name+": ", "", "\n", "; ").Replace(strings.TrimSpace(string(exit.Stderr)))
		return "", fmt.Errorf("%s: %s", name, complaint)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return string(text), nil
}
