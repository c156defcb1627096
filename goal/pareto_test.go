package goal_test

import (
	"math"
	"testing"

	"example.com/sonde/goal"
	"example.com/sonde/internal/front"
	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func objectivesOf(answer study.Answer, names ...string) (points [][]float64) {
	for _, best := range answer.Best {
		var point []float64
		for _, name := range names {
			point = append(point, best.Outputs[name])
		}
		points = append(points, point)
	}
	return points
}

func TestParetoCoversASphere(t *testing.T) {
	// The whole fronts have the volumes 0.425, 0.807 and 1.156.
	for m, least := range map[int]float64{2: 0.39, 3: 0.63, 4: 0.75} {
		if testing.Short() && m > 2 {
			continue
		}
		names, reference := []string{"a", "b", "c", "d"}[:m], []float64{1.1, 1.1, 1.1, 1.1}[:m]
		config := study.Config{Space: testfunc.Box(m + 1), Outputs: names, Goal: goal.Pareto{Minimize: names}, Budget: 15 * m}
		answer, _ := optimised(t, config, m-1, func(run study.Run) []float64 { return testfunc.DTLZ2(run.Inputs, m) })
		points := objectivesOf(answer, names...)
		if volume := front.Hypervolume(points, reference); volume < least || len(front.Best(points)) != len(points) {
			t.Errorf("%d objectives: the hypervolume of %d points is %v", m, len(points), volume)
		}
	}
}

func TestParetoUnderAConstraintAndAReference(t *testing.T) {
	// The front is gain = cost, for costs from 0 to 1.
	config := study.Config{Space: testfunc.Box(2), Outputs: []string{"cost", "gain", "excess"}, Budget: 30, Goal: goal.Pareto{
		Minimize: []string{"cost"}, Maximize: []string{"gain"}, Constraints: []string{"excess <= 0"}, Reference: map[string]float64{"gain": 0.5},
	}}
	answer, _ := optimised(t, config, 1, func(run study.Run) []float64 {
		x := run.Inputs
		return []float64{x[0], x[1], math.Expm1(x[1] - x[0])}
	})
	wanted := 0
	for _, point := range objectivesOf(answer, "cost", "gain") {
		if point[1] > point[0] {
			t.Errorf("%v is not feasible", point)
		} else if point[1] > 0.5 && point[0]-point[1] < 0.01 {
			wanted++
		}
	}
	if wanted < 12 {
		t.Errorf("only %d runs are on the wanted part of the front: %v", wanted, answer.Best)
	}
}

func TestParetoOfANoisySimulator(t *testing.T) {
	skipIfShort(t)
	config := study.Config{Space: testfunc.Box(2), Outputs: []string{"a", "b"}, Goal: goal.Pareto{Minimize: []string{"a", "b"}}, Budget: 40, Stochastic: true}
	answer, _ := optimised(t, config, 2, func(run study.Run) []float64 {
		x, random := run.Inputs, rng.New(run.Seed, "noise", 0)
		return []float64{x[0] + x[1] + 0.1*random.NormFloat64(), 1 - x[0] + x[1] + 0.1*random.NormFloat64()}
	})
	for _, point := range objectivesOf(answer, "a", "b") {
		if len(answer.Best) < 5 || point[0]+point[1] < 0.85 {
			t.Fatalf("the front is a + b = 1, and got %v", answer.Best)
		}
	}
}

func TestParetoOfAMeanAndATail(t *testing.T) {
	skipIfShort(t)
	const tail = "superquantile(y, 0.95)"
	answer, _ := optimised(t, loaded(goal.Pareto{Minimize: []string{"y", tail}}, 24), 2, ofInputs(risky))
	for _, best := range answer.Best {
		x := best.Inputs["x"].(float64)
		if x < 0.5 || x > 0.83 || math.Abs(best.Outputs[tail]-risky([]float64{x, 2.062713})) > 0.02 {
			t.Errorf("the set is x from 0.54 to 0.8, and got %v", best)
		}
	}
	if len(answer.Best) < 6 {
		t.Errorf("got only %v", answer.Best)
	}
}
