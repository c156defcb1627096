package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// adoptedPoll is how often the job of an earlier driver is looked at.
	adoptedPoll = 50 * time.Millisecond
	// shutdownWindow is how long a job that was killed from outside is held back.
	// If the driver is killed in that time too, the job is Lost and has not failed.
	shutdownWindow = 500 * time.Millisecond
)

// Local runs jobs on this machine, each under a shell in a session of its own,
// so that they go on if the driver dies.
type Local struct {
	root    string
	timeout time.Duration
	shell   string
	host    string
	wake    chan struct{}
	watched map[string]*watch
}

// watch follows one running job. Its report and err are set when done closes.
type watch struct {
	cancel context.CancelFunc
	done   chan struct{}
	report Report
	err    error
}

// NewLocal returns a runner that keeps its jobs' folders in root. A zero timeout means none.
func NewLocal(root string, timeout time.Duration) (*Local, error) {
	shell, err := exec.LookPath(shellName)
	if err != nil {
		return nil, fmt.Errorf("a simulator's command needs a POSIX shell: %w", err)
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	return &Local{root, timeout, shell, host, make(chan struct{}, 1), map[string]*watch{}}, nil
}

// Wake implements Runner.
func (l *Local) Wake() <-chan struct{} { return l.wake }

func (l *Local) folder(key string) jobFolder { return jobFolder(filepath.Join(l.root, key)) }

// Submit implements Runner.
func (l *Local) Submit(ctx context.Context, jobs []Job) error {
	if err := os.MkdirAll(l.root, 0o777); err != nil {
		return err
	}
	for _, job := range jobs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := l.start(job); err != nil {
			return fmt.Errorf("starting the run in %s: %w", l.folder(job.Key), err)
		}
	}
	return nil
}

func (l *Local) start(job Job) error {
	folder := l.folder(job.Key)
	if err := os.Mkdir(string(folder), 0o777); err != nil {
		return err
	}
	if job.Prepare != nil {
		if err := job.Prepare(string(folder)); err != nil {
			return err
		}
	}
	owner := owner{host: l.host, started: time.Now()}
	shell, err := folder.launch(l.shell, job, owner)
	if err != nil {
		return err
	}
	owner.pid = shell.Process.Pid
	l.follow(job.Key, owner, false, func() { _ = shell.Wait() }) // The exit file has the outcome.
	return nil
}

// follow watches a job until wait returns, and ends it on timeout or Cancel.
func (l *Local) follow(key string, owner owner, adopted bool, wait func()) {
	ctx, cancel := context.WithCancel(context.Background())
	w := &watch{cancel: cancel, done: make(chan struct{})}
	l.watched[key] = w
	go func() {
		defer cancel()
		w.report, w.err = l.supervise(ctx, l.folder(key), owner, adopted, wait)
		close(w.done)
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}()
}

func (l *Local) supervise(ctx context.Context, folder jobFolder, owner owner, adopted bool, wait func()) (Report, error) {
	limited := ctx
	if l.timeout > 0 {
		var release context.CancelFunc
		limited, release = context.WithDeadline(ctx, owner.started.Add(l.timeout))
		defer release()
	}
	var (
		ending sync.WaitGroup
		endErr error
	)
	ending.Add(1)
	spare := context.AfterFunc(limited, func() {
		defer ending.Done()
		if _, err := folder.outcome(); err == nil {
			return
		}
		if ctx.Err() == nil {
			endErr = folder.recordTimeout(l.timeout)
		}
		endTree(owner.pid, folder.path(lockFile))
	})
	wait()
	if !spare() {
		ending.Wait()
	}
	if endErr != nil {
		return Report{}, endErr
	}

	outcome, err := folder.outcome()
	if errors.Is(err, fs.ErrNotExist) {
		outcome, err = killedOutright, nil
	}
	if err != nil || !outcome.fromOutside {
		return Report{State: Ended, Failure: outcome.failure}, err
	}
	endTree(owner.pid, folder.path(lockFile))
	if adopted {
		return Report{State: Lost}, nil
	}
	select {
	case <-ctx.Done():
		return Report{State: Lost}, nil
	case <-time.After(shutdownWindow):
		return Report{State: Ended, Failure: outcome.failure}, nil
	}
}

// Poll implements Runner.
func (l *Local) Poll(_ context.Context, keys []string) ([]Report, error) {
	reports := make([]Report, len(keys))
	for i, key := range keys {
		var err error
		if reports[i], err = l.poll(key); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func (l *Local) poll(key string) (Report, error) {
	w, ok := l.watched[key]
	if !ok {
		return l.adopt(key)
	}
	select {
	case <-w.done:
		delete(l.watched, key)
		return w.report, w.err
	default:
		return Report{State: Running}, nil
	}
}

// adopt reports on a job that this runner did not start, and follows it if it still runs.
func (l *Local) adopt(key string) (Report, error) {
	folder := l.folder(key)
	report, err := folder.inspect()
	if err != nil || report.State != Running {
		return report, err
	}
	owner, err := folder.owner()
	if err != nil {
		return Report{}, err
	}
	if owner.host != l.host {
		return Report{}, fmt.Errorf("the run in %s is still going on %s: resume there, or wait for it to end", folder, owner.host)
	}
	l.follow(key, owner, true, func() {
		for {
			if report, err := folder.inspect(); err == nil && report.State != Running {
				return
			}
			time.Sleep(adoptedPoll)
		}
	})
	return report, nil
}

// Cancel implements Runner.
func (l *Local) Cancel(ctx context.Context, keys []string) error {
	if _, err := l.Poll(ctx, keys); err != nil {
		return err
	}
	var group errgroup.Group
	for _, key := range keys {
		if w, ok := l.watched[key]; ok {
			w.cancel()
			delete(l.watched, key)
			group.Go(func() error {
				<-w.done
				return w.err
			})
		}
	}
	return group.Wait()
}
