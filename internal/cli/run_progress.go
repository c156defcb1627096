package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"example.com/sonde/study"
)

// runProgress shows how a study goes: as a bar on a terminal, and else as plain lines.
type runProgress struct {
	out io.Writer
	// width returns the terminal's, or 0 if there is none.
	width func() int
	now   func() time.Time
	// drawn is the length of the bar on the screen.
	drawn int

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

func (p *runProgress) clear() {
	if p.drawn > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.drawn, "")
		p.drawn, p.nextLine = 0, time.Time{}
	}
}

// Note implements campaign.Observer.
func (p *runProgress) Note(message string) {
	p.clear()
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

// Busy implements campaign.Observer. It says nothing of work that ends within two seconds.
func (p *runProgress) Busy(work string) (done func()) {
	stop, start := make(chan struct{}), p.now()
	var speaker sync.WaitGroup
	speaker.Go(func() {
		for pause := 2 * time.Second; ; pause *= 2 {
			select {
			case <-stop:
				return
			case <-time.After(pause):
				p.Note(fmt.Sprintf("%s, for %v so far", work, p.now().Sub(start).Round(time.Second)))
			}
		}
	})
	return func() {
		close(stop)
		speaker.Wait()
	}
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
		fmt.Fprintln(p.out, line)
		// A log gets fewer lines as it grows.
		p.nextLine = now.Add(min(max(time.Second, now.Sub(p.started)/20), time.Minute))
		return
	}
	cells := min(30, max(5, width-len(line)-6))
	full := cells * finished / max(1, finished+left)
	line = fmt.Sprintf("[%-*s] %-*s", cells, strings.Repeat("=", full), max(0, p.drawn-cells-3), line)
	shown := []rune(line)
	// The echo of Ctrl-C needs room too, or the line wraps and cannot be cleared.
	shown = shown[:min(len(shown), max(1, width-3))]
	fmt.Fprint(p.out, "\r", string(shown))
	p.drawn, p.nextLine = len(shown), now.Add(100*time.Millisecond)
}

// glance updates the estimate, in at most a twentieth of the time.
func (p *runProgress) glance(ctx context.Context, s *study.Study, finished int) {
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
