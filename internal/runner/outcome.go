package runner

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"
)

// exitFile gets one line when a job ends. Its first whole line counts, and is one of
//
//	exit STATUS STEP STEPS
//	timeout LIMIT
//	failed REASON
//	lost REASON
//	excess REASON, which is a failure, and crowded REASON, which is a loss
const exitFile = ".sonde-exit"

// runSteps is shell code that runs its arguments as lines and records how they ended.
// With the parentheses inside the eval, a line's last program takes the place of its subshell.
// A program's path with plain words after it needs no subshell, which saves a tenth of a trivial run.
const runSteps = `sonde_step=0
for sonde_line do
	sonde_step=$((sonde_step + 1))
	case $sonde_line in
	[!./]* | .[!/]* | . | *[!A-Za-z0-9_./+\ -]*) command eval "(set --; $sonde_line
)" ;;
	*) $sonde_line ;;
	esac
	sonde_status=$?
	[ $sonde_status = 0 ] || break
done
echo "exit $sonde_status $sonde_step $#" >>` + exitFile

// outcome is a line of the exit file.
type outcome string

const (
	succeeded   outcome = "exit 0 1 1"
	interrupted outcome = "lost "
)

func timedOut(limit time.Duration) outcome { return outcome("timeout " + limit.String()) }
func failed(reason string) outcome         { return outcome("failed " + oneLine(reason)) }
func excess(reason string) outcome         { return outcome("excess " + reason) }
func lost(reason string) outcome           { return outcome("lost " + oneLine(reason)) }

// Error lets an outcome be the cause for which a context ends.
func (o outcome) Error() string { return string(o) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// report has the state Unknown if the line is damaged.
func (o outcome) report() Report {
	switch kind, rest, _ := strings.Cut(string(o), " "); kind {
	case "timeout":
		return Report{State: Ended, Failure: "timeout: still running after " + rest}
	case "failed", "excess":
		return Report{State: Ended, Failure: rest, Excess: kind == "excess"}
	case "lost", "crowded":
		return Report{State: Lost, Failure: rest, Excess: kind == "crowded"}
	}
	var status, step, steps int
	if _, err := fmt.Sscanf(string(o), "exit %d %d %d", &status, &step, &steps); err != nil {
		return Report{}
	}
	if status == 0 {
		return Report{State: Ended}
	}
	command := "the command"
	if steps > 1 {
		command = fmt.Sprintf("command %d of %d", step, steps)
	}
	failure := fmt.Sprintf("%s ended with exit code %d", command, status)
	if signal := syscall.Signal(status - 128); signal > 0 && signal < 32 {
		failure += fmt.Sprintf(" (%v)", signal)
	}
	return Report{State: Ended, Failure: failure, ExitCode: status}
}

func (r Report) succeeded() bool { return r.State == Ended && r.Failure == "" }

// fromOutside tells the signals that a shutdown or a user sends from those of a crash.
func (r Report) fromOutside() bool {
	signal := syscall.Signal(r.ExitCode - 128)
	return signal == syscall.SIGHUP || signal == syscall.SIGINT || signal == syscall.SIGKILL || signal == syscall.SIGTERM
}

// recorded returns fs.ErrNotExist until a whole line has been written.
func (f jobFolder) recorded() (Report, error) {
	text, err := os.ReadFile(f.path(exitFile))
	if err != nil {
		return Report{}, err
	}
	line, _, whole := strings.Cut(string(text), "\n")
	if report := outcome(line).report(); whole && report.State != Unknown {
		return report, nil
	}
	return Report{}, fs.ErrNotExist
}

// record adds an outcome, which counts unless the job has one.
func (f jobFolder) record(o outcome) error {
	file, err := os.OpenFile(f.path(exitFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, o)
	return cmp.Or(err, file.Close())
}

// overrule replaces the outcome of a job that can write no more.
func (f jobFolder) overrule(o outcome) (Report, error) {
	draft := f.path(exitFile + ".new")
	if err := os.WriteFile(draft, []byte(o+"\n"), 0o666); err != nil {
		return Report{}, err
	}
	return o.report(), os.Rename(draft, f.path(exitFile))
}
