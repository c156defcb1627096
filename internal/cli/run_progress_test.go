package cli

import (
	"strings"
	"testing"
	"time"

	"example.com/sonde/goal"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// progressAfter returns what is shown of 100 runs when 50 have taken a second each.
func progressAfter(t *testing.T, width int) string {
	s, err := study.New(study.Config{Space: testfunc.Cube(1), Goal: goal.Sample{Levels: []float64{0.5}}, Budget: 100})
	if err != nil {
		t.Fatal(err)
	}
	var (
		out strings.Builder
		now = time.Unix(1, 0)
		p   = &runProgress{screen: testScreen(&out, width, &now)}
	)
	p.Progress(t.Context(), s)
	runs, _ := s.Ask(t.Context(), 50)
	for _, run := range runs {
		if err := s.Tell(run.ID, []float64{float64(run.ID)}); err != nil {
			t.Fatal(err)
		}
	}
	now = now.Add(50 * time.Second)
	p.Progress(t.Context(), s)
	return out.String()
}

func TestRunProgress(t *testing.T) {
	const line = "50/100 runs, 50s left; estimate 25, 95% interval 18 to 33"
	if got := progressAfter(t, 0); got != "0/100 runs\n"+line+"\n" {
		t.Errorf("piped: %q", got)
	}
	if got := progressAfter(t, 73); !strings.HasSuffix(got, "\r[=====     ] "+line) || strings.Contains(got, "\n") {
		t.Errorf("on a terminal: %q", got)
	}
	for drawn := range strings.SplitSeq(progressAfter(t, 20), "\r") {
		if len(drawn) >= 20 {
			t.Errorf("%q wraps on a narrow terminal", drawn)
		}
	}
}
