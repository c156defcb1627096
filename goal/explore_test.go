package goal_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/design"
	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// surveyed runs a study to its end, and returns the inputs of its runs with its answer.
func surveyed(t *testing.T, config study.Config, simulator study.Simulator) (x [][]float64, answer study.Answer) {
	t.Helper()
	answer, err := study.Solve(t.Context(), config, func(ctx context.Context, run study.Run) ([]float64, error) {
		x = append(x, run.Inputs)
		return simulator(ctx, run)
	})
	if err != nil {
		t.Fatal(err)
	}
	return x, answer
}

// unexplained is 1 − Q² of kriging on runs at x, over the unit square.
func unexplained(t *testing.T, f func([]float64) float64, x [][]float64) float64 {
	at := func(points [][]float64) (y []float64) {
		for _, point := range points {
			y = append(y, f(point))
		}
		return y
	}
	test, _ := design.Sobol(t.Context(), design.Request{N: 1024, Dim: 2})
	model, err := kriging.Fit(t.Context(), x, at(x), kriging.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return math.Pow(floats.Distance(model.Mean(test), at(test), 2), 2) / 1024 / stat.Variance(at(test), nil)
}

func cornerHill(u []float64) float64 {
	x, y := 8*u[0]-2, 8*u[1]-2
	return x * math.Exp(-x*x-y*y)
}

func TestExploreHalvesTheErrorWhereTheActionIsLocal(t *testing.T) {
	skipIfShort(t)
	even, _ := design.MaximinLHS(t.Context(), design.Request{N: 40, Dim: 2, Effort: 0.02})
	for _, criterion := range []string{"", "committee", "bootstrap"} {
		x, _ := surveyed(t, study.Config{Space: testfunc.Cube(2), Goal: goal.Explore{Criterion: criterion}, Budget: 40, Seed: 2}, study.Func(cornerHill))
		if got, plain := unexplained(t, cornerHill, x), unexplained(t, cornerHill, even); got > plain/4 {
			t.Errorf("%q leaves %v of the variance, and a hypercube %v", criterion, got, plain)
		}
	}
}

func TestExploreStopsAtTheQ2Wanted(t *testing.T) {
	skipIfShort(t)
	x, answer := surveyed(t, study.Config{Space: testfunc.Cube(2), Goal: goal.Explore{Q2: 0.99}, Budget: 100, Seed: 1}, study.Func(testfunc.Branin))
	if truth := 1 - unexplained(t, testfunc.Branin, x); len(x) > 40 || truth < max(0.99, answer.Results[0].Low) || truth > answer.Results[0].High {
		t.Errorf("it stopped after %d runs at a true Q² of %v: %+v", len(x), truth, answer)
	}
}

func TestExploreWarns(t *testing.T) {
	noise := rng.New(1, "test", 0)
	for want, c := range map[string]struct {
		config study.Config
		f      func([]float64) float64
	}{
		"with 6 inputs it takes": {study.Config{Space: testfunc.Cube(6), Goal: goal.Explore{}, Budget: 6}, testfunc.Hartmann6},
		"budget is spent":        {study.Config{Space: testfunc.Cube(2), Goal: goal.Explore{Q2: 0.9999}, Budget: 8}, testfunc.Branin},
		"gave the same y":        {study.Config{Space: testfunc.Cube(1), Goal: goal.Explore{Q2: 0.9}, Budget: 12}, func([]float64) float64 { return 0.1 }},
		"at least 3 runs":        {study.Config{Space: testfunc.Cube(1), Goal: goal.Explore{}, Budget: 1}, floats.Sum},
		"noise keeps": {
			study.Config{Space: testfunc.Cube(1), Goal: goal.Explore{Q2: 0.999}, Budget: 24, Initial: 22, Stochastic: true},
			func(x []float64) float64 { return x[0] + 0.1*noise.NormFloat64() },
		},
	} {
		if x, answer := surveyed(t, c.config, study.Func(c.f)); len(x) != c.config.Budget || !warns(answer, want) {
			t.Errorf("after %d runs, no warning has %q: %q", len(x), want, answer.Warnings)
		}
	}
}

func TestLeaveOneOutMisleadsOnCrowdedRuns(t *testing.T) {
	var runs []study.Run
	for i := range 30 {
		x := 0.3 * float64(i) / 29
		runs = append(runs, study.Run{ID: i + 1, Status: study.Done, Origin: study.Imported, Inputs: []float64{x}, Outputs: []float64{math.Sin(30 * x)}})
	}
	s, err := study.New(study.Config{Space: testfunc.Cube(1), Goal: goal.Explore{}}, runs...)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := s.Assess(t.Context())
	if q2 := answer.Results[0]; err != nil || q2.Alternative.Value < 0.999 || !math.IsInf(q2.Low, -1) || !warns(answer, "do not cover") {
		t.Errorf("%+v, %v", answer, err)
	}
}

// surveys are the goals of this file and the next two, for two inputs.
func surveys() []study.Goal {
	goals := []study.Goal{goal.Diversity{}, goal.Calibrate{
		Model:      func(x, p []float64) float64 { return p[0]*x[0] + p[1]*x[1]*x[1] },
		Parameters: []goal.Parameter{{Name: "a"}, {Name: "b"}},
	}}
	for _, criterion := range []string{"local", "integrated", "variance", "committee", "bootstrap"} {
		goals = append(goals, goal.Explore{Criterion: criterion})
	}
	return goals
}

func bowl(x []float64) float64 { return 2*x[0] + 3*x[1]*x[1] + 0.3*math.Sin(5*x[0]*x[1]) }

func TestSurveysResumeAndRunInBatches(t *testing.T) {
	for _, g := range surveys() {
		config := study.Config{Space: testfunc.Cube(2), Goal: g, Budget: 14, Initial: 6, Seed: 3}
		short := config
		short.Budget, short.Planned = 8, 14
		first, _ := study.New(short)
		if _, err := first.Run(t.Context(), study.Func(bowl)); err != nil {
			t.Fatal(err)
		}
		batched, _ := study.New(config, first.Runs()...)
		batch, err := batched.Ask(t.Context(), 4)
		if err != nil || len(batch) != 4 {
			t.Fatalf("%+v: %d runs, %v", g, len(batch), err)
		}
		if _, gathers := g.(goal.Calibrate); !gathers && floats.Distance(batch[0].Inputs, batch[1].Inputs, 2) < 0.03 {
			t.Errorf("%+v: a batch has %v and %v", g, batch[0].Inputs, batch[1].Inputs)
		}
		if testing.Short() {
			continue
		}
		straight, _ := surveyed(t, config, study.Func(bowl))
		resumed, _ := study.New(config, first.Runs()...)
		if _, err := resumed.Run(t.Context(), study.Func(bowl)); err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(resumed.Runs(), straight, func(run study.Run, x []float64) bool { return slices.Equal(run.Inputs, x) }) {
			t.Errorf("%+v: the resumed study made other runs", g)
		}
	}
}

func TestSurveysUseUpASmallSpace(t *testing.T) {
	three, _ := dist.Integers(1, 3)
	inputs, _ := space.New(space.Input{Name: "n", Law: three}, space.Input{Name: "kind", Labels: []string{"a", "b", "c"}})
	for _, g := range surveys() {
		x, answer := surveyed(t, study.Config{Space: inputs, Goal: g, Budget: 20, Initial: 7}, study.Func(bowl))
		slices.SortFunc(x, slices.Compare)
		if len(x) != 9 || len(slices.CompactFunc(x, slices.Equal)) != 9 || len(answer.Results) == 0 {
			t.Errorf("%+v ran %v", g, x)
		}
	}
}

func TestSurveysAvoidFailuresAndFarTails(t *testing.T) {
	skipIfShort(t)
	inputs := testfunc.Normal(2, 0.5, 0.2, 0.5)
	for _, g := range surveys()[:5] {
		x, answer := surveyed(t, study.Config{Space: inputs, Goal: g, Budget: 30, Seed: 1}, func(_ context.Context, run study.Run) ([]float64, error) {
			if run.Inputs[0] > 0.6 {
				return nil, errors.New("it diverged")
			}
			return []float64{bowl(run.Inputs)}, nil
		})
		outside := slices.ContainsFunc(x, func(point []float64) bool { return !domain.New(inputs).Contains(point) })
		if outside || answer.Runs.Failed > 12 || math.Abs(answer.Failing-0.31) > 0.15 {
			t.Errorf("%+v: outside %v, %+v, failing on %v", g, outside, answer.Runs, answer.Failing)
		}
	}
}

func TestSurveysDoNotDependOnUnits(t *testing.T) {
	skipIfShort(t)
	wide, _ := dist.Uniform(3e7, 4e7)
	narrow, _ := dist.Uniform(0, 1e-8)
	inputs, _ := space.New(space.Input{Name: "a", Law: wide}, space.Input{Name: "b", Law: narrow})
	for _, g := range []study.Goal{goal.Explore{}, goal.Explore{Criterion: "committee"}, goal.Diversity{}} {
		config := study.Config{Space: testfunc.Cube(2), Goal: g, Budget: 11, Initial: 8}
		_, want := surveyed(t, config, study.Func(bowl))
		config.Space = inputs
		_, got := surveyed(t, config, study.Func(func(x []float64) float64 { return 1e-13 * bowl([]float64{x[0]/1e7 - 3, x[1] * 1e8}) }))
		if a, b := got.Results[0].Value, want.Results[0].Value; math.Abs(a-b) > 1e-3*b {
			t.Errorf("%+v: %v in one set of units, and %v in another", g, a, b)
		}
	}
}

func TestSurveysRefuse(t *testing.T) {
	line := func(x, p []float64) float64 { return p[0] * x[0] }
	for _, g := range []study.Goal{
		goal.Explore{Criterion: "best"}, goal.Explore{Q2: 99}, goal.Explore{Outputs: []string{"z"}}, goal.Diversity{Outputs: []string{"z"}},
		goal.Calibrate{Parameters: []goal.Parameter{{Name: "a"}}}, goal.Calibrate{Model: line},
		goal.Calibrate{Model: line, Parameters: []goal.Parameter{{Name: "a"}, {Name: "a"}}},
		goal.Calibrate{Model: line, Parameters: []goal.Parameter{{Name: "a", Min: 2, Max: 1}}},
		goal.Calibrate{Model: line, Parameters: []goal.Parameter{{Name: "a"}}, Confidence: 95},
	} {
		if g.Check(study.Config{Space: testfunc.Cube(1), Outputs: []string{"y"}}) == nil {
			t.Errorf("%+v is accepted", g)
		}
	}
}

func ExampleExplore() {
	config := study.Config{Space: testfunc.Cube(1), Goal: goal.Explore{Q2: 0.999}, Budget: 50, Seed: 1}
	answer, err := study.Solve(context.Background(), config, study.Func(func(x []float64) float64 { return math.Sin(6 * x[0]) }))
	if err != nil {
		panic(err)
	}
	fmt.Println(answer.Runs.Done < 25, answer.Results[0].Measure, answer.Results[0].Value > 0.999)
	// Output: true q2 true
}
