package optimise

import (
	"context"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/problem"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/internal/tail"
	"example.com/sonde/study"
	"example.com/sonde/testfunc"
)

// probe is a goal that hands over its state.
type probe struct {
	study.Goal
	state **study.State
}

func (probe) Check(study.Config) error { return nil }

func (p probe) Assess(_ context.Context, state *study.State) (study.Answer, error) {
	*p.state = state
	return study.Answer{}, nil
}

func fitted(t *testing.T, objectives, constraints []string, stochastic bool) *scene {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	var state *study.State
	var runs []study.Run
	random := rng.New(1, "test", 0)
	for j, x := range qmc.LatinHypercube(14, 2, random) {
		y := []float64{math.Exp(4*x[0]) + math.Sin(9*x[1]), math.Cos(7*x[0]) + math.Abs(x[1]-0.4), math.Abs(x[0] - x[1])}
		if stochastic {
			y[0] += 3 * random.NormFloat64()
		}
		runs = append(runs, study.Run{ID: j + 1, Status: study.Done, Inputs: x, Outputs: y})
	}
	config := study.Config{Space: testfunc.Box(2), Outputs: []string{"a", "b", "c"}, Goal: probe{state: &state}, Budget: 30, Stochastic: stochastic}
	s, err := study.New(config, runs...)
	check(err)
	_, err = s.Assess(t.Context())
	check(err)
	var search Search
	search.Problem, err = problem.New(config, nil)
	check(err)
	for _, text := range objectives {
		check(search.AddObjective(text, 1))
		check(search.AddReference(math.NaN()))
	}
	for _, text := range constraints {
		check(search.AddConstraint(text))
	}
	c := search.newScene(t.Context(), state)
	check(c.fit(c.state.Surrogate))
	return c
}

func TestGradientsMatchDifferences(t *testing.T) {
	for name, s := range map[string]*scene{
		"plain":       fitted(t, []string{"a"}, nil, false),
		"constrained": fitted(t, []string{"b"}, []string{"a <= 9", "c >= 0.1"}, false),
		"infeasible":  fitted(t, []string{"a"}, []string{"b <= -5"}, false),
		"noisy":       fitted(t, []string{"a"}, nil, true),
		"pareto":      fitted(t, []string{"a", "b"}, []string{"c <= 0.5"}, false),
	} {
		c := s.improvement(0.7, 16)
		for _, point := range qmc.LatinHypercube(6, 2, rng.New(2, "test", 0)) {
			gradient := make([]float64, 2)
			if value, score := c.Slope(point, gradient), c.Score([][]float64{point})[0]; math.Abs(value-score) > 1e-6*math.Abs(score) {
				t.Errorf("%s: the slope's value is %v and the score %v", name, value, score)
			}
			for k := range point {
				const h = 1e-5
				up, down := slices.Clone(point), slices.Clone(point)
				up[k], down[k] = up[k]+h, down[k]-h
				scores := c.Score([][]float64{up, down})
				if want := (scores[0] - scores[1]) / (2 * h); !(math.Abs(gradient[k]-want) < 0.01*max(1, math.Abs(want))) {
					t.Errorf("%s at %v: slope %d is %v, and by differences %v", name, point, k, gradient[k], want)
				}
			}
		}
	}
}

func TestMeasuresOfANormalLaw(t *testing.T) {
	sum := func(z [][]float64) (values []float64) {
		for _, point := range z {
			values = append(values, (point[0]+point[1]-point[2]+point[3])/2)
		}
		return values
	}
	far := -special.NormalQuantile(1e-6)
	for _, c := range []struct {
		term problem.Term
		want float64
	}{
		{problem.Term{Measure: problem.Mean}, 0},
		{problem.Term{Measure: problem.Quantile, Level: 0.5, Sign: 1}, 0},
		{problem.Term{Measure: problem.Quantile, Level: 0.01, Sign: 1}, -2.326348},
		{problem.Term{Measure: problem.Quantile, Level: 0.01, Sign: -1}, 2.326348},
		{problem.Term{Measure: problem.Superquantile, Level: 0.95, Sign: 1}, 2.062713},
		{problem.Term{Measure: problem.Probability, Chance: 1e-6}, far},
		{problem.Term{Measure: problem.Probability}, math.Log(1e-6)},
	} {
		m, aim, random := measureOf(c.term, far), tail.NoAim(4), rng.New(3, "test", 0)
		m.blur = sharpBlur
		var err error
		if q, aimed := m.question(); aimed {
			signed := func(z [][]float64) []float64 { return floats.ScaleTo(make([]float64, len(z)), m.side, sum(z)) }
			if aim, err = tail.AimAt(q, 4, signed, random); err != nil {
				t.Fatal(err)
			}
		}
		z, weights, err := aim.Draw(8192, random)
		if err != nil {
			t.Fatal(err)
		}
		if got := m.reduce(sum(z), weights, make([]float64, len(z))); !(math.Abs(got-c.want) < 0.02) {
			t.Errorf("%+v is %v, want %v", c.term, got, c.want)
		}
	}
}
