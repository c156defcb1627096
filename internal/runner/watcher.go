package runner

import (
	"context"
	"errors"
	"time"
)

// adoptedPoll is how often the job of an earlier driver is looked at.
const adoptedPoll = 50 * time.Millisecond

// bell is the channel behind Wake.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// Wake implements Runner.
func (b bell) Wake() <-chan struct{} { return b }

// watcher is Poll, Wake, Cancel and Close for a runner whose goroutines follow its jobs.
type watcher struct {
	bell
	watched map[string]*watch
	// adopt reports on a job that is not watched. It may start to follow it.
	adopt func(key string) (Report, error)
}

// watch follows one running job. Its report and err are set when done closes.
type watch struct {
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
	report Report
	err    error
}

func newWatcher(adopt func(key string) (Report, error)) watcher {
	return watcher{newBell(), map[string]*watch{}, adopt}
}

// follow takes a job as Running until supervise returns. Cancel ends the context.
func (w *watcher) follow(key string, supervise func(context.Context) (Report, error)) {
	job := w.expect(key)
	go func() {
		job.report, job.err = supervise(job.ctx)
		close(job.done)
		w.ring()
	}()
}

// expect takes a job as Running until the caller closes its watch.
func (w *watcher) expect(key string) *watch {
	job := &watch{done: make(chan struct{})}
	job.ctx, job.cancel = context.WithCancel(context.Background())
	w.watched[key] = job
	return job
}

// Poll implements Runner.
func (w *watcher) Poll(_ context.Context, keys []string) ([]Report, error) {
	return pollEach(keys, w.poll)
}

func pollEach(keys []string, poll func(key string) (Report, error)) (reports []Report, err error) {
	reports = make([]Report, len(keys))
	for i, key := range keys {
		if reports[i], err = poll(key); err != nil {
			return nil, err
		}
	}
	return reports, nil
}

func (w *watcher) poll(key string) (Report, error) {
	job, ok := w.watched[key]
	if !ok {
		return w.adopt(key)
	}
	select {
	case <-job.done:
		delete(w.watched, key)
		return job.report, job.err
	default:
		return Report{State: Running}, nil
	}
}

// Cancel implements Runner. The next Poll of a key still has its report.
func (w *watcher) Cancel(_ context.Context, keys []string) (err error) {
	var ending []*watch
	for _, key := range keys {
		if w.watched[key] == nil {
			_, failure := w.adopt(key)
			err = errors.Join(err, failure)
		}
		if job := w.watched[key]; job != nil {
			job.cancel()
			ending = append(ending, job)
		}
	}
	for _, job := range ending {
		<-job.done
		err = errors.Join(err, job.err)
	}
	return err
}

// Close implements Runner.
func (w *watcher) Close() {}

// within limits a context to a timeout from start. A zero timeout means none.
func within(ctx context.Context, start time.Time, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, start.Add(timeout))
}

// guard calls wait, and also end if ctx ends meanwhile. It returns after both, and reports whether end was called.
func guard(ctx context.Context, wait, end func()) bool {
	ended := make(chan struct{})
	spare := context.AfterFunc(ctx, func() {
		defer close(ended)
		end()
	})
	if wait(); spare() {
		return false
	}
	<-ended
	return true
}

// pause reports whether all of the time went by.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
