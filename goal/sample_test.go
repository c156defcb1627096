package goal

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/sonde/dist"
	"example.com/sonde/risk"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

func sampleConfig(t *testing.T, g Sample, budget int) study.Config {
	t.Helper()
	law, err := dist.Uniform(0, 1)
	if err != nil {
		t.Fatal(err)
	}
	inputs, err := space.New(space.Input{Name: "x", Law: law})
	if err != nil {
		t.Fatal(err)
	}
	return study.Config{Space: inputs, Goal: g, Budget: budget, Seed: 1}
}

func solveSample(t *testing.T, g Sample, budget int, f func(x []float64) float64) study.Answer {
	t.Helper()
	answer, err := study.Solve(t.Context(), sampleConfig(t, g, budget), study.Func(f))
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func exponentialOutput(x []float64) float64 { return -math.Log(x[0]) }

func TestSampleStopsAtItsWidthHoweverRunsEnd(t *testing.T) {
	g := Sample{Levels: []float64{0.9}, Width: Width{Relative: 0.1}}
	want := solveSample(t, g, 100_000, exponentialOutput)
	for i, truth := range []float64{math.Log(10), math.Log(10) + 1} {
		if e := want.Results[i]; math.Abs(e.Value-truth) > e.High-e.Low || e.High-e.Low > 0.1*e.Value || want.Runs.Done > 6000 {
			t.Errorf("%+v after %d runs", e, want.Runs.Done)
		}
	}
	// Batches that end backwards, with the study resumed after each.
	var runs []study.Run
	for {
		s, err := study.New(sampleConfig(t, g, 100_000), runs...)
		if err != nil {
			t.Fatal(err)
		}
		batch, _ := s.Ask(t.Context(), 777)
		for _, run := range slices.Backward(batch) {
			_ = s.Tell(run.ID, []float64{exponentialOutput(run.Inputs)})
		}
		if runs = s.Runs(); len(batch) == 0 {
			if got, _ := s.Assess(t.Context()); !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			return
		}
	}
}

func TestSampleSaysWhatItLacks(t *testing.T) {
	answer := solveSample(t, Sample{Levels: []float64{0.9}, Width: Width{Absolute: 0.01}}, 500, exponentialOutput)
	if answer.Runs.Done != 500 || len(answer.Warnings) != 1 || !strings.Contains(answer.Warnings[0], "would take about") {
		t.Errorf("%+v", answer)
	}
}

func TestSampleAllowsForFailuresBeingTheTail(t *testing.T) {
	answer := solveSample(t, Sample{Levels: []float64{0.9}, Bregman: []risk.Generator{risk.Geometric}}, 4000, func(x []float64) float64 {
		return x[0] - 1 + 0*math.Sqrt(0.95-x[0])
	})
	q, superq, geometric := answer.Results[0], answer.Results[1], answer.Results[2]
	if q.Value > -0.13 || q.High < -0.1 || q.High > 0 || !math.IsInf(superq.High, 1) || !math.IsNaN(geometric.Value) {
		t.Errorf("%+v", answer)
	}
}

func TestSampleLeavesOutChosenRuns(t *testing.T) {
	chosen := study.Run{ID: 1, Status: study.Done, Origin: study.Adaptive, Inputs: []float64{0.5}, Outputs: []float64{1e9}}
	s, err := study.New(sampleConfig(t, Sample{Levels: []float64{0.99}}, 10), chosen)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := s.Run(t.Context(), study.Func(exponentialOutput))
	if err != nil || answer.Results[0].Value > 100 || !strings.Contains(answer.Warnings[0], "present laws: 1") {
		t.Errorf("%+v, %v", answer, err)
	}
}
