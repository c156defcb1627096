package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/sonde/study"
)

// runProgress shows how a study goes: as a bar on a terminal, and else as plain lines.
type runProgress struct {
	*screen

	started, nextLine, nextGlance time.Time
	// The numbers of finished runs at the start, in the last line, and behind the estimate.
	atStart, atLine, atGlance int
	// lastFinish is when the number of finished runs was last seen to grow, to atFinish.
	lastFinish time.Time
	atFinish   int
	estimate   string
	failures   int
}

func newRunProgress(cmd *cobra.Command) *runProgress { return &runProgress{screen: screenOf(cmd)} }

// Note implements campaign.Observer.
func (p *runProgress) Note(message string) {
	if fmt.Fprintln(p, message); p.width() > 0 {
		p.nextLine = time.Time{}
	}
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

// Busy implements campaign.Observer.
func (p *runProgress) Busy(work string) (done func()) { return p.begin(work, false).Clear }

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
		p.show(line)
		// A log gets fewer lines as it grows.
		p.nextLine = now.Add(min(max(time.Second, now.Sub(p.started)/20), time.Minute))
		return
	}
	cells := min(30, max(5, width-len(line)-6))
	full := cells * finished / max(1, finished+left)
	p.show(fmt.Sprintf("[%-*s] %s", cells, strings.Repeat("=", full), line))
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
