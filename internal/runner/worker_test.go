//go:build unix

package runner

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"example.com/sonde/internal/umbridge"
)

// workerRig has workers that run a shell line, and read a run's number from each request.
func workerRig(t *testing.T, line string, timeout, startup time.Duration) *rig {
	b := workerBackend
	b.open = func(t *testing.T, config Config) Runner {
		launch := Job{Commands: []string{`reply() { echo "{\"run\": $1}"; }; ` + line}}
		return must(NewWorkers(config, launch, startup))(t)
	}
	return newRig(t, b, timeout)
}

func (r *rig) expectWorkers(n int) {
	r.Helper()
	if r.close(); r.Runner.(*Workers).started != n {
		r.Errorf("%d workers started, want %d", r.Runner.(*Workers).started, n)
	}
}

func TestWorkers(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"one worker serves many runs, which leave no folders": func(t *testing.T) {
			r := workerRig(t, `while read -r run _; do echo solving; reply $run; done`, 0, 0)
			for i := range 20 {
				r.submit(fmt.Sprint(i), "")
				r.expectOutput(fmt.Sprint(i), fmt.Sprint(i+1))
			}
			r.expectWorkers(1)
			if folderOf(r.root, "0").has(".") {
				t.Error("a run has a folder")
			}
		},
		"a worker that wears out fails no run": func(t *testing.T) {
			r := workerRig(t, `read -r run _; reply $run; read -r run _; exit 9`, 0, 0)
			for _, key := range []string{"a", "b", "c"} {
				r.submit(key, "")
				r.expect(key, Ended, "")
			}
			r.expectWorkers(3)
			r.restart()
			r.expectOutput("b", "2")
		},
		"a worker that hangs is replaced": func(t *testing.T) {
			r := workerRig(t, `while read -r run _; do [ $run = 2 ] && sleep 100; reply $run; done`, 500*time.Millisecond, time.Minute)
			for key, failure := range []string{"", "timeout", ""} {
				r.submit(fmt.Sprint(key), "")
				r.expect(fmt.Sprint(key), Ended, failure)
			}
			r.expectWorkers(2)
		},
		"a reply that follows the timeout is no result": func(t *testing.T) {
			r := workerRig(t, `trap : TERM; read -r run _; sleep 100; reply $run`, 300*time.Millisecond, 0)
			r.submit("a", "")
			r.expect("a", Ended, "timeout")
			if jobs := must(readLog(folderOf(r.root, workerPrefix+"1")))(t); jobs[0].reply != nil {
				t.Errorf("the log has %s", jobs[0].reply)
			}
		},
		"a death is seen though a child keeps the output open": func(t *testing.T) {
			r := workerRig(t, `sleep 100 & echo $! >../../../pids; echo no licence >&2; exit 5`, 0, 0)
			r.submit("a", "")
			r.expect("a", Ended, "exit code 5")
			r.untilGone("pids")
			if text := string(folderOf(r.root, "a").tail(StderrFile)); text != "no licence" {
				t.Errorf("the run's folder has the errors %q", text)
			}
		},
		"a second reply is never taken for the next run's": func(t *testing.T) {
			r := workerRig(t, `while read -r run _; do reply $run; reply $run; done`, 0, 0)
			for key, failure := range []string{"", "does not name run 2", ""} {
				r.submit(fmt.Sprint(key), "")
				r.expect(fmt.Sprint(key), Ended, failure)
			}
		},
		"quick runs go in batches, and a fault in one spoils no other run": func(t *testing.T) {
			for fault, failure := range map[string]string{":": "", "exit 9": "exit code 9", "reply 0": "does not name run 30", "sleep 100": "timeout"} {
				r := workerRig(t, `while read -r run _; do [ $run = 30 ] && { `+fault+`; }; reply $run; done`, 500*time.Millisecond, time.Second)
				workers := r.Runner.(*Workers)
				process := must(workers.spawn())(t)
				process.quickRuns, workers.idle = 1000, []*worker{process}
				var jobs []Job
				for run := 1; run <= 60; run++ {
					jobs = append(jobs, r.job(fmt.Sprint(run), run, ""))
				}
				workers.Queue(jobs[1:])
				check(t, r.Submit(t.Context(), jobs[:1]))
				for range 2 {
					for _, job := range jobs {
						if job.Run == 30 {
							r.expect(job.Key, Ended, failure)
						} else {
							r.expectOutput(job.Key, ": "+job.Key+"}")
						}
					}
					r.restart()
				}
				if workers.wary != (failure != "") {
					t.Errorf("after %q, wary is %v", fault, workers.wary)
				}
			}
		},
		"the start has its own allowance": func(t *testing.T) {
			r := workerRig(t, `sleep 0.3; read -r run _; reply $run`, 100*time.Millisecond, time.Minute)
			r.submit("a", "")
			r.expect("a", Ended, "")
		},
		"a reply is logged after the driver has gone": func(t *testing.T) {
			r := newRig(t, workerBackend, 0)
			workers := r.Runner.(*Workers)
			process, job := must(workers.spawn())(t), r.scripted("a", gated)
			fmt.Fprintln(process.journal, job.Key, job.Run)
			must(process.input.Write(job.Request))(t)
			process.closeFiles()
			r.openGate()
			<-process.exited
			r.restart()
			r.expectOutput("a", "4711")
		},
	})
}

func TestUMBridge(t *testing.T) {
	t.Parallel()
	// open returns a rig whose server first answers /Evaluate in the given ways.
	open := func(t *testing.T, faults ...http.HandlerFunc) (*rig, *httptest.Server, *[]string) {
		var (
			calls atomic.Int32
			notes []string
		)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if filepath.Base(r.URL.Path) == "Evaluate" && int(calls.Add(1)) <= len(faults) {
				faults[calls.Load()-1](w, r)
			} else {
				scriptServer().ServeHTTP(w, r)
			}
		}))
		t.Cleanup(server.Close)
		b := umbridgeBackend
		b.open = func(t *testing.T, config Config) Runner {
			config.Note = func(note string) { notes = append(notes, note) }
			return NewUMBridge(config, umbridge.Client{URL: must(url.Parse(server.URL))(t), Inputs: 1})
		}
		return newRig(t, b, 0), server, &notes
	}
	status := func(code int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, body, code) }
	}
	together(t, map[string]func(*testing.T){
		"only the model's own errors fail a run": func(t *testing.T) {
			r, _, _ := open(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
				status(400, `{"error": {"type": "InvalidInput", "message": "too hot"}}`), status(503, "busy"),
				status(400, `{"error": {"type": "ModelNotFound", "message": "gone"}}`))
			r.submit("a", "")
			r.expect("a", Lost, "connection")
			r.submit("b", "")
			r.expect("b", Ended, "too hot")
			r.submit("c", "")
			r.until("the study stops", func() bool {
				_, err := r.Poll(t.Context(), []string{"c"})
				return strings.Contains(fmt.Sprint(err), "ModelNotFound")
			})
		},
		"a server that restarts is waited for": func(t *testing.T) {
			r, server, notes := open(t)
			r.submit("a", "echo 1")
			r.expectOutput("a", "1")
			server.Close()
			// A child of another test holds the listener open between its fork and its exec.
			r.until("the port is closed", func() bool {
				connection, err := net.Dial("tcp", server.Listener.Addr().String())
				if err == nil {
					connection.Close()
				}
				return errors.Is(err, syscall.ECONNREFUSED)
			})
			r.submit("b", "echo 4711")
			r.until("the user is told", func() bool {
				if report := r.poll("b"); report.State != Running {
					t.Fatalf("the job has ended: %+v", report)
				}
				return len(*notes) > 0
			})
			again := &httptest.Server{Listener: must(net.Listen("tcp", server.Listener.Addr().String()))(t), Config: &http.Server{Handler: scriptServer()}}
			again.Start()
			defer again.Close()
			r.expectOutput("b", "4711")
		},
	})
}
