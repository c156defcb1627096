package runner

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// lockFile is locked for as long as any process of a job lives, and names its owner.
const lockFile = ".sonde-lock"

// holdLock begins the script of a shell that launch starts. The shell gets the
// locked file as standard error, and hands it down as descriptor 9.
const holdLock = ownPID + ` >&2; exec 9>&2 2>` + StderrFile + "\n"

// jobFolder holds all that is known of a job, so that any driver can read it.
type jobFolder string

func folderOf(root, key string) jobFolder { return jobFolder(filepath.Join(root, key)) }

func (f jobFolder) path(name string) string { return filepath.Join(string(f), name) }

func (f jobFolder) has(name string) bool {
	_, err := os.Lstat(f.path(name))
	return err == nil
}

func (f jobFolder) size(name string) int64 {
	if info, err := os.Stat(f.path(name)); err == nil {
		return info.Size()
	}
	return 0
}

// create makes the folder, which must be new, and fills it.
func (f jobFolder) create(job Job) error {
	err := os.Mkdir(string(f), 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(string(f), 0o777)
	}
	if err == nil && job.Prepare != nil {
		err = job.Prepare(string(f))
	}
	if err == nil && job.Request != nil {
		err = os.WriteFile(f.path(RequestFile), job.Request, 0o666)
	}
	if err != nil {
		return fmt.Errorf("preparing %s: %w", f, err)
	}
	return nil
}

// tail returns the last few kilobytes of a file, or nothing if it cannot be read.
func (f jobFolder) tail(name string) []byte {
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	text := make([]byte, min(info.Size(), 16<<10))
	n, _ := file.ReadAt(text, info.Size()-int64(len(text)))
	return bytes.TrimSpace(text[:n])
}

// machine is where this driver starts shells.
type machine struct{ shell, host string }

func thisMachine() (m machine, err error) {
	if m.shell, err = exec.LookPath(shellName); err != nil {
		return m, fmt.Errorf("a simulator's command needs a POSIX shell: %w", err)
	}
	m.host, err = os.Hostname()
	return m, err
}

// owner says where and when a job started. pid is that of its shell, which leads its session.
type owner struct {
	host    string
	started time.Time
	pid     int
}

// command is a shell that runs script, after holdLock, with the job's lines as its arguments.
func (m machine) command(script string, job Job) *exec.Cmd {
	return exec.Command(m.shell, append([]string{"-c", holdLock + script, "sh"}, job.Commands...)...)
}

// launch starts a command in a folder and in a session of its own, so that it outlives the driver.
func (m machine) launch(f jobFolder, cmd *exec.Cmd, env []string) (owner, error) {
	o := owner{host: m.host, started: time.Now()}
	lock, err := createLocked(f.path(lockFile))
	if err != nil {
		return o, err
	}
	defer lock.Close()
	if _, err := fmt.Fprintf(lock, "%q %d ", o.host, o.started.UnixMilli()); err != nil {
		return o, err
	}
	cmd.Dir, cmd.Stderr, cmd.SysProcAttr = string(f), lock, detached()
	cmd.Env = append(cmd.Environ(), env...)
	if err := cmd.Start(); err != nil {
		return o, fmt.Errorf("starting the command in %s: %w", f, err)
	}
	o.pid = cmd.Process.Pid
	return o, nil
}

// ownerOf waits a moment for a shell that has only just started to add its pid.
// It refuses a job of another machine, which this one could not end.
func (m machine) ownerOf(f jobFolder) (o owner, err error) {
	for range 100 {
		var text []byte
		if text, err = os.ReadFile(f.path(lockFile)); err != nil {
			return o, err
		}
		var started int64
		if _, err = fmt.Sscanf(string(text), "%q %d %d\n", &o.host, &started, &o.pid); err != nil {
			time.Sleep(adoptedPoll)
			continue
		}
		if o.started = time.UnixMilli(started); o.host != m.host {
			return o, fmt.Errorf("the run in %s is still going on %s: resume there, or wait for it to end", f, o.host)
		}
		return o, nil
	}
	return o, fmt.Errorf("%s does not name its process: %w", f.path(lockFile), err)
}

// alive reports whether any process of the job is left.
func (f jobFolder) alive() (bool, error) {
	alive, err := isLocked(f.path(lockFile))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return alive, err
}

// inspect reports on a job from its folder alone.
func (f jobFolder) inspect() (Report, error) {
	if _, err := os.Stat(string(f)); errors.Is(err, fs.ErrNotExist) {
		return Report{State: Unknown}, nil
	}
	// The lock is tried first: a job that has let it go has written all that it will.
	alive, err := f.alive()
	if err != nil {
		return Report{}, err
	}
	report, err := f.recorded()
	switch missing := errors.Is(err, fs.ErrNotExist); {
	case missing && alive:
		return Report{State: Running}, nil
	case missing && f.has(slurmScript):
		return Report{}, SettingError{fmt.Errorf("the run in %s was sent to Slurm: put [slurm] back to collect or cancel it, or remove that folder to give it up", f)}
	case missing || report.fromOutside():
		return Report{State: Lost}, nil
	}
	return report, err
}
