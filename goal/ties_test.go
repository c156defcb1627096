package goal_test

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/risk"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func TestASpaceThatIsUsedUpGivesExactAnswers(t *testing.T) {
	square := study.Func(func(x []float64) float64 { return x[0] * x[0] })
	for name, c := range map[string]struct {
		last float64
		goal study.Goal
		want []float64
	}{
		"quantiles":      {5, goal.Quantile{Levels: []float64{0.2, 0.3, 0.6, 0.8, 0.9}}, []float64{1, 4, 9, 16, 25}},
		"superquantiles": {5, goal.Superquantile{Levels: []float64{0.3, 0.7}}, []float64{2, 22}},
		"geometric":      {5, goal.Superquantile{Levels: []float64{0.6}, Bregman: []risk.Generator{risk.Geometric}}, []float64{20}},
		"above":          {5, goal.Probability{Threshold: 9}, []float64{0.4}},
		"two points":     {2, goal.Probability{Threshold: 4, Below: true}, []float64{0.5}},
	} {
		law, _ := dist.Integers(1, c.last)
		inputs, _ := space.New(space.Input{Name: "a", Law: law})
		answer := solveTail(t, study.Config{Space: inputs, Goal: c.goal, Budget: 10}, square)
		for i, want := range c.want {
			if e := answer.Results[i]; math.Abs(e.Value-want) > 1e-12 || e.Low != e.Value || e.High != e.Value {
				t.Errorf("%s: got %+v, want exactly %v", name, e, want)
			}
		}
	}
}

func TestProbabilityOfPassingAValueThatManyRunsGive(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for name, c := range map[string]struct {
		goal      goal.Probability
		f         func(x []float64) float64
		tolerance float64
	}{
		"clipped below": {goal.Probability{}, func(x []float64) float64 { return max(x[0]+x[1]-2, 0) }, 0.005},
		"clipped above": {goal.Probability{Below: true}, func(x []float64) float64 { return 1e-13 * min(2-x[0]-x[1], 0) }, 0.005},
		"a count":       {goal.Probability{Threshold: 1}, func(x []float64) float64 { return math.Floor(x[0] + x[1]) }, 0.002},
		"uneven steps":  {goal.Probability{Threshold: 0.11}, func(x []float64) float64 { return 0.1 * math.Pow(math.Pi, math.Floor(x[0]+x[1])-1) }, 0.01},
		"tenths":        {goal.Probability{Threshold: 1.99}, func(x []float64) float64 { return math.Floor(10*(x[0]+x[1])) / 10 }, 0.002},
		"pass or fail":  {goal.Probability{}, func(x []float64) float64 { return min(max(math.Floor(x[0]+x[1])-1, 0), 1) }, 0.01},
	} {
		t.Run(name, func(t *testing.T) {
			answer := solveTail(t, study.Config{Space: testfunc.Normal(2, 0, 1, 0), Goal: c.goal, Budget: 25}, study.Func(c.f))
			wantTail(t, answer.Results[0], distuv.UnitNormal.CDF(-math.Sqrt2), c.tolerance)
		})
	}
}

func TestStepsHideNoInput(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	normal, _ := dist.Normal(0, 1)
	uniform, _ := dist.Uniform(0, 1)
	inputs, _ := space.New(space.Input{Name: "a", Law: normal}, space.Input{Name: "b", Law: uniform})
	stepped := study.Func(func(x []float64) float64 { return math.Floor(math.Exp(x[0]/2)+math.Sin(3*x[1])+1) * 0.1 })
	want := quad.Fixed(func(b float64) float64 { return normal.Survival(2 * math.Log(4-math.Sin(3*b))) }, 0, 1, 50, nil, 0)
	for _, seed := range []uint64{1, 5} {
		e := solveTail(t, study.Config{Space: inputs, Goal: goal.Probability{Threshold: 0.45}, Budget: 25, Seed: seed}, stepped).Results[0]
		if math.Abs(e.Value/want-1) > 0.15 {
			t.Errorf("seed %d: got %v in [%v, %v], want %v", seed, e.Value, e.Low, e.High, want)
		}
	}
}

func TestProbabilityOfARandomEventIsNoSurerThanItsRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	coin := func(_ context.Context, run study.Run) ([]float64, error) {
		return []float64{math.Floor(rand.New(rand.NewPCG(run.Seed, 0)).Float64() + 0.2)}, nil
	}
	config := study.Config{Space: testfunc.Cube(1), Goal: goal.Probability{Threshold: 0.5}, Budget: 50, Stochastic: true}
	// Fifty tosses give an interval about 0.22 wide.
	if e := solveTail(t, config, coin).Results[0]; e.Low > 0.2 || e.High < 0.2 || e.High-e.Low < 0.15 || e.High-e.Low > 0.4 {
		t.Errorf("got %v in [%v, %v], want 0.2", e.Value, e.Low, e.High)
	}
}

func TestThresholdAtACapIsNotPassed(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	config := study.Config{Space: testfunc.Normal(2, 0, 1, 0), Goal: goal.Probability{Threshold: 2.5}, Budget: 24}
	e := solveTail(t, config, study.Func(func(x []float64) float64 { return min(x[0]+x[1], 2.5) })).Results[0]
	if e.Value != 0 || e.Low != 0 {
		t.Errorf("got %+v, want 0", e)
	}
}

func TestTailOfACountOrAClippedOutput(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	config := study.Config{Space: testfunc.Normal(1, 0, 1, 0), Goal: goal.Quantile{Levels: []float64{0.95}}, Budget: 14}
	wantTail(t, solveTail(t, config, study.Func(func(x []float64) float64 { return math.Floor(2 * x[0]) })).Results[0], 3, 0)
	// The tail starts within the mass at 0.
	config.Goal = goal.Superquantile{Levels: []float64{0.7}}
	excess := distuv.UnitNormal.Prob(1) - distuv.UnitNormal.CDF(-1)
	wantTail(t, solveTail(t, config, study.Func(func(x []float64) float64 { return max(x[0]-1, 0) })).Results[0], excess/0.3, 0.002)
}

func TestThresholdOutOfReachHasABoundAndMeetsAnyWidth(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	for _, below := range []bool{false, true} {
		config := study.Config{Space: testfunc.Cube(2), Goal: goal.Probability{Threshold: 3, Below: below, Width: goal.Width{Relative: 0.1}}, Budget: 60}
		answer := solveTail(t, config, study.Func(func(x []float64) float64 { return x[0] + x[1]*x[1] }))
		e := answer.Results[0]
		if width := e.High - e.Low; !(width > 0 && width < 1e-4) || (e.Value == 1) != below || answer.Runs.Done > 20 {
			t.Errorf("after %d runs got %+v", answer.Runs.Done, e)
		}
	}
}

func TestQuantileOfARandomCountIsACount(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	count := func(_ context.Context, run study.Run) ([]float64, error) {
		return []float64{math.Floor(2*run.Inputs[0] + rand.New(rand.NewPCG(run.Seed, 0)).NormFloat64())}, nil
	}
	config := study.Config{Space: testfunc.Normal(1, 0, 1, 0), Goal: goal.Quantile{Levels: []float64{0.95}}, Budget: 30, Stochastic: true}
	if e := solveTail(t, config, count).Results[0]; e.Low > 3 || e.High < 3 || e.Value != math.Trunc(e.Value) || e.High-e.Low > 3 {
		t.Errorf("got %v in [%v, %v], want 3", e.Value, e.Low, e.High)
	}
}
