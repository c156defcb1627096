//go:build unix

package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"example.com/sonde/internal/umbridge"
)

// backend is a kind of runner, set up so that each of its jobs runs a shell script.
type backend struct {
	open func(t *testing.T, config Config) Runner
	// job returns the job that runs the script at a path.
	job func(key string, run int, script string) Job
	// remote says that the simulator is another's process: the runner cannot end its work or find it again.
	remote bool
}

func commandJob(key string, _ int, script string) Job {
	return Job{Key: key, Commands: []string{`sh "$SCRIPT"`}, Env: []string{"SCRIPT=" + script}}
}

var localBackend = backend{job: commandJob, open: func(t *testing.T, config Config) Runner {
	return must(NewLocal(config))(t)
}}

var workerBackend = backend{
	open: func(t *testing.T, config Config) Runner {
		const serve = `echo banner; while read -r run script; do y=$(sh "$script" </dev/null) || exit; echo "{\"run\": $run, \"y\": \"$y\"}"; done`
		return must(NewWorkers(config, Job{Commands: []string{serve}}, 0))(t)
	},
	job: func(key string, run int, script string) Job {
		return Job{Key: key, Run: run, Request: fmt.Appendln(nil, run, script)}
	},
}

var umbridgeBackend = backend{
	remote: true,
	open: func(t *testing.T, config Config) Runner {
		server := httptest.NewServer(scriptServer())
		t.Cleanup(server.Close)
		return NewUMBridge(config, umbridge.Client{URL: must(url.Parse(server.URL))(t), Inputs: 1})
	},
	job: func(key string, _ int, script string) Job {
		return Job{Key: key, Request: fmt.Appendf(nil, "[%q]", script)}
	},
}

// scriptServer is a UM-Bridge server whose one input is the path of a test's script.
func scriptServer() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/Evaluate" {
			fmt.Fprint(w, `{"protocolVersion": "1.0", "models": ["m"], "support": {"Evaluate": true}, "inputSizes": [1], "outputSizes": [1]}`)
			return
		}
		var request struct{ Input [][]string }
		body, _ := io.ReadAll(r.Body)
		_ = json.Unmarshal(body, &request)
		cmd := exec.CommandContext(r.Context(), "sh", request.Input[0][0])
		cmd.SysProcAttr = detached()
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		if y, err := cmd.Output(); err != nil {
			http.Error(w, "the model raised "+err.Error(), http.StatusInternalServerError)
		} else {
			fmt.Fprintf(w, `{"output": [[%s]]}`, y)
		}
	})
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	must(0, err)(t)
}

// rig is one runner on a fresh root. Its scripts run in dir.
type rig struct {
	*testing.T
	Runner
	backend
	dir, root string
	timeout   time.Duration
	runs      int
}

func newRig(t *testing.T, b backend, timeout time.Duration) *rig {
	dir := t.TempDir()
	r := &rig{T: t, backend: b, dir: dir, root: filepath.Join(dir, `it's 100%j "$HOME"`, "runs"), timeout: timeout}
	r.restart()
	t.Cleanup(r.close)
	return r
}

func (r *rig) close() {
	if r.Runner != nil {
		r.Close()
	}
}

// restart replaces the runner, as a new driver would.
func (r *rig) restart() {
	r.close()
	r.Runner = r.open(r.T, Config{Root: r.root, Timeout: r.timeout, MaxOutput: 2 << 20, Outputs: []string{StdoutFile, StderrFile}, Note: func(note string) { r.Log(note) }})
}

func (r *rig) scripted(key, script string) Job {
	r.runs++
	path := filepath.Join(r.dir, key+".sh")
	check(r.T, os.WriteFile(path, []byte("cd "+Quote(r.dir)+"\n"+script+"\n"), 0o666))
	return r.job(key, r.runs, path)
}

func (r *rig) submit(key, script string) {
	r.Helper()
	check(r.T, r.Submit(r.Context(), []Job{r.scripted(key, script)}))
}

func (r *rig) poll(key string) Report {
	r.Helper()
	return must(r.Poll(r.Context(), []string{key}))(r.T)[0]
}

// wait polls only when the runner says so.
func (r *rig) wait(key string) Report {
	r.Helper()
	for {
		if report := r.poll(key); report.State != Running {
			return report
		}
		select {
		case <-r.Wake():
		case <-time.After(2 * time.Minute):
			r.Fatalf("the runner never woke for %s", key)
		}
	}
}

// expect waits for a job to end in a state, with the words in its failure.
func (r *rig) expect(key string, state State, words string) Report {
	r.Helper()
	report := r.wait(key)
	if report.State != state || !strings.Contains(report.Failure, words) || words == "" && state == Ended && report.Failure != "" {
		r.Fatalf("job %s: state %d and failure %q, want %d and %q", key, report.State, report.Failure, state, words)
	}
	return report
}

func (r *rig) expectOutput(key, text string) {
	r.Helper()
	reply := r.expect(key, Ended, "").Reply
	if printed := cmp.Or(string(reply), string(folderOf(r.root, key).tail(StdoutFile))); !strings.Contains(printed, text) {
		r.Fatalf("job %s printed %q, want %q", key, printed, text)
	}
}

func (r *rig) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(r.dir, name))
	return string(text)
}

// openGate lets the gated scripts end.
func (r *rig) openGate() { check(r.T, os.WriteFile(filepath.Join(r.dir, "go"), nil, 0o666)) }

func (r *rig) until(what string, holds func() bool) {
	r.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatal("gave up waiting until", what)
		}
	}
}

func (r *rig) untilWritten(name string) {
	r.Helper()
	r.until(name+" is written", func() bool { return r.read(name) != "" })
}

// untilGone waits for the end of the processes whose ids are in a file.
func (r *rig) untilGone(name string) {
	r.Helper()
	for pid := range strings.FieldsSeq(r.read(name)) {
		r.until("process "+pid+" ends", func() bool {
			state, _ := exec.Command("ps", "-o", "stat=", "-p", pid).Output()
			return len(state) == 0 || state[0] == 'Z'
		})
	}
}

const (
	// gated counts its starts and waits for the file "go".
	gated = `echo $$ >>starts; for i in $(seq 1200); do [ -e go ] && break; sleep 0.1; done; echo 4711`
	// stubborn has a child that ignores SIGTERM.
	stubborn = `(trap '' TERM; exec sleep 100) & echo $$ $! >pids; wait`
)

// together runs subtests all at once, however few the cores: they mostly sleep.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var group sync.WaitGroup
	for name, test := range tests {
		group.Go(func() { t.Run(name, test) })
	}
	group.Wait()
}

// conform is the suite that every runner passes.
func conform(b backend) func(*testing.T) {
	return func(t *testing.T) {
		together(t, map[string]func(*testing.T){
			"a key that was never submitted is unknown": func(t *testing.T) {
				r := newRig(t, b, 0)
				check(t, r.Cancel(t.Context(), []string{"none"}))
				r.expect("none", Unknown, "")
			},
			"each job gets its own result, once, and keeps it": func(t *testing.T) {
				r := newRig(t, b, 0)
				var jobs []Job
				for i := range 4 {
					jobs = append(jobs, r.scripted(fmt.Sprint(i), fmt.Sprintf("echo x >>starts; echo 77%d", i)))
				}
				check(t, r.Submit(t.Context(), jobs))
				for range 2 {
					for i := 3; i >= 0; i-- {
						r.expectOutput(fmt.Sprint(i), fmt.Sprint(770+i))
					}
					r.restart()
				}
				if starts := r.read("starts"); starts != "x\nx\nx\nx\n" {
					t.Errorf("the starts of 4 jobs: %q", starts)
				}
			},
			"a failure has its reason and spares the next job": func(t *testing.T) {
				r := newRig(t, b, 0)
				r.submit("bad", "exit 37")
				if report := r.expect("bad", Ended, "37"); report.ExitCode != 37 && !b.remote {
					t.Errorf("exit code %d", report.ExitCode)
				}
				r.submit("good", "echo 4711")
				r.expectOutput("good", "4711")
				r.restart()
				r.expect("bad", Ended, "37")
			},
			"a timeout ends every process": func(t *testing.T) {
				r := newRig(t, b, 700*time.Millisecond)
				r.submit("slow", stubborn)
				r.expect("slow", Ended, "timeout: still running after 700ms")
				r.untilGone("pids")
				r.restart()
				r.expect("slow", Ended, "timeout")
			},
			"a job that prints without end is ended, and its files are cut short": func(t *testing.T) {
				if b.remote {
					return
				}
				r := newRig(t, b, 0)
				r.submit("loud", "echo $$ >pids; yes | head -c 3000000 >&2; sleep 100")
				for range 2 {
					report := r.expect("loud", Ended, "stderr.txt grew past the limit of 2 MB")
					if size, _ := Measure(r.root); !report.Excess || size > 2<<20 {
						t.Errorf("%+v, and %v are left", report, size)
					}
					r.untilGone("pids")
					r.restart()
				}
			},
			"a cancelled job is lost, and a finished one stays so": func(t *testing.T) {
				r := newRig(t, b, 0)
				r.submit("done", "echo 4711")
				r.expectOutput("done", "4711")
				r.submit("long", gated)
				r.untilWritten("starts")
				check(t, r.Cancel(t.Context(), []string{"done", "long"}))
				r.untilGone("starts")
				for range 2 {
					if report := r.expect("long", Lost, ""); report.Failure != "" {
						t.Errorf("an interruption has the reason %q", report.Failure)
					}
					r.expectOutput("done", "4711")
					r.restart()
				}
			},
			"a job outlives its runner": func(t *testing.T) {
				r := newRig(t, b, 0)
				r.submit("long", gated)
				r.untilWritten("starts")
				first := r.Runner
				if r.restart(); b.remote {
					r.expect("long", Lost, "")
					check(t, first.Cancel(t.Context(), []string{"long"}))
					return
				}
				if report := r.poll("long"); report.State != Running {
					t.Fatalf("the new runner reports %+v", report)
				}
				r.openGate()
				r.expectOutput("long", "4711")
				if starts := strings.Fields(r.read("starts")); len(starts) != 1 {
					t.Errorf("it started %d times", len(starts))
				}
			},
		})
	}
}

// kindBackend is a Kind with some keys.
func kindBackend(keys func() Kind) backend {
	return backend{job: commandJob, open: func(t *testing.T, config Config) Runner {
		kind := keys()
		must(kind.Check())(t)
		return must(kind.Open(config))(t)
	}}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){"local": conform(localBackend), "worker": conform(workerBackend), "umbridge": conform(umbridgeBackend)}
	for name, table := range Tables {
		// TestSlurm has a cluster to run it on.
		if name != "slurm" {
			tests[name] = conform(kindBackend(table.Keys))
		}
	}
	together(t, tests)
}
