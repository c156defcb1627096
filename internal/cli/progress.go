package cli

import (
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
)

// A progress is some work under way. Once that has lasted a while, the screen shows how far it is, or else for how long.
type progress struct {
	screen  *screen
	what    string
	started time.Time
	// streaming work is not shown while it tells nothing, since it may be waiting for a pager or for the user.
	streaming bool
	// The screen's mutex guards these.
	told  time.Time
	share float64
	count int
}

// newProgress starts the clock of streaming work, which a word such as "writing" names. Clear ends it.
func newProgress(cmd *cobra.Command, what string) *progress { return screenOf(cmd).begin(what, true) }

func (s *screen) begin(what string, streaming bool) *progress {
	p := &progress{screen: s, what: what, started: s.now(), streaming: streaming}
	p.Show(0)
	return p
}

// Show is told what share of the work is done. After Clear, it takes the work up again.
func (p *progress) Show(share float64) { p.update(share, 0) }

// Count is Show for work whose size is unknown.
func (p *progress) Count(done int) { p.update(0, done) }

func (p *progress) update(share float64, count int) {
	s := p.screen
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if p.told, p.share, p.count = s.now(), share, count; slices.Contains(s.works, p) {
		return
	}
	if s.works = append(s.works, p); len(s.works) > 1 {
		return
	}
	// Brief work goes unmentioned, unless the user has had nothing else for long.
	wait := 1500 * time.Millisecond
	if !s.spoken {
		wait = max(wait-s.now().Sub(s.opened), wait/5)
	}
	if s.timer == nil {
		s.timer = time.AfterFunc(wait, s.showWork)
	}
	s.timer.Reset(wait)
}

// Clear ends the work, and takes its line off a terminal.
func (p *progress) Clear() {
	s := p.screen
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.works = slices.DeleteFunc(s.works, func(work *progress) bool { return work == p }); len(s.works) > 0 {
		return
	}
	if s.timer.Stop(); s.working {
		s.erase()
	}
}

func (s *screen) showWork() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.works) == 0 {
		return
	}
	work := s.works[len(s.works)-1]
	if work.streaming && s.now().Sub(work.told) > time.Second {
		s.timer.Reset(200 * time.Millisecond)
		return
	}
	s.draw(work.line(s.now()))
	if s.working = s.drawn > 0; s.working {
		s.timer.Reset(200 * time.Millisecond)
	} else {
		// A log gets fewer lines as it grows.
		s.timer.Reset(max(2*time.Second, s.now().Sub(s.works[0].started)/5))
	}
}

func (p *progress) line(now time.Time) string {
	switch elapsed := now.Sub(p.started); {
	case p.count > 0:
		return fmt.Sprintf("%s: %d so far", p.what, p.count)
	case p.share < 0.02 || p.share >= 1:
		return fmt.Sprintf("%s, for %v so far", p.what, max(time.Second, elapsed.Round(time.Second)))
	default:
		return fmt.Sprintf("%s: %.0f%%, %v left", p.what, 100*p.share, time.Duration(elapsed.Seconds()*(1-p.share)/p.share+1)*time.Second)
	}
}

// await does some work, which may tell what share of it is done. At Ctrl-C it returns at once,
// and leaves the work to the end of the process. So the work must write nothing that would be kept.
func await[T any](cmd *cobra.Command, what string, work func(tell func(share float64)) (T, error)) (none T, err error) {
	var (
		bar     = screenOf(cmd).begin(what, false)
		result  T
		failure error
		done    = make(chan struct{})
	)
	defer bar.Clear()
	go func() {
		defer close(done)
		result, failure = work(bar.Show)
	}()
	select {
	case <-done:
		return result, failure
	case <-cmd.Context().Done():
		return none, cmd.Context().Err()
	}
}

// patiently is await for work that tells nothing.
func patiently[T any](cmd *cobra.Command, what string, work func() (T, error)) (T, error) {
	return await(cmd, what, func(func(float64)) (T, error) { return work() })
}
