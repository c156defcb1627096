package surrogate

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/dist"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/testfunc"
)

// tabulated returns a Latin hypercube of runs. f may change its point.
func tabulated(f func([]float64) float64, n, d int, seed uint64) Table {
	t := Table{Points: qmc.LatinHypercube(n, d, rng.New(seed, "test", n)), Outputs: []Column{{Name: "y"}}}
	for _, name := range testfunc.Cube(d).Names() {
		t.Inputs = append(t.Inputs, Input{Name: name})
	}
	for _, point := range t.Points {
		t.Outputs[0].Values = append(t.Outputs[0].Values, f(point))
	}
	return t
}

func mustFit(t *testing.T, runs Table) *Model {
	t.Helper()
	m, err := Fit(t.Context(), runs, kriging.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestIshigamiIndices(t *testing.T) {
	if testing.Short() {
		t.Skip("integrates two models")
	}
	first, total := testfunc.IshigamiIndices()
	// With few runs the model's error makes the intervals; with many, the doubt about the inputs' ends.
	for n, widths := range map[int][2]float64{80: {0.05, 0.5}, 250: {0.005, 0.08}} {
		effects, err := mustFit(t, tabulated(testfunc.Ishigami, n, 3, 1)).Sensitivity(t.Context(), 0, SensitivityOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for k, e := range effects {
			if first[k] < e.First.Low || first[k] > e.First.High || total[k] < e.Total.Low || total[k] > e.Total.High {
				t.Errorf("%d runs: %+v misses %.4f or %.4f", n, e, first[k], total[k])
			}
			if width := e.Total.High - e.Total.Low; width < widths[0] || width > widths[1] {
				t.Errorf("%d runs: %+v", n, e)
			}
		}
	}
}

func TestListedIntegerAndLogarithmicInputs(t *testing.T) {
	runs := tabulated(func(x []float64) float64 {
		x[0], x[1], x[2] = math.Floor(3*x[0]), 1+math.Floor(4*x[1]), math.Pow(10, 6*x[2]-8)
		return []float64{0, 3, 1}[int(x[0])] + x[1] + math.Log10(x[2])
	}, 36, 3, 1)
	runs.Inputs[0].Labels = []string{"a", "b", "c"}
	m := mustFit(t, runs)
	point := []float64{1, 2, 1e-6}
	if mean := m.Mean(0, [][]float64{point})[0]; math.Abs(mean+1) > 0.01 || !m.Inputs[2].Logarithmic || len(m.Inputs[1].Law.Values) != 4 {
		t.Errorf("mean %g from %+v", mean, m.Inputs)
	}
	if gradient := m.Gradient(0, point); !floats.EqualApprox(gradient, []float64{0, 1, 1e6 / math.Ln10}, 0.01) {
		t.Errorf("gradient %v", gradient)
	}
	if testing.Short() {
		return
	}
	law, _ := dist.LogUniform(1e-8, 1e-2)
	m.Inputs[2].Law = Tabulate(law)
	effects, err := m.Sensitivity(t.Context(), 0, SensitivityOptions{})
	if err != nil {
		t.Fatal(err)
	}
	variances := []float64{14.0 / 9, 1.25, 3}
	for k, e := range effects {
		if want := variances[k] / floats.Sum(variances); math.Abs(e.First.Value-want) > 0.01 || math.Abs(e.Total.Value-want) > 0.01 {
			t.Errorf("%+v, want %.3f", e, want)
		}
	}
}

func TestVerdicts(t *testing.T) {
	random := rng.New(1, "test", 0)
	noise := func([]float64) float64 { return random.NormFloat64() }
	smooth := func(x []float64) float64 { return math.Sin(3*x[0]) + x[1] }
	for _, c := range []struct {
		runs    Table
		test    *Table
		verdict Verdict
		reason  string
	}{
		{tabulated(smooth, 20, 2, 1), new(tabulated(smooth, 20, 2, 2)), Good, ""},
		{tabulated(smooth, 20, 2, 1), new(tabulated(testfunc.Branin, 20, 2, 2)), Untrusted, "test runs"},
		{tabulated(smooth, 4, 2, 1), nil, Untrusted, "too few"},
		{tabulated(noise, 25, 6, 1), nil, Untrusted, "explains"},
		{tabulated(func([]float64) float64 { return 0.1 }, 20, 2, 1), nil, Untrusted, "never varies"},
	} {
		v, err := mustFit(t, c.runs).Validate(t.Context(), 0, c.test, nil)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := json.Marshal(v); err != nil || v.Verdict != c.verdict || !strings.Contains(strings.Join(v.Reasons, ";"), c.reason) {
			t.Errorf("%s %v (%v), want %s for %q", v.Verdict, v.Reasons, err, c.verdict, c.reason)
		}
	}
}

func TestExtrapolationOffTheDiagonal(t *testing.T) {
	m := mustFit(t, tabulated(func(x []float64) float64 {
		x[1] = x[0] + 0.1*x[1]
		return x[0] * x[1]
	}, 25, 2, 1))
	got := m.Extrapolates([][]float64{{0.5, 0.55}, {0.2, 0.9}, {1.2, 1.25}})
	if !slices.Equal(got, []bool{false, true, true}) || len(m.Dependent) != 2 {
		t.Errorf("%v, with %v dependent", got, m.Dependent)
	}
}

// Each version's model is kept with what it predicted when it was saved.
func TestSavedModelsOfEveryVersion(t *testing.T) {
	paths, _ := filepath.Glob("testdata/version*.json")
	if len(paths) < formatVersion {
		t.Fatalf("%d fixtures for %d versions", len(paths), formatVersion)
	}
	for _, path := range paths {
		text, _ := os.ReadFile(path)
		m, err := Load(t.Context(), bytes.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		var want struct{ Points, Means, Variances [][]float64 }
		text, _ = os.ReadFile(strings.TrimSuffix(path, ".json") + ".want")
		if err := json.Unmarshal(text, &want); err != nil {
			t.Fatal(err)
		}
		for j := range m.Outputs {
			mean, variance := m.Predict(j, want.Points)
			floats.Div(variance, want.Variances[j])
			// Fused multiplications, as on arm64, move the seventh digit.
			if !floats.EqualApprox(mean, want.Means[j], 1e-6) || !floats.EqualApprox(variance, slices.Repeat([]float64{1}, len(mean)), 1e-4) {
				t.Errorf("%s: means %v, want %v; ratios of variances %v", path, mean, want.Means[j], variance)
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	text, _ := os.ReadFile("testdata/version1.json")
	f.Add(text)
	for old, damaged := range map[string]string{
		`"version":1`: `"version":2`, `"ranges":[`: `"ranges":[1,`, `"terms":[[-1`: `"terms":[[99`, `"y":[`: `"y":[0,`, `"weights":[`: `"weights":[-`, `"labels":[`: `"labels":["z",`,
	} {
		broken := bytes.Replace(text, []byte(old), []byte(damaged), 1)
		if _, err := Load(f.Context(), bytes.NewReader(broken)); err == nil {
			f.Errorf("loaded a model with %s", damaged)
		}
		f.Add(broken)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if m, err := Load(t.Context(), bytes.NewReader(text)); err == nil {
			points := [][]float64{make([]float64, len(m.Inputs))}
			if mean, _ := m.Predict(0, points); len(mean) != len(m.Extrapolates(points)) {
				t.Error("no prediction")
			}
		}
	})
}
