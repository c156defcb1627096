package goal_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func ExampleMinimize() {
	answer, err := study.Solve(context.Background(), study.Config{
		Space:   testfunc.Box(2),
		Outputs: []string{"cost", "wave", "disc"},
		Goal:    goal.Minimize{Output: "cost", Constraints: []string{"wave <= 0", "disc <= 0"}},
		Budget:  40,
	}, func(_ context.Context, run study.Run) ([]float64, error) { return testfunc.Gramacy(run.Inputs), nil })
	if err != nil {
		panic(err)
	}
	best := answer.Best[0]
	fmt.Printf("cost %.3f at %.2f, %.1f\n", best.Outputs["cost"], best.Inputs["x1"], best.Inputs["x2"])
	// Output: cost 0.600 at 0.20, 0.4
}

// optimised runs a study in batches, and returns its answer and its runs. Nil outputs fail a run.
func optimised(t *testing.T, config study.Config, batch int, f func(run study.Run) []float64, earlier ...study.Run) (study.Answer, []study.Run) {
	t.Helper()
	s, err := study.New(config, earlier...)
	for err == nil {
		var runs []study.Run
		if runs, err = s.Ask(t.Context(), batch); len(runs) == 0 {
			break
		}
		for _, run := range runs {
			if outputs := f(run); outputs != nil {
				err = errors.Join(err, s.Tell(run.ID, outputs))
			} else {
				err = errors.Join(err, s.Fail(run.ID, "diverged"))
			}
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	answer, err := s.Assess(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return answer, s.Runs()
}

func ofInputs(f func(x []float64) float64) func(study.Run) []float64 {
	return func(run study.Run) []float64 { return []float64{f(run.Inputs)} }
}

func squares(a, b float64) float64 { return a*a + b*b }

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it makes many runs")
	}
}

func lawOf(law dist.Law, err error) dist.Law {
	if err != nil {
		panic(err)
	}
	return law
}

func spaceOf(inputs ...space.Input) *space.Space {
	s, err := space.New(inputs...)
	if err != nil {
		panic(err)
	}
	return s
}

func chosenIn(name string, low, high float64) space.Input {
	return space.Input{Name: name, Law: lawOf(dist.Uniform(low, high)), Chosen: true}
}

func wantBest(t *testing.T, answer study.Answer, name string, want, tolerance float64) {
	t.Helper()
	if len(answer.Best) != 1 {
		t.Fatalf("no single best: %+v", answer)
	}
	got, isInput := answer.Best[0].Inputs[name].(float64)
	if !isInput {
		got = answer.Best[0].Outputs[name]
	}
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("the best %s is %v, want %v within %v: %+v", name, got, want, tolerance, answer)
	}
}

func TestMinimizeAndMaximizeInAnyUnits(t *testing.T) {
	for _, unit := range []float64{1, 1e-13, -1e9} {
		config := study.Config{Space: spaceOf(chosenIn("a", 0, 1e-8), chosenIn("b", 3e7, 4e7)), Goal: goal.Minimize{}, Budget: 36}
		if unit < 0 {
			config.Goal = goal.Maximize{}
		}
		answer, _ := optimised(t, config, 1, ofInputs(func(x []float64) float64 { return unit * testfunc.Branin([]float64{x[0] * 1e8, x[1]/1e7 - 3}) }))
		wantBest(t, answer, "y", unit*0.397887, math.Abs(unit)*1e-3)
	}
}

func TestMinimizeRepeatsNoRun(t *testing.T) {
	integers := spaceOf(space.Input{Name: "x1", Law: lawOf(dist.Integers(0, 4)), Chosen: true})
	for inputs, want := range map[*space.Space]int{testfunc.Box(1): 20, integers: 5} {
		for _, batch := range []int{1, 4} {
			answer, runs := optimised(t, study.Config{Space: inputs, Goal: goal.Minimize{}, Budget: 20}, batch, ofInputs(slices.Min))
			distinct := map[float64]bool{}
			for _, run := range runs {
				distinct[run.Inputs[0]] = true
			}
			if wantBest(t, answer, "x1", 0, 0); len(runs) != want || len(distinct) != want {
				t.Errorf("%d runs at %d points, want %d", len(runs), len(distinct), want)
			}
		}
	}
}

func TestMinimizeInBatches(t *testing.T) {
	answer, _ := optimised(t, study.Config{Space: testfunc.Box(2), Goal: goal.Minimize{}, Budget: 48}, 8, ofInputs(testfunc.Branin))
	wantBest(t, answer, "y", 0.397887, 0.01)
}

func TestMinimizeResumesAsIfNeverStopped(t *testing.T) {
	config := study.Config{Space: testfunc.Box(2), Goal: goal.Minimize{}, Budget: 24}
	_, straight := optimised(t, config, 1, ofInputs(testfunc.Branin))
	short := config
	short.Budget, short.Planned = 15, 24
	_, first := optimised(t, short, 1, ofInputs(testfunc.Branin))
	if _, resumed := optimised(t, config, 1, ofInputs(testfunc.Branin), first...); !reflect.DeepEqual(straight, resumed) {
		t.Errorf("straight: %v\nresumed: %v", straight, resumed)
	}
}

func TestMaximizeUpToWhereTheSimulatorFails(t *testing.T) {
	answer, _ := optimised(t, study.Config{Space: testfunc.Box(2), Goal: goal.Maximize{}, Budget: 40}, 1, func(run study.Run) []float64 {
		if x := run.Inputs; x[0]+x[1] <= 0.9 {
			return []float64{-squares(x[0]-0.9, x[1]-0.6)}
		}
		return nil
	})
	if wantBest(t, answer, "y", -0.18, 0.006); answer.Runs.Failed > 13 {
		t.Errorf("%d runs failed", answer.Runs.Failed)
	}
}

func TestMinimizeOverIntegersAndLabels(t *testing.T) {
	inputs := spaceOf(chosenIn("x", 0, 1), space.Input{Name: "n", Law: lawOf(dist.Integers(1, 30)), Chosen: true},
		space.Input{Name: "metal", Labels: []string{"iron", "zinc", "tin"}, Chosen: true})
	config := study.Config{Space: inputs, Goal: goal.Minimize{Constraints: []string{`metal != "tin"`}}, Budget: 45}
	answer, _ := optimised(t, config, 1, ofInputs(func(x []float64) float64 { return squares(x[0]-0.3, (x[1]-17.2)/20) - 0.2*x[2] }))
	wantBest(t, answer, "x", 0.3, 0.01)
	if wantBest(t, answer, "n", 17, 0); answer.Best[0].Inputs["metal"] != "zinc" {
		t.Errorf("got %v", answer.Best)
	}
}

func TestNoRunBreaksAConstraintOnInputs(t *testing.T) {
	config := study.Config{Space: testfunc.Box(3), Goal: goal.Maximize{Constraints: []string{"x1^2 + x2^2 + x3^2 <= 0.75"}}, Budget: 25}
	answer, runs := optimised(t, config, 1, ofInputs(func(x []float64) float64 { return x[0] + x[1] + x[2] }))
	wantBest(t, answer, "y", 1.5, 1e-4)
	for _, run := range runs {
		if x := run.Inputs; x[0]*x[0]+x[1]*x[1]+x[2]*x[2] > 0.75 {
			t.Errorf("run %d is at %v", run.ID, x)
		}
	}
}

func TestMinimizeFindsASmallFeasibleRegion(t *testing.T) {
	skipIfShort(t)
	for _, constraint := range []string{"total <= 0.3", "x1 + x2 + x3 + x4 + x5 <= 0.3"} {
		config := study.Config{Space: testfunc.Box(5), Outputs: []string{"y", "total"}, Goal: goal.Maximize{Output: "y", Constraints: []string{constraint}}, Budget: 30}
		answer, runs := optimised(t, config, 1, func(run study.Run) []float64 {
			return []float64{run.Inputs[2] + floats.Sum(run.Inputs), floats.Sum(run.Inputs)}
		})
		wantBest(t, answer, "y", 0.6, 1e-3)
		if outside := func(run study.Run) bool { return run.Outputs[1] > 0.3+1e-15 }; constraint[0] == 'x' && (len(runs) < 30 || slices.ContainsFunc(runs, outside)) {
			t.Errorf("the runs are %v", runs)
		}
	}
}

func TestMinimizeUnderAFlag(t *testing.T) {
	skipIfShort(t)
	config := study.Config{Space: testfunc.Box(2), Outputs: []string{"y", "ok"}, Goal: goal.Minimize{Output: "y", Constraints: []string{"ok >= 1"}}, Budget: 40}
	answer, _ := optimised(t, config, 1, func(run study.Run) []float64 {
		x := run.Inputs
		return []float64{x[0] + (x[1]-0.5)*(x[1]-0.5), min(math.Floor(x[0]/0.4), 1)}
	})
	wantBest(t, answer, "y", 0.4, 0.02)
}

func TestAnInfeasibleRunIsNeverBest(t *testing.T) {
	for constraint, want := range map[string]string{"y <= -1": "breaks y <= -1", "x1 >= 2": "no choice of the inputs"} {
		config := study.Config{Space: testfunc.Box(2), Goal: goal.Minimize{Constraints: []string{constraint}}, Budget: 12}
		if answer, _ := optimised(t, config, 1, ofInputs(testfunc.Branin)); len(answer.Best) > 0 || !strings.Contains(fmt.Sprint(answer.Warnings), want) {
			t.Errorf("%s: got %+v", constraint, answer)
		}
	}
}

func TestMinimizeAConstantOutput(t *testing.T) {
	answer, runs := optimised(t, study.Config{Space: testfunc.Box(2), Goal: goal.Minimize{}, Budget: 14}, 1, ofInputs(func([]float64) float64 { return 0.1 }))
	if wantBest(t, answer, "y", 0.1, 0); len(runs) != 14 || len(answer.Warnings) != 1 {
		t.Errorf("got %+v", answer)
	}
}

func TestANoisyAnswerIsNotTheLuckiestRun(t *testing.T) {
	config := study.Config{Space: testfunc.Box(2), Goal: goal.Minimize{}, Budget: 60, Stochastic: true}
	answer, runs := optimised(t, config, 2, func(run study.Run) []float64 {
		x := run.Inputs
		return []float64{10*squares(x[0]-0.3, x[1]-0.6) + 0.3*rng.New(run.Seed, "noise", 0).NormFloat64()}
	})
	wantBest(t, answer, "x1", 0.3, 0.06)
	wantBest(t, answer, "x2", 0.6, 0.06)
	luckiest := slices.MinFunc(runs, func(a, b study.Run) int { return slices.Compare(a.Outputs, b.Outputs) })
	if e := answer.Results[0]; !answer.Best[0].Predicted || e.Low > 0.02 || e.High < 0 || e.Low < luckiest.Outputs[0] {
		t.Errorf("got %+v, with a luckiest run of %v", answer, luckiest.Outputs)
	}
}

func TestUndeclaredNoiseIsToldFromRuggedness(t *testing.T) {
	skipIfShort(t)
	for _, noisy := range []bool{true, false} {
		answer, _ := optimised(t, study.Config{Space: testfunc.Box(2), Goal: goal.Minimize{}, Budget: 50}, 1, func(run study.Run) []float64 {
			x := run.Inputs
			ripple := math.Sin(300*x[0]) * math.Cos(200*x[1])
			if noisy {
				ripple = rng.New(run.Seed, "noise", 0).NormFloat64()
			}
			return []float64{10*squares(x[0]-0.3, x[1]-0.6) + 0.3*ripple}
		})
		if answer.Best[0].Predicted != noisy || len(answer.Warnings) > 0 || noisy && answer.Results[0].High < 0 {
			t.Errorf("with noise %v, got %+v", noisy, answer)
		}
	}
}

// On a cluster the first results come in any order, while hundreds of runs still wait.
func TestMinimizeWithAFailureAmongManyPendingRuns(t *testing.T) {
	s, err := study.New(study.Config{Space: testfunc.Box(2), Outputs: []string{"y"}, Goal: goal.Minimize{}, Budget: 1000})
	if err != nil {
		t.Fatal(err)
	}
	runs, err := s.Ask(t.Context(), 400)
	for _, i := range []int{1, 2, 4, 5} {
		err = errors.Join(err, s.Tell(runs[i].ID, []float64{floats.Sum(runs[i].Inputs)}))
	}
	if err = errors.Join(err, s.Fail(runs[7].ID, "diverged")); err != nil {
		t.Fatal(err)
	}
	if more, err := s.Ask(t.Context(), 1); len(more) != 1 || err != nil {
		t.Errorf("got %d runs, %v", len(more), err)
	}
}
