package problem

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

func beam(t testing.TB) *Problem {
	t.Helper()
	p, err := New(study.Config{Space: testfunc.CantileverInputs(), Outputs: []string{"area", "stress"}},
		[]Definition{{Name: "most", Formula: "4e4"}, {Name: "ratio", Formula: "thickness / width"}, {Name: "load", Formula: "downward + sideways"}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var (
	inputs  = []float64{2, 3, 4e4, 3e7, 500, 1000}
	outputs = []float64{6, 3e4}
)

func TestConstraintsHoldWhereTheyReadSo(t *testing.T) {
	for text, want := range map[string]bool{
		"stress <= 3e4": true, "stress < 3e4": false, "3e4 >= stress": true, "3e4 > stress": false, "stress>=30000": true,
		"(stress) <= (most)": true, "stress > most / 2": true, "stress - 1 <= yield - 2e4": false, "stress <= yield - 1e4": true,
		"5 <= area <= 7": true, "5 <= area <= 5.5": false, "area > 5 and stress < 1": false, "area > 5 && (stress > 1)": true,
		"area > 7 or stress >= 3e4": true, "area > 7 || stress > 3e4": false, "(area > 7 or area < 6.5) and stress > 0": true,
		"not (area > 7)": true, "area > 7 ? stress < 1 : stress > 1": true, "min(area, 2) <= max(1, 2)": true, "MEAN(stress) <= 1": false,
		"ratio <= 1.5": true, "ratio < 1.5": false, "width + thickness <= 4": false, "sqrt(width - 3) <= 1": false,
	} {
		p := beam(t)
		if err := p.AddConstraint(text); err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		got := p.Allowed(inputs)
		for _, c := range p.Constraints {
			got = got && c.value(p.row(inputs, outputs), nil) <= c.Limit
		}
		if got != want {
			t.Errorf("%s holds: %v", text, got)
		}
	}
}

func TestOnlyChosenInputsMakeWalls(t *testing.T) {
	p := beam(t)
	for _, text := range []string{"ratio <= 2", "width * most >= 1", "load <= 1e4 * width", "area <= 9"} {
		if err := p.AddConstraint(text); err != nil {
			t.Fatal(err)
		}
	}
	if len(p.Walls) != 2 || len(p.Constraints) != 2 || !p.Uses("load") || p.Uses("yield") {
		t.Errorf("walls %v, constraints %v", p.Walls, p.Constraints)
	}
}

func TestProbabilitiesBoundTheUnwantedEvent(t *testing.T) {
	// Each says that the stress is above 3.5e4 with a chance of at most 1%.
	for _, text := range []string{
		"probability(stress > 3.5e4) <= 0.01", "0.01 >= probability(3.5e4 < stress)", "probability(stress <= 3.5e4) >= 0.99", "Probability( stress > 3.5e4 ) < 1/100",
	} {
		p := beam(t)
		if err := p.AddConstraint(text); err != nil {
			t.Fatal(err)
		}
		if c := p.Constraints[0]; c.Subject != "stress" || c.Sign != 1 || c.Limit != 3.5e4 || c.Threshold != 3.5e4 || math.Abs(c.Chance-0.01) > 1e-15 {
			t.Errorf("%s reads as %+v", text, c)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"stres <= 1": `did you mean "stress"`, "stress": "condition", "stress = 1": "==", "stress == 1": "inequality", "stress <= 1,5": "point",
		"": "empty", "stress <=": "too early", "1 < most": "no input or output", "stress =< 4": "=",
		"probability(stress > yield) <= 5": "write 0.05", "probability(stress > yield) <= 0": "strictly between", "probability(stress) <= 0.1": "condition",
		"probability(stress > yield) <= 1e-12": "limit", "probability(stress > yield) <= width": "number on the other", "probability(stress > yield)": "one side",
		"quantile(stress) <= 1": "a level", "quantile(stress, 95) <= 1": "write 0.95", "quantile(stress, width) <= 1": "must be a number",
		"2 * superquantile(stress, 0.9) <= 1": "one side", "mean(mean(stress)) <= 1": "one side",
		strings.Repeat("area < 1 and ", MaxConstraints) + "area < 1": "limit of 100",
	} {
		if err := beam(t).AddConstraint(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q gives %v, want %q", text, err, want)
		}
	}
}

func TestAnUndefinedTermFailsItsRun(t *testing.T) {
	p := beam(t)
	if err := p.AddObjective("log(area)", -1); err != nil {
		t.Fatal(err)
	}
	state := &study.State{Counts: study.Counts{Done: 2}, Runs: []study.Run{
		{ID: 1, Status: study.Done, Inputs: inputs, Outputs: outputs}, {ID: 2, Status: study.Done, Inputs: inputs, Outputs: []float64{-1, 0}},
	}}
	view := p.View(state)
	if !slices.Equal(view.Runs[0].Outputs, []float64{-math.Log(6)}) || view.Runs[1].Status != study.Failed || view.Counts != (study.Counts{Done: 1, Failed: 1}) {
		t.Errorf("got %+v", view.Runs)
	}
	if state.Runs[1].Status != study.Done || state.Runs[0].Outputs[0] != 6 {
		t.Error("the state was changed")
	}
}

func FuzzTerms(f *testing.F) {
	for _, seed := range []string{"probability(stress > yield or area < 1) <= 0.1", "superquantile(area, 0.9)", "1 < (area) <= 'width'", ")("} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p := beam(t)
		_, _ = p.AddObjective(text, -1), p.AddConstraint(text)
		p.Allowed(inputs)
		for _, term := range p.Terms() {
			term.value(p.row(inputs, outputs), nil)
		}
	})
}
