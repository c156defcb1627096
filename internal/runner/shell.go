package runner

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// shell runs jobs that it reads from a pipe, one at a time. Starting a shell
// costs as much as a quick job does, so during its first shellYouth it takes
// more than one. They then share its session and its lock file.
type shell struct {
	owner owner
	// lock is the lock file, under the name that the latest job has for it.
	lock string
	// ended receives when a job has ended, and gone closes when the shell has.
	ended, gone chan struct{}
	killed      bool

	mutex sync.Mutex
	// input is nil once the shell takes no more jobs. It then exits after its last.
	input *os.File
}

// startShell starts a shell for the job in a folder.
func (m machine) startShell(f jobFolder) (_ *shell, err error) {
	s := &shell{lock: f.path(lockFile), ended: make(chan struct{}, 1), gone: make(chan struct{})}
	script, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer script.Close()
	s.input = input
	news, output, err := os.Pipe()
	if err != nil {
		s.retire()
		return nil, err
	}
	defer output.Close()
	cmd := exec.Command(m.shell, "-s")
	cmd.Stdin, cmd.Stdout = script, output
	// This is in the pipe before the shell starts, so that it names itself even if the driver dies now.
	if _, err = fmt.Fprintf(input, "%ssonde_run() {\n%s\n}\n", holdLock, runSteps); err == nil {
		s.owner, err = m.launch(f, cmd, nil)
	}
	if err != nil {
		s.retire()
		news.Close()
		return nil, err
	}
	go func() {
		for mark := make([]byte, 1); ; s.ended <- struct{}{} {
			if _, err := news.Read(mark); err != nil {
				return
			}
		}
	}()
	go func() {
		_ = cmd.Wait() // The exit file has the outcome.
		s.killed = !cmd.ProcessState.Exited()
		close(s.gone)
		news.Close()
	}()
	return s, nil
}

// send hands the shell a job, whose folder must have the shell's lock file. The caller holds the mutex.
func (s *shell) send(f jobFolder, job Job) error {
	folder, err := filepath.Abs(string(f))
	if err != nil {
		return err
	}
	// The braces make the shell read all of it before it runs any.
	var script, unset strings.Builder
	fmt.Fprintf(&script, "{ cd %s || exit\n", Quote(filepath.ToSlash(folder)))
	for _, variable := range job.Env {
		name, _, _ := strings.Cut(variable, "=")
		fmt.Fprintf(&script, "export %s\n", Quote(variable))
		fmt.Fprintf(&unset, "unset %s\n", Quote(name))
	}
	script.WriteString("sonde_run")
	for _, line := range job.Commands {
		script.WriteString(" " + Quote(line))
	}
	_, err = fmt.Fprintf(s.input, "%s </dev/null >%s 2>%s\n%secho; }\n", &script, StdoutFile, StderrFile, &unset)
	return err
}

// begin sends a new shell its first job.
func (s *shell) begin(f jobFolder, job Job) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	time.AfterFunc(shellYouth, s.retire)
	return s.send(f, job)
}

// take sends an idle shell another job, and reports whether it could.
func (s *shell) take(f jobFolder, job Job) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.input == nil || !s.young() || os.Link(s.lock, f.path(lockFile)) != nil {
		return false
	}
	if s.lock = f.path(lockFile); s.send(f, job) != nil {
		os.Remove(s.lock)
		return false
	}
	return true
}

// young reports whether the shell may take another job.
func (s *shell) young() bool {
	select {
	case <-s.gone:
		return false
	default:
		return time.Since(s.owner.started) < shellYouth
	}
}

func (s *shell) retire() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.input != nil {
		s.input.Close()
		s.input = nil
	}
}

// wait returns when the job has ended, and reports whether the shell was killed first.
func (s *shell) wait() (killed bool) {
	select {
	case <-s.ended:
		return false
	case <-s.gone:
		return s.killed
	}
}
