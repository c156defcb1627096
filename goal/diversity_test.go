package goal_test

import (
	"context"
	"math"
	"slices"
	"testing"

	"example.com/sonde/goal"
	"example.com/sonde/internal/num"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func TestDiversityFillsTheHalfDisc(t *testing.T) {
	skipIfShort(t)
	// Each output is in units of its range.
	polar := func(r, angle float64) []float64 { return []float64{r * math.Cos(angle) / 2, r * math.Sin(angle)} }
	var seen [][]float64
	config := study.Config{Space: testfunc.Cube(2), Outputs: []string{"a", "b"}, Goal: goal.Diversity{}, Budget: 30, Seed: 1}
	_, answer := surveyed(t, config, func(_ context.Context, run study.Run) ([]float64, error) {
		y := polar(math.Pow(run.Inputs[0], 4), math.Pi*run.Inputs[1]*run.Inputs[1]*run.Inputs[1])
		seen = append(seen, y)
		return []float64{1e6 * y[0], y[1]}, nil
	})
	fill := 0.0
	for i := range 51 * 101 {
		fill = max(fill, math.Sqrt(num.Gap(polar(float64(i/101)/50, math.Pi*float64(i%101)/100), seen)))
	}
	// A maximin hypercube leaves 0.44, and single studies scatter around 0.18.
	if reported := answer.Results[0].Value; fill > 0.25 || math.Abs(reported-fill) > 0.07 {
		t.Errorf("the fill distance is %v, reported as %v", fill, reported)
	}
}

func TestDiversityDoesNotHuntInAJump(t *testing.T) {
	skipIfShort(t)
	_, answer := surveyed(t, study.Config{Space: testfunc.Cube(2), Goal: goal.Diversity{}, Budget: 40}, study.Func(func(x []float64) float64 {
		if x[0]+x[1] < 1.1 {
			return x[0] * x[0]
		}
		return x[0]*x[0] + 2
	}))
	// The middle of the jump lies a sixth of the range from any output.
	if answer.Results[0].Value > 0.1 {
		t.Errorf("got %+v", answer)
	}
}

func TestDiversitySpacesOneOutputAndIgnoresAConstant(t *testing.T) {
	var y []float64
	config := study.Config{Space: testfunc.Cube(1), Outputs: []string{"y", "fixed"}, Goal: goal.Diversity{}, Budget: 16}
	_, answer := surveyed(t, config, func(_ context.Context, run study.Run) ([]float64, error) {
		y = append(y, math.Pow(run.Inputs[0], 8))
		return []float64{y[len(y)-1], 7}, nil
	})
	slices.Sort(y)
	for i := range y[1:] {
		if y[i+1]-y[i] > 0.15 {
			t.Errorf("no output lies between %v and %v", y[i], y[i+1])
		}
	}
	if y[len(y)-1] < 0.99 || answer.Results[0].Output != "y" || !warns(answer, "the same fixed") {
		t.Errorf("outputs %v, answer %+v", y, answer)
	}
}
