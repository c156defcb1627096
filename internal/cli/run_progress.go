package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.com/sonde/study"
)

// runProgress shows how a study goes: as a bar on a terminal, and else as plain lines.
type runProgress struct {
	out io.Writer
	// width returns the terminal's, or 0 if there is none.
	width func() int
	now   func() time.Time

	// mutex guards the screen and what follows, which the timer of Busy shares.
	mutex sync.Mutex
	// drawn is the length of the line on the screen. working says that it tells of a work, and spoken that anything was shown.
	drawn           int
	working, spoken bool
	// works are those under way, the innermost last, since busySince.
	works     []string
	busySince time.Time
	timer     *time.Timer

	started, nextLine, nextGlance time.Time
	// The numbers of finished runs at the start, in the last line, and behind the estimate.
	atStart, atLine, atGlance int
	// lastFinish is when the number of finished runs was last seen to grow, to atFinish.
	lastFinish time.Time
	atFinish   int
	estimate   string
	failures   int
}

func newRunProgress(out io.Writer) *runProgress {
	return &runProgress{out: out, now: time.Now, width: func() int {
		file, ok := out.(*os.File)
		if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
			return 0
		}
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	}}
}

// clear takes the line off a terminal.
func (p *runProgress) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
}

func (p *runProgress) erase() {
	if p.drawn > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.drawn, "")
		p.drawn = 0
	}
}

// draw puts a line in the place of the last.
func (p *runProgress) draw(line string, width int) {
	shown := []rune(fmt.Sprintf("%-*s", p.drawn, line))
	// The echo of Ctrl-C needs room too, or the line wraps and cannot be cleared.
	shown = shown[:min(len(shown), max(1, width-3))]
	fmt.Fprint(p.out, "\r", string(shown))
	p.drawn, p.spoken = len(shown), true
}

// Note implements campaign.Observer.
func (p *runProgress) Note(message string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.drawn > 0 {
		p.nextLine = time.Time{}
	}
	p.erase()
	p.spoken = true
	fmt.Fprintln(p.out, message)
}

// Failed implements campaign.Observer.
func (p *runProgress) Failed(id int, reason, folder string) {
	const shown = 10
	if p.failures++; p.failures <= shown {
		p.Note(failureText(id, reason, folder))
	} else if p.failures == shown+1 {
		p.Note("more runs have failed; 'sonde export' gives each reason")
	}
}

// launched is when the program started.
var launched = time.Now()

// Busy implements campaign.Observer. It says nothing of brief work, unless that is all that the user has had for long.
func (p *runProgress) Busy(work string) (done func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.works = append(p.works, work); len(p.works) == 1 {
		wait := 1500 * time.Millisecond
		if p.busySince = time.Now(); !p.spoken {
			wait = max(wait-time.Since(launched), wait/5)
		}
		if p.timer == nil {
			p.timer = time.AfterFunc(wait, p.showWork)
		}
		p.timer.Reset(wait)
	}
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.works = p.works[:len(p.works)-1]; len(p.works) > 0 {
			return
		}
		if p.timer.Stop(); p.working {
			p.erase()
			p.working = false
		}
	}
}

func (p *runProgress) showWork() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.works) == 0 {
		return
	}
	elapsed := time.Since(p.busySince)
	line := fmt.Sprintf("%s, for %v so far", p.works[len(p.works)-1], max(time.Second, elapsed.Round(time.Second)))
	if width := p.width(); width > 0 {
		p.draw(line, width)
		p.working = true
		p.timer.Reset(time.Second)
		return
	}
	// A log gets fewer lines as it grows.
	fmt.Fprintln(p.out, line)
	p.spoken = true
	p.timer.Reset(max(2*time.Second, elapsed/5))
}

// patiently shows that some work is under way, and returns at Ctrl-C without it. So the work must write nothing.
func patiently[T any](cmd *cobra.Command, what string, work func() (T, error)) (T, error) {
	defer newRunProgress(cmd.ErrOrStderr()).Busy(what)()
	return interruptible(cmd.Context(), work)
}

// Progress implements campaign.Observer.
func (p *runProgress) Progress(ctx context.Context, s *study.Study) {
	counts, now := s.Counts(), p.now()
	finished, left := counts.Done+counts.Failed, counts.Pending+s.Remaining()
	if p.started.IsZero() {
		p.started, p.atStart, p.atFinish, p.atLine = now, finished, finished, -1
	}
	if finished != p.atFinish {
		p.lastFinish, p.atFinish = now, finished
	}
	if left > 0 && now.Before(p.nextLine) {
		return
	}
	width := p.width()
	if width == 0 && finished == p.atLine {
		return
	}
	if left > 0 && finished != p.atGlance && !now.Before(p.nextGlance) {
		p.glance(ctx, s, finished)
	}

	line := fmt.Sprintf("%d/%d runs", finished, finished+left)
	if counts.Failed > 0 {
		line += fmt.Sprintf(", %d failed", counts.Failed)
	}
	if left > 0 {
		line += p.timeLeft(now, left) + p.estimate
	}
	if p.atLine = finished; width == 0 {
		p.Note(line)
		// A log gets fewer lines as it grows.
		p.nextLine = now.Add(min(max(time.Second, now.Sub(p.started)/20), time.Minute))
		return
	}
	cells := min(30, max(5, width-len(line)-6))
	full := cells * finished / max(1, finished+left)
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.draw(fmt.Sprintf("[%-*s] %s", cells, strings.Repeat("=", full), line), width)
	p.nextLine = now.Add(100 * time.Millisecond)
}

// glance updates the estimate, in at most a twentieth of the time.
func (p *runProgress) glance(ctx context.Context, s *study.Study, finished int) {
	defer p.Busy("estimating")()
	start := p.now()
	if answer, err := s.Glance(ctx); err == nil && len(answer.Results) > 0 {
		p.estimate = "; estimate " + estimateText(answer.Results[0])
	}
	p.atGlance, p.nextGlance = finished, start.Add(20*p.now().Sub(start))
}

func (p *runProgress) timeLeft(now time.Time, left int) string {
	if p.atFinish == p.atStart {
		return ""
	}
	perRun := p.lastFinish.Sub(p.started).Seconds() / float64(p.atFinish-p.atStart)
	seconds := min(max(1, perRun*float64(left)-now.Sub(p.lastFinish).Seconds()), 1e9)
	return fmt.Sprintf(", %v left", time.Duration(seconds)*time.Second)
}
