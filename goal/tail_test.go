package goal_test

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func solveTail(t *testing.T, config study.Config, simulator study.Simulator) study.Answer {
	t.Helper()
	answer, err := study.Solve(t.Context(), config, simulator)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// wantTail checks that an estimate is within a tolerance of the truth, and that
// its interval is no wider than that. A 95% interval may miss, but not by its own width.
func wantTail(t *testing.T, e risk.Estimate, truth, tolerance float64) {
	t.Helper()
	width := e.High - e.Low
	if !(math.Abs(e.Value-truth) <= tolerance && width <= 4*tolerance && e.Low-width <= truth && truth <= e.High+width) {
		t.Errorf("%s at %v is %v in [%v, %v], want %v ± %v", e.Measure, e.Level, e.Value, e.Low, e.High, truth, tolerance)
	}
}

func warns(answer study.Answer, text string) bool {
	return slices.ContainsFunc(answer.Warnings, func(warning string) bool { return strings.Contains(warning, text) })
}

// lognormalOutput is exp of a standard normal, for two standard normal inputs with correlation ½.
func lognormalOutput(x []float64) float64 { return math.Exp((x[0] + x[1]) / math.Sqrt(3)) }

func TestTailGoalsMatchClosedForms(t *testing.T) {
	z, normal := distuv.UnitNormal.Quantile, distuv.UnitNormal
	for name, c := range map[string]struct {
		goal study.Goal
		want []float64
	}{
		"far levels":            {goal.Quantile{Levels: []float64{1e-6, 0.5, 1 - 1e-6}}, []float64{math.Exp(z(1e-6)), 1, math.Exp(-z(1e-6))}},
		"probability criterion": {goal.Quantile{Levels: []float64{0.99}, Criterion: "probability", Estimator: goal.OfMean}, []float64{math.Exp(z(0.99))}},
		"superquantiles": {
			goal.Superquantile{Levels: []float64{0.99}, Bregman: []risk.Generator{risk.Classical, risk.Geometric}},
			[]float64{math.Exp(0.5) * normal.CDF(1-z(0.99)) / 0.01, math.Exp(normal.Prob(z(0.99)) / 0.01)},
		},
		"lower superquantile": {goal.Superquantile{Levels: []float64{0.05}}, []float64{math.Exp(0.5) * normal.CDF(z(0.05)-1) / 0.05}},
		"above":               {goal.Probability{Threshold: math.Exp(4.5)}, []float64{normal.CDF(-4.5)}},
		"below":               {goal.Probability{Threshold: math.Exp(-2), Below: true}, []float64{normal.CDF(-2)}},
	} {
		if testing.Short() && name != "above" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			config := study.Config{Space: testfunc.Normal(2, 0, 1, 0.5), Goal: c.goal, Budget: 14 + 5*len(c.want)}
			answer := solveTail(t, config, study.Func(lognormalOutput))
			for i, want := range c.want {
				wantTail(t, answer.Results[i], want, want/100)
			}
		})
	}
}

func TestQuantileDoesNotDependOnUnits(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, unit := range [][2]float64{{1, 1}, {3e7, 1e-13}, {1e-8, 1e9}} {
		law, _ := dist.Uniform(0, unit[0])
		inputs, _ := space.New(space.Input{Name: "a", Law: law}, testfunc.Cube(2).Inputs()[1])
		config := study.Config{Space: inputs, Goal: goal.Quantile{Levels: []float64{0.85}}, Budget: 24}
		answer := solveTail(t, config, study.Func(func(x []float64) float64 { return unit[1] * testfunc.Branin([]float64{x[0] / unit[0], x[1]}) }))
		wantTail(t, answer.Results[0], 112.632*unit[1], 0.4*unit[1])
	}
}

func TestWidthStopsAStudyOrSaysWhatItWouldTake(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	config := study.Config{Space: testfunc.Cube(2), Goal: goal.Quantile{Levels: []float64{0.85}, Width: goal.Width{Relative: 0.05}}, Budget: 60}
	answer := solveTail(t, config, study.Func(testfunc.Branin))
	if e := answer.Results[0]; answer.Runs.Done > 30 || e.High-e.Low > 0.05*e.Value || answer.MoreRuns != 0 {
		t.Errorf("stopped after %d runs with %+v", answer.Runs.Done, e)
	}
	needed := answer.Runs.Done
	config.Budget, config.Initial = 12, 8
	if short := solveTail(t, config, study.Func(testfunc.Branin)); short.MoreRuns < 1 || short.MoreRuns > 10*needed || !warns(short, "more runs") {
		t.Errorf("%d runs are needed, and after 12 it says %+v", needed, short)
	}
}

func TestFailingRegionWidensTheInterval(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	config := study.Config{Space: testfunc.Cube(2), Goal: goal.Quantile{Levels: []float64{0.9}}, Budget: 30}
	answer := solveTail(t, config, study.Func(func(x []float64) float64 { return x[1] + 0*math.Sqrt(0.6-x[0]) }))
	// The quantile is 5/6 if no failure is in the tail, and has no upper bound if all are.
	if e := answer.Results[0]; math.Abs(answer.Failing-0.4) > 0.1 || math.Abs(e.Low-5.0/6) > 0.03 || !math.IsInf(e.High, 1) || !warns(answer, "fails") {
		t.Errorf("got %+v", answer)
	}
}

func TestNoiseIsPartOfTheTail(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	noisy := func(_ context.Context, run study.Run) ([]float64, error) {
		return []float64{0.8*run.Inputs[0] + 0.6*rand.New(rand.NewPCG(run.Seed, 0)).NormFloat64()}, nil
	}
	for _, declared := range []bool{true, false} {
		config := study.Config{Space: testfunc.Normal(1, 0, 1, 0), Goal: goal.Quantile{Levels: []float64{0.99}}, Budget: 70, Stochastic: declared}
		answer := solveTail(t, config, noisy)
		// The tail of the mean would give 1.86.
		wantTail(t, answer.Results[0], 2.3263, 0.35)
		if warns(answer, "looks noisy") == declared {
			t.Errorf("with Stochastic %v, the warnings are %q", declared, answer.Warnings)
		}
	}
}

func TestUnboundedAnswers(t *testing.T) {
	constant := study.Config{Space: testfunc.Cube(2), Goal: goal.Quantile{Levels: []float64{0.5, 0.99}}, Budget: 10}
	results := solveTail(t, constant, study.Func(func([]float64) float64 { return 0.1 })).Results
	if results[0].High != 0.1 || results[1].Value != 0.1 || !math.IsInf(results[1].High, 1) {
		t.Errorf("equal outputs give %+v", results)
	}
	if testing.Short() {
		return
	}
	law, _ := dist.Pareto(0.9, 1)
	inputs, _ := space.New(space.Input{Name: "x", Law: law})
	means := goal.Superquantile{Levels: []float64{0.95}, Bregman: []risk.Generator{risk.Classical, risk.Geometric}}
	results = solveTail(t, study.Config{Space: inputs, Goal: means, Budget: 16}, study.Func(func(x []float64) float64 { return x[0] })).Results
	if !math.IsInf(results[0].High, 1) {
		t.Errorf("an infinite mean gives %+v", results[0])
	}
	wantTail(t, results[1], math.Pow(20*math.E, 1/0.9), 1)
	negative := solveTail(t, study.Config{Space: testfunc.Cube(1), Goal: means, Budget: 8}, study.Func(func(x []float64) float64 { return -x[0] }))
	if len(negative.Results) != 1 || !warns(negative, "domain") {
		t.Errorf("negative outputs give %+v", negative)
	}
}

func TestImportedRunsAloneGiveAnAnswer(t *testing.T) {
	var runs []study.Run
	for i := range 9 {
		x := float64(i)/2 - 2
		runs = append(runs, study.Run{ID: i + 1, Status: study.Done, Origin: study.Imported, Inputs: []float64{x}, Outputs: []float64{x + x*x/10}})
	}
	s, err := study.New(study.Config{Space: testfunc.Normal(1, 0, 1, 0), Goal: goal.Quantile{Levels: []float64{0.95}}}, runs...)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := s.Run(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	wantTail(t, answer.Results[0], 1.915408, 0.01)
	if want := 0.02275 / 0.05; math.Abs(answer.Outside-want) > 0.03 || !warns(answer, "outside") {
		t.Errorf("%v of the tail is outside, want %v", answer.Outside, want)
	}
}

func TestTailGoalsRefuse(t *testing.T) {
	for want, g := range map[string]study.Goal{
		"write 0.95": goal.Quantile{Levels: []float64{95}},
		"limit":      goal.Superquantile{Levels: []float64{1e-10}},
		"criterion":  goal.Quantile{Levels: []float64{0.9}, Criterion: "entropy"},
		"estimator":  goal.Probability{Estimator: "median"},
		"finite":     goal.Probability{Threshold: math.Inf(1)},
		`"z"`:        goal.Probability{Output: "z"},
	} {
		if _, err := study.New(study.Config{Space: testfunc.Cube(1), Goal: g}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v, want a mention of %s", g, err, want)
		}
	}
}

func TestNoiseThatAModelCanPassThroughIsNoticed(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	noisy := func(_ context.Context, run study.Run) ([]float64, error) {
		return []float64{run.Inputs[0] + rand.New(rand.NewPCG(run.Seed, 0)).NormFloat64()}, nil
	}
	config := study.Config{Space: testfunc.Normal(1, 0, 1, 0), Goal: goal.Quantile{Levels: []float64{0.95}}, Budget: 45}
	if answer := solveTail(t, config, noisy); !warns(answer, "looks noisy") {
		t.Errorf("the warnings are %q", answer.Warnings)
	}
}

func TestAFewWildPathsDoNotCarryTheEstimateAway(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	noisy := func(_ context.Context, run study.Run) ([]float64, error) {
		return []float64{run.Inputs[0] + 0.2*rand.New(rand.NewPCG(run.Seed, 0)).NormFloat64()}, nil
	}
	config := study.Config{Space: testfunc.Normal(1, 0, 1, 0), Goal: goal.Quantile{Levels: []float64{0.95}}, Budget: 45, Seed: 3}
	wantTail(t, solveTail(t, config, noisy).Results[0], 1.6774, 0.2)
}
