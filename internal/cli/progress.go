package cli

import (
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
)

// progress shows on standard error how far a computation is, once it has lasted a while.
type progress struct {
	out           io.Writer
	what          string
	terminal      bool
	now           func() time.Time
	started, next time.Time
	drawn         int
}

// newProgress starts the clock of a computation, which a word such as "searching" names.
func newProgress(cmd *cobra.Command, what string) *progress {
	out, start := cmd.ErrOrStderr(), time.Now()
	return &progress{
		out: out, what: what, terminal: newRunProgress(out).width() > 0,
		now: time.Now, started: start, next: start.Add(1500 * time.Millisecond),
	}
}

// Show is told what share of the work is done, by one goroutine at a time.
func (p *progress) Show(done float64) {
	now := p.now()
	if now.Before(p.next) {
		return
	}
	line, elapsed := fmt.Sprintf("%s: %.0f%%", p.what, 100*done), now.Sub(p.started)
	if done >= 0.02 && done < 1 {
		line += fmt.Sprintf(", %v left", time.Duration(elapsed.Seconds()*(1-done)/done+1)*time.Second)
	}
	p.draw(line, now)
}

// Count is Show for work whose size is unknown.
func (p *progress) Count(done int) {
	if now := p.now(); !now.Before(p.next) {
		p.draw(fmt.Sprintf("%s: %d so far", p.what, done), now)
	}
}

// await does work whose steps may be long or unknown. It shows the share that work last told, or
// else the time, and returns as soon as the command is interrupted.
func await[T any](cmd *cobra.Command, what string, work func(tell func(share float64)) (T, error)) (T, error) {
	var told atomic.Uint64
	bar, ticker, done := newProgress(cmd, what), time.NewTicker(100*time.Millisecond), make(chan struct{})
	defer ticker.Stop()
	defer bar.Clear()
	var result T
	var err error
	go func() {
		defer close(done)
		result, err = interruptible(cmd.Context(), func() (T, error) {
			return work(func(share float64) { told.Store(math.Float64bits(share)) })
		})
	}()
	for {
		select {
		case <-done:
			return result, err
		case now := <-ticker.C:
			if share := math.Float64frombits(told.Load()); share > 0 {
				bar.Show(share)
			} else if !now.Before(bar.next) {
				bar.draw(fmt.Sprintf("%s: %v so far", what, now.Sub(bar.started).Round(time.Second)), now)
			}
		}
	}
}

func (p *progress) draw(line string, now time.Time) {
	if !p.terminal {
		// A log gets fewer lines as it grows.
		fmt.Fprintln(p.out, line)
		p.next = now.Add(max(2*time.Second, now.Sub(p.started)/5))
		return
	}
	fmt.Fprintf(p.out, "\r%-*s", p.drawn, line)
	p.drawn, p.next = max(p.drawn, len(line)), now.Add(200*time.Millisecond)
}

// Clear takes the line off a terminal.
func (p *progress) Clear() {
	if p.drawn > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.drawn, "")
		p.drawn = 0
	}
}
