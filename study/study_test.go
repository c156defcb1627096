package study_test

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func quantileStudy(inputs *space.Space, budget int) study.Config {
	return study.Config{Space: inputs, Goal: goal.Quantile{Levels: []float64{0.9}}, Budget: budget, Initial: 6, Seed: 1}
}

// play runs a study to its end in batches, and returns its runs. NaN fails a run.
func play(t *testing.T, config study.Config, f func([]float64) float64, batch int, earlier ...study.Run) []study.Run {
	t.Helper()
	s := must(study.New(config, earlier...))
	for {
		runs := must(s.Ask(t.Context(), batch))
		if len(runs) == 0 {
			return s.Runs()
		}
		for _, run := range runs {
			if s.Tell(run.ID, []float64{f(run.Inputs)}) != nil {
				must(0, s.Fail(run.ID, "not a number"))
			}
		}
	}
}

func TestResumedStudyChoosesTheSameRunsOnAnyThreads(t *testing.T) {
	straight := play(t, quantileStudy(testfunc.Cube(2), 12), testfunc.Branin, 1)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	resumed := play(t, quantileStudy(testfunc.Cube(2), 12), testfunc.Branin, 1, straight[:7]...)
	if diff := cmp.Diff(straight, resumed); diff != "" {
		t.Error(diff)
	}
	if straight[5].Origin != study.Initial || straight[6].Origin != study.Adaptive {
		t.Errorf("runs 6 and 7 are %s and %s", straight[5].Origin, straight[6].Origin)
	}
}

func TestNoRunIsRepeated(t *testing.T) {
	integers := must(space.New(space.Input{Name: "k", Law: must(dist.Integers(1, 5))}))
	for _, batch := range []int{1, 4} {
		for inputs, want := range map[*space.Space]int{integers: 5, testfunc.Cube(1): 10} {
			var x []float64
			for _, run := range play(t, quantileStudy(inputs, 10), func(x []float64) float64 { return x[0] }, batch) {
				x = append(x, run.Inputs[0])
			}
			if slices.Sort(x); len(x) != want || len(slices.Compact(x)) != want {
				t.Errorf("in batches of %d, ran %v, want %d distinct points", batch, x, want)
			}
		}
	}
}

func TestFailingRegionIsLeft(t *testing.T) {
	failed := 0
	for _, run := range play(t, quantileStudy(testfunc.Cube(2), 24), func(x []float64) float64 { return x[1] + x[0] + 0*math.Sqrt(0.6-x[0]) }, 1) {
		if run.Status == study.Failed {
			failed++
		}
	}
	if failed < 2 || failed > 8 {
		t.Errorf("%d of 24 runs failed", failed)
	}
}

func TestBrokenSimulatorStopsEarly(t *testing.T) {
	calls := 0
	_, err := study.Solve(t.Context(), quantileStudy(testfunc.Cube(2), 100), func(context.Context, study.Run) ([]float64, error) {
		calls++
		return nil, errors.New("no licence")
	})
	if err == nil || !strings.Contains(err.Error(), "run 1: no licence") || calls > 8 {
		t.Errorf("after %d calls got %v", calls, err)
	}
}

func TestInterruptedRunStaysPending(t *testing.T) {
	s := must(study.New(quantileStudy(testfunc.Cube(2), 10)))
	ctx, cancel := context.WithCancel(t.Context())
	_, err := s.Run(ctx, func(context.Context, study.Run) ([]float64, error) {
		cancel()
		return nil, ctx.Err()
	})
	if !errors.Is(err, context.Canceled) || s.Counts() != (study.Counts{Pending: 1}) {
		t.Errorf("got %v with %+v", err, s.Counts())
	}
}

func TestTellRefuses(t *testing.T) {
	s := must(study.New(quantileStudy(testfunc.Cube(2), 10)))
	must(s.Ask(t.Context(), 2))
	must(0, s.Tell(1, []float64{3}))
	for name, err := range map[string]error{
		"a finished run": s.Tell(1, []float64{3}), "an unknown run": s.Tell(3, []float64{3}),
		"two outputs": s.Tell(2, []float64{3, 4}), "infinity": s.Tell(2, []float64{math.Inf(1)}),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestBudgetBeyondTheLimitIsRefused(t *testing.T) {
	s := must(study.New(quantileStudy(testfunc.Cube(2), study.MaxChosen+1)))
	if _, err := s.Ask(t.Context(), 1); !errors.Is(err, study.ErrTooManyRuns) {
		t.Errorf("got %v", err)
	}
}
