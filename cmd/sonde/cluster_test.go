//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"example.com/sonde/internal/slurmtest"
)

// queue lists the id and the state of each job that a study has sent to Slurm, ended or not.
func (b bench) queue() (ids, states []string) {
	for line := range strings.Lines(b.expect(0, `squeue -h -r -t all -o '%i %T %Z'`, "")) {
		if fields := strings.Fields(line); strings.Contains(line, b.dir+"/") {
			ids, states = append(ids, fields[0]), append(states, fields[1])
		}
	}
	return ids, states
}

func TestSlurm(t *testing.T) {
	slurmtest.ForTest(t)
	var together sync.WaitGroup
	defer together.Wait()
	for name, test := range map[string]func(*testing.T){"kills": testSlurmKills, "interrupt": testSlurmInterrupt, "mistakes": testSlurmMistakes, "worker": testSlurmWorker} {
		together.Go(func() { t.Run(name, test) })
	}
}

func testSlurmKills(t *testing.T) {
	b := newBench(t, "budget = 1000\nparallel = 4\nslurm = { poll = '50ms', time = '5m' }", "sleep 0.$(({{run}} % 4)); echo {{x}}", "sample")
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 20 {
		driver := b.start("run", "study.toml")
		// The short waits land while the driver resumes and submits, and the long ones while it polls.
		time.Sleep(time.Duration(random.Int64N(int64(50 * time.Millisecond << (i % 6)))))
		kill(driver)
	}
	ids, _ := b.queue()
	n := len(ids) + 4
	b.expect(0, fmt.Sprint("sonde run study.toml --parallel 12 --budget ", n+4), " done, 0 failed, 0 pending")
	if ids, _ = b.queue(); len(ids) != n+4 {
		t.Errorf("%d runs took the jobs %v", n+4, ids)
	}
	b.checkEachOnce(n + 4)
	b.checkIntegrity()
	t.Logf("20 kills, %d runs", n+4)
}

func testSlurmInterrupt(t *testing.T) {
	b := newBench(t, "budget = 3\nparallel = 3\nslurm = {}", strings.Replace(gate, "0.01", "0.2", 1), "sample")
	b.expect(0, "touch hold1 hold2 hold3", "")
	var printed strings.Builder
	driver := b.command("sonde", "run", "study.toml", "--dir", "my state")
	if driver.Stderr = &printed; driver.Start() != nil {
		t.Fatal("the driver did not start")
	}
	b.awaitCalls(3)
	ids, _ := b.queue()
	b.expect(0, "scancel "+ids[0], "")
	b.awaitCalls(4)
	_ = driver.Process.Signal(os.Interrupt)
	_ = driver.Wait()
	for _, words := range []string{"gets attempt 2 of 4 in 0s: the job was cancelled in Slurm", "sonde run study.toml --dir 'my state'", "sonde cancel study.toml --dir 'my state'"} {
		if driver.ProcessState.ExitCode() != 130 || !strings.Contains(printed.String(), words) {
			t.Errorf("%v, want 130 and %q in:\n%s", driver.ProcessState, words, &printed)
		}
	}
	running := func() int {
		_, states := b.queue()
		return strings.Count(strings.Join(states, " "), "RUNNING")
	}
	if running() != 3 {
		t.Errorf("Ctrl-C left %d jobs running", running())
	}
	// Run 2 finishes while there is no driver, and cancel spares its result.
	b.expect(0, "rm hold2", "")
	b.await("run 2", func() bool { time.Sleep(200 * time.Millisecond); return running() == 2 })
	if b.expect(0, "sonde cancel study.toml --dir 'my state'", "Jobs cancelled"); running() != 0 {
		t.Error("cancel left jobs running")
	}
	b.expect(0, "rm hold*; sonde run study.toml --dir 'my state'", "3 done, 0 failed")
	if calls := b.calls(); len(calls) != 6 {
		t.Errorf("the runs made were %v", calls)
	}
}

func testSlurmMistakes(t *testing.T) {
	b := newBench(t, "budget = 2\nparallel = 2\nsimulator.retry.times = 0\nslurm = { partition = 'mian', setup = 'no-such-module' }", "echo {{x}}", "sample")
	b.expect(2, "sonde run study.toml", "Invalid partition name")
	b.expect(1, "sed -i s/mian/main/ study.toml; sonde run study.toml", "set-up line 1 of [slurm] failed")
	b.expect(0, "sed -i s/no-such-module/true/ study.toml; sonde run study.toml", "2 done, 0 failed")
	b.checkEachOnce(2)
	b.expect(0, "sonde check study.toml", "y = 0.5")
}

// newWorkerBench writes a study whose worker logs each run that it makes.
func newWorkerBench(t *testing.T, top, work string) bench {
	b := newBench(t, "", "", "")
	b.write("worker.sh", `while IFS=' ,}' read -r _ run _ _ _ _ x _; do echo $run >>"$1/calls"; `+work+`; echo "{\"run\": $run, \"outputs\": {\"y\": $x}}"; done`)
	b.write("study.toml", top+`
inputs.x = { min = 0, max = 1 }
outputs.y = {}
simulator = { command = "sh {{study_dir}}/worker.sh {{study_dir}}", protocol = "worker" }
goal = { type = "sample", level = 0.9 }`)
	return b
}

func testSlurmWorker(t *testing.T) {
	b := newWorkerBench(t, "budget = 3\nparallel = 3\nslurm = {}", "echo working")
	b.expect(0, "sonde run study.toml", "3 done")
	b.checkEachOnce(3)
}

func TestWorkerKills(t *testing.T) {
	// The second worker is mostly quick enough to be sent batches.
	for _, period := range []string{"3", "200"} {
		newWorkerBench(t, "budget = 1000000\nparallel = 3", "[ $((run % "+period+")) != 0 ] || sleep 0.05").killOften(600)
	}
}

func TestUMBridgeClient(t *testing.T) {
	b := newBench(t, "", "", "")
	// The server has the habits of UM-Bridge's Python one: no content type, a bare nan, and plain text for an exception.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Name   string
			Input  [][]float64
			Config struct{ Level float64 }
		}
		_ = json.NewDecoder(r.Body).Decode(&request)
		switch {
		case r.URL.Path != "/Evaluate":
			fmt.Fprint(w, `{"protocolVersion": 1.0, "models": ["beam", "other"], "support": {"Evaluate": true}, "inputSizes": [1, 2], "outputSizes": [2]}`)
		case request.Name == "other":
			for _, err := w.Write(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<20))
			}
		case request.Name != "beam" || request.Input[1][1] == 2:
			http.Error(w, "500 Internal Server Error\n\nServer got itself in trouble", http.StatusInternalServerError)
		case request.Input[1][1] == 3:
			fmt.Fprint(w, `{"output": [[nan, 1]] }`)
		default:
			fmt.Fprintf(w, `{"output": [[%v, %v]] }`, request.Input[0][0]*request.Config.Level, request.Input[1][0])
		}
	}))
	defer server.Close()
	b.write("study.toml", `budget = 5
inputs = { x = { min = 0, max = 1 }, c = { value = 7 }, metal = { value = "steel" } }
outputs = { y = {}, z = {} }
goal = { type = "sample", level = 0.5 }
[simulator]
config = { level = 4 }
model = "beam"
send = ["x", "c", "run"]
umbridge = "`+server.URL+`/"`)
	b.expect(0, "sonde check study.toml", "y = 2\n  z = 7")
	b.expect(0, "sonde run study.toml", "3 done, 2 failed")
	b.expect(0, "sonde export study.toml", "Server got itself in trouble")
	edited := func(edit string) string { return "sed '" + edit + "' study.toml >other.toml; sonde check other.toml" }
	b.expect(2, edited("/^model/d"), `set model to one of ["beam" "other"]`)
	b.expect(2, edited(`s/, "run"//`), "takes vectors of sizes [1 2], and the study sends 2 values")
	b.expect(2, edited("/^send/d"), "the input metal is text")
	b.expect(2, edited("s/beam/other/"), "reply is longer than the limit of 64 MB")
	b.expect(2, edited("s/, z = {}//"), "gives vectors of sizes [2]")
	b.expect(0, edited(`s/y = {}, z = {}/y = { json = "output[0][1]" }/`), "y = 7")
	server.Close()
	b.expect(1, "sonde run study.toml --budget 6", "the UM-Bridge server at "+server.URL)
	b.expect(0, "sonde status study.toml", "3 done, 2 failed, 1 pending")
}
