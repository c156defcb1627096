package goal_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"example.com/sonde/dist"
	"example.com/sonde/goal"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/space"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// loaded has a chosen x from 0 to 1, and a standard normal load.
func loaded(g study.Goal, budget int) study.Config {
	return study.Config{Space: spaceOf(chosenIn("x", 0, 1), space.Input{Name: "load", Law: lawOf(dist.Normal(0, 1))}), Goal: g, Budget: budget}
}

// risky is normal, with mean 4(x − 0.8)² and deviation 0.2 + x.
func risky(x []float64) float64 { return 4*(x[0]-0.8)*(x[0]-0.8) + (0.2+x[0])*x[1] }

func TestOptimiseEachMeasure(t *testing.T) {
	// A measure that is c deviations above the mean is least at 0.8 − c/8.
	for name, c := range map[string]struct {
		goal       study.Goal
		deviations float64
	}{
		"y":                      {goal.Minimize{}, 0},
		"superquantile(y, 0.95)": {goal.Minimize{Output: "superquantile(y, 0.95)"}, 2.062713},
		"quantile(y, 0.9999)":    {goal.Minimize{Output: "quantile(y, 0.9999)"}, 3.719016},
		"quantile(y, 0.2)":       {goal.Minimize{Output: "quantile(y, 0.2)"}, -0.841621},
		"quantile(-y, 0.1)":      {goal.Maximize{Output: "quantile(-y, 0.1)"}, 1.281552},
	} {
		if testing.Short() && name[0] != 's' {
			continue
		}
		answer, _ := optimised(t, loaded(c.goal, 22), 2, ofInputs(risky))
		wantBest(t, answer, "x", 0.8-c.deviations/8, 0.01)
		best := answer.Best[0]
		truth := risky([]float64{best.Inputs["x"].(float64), c.deviations})
		if strings.Contains(name, "-y") {
			truth = -truth
		}
		wantBest(t, answer, name, truth, 0.01)
		if e := answer.Results[0]; len(best.Inputs) != 1 || !best.Predicted || truth < e.Low-1e-3 || truth > e.High+1e-3 {
			t.Errorf("%s is truly %v, and got %+v", name, truth, answer)
		}
	}
}

func TestOptimiseAProbability(t *testing.T) {
	skipIfShort(t)
	// (3 − mean) / deviation is largest, at 4, where x is 0.3.
	for _, g := range []study.Goal{goal.Minimize{Output: "probability(y > 3)"}, goal.Maximize{Output: "probability(y <= 3)"}} {
		answer, _ := optimised(t, loaded(g, 20), 2, ofInputs(risky))
		wantBest(t, answer, "x", 0.3, 0.03)
		e := answer.Results[0]
		chance := e.Value
		if e.Below != nil {
			chance = 1 - chance
		}
		if _, maximised := g.(goal.Maximize); maximised != (e.Below != nil) || math.Abs(chance/special.NormalCDF(-4)-1) > 0.1 {
			t.Errorf("got %+v", e)
		}
	}
}

func TestConstraintsOnMeasuresHoldAndAreTight(t *testing.T) {
	// The output is normal, with mean 4x and deviation 0.5.
	for constraint, limit := range map[string]float64{
		"y <= 2":                               0.5,
		"superquantile(y, 0.95) <= 3":          (3 - 0.5*2.062713) / 4,
		"probability(y <= 3) >= 0.999":         (3 - 0.5*3.090232) / 4,
		"probability(y > 3 + load) <= 0.01":    (3 - 0.5*2.326348) / 4,
		"probability(y > 3 or y < -9) <= 0.01": (3 - 0.5*2.326348) / 4,
	} {
		if testing.Short() && !strings.Contains(constraint, "0.999") {
			continue
		}
		config := loaded(goal.Maximize{Output: "x", Constraints: []string{constraint}}, 20)
		answer, _ := optimised(t, config, 2, ofInputs(func(x []float64) float64 { return 4*x[0] + 0.5*x[1] }))
		wantBest(t, answer, "x", limit-0.004, 0.004)
	}
}

func TestNoiseCountsInATail(t *testing.T) {
	skipIfShort(t)
	config := loaded(goal.Maximize{Output: "x", Constraints: []string{"quantile(y, 0.95) <= 3"}}, 60)
	config.Stochastic = true
	answer, _ := optimised(t, config, 6, func(run study.Run) []float64 {
		return []float64{4*run.Inputs[0] + 0.3*run.Inputs[1] + 0.4*rng.New(run.Seed, "noise", 0).NormFloat64()}
	})
	wantBest(t, answer, "x", (3-0.5*1.644854)/4-0.05, 0.05)
}

func TestIntervalsAllowForWhereTheSimulatorFails(t *testing.T) {
	skipIfShort(t)
	// It fails under 6.7% of the loads, at any design.
	config := loaded(goal.Minimize{Output: "quantile(y, 0.8)", Constraints: []string{"probability(y > 2) <= 0.2", "y <= 9"}}, 30)
	config.Seed = 2
	answer, _ := optimised(t, config, 2, func(run study.Run) []float64 {
		if run.Inputs[1] > 1.5 {
			return nil
		}
		return []float64{risky(run.Inputs)}
	})
	wantBest(t, answer, "x", 0.8-0.841621/8, 0.02)
	quantile, chance, mean := answer.Results[0], answer.Results[1], answer.Results[2]
	if math.Abs(answer.Failing-0.067) > 0.04 || chance.High < 0.05 || !math.IsInf(mean.High, 1) || quantile.High-quantile.Low > 1 || quantile.High-quantile.Low < 0.1 {
		t.Errorf("got %+v", answer)
	}
}

func TestCantilever(t *testing.T) {
	skipIfShort(t)
	answer, _ := optimised(t, study.Config{
		Space: testfunc.CantileverInputs(), Outputs: []string{"area", "stress", "displacement"}, Budget: 40,
		Goal: goal.Minimize{Output: "area", Constraints: []string{"probability(stress > yield) <= 0.00135", "probability(displacement > 2.2535) <= 0.00135"}},
	}, 2, func(run study.Run) []float64 { return testfunc.Cantilever(run.Inputs) })
	wantBest(t, answer, "area", 1.005*9.5203, 0.005*9.5203)
}

func TestNoDesignIsRecommendedIfNoneIsSafe(t *testing.T) {
	skipIfShort(t)
	answer, _ := optimised(t, loaded(goal.Minimize{Constraints: []string{"probability(y > 0) <= 0.01"}}, 12), 2, ofInputs(risky))
	if len(answer.Best) > 0 || !strings.Contains(fmt.Sprint(answer.Warnings), "no design") {
		t.Errorf("got %+v", answer)
	}
}

func TestOptimisationsThatMakeNoSense(t *testing.T) {
	for want, config := range map[string]study.Config{
		"no input to choose": {Space: testfunc.Cube(2), Goal: goal.Minimize{}},
		"there are none":     {Space: testfunc.Box(2), Goal: goal.Minimize{Output: "quantile(y, 0.9)"}},
		"several outputs":    {Space: testfunc.Box(2), Goal: goal.Maximize{}, Outputs: []string{"a", "b"}},
		"at most 200 inputs": {Space: testfunc.Box(201), Goal: goal.Minimize{}},
		"from 2 to 4":        {Space: testfunc.Box(2), Goal: goal.Pareto{Minimize: []string{"y"}}},
		"twice":              {Space: testfunc.Box(2), Goal: goal.Pareto{Minimize: []string{"y"}, Maximize: []string{"y"}}},
		"no objective":       {Space: testfunc.Box(2), Goal: goal.Pareto{Minimize: []string{"y", "x1"}, Reference: map[string]float64{"z": 1}}},
	} {
		if _, err := study.New(config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
