//go:build unix

package main

import (
	"database/sql"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"example.com/sonde/internal/testenv"
)

var kills = flag.Int("kills", 12, "how often TestKills kills the driver")

// bench is a folder with a study in it.
type bench struct {
	*testing.T
	dir string
}

// newBench writes a study of one input whose command logs each run that it makes.
func newBench(t *testing.T, top, command, goal string) bench {
	if testing.Short() {
		t.Skip("it starts many processes")
	}
	b := bench{t, t.TempDir()}
	b.write("study.toml", fmt.Sprintf("%s\ninputs.x = { min = 0, max = 1 }\noutputs.y = {}\nsimulator.command = %q\ngoal = { type = %q, level = 0.9 }\n",
		top, "echo {{run}} >>{{study_dir}}/calls; "+command, goal))
	return b
}

func (b bench) write(name, text string) {
	if err := os.WriteFile(filepath.Join(b.dir, name), []byte(text), 0o666); err != nil {
		b.Fatal(err)
	}
}

func (b bench) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.Context(), program, args...)
	cmd.Dir = b.dir
	return cmd
}

func (b bench) start(args ...string) *exec.Cmd {
	cmd := b.command("sonde", args...)
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	return cmd
}

// expect runs a shell line, and returns all that it prints.
func (b bench) expect(code int, line, text string) string {
	b.Helper()
	cmd := b.command("sh", "-c", line)
	printed, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !strings.Contains(string(printed), text) {
		b.Fatalf("%s: %v, want exit code %d and %q in:\n%s", line, cmd.ProcessState, code, text, printed)
	}
	return string(printed)
}

func (b bench) calls() []string {
	text, _ := os.ReadFile(filepath.Join(b.dir, "calls"))
	return strings.Fields(string(text))
}

func (b bench) await(what string, condition func() bool) {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("still waiting for %s", what)
		}
	}
}

func (b bench) awaitCalls(n int) {
	b.await(fmt.Sprint(n, " runs"), func() bool { return len(b.calls()) >= n })
}

func (b bench) awaitExit(run string) {
	b.await("the end of run "+run, func() bool {
		text, _ := os.ReadFile(filepath.Join(b.dir, "study.sonde", "runs", run, ".sonde-exit"))
		return strings.HasSuffix(string(text), "\n")
	})
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
}

// results are the run, status, origin, x and y of each run.
func (b bench) results(flags string) string {
	return b.expect(0, "sonde export study.toml "+flags+" | cut -d, -f1-5", "run,status")
}

func (b bench) checkIntegrity() {
	b.Helper()
	db, err := sql.Open("sqlite", filepath.Join(b.dir, "study.sonde", "study.db"))
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close()
	var verdict string
	if err := db.QueryRow("PRAGMA integrity_check").Scan(&verdict); err != nil || verdict != "ok" {
		b.Fatalf("integrity check: %q, %v", verdict, err)
	}
}

// checkEachOnce requires runs 1 to n to have been simulated once each, and to have their own outputs.
func (b bench) checkEachOnce(n int) {
	b.Helper()
	made := map[string]int{}
	for _, run := range b.calls() {
		made[run]++
	}
	rows := strings.Fields(b.results(""))[1:]
	if len(rows) != n || len(made) != n {
		b.Fatalf("%d runs stored and %d made, want %d", len(rows), len(made), n)
	}
	for i, row := range rows {
		if cells := strings.Split(row, ","); cells[0] != strconv.Itoa(i+1) || cells[1] != "done" || cells[3] != cells[4] || made[cells[0]] != 1 {
			b.Errorf("%s was made %d times", row, made[cells[0]])
		}
	}
}

func TestKills(t *testing.T) {
	b := newBench(t, "budget = 1000000\nparallel = 3", "sleep 0.00$(({{run}} % 10)); echo {{x}}", "sample")
	b.killOften(20)
}

// killOften kills the driver of a study with a large budget at random moments, and then lets it finish.
// ahead is more than the runs that may have been sent and not yet made.
func (b bench) killOften(ahead int) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range *kills {
		before, driver := len(b.calls()), b.start("run", "study.toml")
		// One kill in three lands while the driver starts and resumes, and the others while runs go on.
		if i%3 != 0 {
			b.awaitCalls(before + 1)
		}
		time.Sleep(time.Duration(random.Int64N(int64(20 * time.Millisecond << (i % 4)))))
		kill(driver)
	}
	n := len(b.calls()) + ahead
	b.expect(0, fmt.Sprint("sonde run study.toml --budget ", n), fmt.Sprint(n, " done, 0 failed, 0 pending"))
	b.checkEachOnce(n)
	b.checkIntegrity()
	b.Logf("%d kills, %d runs", *kills, n)
}

// gate holds a run for as long as the study's folder has a file named after it.
const gate = "while [ -e {{study_dir}}/hold{{run}} ]; do sleep 0.01; done; echo {{x}}"

func TestKilledStudyMakesTheSameRuns(t *testing.T) {
	b := newBench(t, "budget = 12", gate+" | awk '{ print sin(9 * $1) }'", "quantile")
	b.write("hold8", "")
	driver := b.start("run", "study.toml")
	b.awaitCalls(8)
	b.expect(1, "sonde run study.toml", "already running")
	b.expect(0, "sonde status study.toml", "7 done, 0 failed, 1 pending")
	kill(driver)
	// Run 8 finishes while there is no driver.
	b.expect(0, "rm hold8", "")
	b.awaitExit("000008")
	b.expect(0, "sonde run study.toml", "12 done")
	if calls := b.calls(); len(calls) != 12 {
		t.Errorf("the runs made were %v", calls)
	}
	b.expect(0, "sonde run study.toml --dir straight", "12 done")
	if resumed, straight := b.results(""), b.results("--dir straight"); resumed != straight {
		t.Errorf("resumed:\n%s\nstraight:\n%s", resumed, straight)
	}
}

func TestFreeSlotGetsARunAtOnce(t *testing.T) {
	b := newBench(t, "budget = 9\nparallel = 2", gate, "quantile")
	b.write("hold1", "")
	driver := b.start("run", "study.toml")
	b.awaitCalls(9)
	b.expect(0, "rm hold1", "")
	if err := driver.Wait(); err != nil {
		t.Fatal(err)
	}
	b.checkEachOnce(9)
}

func TestInterrupt(t *testing.T) {
	b := newBench(t, "budget = 5", gate, "sample")
	b.write("hold3", "")
	driver := b.start("run", "study.toml")
	b.awaitCalls(3)
	_ = driver.Process.Signal(os.Interrupt)
	if _ = driver.Wait(); driver.ProcessState.ExitCode() != 130 {
		t.Fatalf("after Ctrl-C: %v", driver.ProcessState)
	}
	b.expect(0, "sonde status study.toml", "2 done, 0 failed")
	b.expect(0, "rm hold3; sonde run study.toml", "5 done, 0 failed")
	if calls := strings.Join(b.calls(), " "); calls != "1 2 3 3 4 5" {
		t.Errorf("the runs made were %s", calls)
	}
}

func TestTruncatedResultFile(t *testing.T) {
	b := newBench(t, "budget = 3", gate, "sample")
	b.write("hold2", "")
	driver := b.start("run", "study.toml")
	b.awaitCalls(2)
	kill(driver)
	b.expect(0, "rm hold2", "")
	b.awaitExit("000002")
	// As a power cut may leave them.
	b.write("study.sonde/runs/000002/.sonde-exit", "exit 0")
	b.write("study.sonde/runs/000002/stdout.txt", "0.")
	b.expect(0, "sonde run study.toml", "3 done, 0 failed")
	b.write("calls", "1 2 3")
	b.checkEachOnce(3)
}

func TestStoreThatCannotGrow(t *testing.T) {
	b := newBench(t, "budget = 300\nparallel = 2", "echo {{x}}", "sample")
	b.expect(1, "trap '' XFSZ; ulimit -f 64; sonde run study.toml", "Once it can be written, the same command goes on")
	b.checkIntegrity()
	b.expect(0, "sonde run study.toml", "300 done")
	b.checkEachOnce(300)
}

func TestSimulatorThatFindsTheDiskFull(t *testing.T) {
	b := newBench(t, "budget = 2", "if [ -e {{study_dir}}/full ]; then echo 'write: No space left on device' >&2; false; else echo {{x}}; fi", "sample")
	b.expect(1, "touch full; sonde run study.toml", "No space left on device")
	b.expect(0, "rm full; sonde run study.toml", "2 done, 0 failed")
}

func TestCircuit(t *testing.T) {
	testenv.Need(t, "ngspice")
	b := newBench(t, "", "", "")
	b.expect(0, "sonde init demo --example circuit && sonde check demo", "ripple = 0.274")
	b.expect(0, "sonde run demo --budget 18", "99% quantile of ripple (upper tail): 0.3")
}
