package runner

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// A job that is gone and has no outcome is Lost after one of these times.
	// The long one is for a result that a network file system may show late.
	shortDoubt, longDoubt = 3 * time.Second, 90 * time.Second
	// queryTime bounds a call of squeue or scancel.
	queryTime = 2 * time.Minute
)

const (
	requeued    outcome = "lost Slurm requeued the job"
	outOfMemory outcome = "failed out of memory: Slurm ended the job; memory in [slurm] sets its limit"
)

// endings are the ways in which Slurm ends a job. Each is known by the job's state or,
// once Slurm has forgotten the job, by words in its log. The first that fits counts.
var endings = []struct {
	state   string
	words   []string
	outcome outcome
}{
	{"OUT_OF_MEMORY", []string{"oom-kill event", "oom_kill event", "exceeded memory limit", "Exceeded job memory limit"}, outOfMemory},
	{"TIMEOUT", []string{"DUE TO TIME LIMIT"}, "failed timeout: the job reached Slurm's time limit, which time in [slurm] sets"},
	{"NODE_FAIL", []string{"DUE TO NODE FAILURE"}, "lost the job's node failed"},
	{"PREEMPTED", []string{"DUE TO PREEMPTION"}, "lost Slurm preempted the job"},
	{"BOOT_FAIL", nil, "lost the job's node did not boot"},
	{"DEADLINE", nil, "lost the job missed its deadline in Slurm"},
	{"REVOKED", nil, "lost Slurm revoked the job"},
	{requeuedState, []string{"DUE TO JOB REQUEUE"}, requeued},
	{"CANCELLED", []string{" CANCELLED AT "}, "lost the job was cancelled in Slurm"},
	{"COMPLETED", nil, ""},
	{"FAILED", nil, ""},
}

// requeuedState stands in for the state of a job that has ended since it was requeued.
const requeuedState = "ENDED_AFTER_REQUEUE"

// queueEntry is a line of squeue. Its state is empty for a job that is not listed.
type queueEntry struct {
	id, state, reason string
	restarts          int
}

// live takes any state that it does not know as a live one.
func (e queueEntry) live() bool {
	for _, ending := range endings {
		if ending.state == e.state {
			return false
		}
	}
	return e.state != ""
}

// requeued leaves out a job that someone holds.
func (e queueEntry) requeued() bool {
	held := strings.HasPrefix(e.reason, "JobHeld") || strings.Contains(e.reason, "held state")
	return e.state == "PENDING" && !held && (e.restarts > 0 || strings.Contains(e.reason, "requeued"))
}

// stuck reports that a job waits for something other than its turn.
func (e queueEntry) stuck() bool {
	usual := []string{"None", "Priority", "Resources", "BeginTime", "Prolog", "Cleaning"}
	return e.state == "SPECIAL_EXIT" || e.state == "PENDING" && !slices.Contains(usual, e.reason)
}

// list returns the user's jobs by task, those that have lately ended included.
func (s *Slurm) list(ctx context.Context) (map[string]queueEntry, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	text, err := output(s.command(ctx, "squeue", "--noheader", "--array", "--all", "--states=all",
		"--user="+strconv.Itoa(os.Getuid()), "--Format=JobArrayID:|,State:|,RestartCnt:|,Name:|,Reason:"))
	return parseQueue(text), err
}

func parseQueue(text string) map[string]queueEntry {
	queue := map[string]queueEntry{}
	for line := range strings.Lines(text) {
		fields := strings.SplitN(line, "|", 5)
		if len(fields) < 5 {
			continue
		}
		for i := range fields {
			fields[i] = strings.TrimSpace(fields[i])
		}
		entry := queueEntry{id: fields[0], state: fields[1], reason: fields[4]}
		entry.restarts, _ = strconv.Atoi(fields[2])
		_, index, _ := strings.Cut(entry.id, "_")
		queue[fields[3]+"."+cmp.Or(index, "0")] = entry
	}
	return queue
}

func (s *Slurm) scancel(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, queryTime)
	defer cancel()
	_, err := output(s.command(ctx, "scancel", append([]string{"--quiet"}, ids...)...))
	return err
}

// verdict weighs what a job recorded against what Slurm says. An empty outcome leaves the job's own.
func (j *slurmJob) verdict(entry queueEntry) (_ outcome, known bool) {
	// Listing a folder makes NFS look at it anew.
	_, _ = os.ReadDir(string(j.folder))
	own, missing := j.folder.recorded()
	if entry.restarts > 0 && entry.state != "NODE_FAIL" {
		entry.state = requeuedState
	}
	log := j.folder.tail(slurmLog)
	for _, ending := range endings {
		if ending.state != entry.state && !slices.ContainsFunc(ending.words, func(w string) bool { return bytes.Contains(log, []byte(w)) }) {
			continue
		}
		// A command that Slurm ends fails for that reason. One that succeeded had finished, unless a part of it was killed for memory.
		if ending.outcome == outOfMemory || ending.outcome != "" && (missing != nil || own.ExitCode != 0) {
			return ending.outcome, true
		}
	}
	return "", missing == nil
}

// review settles a job that is no longer in the queue, once its outcome is beyond doubt.
func (s *Slurm) review(job *slurmJob, entry queueEntry) error {
	if end, known := job.verdict(entry); known {
		return s.settle(job, end)
	}
	if job.doubted.IsZero() {
		job.doubted = time.Now()
	}
	doubt, end := shortDoubt, lost(fmt.Sprintf("the job ended without recording how, as when a disk is full; see %s", job.folder.path(slurmLog)))
	switch started := job.folder.has(slurmLog); {
	case entry.reason == "JobLaunchFailure":
		end = lost(fmt.Sprintf("Slurm could not start job %s; its node must be able to write to %s", entry.id, s.Root))
	case entry.state != "" && !job.folder.has(exitFile):
		doubt = longDoubt
	case !started && !job.accepted:
		end = interrupted
	case !started:
		end = lost("the job left Slurm's queue without starting, as a cancelled one does")
	}
	if time.Since(job.doubted) < doubt {
		return nil
	}
	return s.settle(job, end)
}

// settleSuccesses takes the results that need no word from Slurm.
func (s *Slurm) settleSuccesses() error {
	for _, job := range s.queued() {
		job.doubted = time.Time{}
		if report, _ := job.folder.recorded(); report.succeeded() {
			if err := s.review(job, queueEntry{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle makes a job's folder tell its outcome alone.
func (s *Slurm) settle(job *slurmJob, end outcome) (err error) {
	var report Report
	if end == "" {
		report, err = job.folder.recorded()
	} else if err = os.MkdirAll(string(job.folder), 0o777); err == nil {
		report, err = job.folder.overrule(end)
	}
	if err != nil {
		return err
	}
	(&gauge{Config: s.Config, folder: job.folder}).trim(report)
	job.report, s.lastNews, s.turnaround = report, time.Now(), time.Since(job.sent)
	return os.RemoveAll(s.links().path(job.task))
}
