//go:build unix

package runner

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/sonde/internal/slurmtest"
)

var drill = flag.Bool("drill", false, "also wait for Slurm's time limit, a silent node and a controller that is away for a minute")

// slurmRig adds what Slurm's own tests need.
type slurmRig struct {
	*rig
	notes *[]string
}

func slurmBackend(keys SlurmKeys, notes *[]string) backend {
	return backend{job: commandJob, open: func(t *testing.T, config Config) Runner {
		keys := keys
		keys.MaxJobs = cmp.Or(keys.MaxJobs, 100)
		config.Note = func(note string) {
			if t.Log(note); notes != nil {
				*notes = append(*notes, note)
			}
		}
		return must(keys.Open(config))(t)
	}}
}

func newSlurmRig(t *testing.T, config SlurmKeys) slurmRig {
	notes := new([]string)
	return slurmRig{newRig(t, slurmBackend(config, notes), 0), notes}
}

func (r slurmRig) run(name string, args ...string) {
	r.Helper()
	must(output(exec.Command(name, args...)))(r.T)
}

func (r slurmRig) entry(key string) queueEntry {
	r.Helper()
	return must(r.Runner.(*Slurm).list(r.Context()))(r.T)[must(folderOf(r.root, key).task())(r.T)]
}

func (r slurmRig) untilNoted(key, words string) {
	r.Helper()
	r.until("a note says "+words, func() bool {
		if report := r.poll(key); report.State != Running {
			r.Fatalf("the job has ended: %+v", report)
		}
		return slices.ContainsFunc(*r.notes, func(note string) bool { return strings.Contains(note, words) })
	})
}

// batch submits n jobs at once, and returns their keys.
func (r slurmRig) batch(n int, script string) (keys []string) {
	var jobs []Job
	for i := range n {
		keys, jobs = append(keys, fmt.Sprint(i)), append(jobs, r.scripted(fmt.Sprint(i), script))
	}
	check(r.T, r.Submit(r.Context(), jobs))
	return keys
}

// sbatchShim is put before the real sbatch. It acts on the comment of a job.
const sbatchShim = `#!/bin/sh
case "$*" in
*--comment=unanswered*) REAL "$@"; echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2; exit 1 ;;
*--comment=dropped*) echo "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation" >&2; exit 1 ;;
*--comment=limited*--array=0-[2-9]*) printf 'sbatch: error: QOSMaxSubmitJobPerUserLimit\nsbatch: error: Batch job submission failed\n' >&2; exit 1 ;;
esac
exec REAL "$@"
`

func TestSlurm(t *testing.T) {
	sandbox := slurmtest.ForTest(t, "MaxArraySize=6", "MessageTimeout=4", "KillWait=2", "SlurmdTimeout=30",
		"JobAcctGatherType=jobacct_gather/linux", "JobAcctGatherFrequency=1", "JobAcctGatherParams=OverMemoryKill")
	shims := t.TempDir()
	check(t, os.WriteFile(filepath.Join(shims, "sbatch"), []byte(strings.ReplaceAll(sbatchShim, "REAL", must(exec.LookPath("sbatch"))(t))), 0o777))
	t.Setenv("PATH", shims+":"+os.Getenv("PATH"))
	// None of a user's habits may change what Sonde sees.
	for name, value := range map[string]string{"SQUEUE_PARTITION": "other", "SQUEUE_FORMAT": "%i", "SBATCH_WAIT": "1", "SLURM_JOB_ID": "7", "SLURM_RESTART_COUNT": "1"} {
		t.Setenv(name, value)
	}
	together(t, map[string]func(*testing.T){"conformance": conform(slurmBackend(SlurmKeys{}, nil)), "sending": testSending, "endings": testEndings})

	t.Run("a node goes down", func(t *testing.T) {
		for _, option := range []string{"--requeue", "--no-requeue"} {
			r := newSlurmRig(t, SlurmKeys{Options: []string{option, "--nodelist=n2"}})
			r.submit("a", gated)
			r.untilWritten("starts")
			r.run("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
			if report := r.expect("a", Lost, ""); !strings.Contains(report.Failure, "node failed") && !strings.Contains(report.Failure, "requeued") {
				t.Errorf("with %s the reason is %q", option, report.Failure)
			}
			r.openGate()
			_ = exec.Command("scontrol", "update", "NodeName=n2", "State=RESUME").Run() // It may be back already.
			check(t, errors.Join(sandbox.Do("down", "n2"), sandbox.Do("up", "n2")))
		}
	})
	t.Run("the controller is away", func(t *testing.T) {
		r := newSlurmRig(t, SlurmKeys{})
		r.submit("a", gated)
		r.untilWritten("starts")
		check(t, sandbox.Do("down", "controller"))
		start := time.Now()
		r.untilNoted("a", "keeps trying")
		r.submit("b", "echo 815")
		for *drill && time.Since(start) < time.Minute {
			r.untilNoted("a", "keeps trying")
			<-r.Wake()
		}
		check(t, sandbox.Do("up", "controller"))
		r.openGate()
		r.expectOutput("a", "4711")
		r.expectOutput("b", "815")
	})
	if !*drill {
		return
	}
	together(t, map[string]func(*testing.T){
		"the time limit": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--time=1", "--nodelist=n1"}})
			r.submit("a", "trap 'echo 1; exit 0' TERM; sleep 600 & wait")
			r.expect("a", Ended, "Slurm's time limit")
		},
		"a node falls silent": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--nodelist=n2"}})
			r.submit("a", gated)
			r.untilWritten("starts")
			check(t, sandbox.Do("down", "n2"))
			r.expect("a", Lost, "requeued")
			r.openGate()
			r.untilGone("starts")
			r.restart()
			r.expect("a", Lost, "requeued")
			check(t, sandbox.Do("up", "n2"))
		},
	})
}

func testSending(t *testing.T) {
	together(t, map[string]func(*testing.T){
		"arrays shrink to the site's size": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{})
			for _, key := range r.batch(8, "echo 4711") {
				r.expectOutput(key, "4711")
			}
			if id := r.entry("7").id; !strings.HasSuffix(id, "_3") {
				t.Errorf("the last of 8 jobs is %s, not the last of an array of 4", id)
			}
		},
		"no more than max_jobs are queued": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{MaxJobs: 2})
			keys := r.batch(3, gated)
			r.until("two start", func() bool { return r.poll("2").State == Running && len(strings.Fields(r.read("starts"))) == 2 })
			if folderOf(r.root, "2").has(".") {
				t.Error("the third job was sent")
			}
			r.openGate()
			for _, key := range keys {
				r.expectOutput(key, "4711")
			}
		},
		"a site's limit is waited out": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--comment=limited"}})
			for _, key := range r.batch(4, "echo 4711") {
				r.expectOutput(key, "4711")
			}
			if len(*r.notes) != 1 {
				t.Errorf("the notes are %q", *r.notes)
			}
		},
		"a batch that was taken without an answer is found": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--comment=unanswered"}})
			r.submit("a", "echo x >>starts; echo 4711")
			if r.expectOutput("a", "4711"); r.read("starts") != "x\n" {
				t.Errorf("its starts: %q", r.read("starts"))
			}
		},
		"a batch that never came is given up, and cannot start later": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--comment=dropped"}})
			r.submit("a", "echo x >>starts")
			r.expect("a", Lost, "")
			late := exec.Command("bash", slurmScript)
			late.Dir, late.Env = string(folderOf(r.root, "a")), []string{"PATH=" + os.Getenv("PATH")}
			if check(t, late.Run()); r.read("starts") != "" {
				t.Error("it ran")
			}
		},
		"a refusal leaves nothing behind": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--partition=none"}})
			err := r.Submit(t.Context(), []Job{r.scripted("a", "")})
			if !errors.As(err, &SettingError{}) || !strings.Contains(err.Error(), "Invalid partition name") {
				t.Errorf("the error is %v", err)
			}
			r.restart()
			r.expect("a", Unknown, "")
		},
		"set-up lines and options reach the job": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{Setup: []string{"echo noise; cd /", "export WORD='it'\\''s'"}, Options: []string{"-c 2"}})
			r.submit("a", `echo "$WORD $SLURM_CPUS_PER_TASK"`)
			if r.expect("a", Ended, ""); string(folderOf(r.root, "a").tail(StdoutFile)) != "it's 2" {
				t.Errorf("it printed %q", folderOf(r.root, "a").tail(StdoutFile))
			}
		},
	})
}

func testEndings(t *testing.T) {
	started := func(t *testing.T, config SlurmKeys, script string) slurmRig {
		r := newSlurmRig(t, config)
		r.submit("a", script)
		r.untilWritten("starts")
		return r
	}
	together(t, map[string]func(*testing.T){
		"a cancelled job is lost, even if its simulator exits with 0": func(t *testing.T) {
			r := started(t, SlurmKeys{}, "trap 'echo 1; exit 0' TERM; echo x >starts; sleep 100 & wait")
			r.run("scancel", r.entry("a").id)
			r.expect("a", Lost, "cancelled")
		},
		"a requeued job is lost, and leaves the queue": func(t *testing.T) {
			r := started(t, SlurmKeys{}, gated)
			r.run("scontrol", "requeue", r.entry("a").id)
			if r.expect("a", Lost, "requeued"); r.entry("a").live() {
				t.Error("it is still queued")
			}
		},
		"a held job is reported, and a task cancelled in the queue is lost": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{Options: []string{"--hold"}})
			r.batch(2, "echo 4711")
			r.untilNoted("0", "JobHeld")
			if _, err := folderOf(r.root, "0").inspect(); !errors.As(err, &SettingError{}) {
				t.Errorf("the local runner takes it over: %v", err)
			}
			r.run("scancel", r.entry("0").id)
			r.run("scontrol", "release", r.entry("1").id)
			r.expect("0", Lost, "cancelled")
			r.expectOutput("1", "4711")
		},
		"too much memory fails the run": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{arguments: []string{"--mem=1M"}})
			r.submit("a", "sleep 20")
			r.expect("a", Ended, "out of memory")
		},
		"a set-up line is not the run's fault": func(t *testing.T) {
			r := newSlurmRig(t, SlurmKeys{Setup: []string{"true", "false"}})
			r.submit("a", "")
			r.expect("a", Lost, "set-up line 2")
		},
		"a truncated exit file is no result": func(t *testing.T) {
			r := started(t, SlurmKeys{}, "echo x >starts")
			r.until("it ends", func() bool { return !r.entry("a").live() })
			check(t, os.Truncate(folderOf(r.root, "a").path(exitFile), 6))
			r.expect("a", Lost, "without recording")
		},
	})
}

// The logs have the words that slurmstepd writes.
func TestVerdict(t *testing.T) {
	const cancelled = "slurmstepd-n1: error: *** JOB 14 ON n1 CANCELLED AT 2027-01-04T11:30:40"
	for _, c := range []struct {
		state, recorded, log string
		want                 State
		words                string
	}{
		{"TIMEOUT", "", "", Ended, "time limit"},
		{"", "exit 143 1 1\n", cancelled + " DUE TO TIME LIMIT ***", Ended, "time limit"},
		{"TIMEOUT", "exit 0 1 1\n", "", Ended, ""},
		{"OUT_OF_MEMORY", "exit 0 1 1\n", "", Ended, "out of memory"},
		{"", "exit 137 1 1\n", "slurmstepd: error: Detected 1 oom-kill event(s) in StepId=9.batch.", Ended, "out of memory"},
		{"PREEMPTED", "exit 1 1 1\n", "", Lost, "preempted"},
		{"", "", cancelled + " DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***", Lost, "node failed"},
		{"", "", cancelled + " ***", Lost, "cancelled"},
		{"FAILED", "exit 2 1 1\n", "", Ended, "exit code 2"},
		{"COMPLETED", "", "", Running, ""},
	} {
		s := must(new(SlurmKeys).Open(Config{Root: t.TempDir()}))(t).(*Slurm)
		job := &slurmJob{folder: folderOf(s.Root, "a"), task: "x.0", report: Report{State: Running}}
		s.Close()
		check(t, errors.Join(job.folder.create(Job{}),
			os.WriteFile(job.folder.path(exitFile), []byte(c.recorded), 0o666), os.WriteFile(job.folder.path(slurmLog), []byte(c.log), 0o666)))
		check(t, s.review(job, queueEntry{state: c.state}))
		if got := job.report; got.State != c.want || !strings.Contains(got.Failure, c.words) || c.words == "" && got.Failure != "" {
			t.Errorf("%+v gives %+v", c, got)
		}
	}
}

func FuzzParseQueue(f *testing.F) {
	f.Add("CLUSTER: big\n13_1|A_NEW_STATE|0|sonde-a|ReqNodeNotAvail, a|b\n")
	f.Fuzz(func(t *testing.T, others string) {
		queue := parseQueue(others + "\n7_2|A_NEW_STATE|1|sonde-b|None\n8|CANCELLED|0|sonde-c|None\n")
		if task, plain := queue["sonde-b.2"], queue["sonde-c.0"]; task.id != "7_2" || !task.live() || plain.id != "8" || plain.live() {
			t.Errorf("%+v and %+v", task, plain)
		}
	})
}
