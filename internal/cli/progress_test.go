package cli

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// testScreen has a clock that stands still.
func testScreen(out *strings.Builder, width int, now *time.Time) *screen {
	return &screen{out: out, now: func() time.Time { return *now }, width: func() int { return width }, spoken: true}
}

func TestProgressShowsTheInnermostWork(t *testing.T) {
	blank := "\r" + strings.Repeat(" ", 26) + "\r"
	for width, want := range map[int]string{
		0:  "searching, for 2s so far\nreading: 7 so far\na note\nsearching: 50%, 3s left\n",
		80: "\rsearching, for 2s so far\rreading: 7 so far       " + blank + "a note\n\rsearching: 50%, 3s left" + strings.Replace(blank, " ", "", 1),
	} {
		var out strings.Builder
		now := time.Unix(1, 0)
		s := testScreen(&out, width, &now)
		outer := s.begin("searching", false)
		now = now.Add(2 * time.Second)
		s.showWork()
		inner := s.begin("reading", true)
		inner.Count(7)
		s.showWork()
		inner.told = now.Add(-time.Minute)
		s.showWork()
		inner.Clear()
		fmt.Fprintln(s, "a note")
		outer.Show(0.5)
		s.showWork()
		outer.Clear()
		if s.showWork(); out.String() != want {
			t.Errorf("at a width of %d: %q", width, &out)
		}
	}
}
