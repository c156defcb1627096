package runner

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	// lockFile is locked for as long as any process of the job lives, and names its owner.
	lockFile = ".sonde-lock"
	// exitFile gets one line when the job ends. Its first whole line counts.
	exitFile = ".sonde-exit"
)

// wrapper runs its arguments as shell lines and records how they ended. It
// gets the locked file as standard input, and hands it down as descriptor 9.
const wrapper = ownPID + ` >&0; exec 9<&0 </dev/null
sonde_step=0
for sonde_line do
	sonde_step=$((sonde_step + 1))
	(set --; eval "$sonde_line")
	sonde_status=$?
	[ $sonde_status = 0 ] || break
done
echo "exit $sonde_status $sonde_step $#" >>` + exitFile

// jobFolder holds all that is known of a job, so that any driver can read it.
type jobFolder string

func (f jobFolder) path(name string) string { return filepath.Join(string(f), name) }

// owner says where and when a job started. pid is that of its wrapper, which leads its session.
type owner struct {
	host    string
	started time.Time
	pid     int
}

func (f jobFolder) launch(shell string, job Job, o owner) (*exec.Cmd, error) {
	lock, err := createLocked(f.path(lockFile))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if _, err := fmt.Fprintf(lock, "%q %d ", o.host, o.started.UnixMilli()); err != nil {
		return nil, err
	}
	stdout, err := os.Create(f.path(StdoutFile))
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	stderr, err := os.Create(f.path(StderrFile))
	if err != nil {
		return nil, err
	}
	defer stderr.Close()

	cmd := exec.Command(shell, append([]string{"-c", wrapper, "sh"}, job.Commands...)...)
	cmd.Dir, cmd.SysProcAttr = string(f), detached()
	cmd.Env = append(cmd.Environ(), job.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = lock, stdout, stderr
	return cmd, cmd.Start()
}

// owner waits a moment for a wrapper that has only just started to add its pid.
func (f jobFolder) owner() (o owner, err error) {
	for range 100 {
		var text []byte
		if text, err = os.ReadFile(f.path(lockFile)); err != nil {
			return o, err
		}
		var started int64
		if _, err = fmt.Sscanf(string(text), "%q %d %d\n", &o.host, &started, &o.pid); err == nil {
			o.started = time.UnixMilli(started)
			return o, nil
		}
		time.Sleep(adoptedPoll)
	}
	return o, fmt.Errorf("%s does not name its process: %w", f.path(lockFile), err)
}

// inspect reports on a job from its folder alone.
func (f jobFolder) inspect() (Report, error) {
	if _, err := os.Stat(string(f)); errors.Is(err, fs.ErrNotExist) {
		return Report{State: Unknown}, nil
	}
	// The lock is tried first: a job that has let it go has written all that it will.
	alive, err := isLocked(f.path(lockFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Report{}, err
	}
	outcome, err := f.outcome()
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && alive:
		return Report{State: Running}, nil
	case missing || outcome.fromOutside:
		return Report{State: Lost}, nil
	}
	return Report{State: Ended, Failure: outcome.failure}, err
}

type outcome struct {
	failure string
	// fromOutside marks the signals that a shutdown or a user sends, as against those of a crash.
	fromOutside bool
}

// killedOutright is the outcome of a job whose wrapper did not live to record one.
var killedOutright = outcome{"the command was killed", true}

// outcome returns fs.ErrNotExist until a whole line has been written.
func (f jobFolder) outcome() (outcome, error) {
	text, err := os.ReadFile(f.path(exitFile))
	if err != nil {
		return outcome{}, err
	}
	line, _, whole := strings.Cut(string(text), "\n")
	if limit, ok := strings.CutPrefix(line, "timeout "); ok && whole {
		return outcome{failure: "timeout: still running after " + limit}, nil
	}
	var status, step, steps int
	if _, err := fmt.Sscanf(line, "exit %d %d %d", &status, &step, &steps); err != nil || !whole {
		return outcome{}, fs.ErrNotExist
	}
	if status == 0 {
		return outcome{}, nil
	}
	command := "the command"
	if steps > 1 {
		command = fmt.Sprintf("command %d of %d", step, steps)
	}
	o := outcome{failure: fmt.Sprintf("%s ended with exit code %d", command, status)}
	if signal := syscall.Signal(status - 128); signal > 0 && signal < 32 {
		o.failure += fmt.Sprintf(" (%v)", signal)
		o.fromOutside = signal == syscall.SIGHUP || signal == syscall.SIGINT || signal == syscall.SIGKILL || signal == syscall.SIGTERM
	}
	return o, nil
}

func (f jobFolder) recordTimeout(limit time.Duration) error {
	file, err := os.OpenFile(f.path(exitFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, "timeout", limit)
	return cmp.Or(err, file.Close())
}
