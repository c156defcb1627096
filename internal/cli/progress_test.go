package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
)

func TestProgressWaitsAndThenShows(t *testing.T) {
	for terminal, want := range map[bool]string{
		false: "searching: 50%, 3s left\n",
		true:  "\rsearching: 50%, 3s left\rsearching: 100%        \r" + strings.Repeat(" ", 23) + "\r",
	} {
		var out strings.Builder
		cmd := &cobra.Command{}
		cmd.SetErr(&out)
		p := newProgress(cmd, "searching")
		p.terminal = terminal
		for second := 1; second <= 3; second++ {
			p.now = func() time.Time { return p.started.Add(time.Duration(second) * time.Second) }
			p.Show(float64(second-1) / 2)
		}
		if p.Clear(); out.String() != want {
			t.Errorf("got %q, want %q", out.String(), want)
		}
	}
}
