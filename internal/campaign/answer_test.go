package campaign

import (
	"context"
	"errors"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"example.com/sonde/study"
)

// counted is a goal that counts its answers.
type counted struct {
	study.Goal
	answers *int
}

func (c counted) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	*c.answers++
	return c.Goal.Assess(ctx, state)
}

func TestAnswerIsStoredUntilSomethingChanges(t *testing.T) {
	const text = `budget = 5
inputs.x = { min = 0, max = 1 }
outputs.y = { formula = "x" }
goal = { type = "sample", level = 0.99 }`
	path := filepath.Join(t.TempDir(), "s.toml")
	status := func() (answer study.Answer, computed int) {
		snapshot := must(Open(t.Context(), path, ""))
		snapshot.File.Goal = counted{snapshot.File.Goal, &computed}
		answer = must(snapshot.Answer(t.Context()))
		return answer, computed
	}
	file := writeStudy(t, path, text)
	first := must(Run(t.Context(), file, quietly)).Answer
	again, computed := status()
	if diff := cmp.Diff(first, again); diff != "" || computed > 0 || !math.IsInf(again.Results[0].High, 1) {
		t.Errorf("computed %d times: %+v\n%s", computed, again, diff)
	}

	writeStudy(t, path, strings.Replace(text, "0.99", "0.5", 1))
	if answer, _ := status(); answer.Results[0].Level != 0.5 {
		t.Errorf("after an edit of the goal: %+v", answer)
	}
	writeStudy(t, path, text)
	must(Ask(t.Context(), file, Options{Observer: quiet{}, Budget: new(6)}, 1))
	if answer, _ := status(); answer.Runs.Pending != 1 {
		t.Errorf("after another run: %+v", answer)
	}
}

// watching is an observer that looks at the study as it runs.
type watching struct {
	quiet
	look func()
}

func (w watching) Progress(context.Context, *study.Study) { w.look() }

func TestLookingAtARunningStudyComputesNothing(t *testing.T) {
	defer func(pause time.Duration) { interimPause = pause }(interimPause)
	interimPause = 0
	path := filepath.Join(t.TempDir(), "s.toml")
	file := writeStudy(t, path, `budget = 100000
inputs.x = { min = 0, max = 1 }
simulator.command = "echo {{x}}"
outputs.y = {}
goal = { type = "sample", level = 0.5 }`)
	latest := func() (answer study.Answer, computed int) {
		snapshot := must(Open(t.Context(), path, ""))
		snapshot.File.Goal = counted{snapshot.File.Goal, &computed}
		answer = must(snapshot.Latest(t.Context()))
		return answer, computed
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	_, err := Run(ctx, file, Options{Observer: watching{look: func() {
		if answer, computed := latest(); computed == 0 && len(answer.Results) > 0 {
			stop()
		}
	}}})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("the driver stored no answer as it ran: %v", err)
	}
	if _, computed := latest(); computed != 1 {
		t.Error("the answer of a driver that has stopped was taken")
	}
}
