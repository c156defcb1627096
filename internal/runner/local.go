package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"
)

// shutdownWindow is how long a job that was killed from outside is held back.
// If the driver is killed in that time too, the job is Lost and has not failed.
const shutdownWindow = 500 * time.Millisecond

// mostIdle bounds the shells that wait for another job.
const mostIdle = 256

// Local runs jobs on this machine, each under a shell in a session of its own,
// so that they go on if the driver dies.
type Local struct {
	watcher
	machine
	Config
	// idle holds shells that may take another job.
	idle chan *shell
}

// NewLocal returns a runner for this machine.
func NewLocal(config Config) (*Local, error) {
	m, err := thisMachine()
	l := &Local{machine: m, Config: config, idle: make(chan *shell, mostIdle)}
	l.watcher = newWatcher(l.takeOver)
	return l, err
}

// Submit implements Runner.
func (l *Local) Submit(ctx context.Context, jobs []Job) error {
	for _, job := range jobs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := l.start(job); err != nil {
			return err
		}
	}
	return nil
}

func (l *Local) start(job Job) error {
	folder := folderOf(l.Root, job.Key)
	if err := folder.create(job); err != nil {
		return err
	}
	shell, err := l.assign(folder, job)
	if err != nil {
		return err
	}
	owner, killed := shell.owner, false
	owner.started = time.Now()
	l.follow(job.Key, func(ctx context.Context) (Report, error) {
		report, err := l.supervise(ctx, folder, owner, func() { killed = shell.wait() })
		l.release(shell, err == nil && !report.fromOutside())
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case !missing && !report.fromOutside():
			return report, err
		case ctx.Err() != nil && missing:
			return Report{State: Lost}, nil
		case missing && !killed:
			return Report{}, fmt.Errorf("the run in %s could not record how it ended; is the disk full?", folder)
		case missing:
			report = failed("the command was killed").report()
		}
		if endTree(owner.pid, folder.path(lockFile)); !pause(ctx, shutdownWindow) {
			return Report{State: Lost}, nil
		}
		return report, nil
	})
	return nil
}

// assign gives a job to an idle shell, or else to a new one.
func (l *Local) assign(folder jobFolder, job Job) (*shell, error) {
	for len(l.idle) > 0 {
		if shell := <-l.idle; shell.take(folder, job) {
			return shell, nil
		}
	}
	shell, err := l.startShell(folder)
	if err != nil {
		return nil, err
	}
	return shell, shell.begin(folder, job)
}

// release offers a shell another job, or waits for its end: until then it holds
// the lock, and a network file system cannot remove the folder.
func (l *Local) release(s *shell, sound bool) {
	if sound && s.young() {
		select {
		case l.idle <- s:
			return
		default:
		}
	}
	s.retire()
	<-s.gone
}

// supervise returns what a job has recorded when wait returns. It ends the job on timeout or Cancel, or if it writes too much.
func (l *Local) supervise(ctx context.Context, folder jobFolder, owner owner, wait func()) (_ Report, err error) {
	limited, release := within(ctx, owner.started, l.Timeout)
	defer release()
	watched, stop := context.WithCancelCause(limited)
	defer stop(nil)
	written := &gauge{Config: l.Config, folder: folder}
	recall := patrol(func() bool {
		end := written.read()
		if end != "" {
			stop(end)
		}
		return end == ""
	})
	guard(watched, wait, func() {
		if _, missing := folder.recorded(); missing == nil {
			return
		}
		if end, ok := errors.AsType[outcome](context.Cause(watched)); ok {
			err = folder.record(end)
		} else if ctx.Err() == nil {
			err = folder.record(timedOut(l.Timeout))
		}
		endTree(owner.pid, folder.path(lockFile))
	})
	if recall(); err != nil {
		return Report{}, err
	}
	report, err := folder.recorded()
	written.trim(report)
	return report, err
}

// takeOver reports on a job that this runner did not start, and follows it if it still runs.
func (l *Local) takeOver(key string) (Report, error) {
	folder := folderOf(l.Root, key)
	report, err := folder.inspect()
	if err != nil || report.State != Running {
		return report, err
	}
	owner, err := l.ownerOf(folder)
	if err != nil {
		return Report{}, err
	}
	// The lock tells when the shell started, and the job may be younger.
	owner.started = owner.started.Add(shellYouth)
	l.follow(key, func(ctx context.Context) (Report, error) {
		report, err := l.supervise(ctx, folder, owner, func() {
			for {
				if report, err := folder.inspect(); err != nil || report.State != Running {
					return
				}
				time.Sleep(adoptedPoll)
			}
		})
		if errors.Is(err, fs.ErrNotExist) || report.fromOutside() {
			endTree(owner.pid, folder.path(lockFile))
			return Report{State: Lost}, nil
		}
		return report, err
	})
	return report, nil
}
