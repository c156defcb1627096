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

// Local runs jobs on this machine, each under a shell in a session of its own,
// so that they go on if the driver dies.
type Local struct {
	watcher
	machine
	root    string
	timeout time.Duration
}

// NewLocal returns a runner that keeps its jobs' folders in root. A zero timeout means none.
func NewLocal(root string, timeout time.Duration) (*Local, error) {
	m, err := thisMachine()
	l := &Local{machine: m, root: root, timeout: timeout}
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
	folder := folderOf(l.root, job.Key)
	if err := folder.create(job); err != nil {
		return err
	}
	shell := l.command("exec >"+StdoutFile+"\n"+runSteps, job)
	owner, err := l.launch(folder, shell, job.Env)
	if err != nil {
		return err
	}
	l.follow(job.Key, func(ctx context.Context) (Report, error) {
		report, err := l.supervise(ctx, folder, owner, func() { _ = shell.Wait() }) // The exit file has the outcome.
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case !missing && !report.fromOutside():
			return report, err
		case ctx.Err() != nil && missing:
			return Report{State: Lost}, nil
		case missing && shell.ProcessState.Exited():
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

// supervise returns what a job has recorded when wait returns. It ends the job on timeout or Cancel.
func (l *Local) supervise(ctx context.Context, folder jobFolder, owner owner, wait func()) (_ Report, err error) {
	limited, release := within(ctx, owner.started, l.timeout)
	defer release()
	guard(limited, wait, func() {
		if _, missing := folder.recorded(); missing == nil {
			return
		}
		if ctx.Err() == nil {
			err = folder.record(timedOut(l.timeout))
		}
		endTree(owner.pid, folder.path(lockFile))
	})
	if err != nil {
		return Report{}, err
	}
	return folder.recorded()
}

// takeOver reports on a job that this runner did not start, and follows it if it still runs.
func (l *Local) takeOver(key string) (Report, error) {
	folder := folderOf(l.root, key)
	report, err := folder.inspect()
	if err != nil || report.State != Running {
		return report, err
	}
	owner, err := l.ownerOf(folder)
	if err != nil {
		return Report{}, err
	}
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
