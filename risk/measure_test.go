package risk

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func series(n int, f func(i float64) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(float64(i + 1))
	}
	return values
}

func draws(seed uint64, n int, law func(*rand.Rand) float64) []float64 {
	random := rand.New(rand.NewPCG(seed, 1))
	return series(n, func(float64) float64 { return law(random) })
}

func lognormal(r *rand.Rand) float64 { return math.Exp(r.NormFloat64()) }

func pareto(a float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return math.Exp(r.ExpFloat64() / a) }
}

func at(levels ...float64) Options { return Options{Levels: levels} }

func measure(t *testing.T, values []float64, options Options) []Estimate {
	t.Helper()
	estimates, err := Measure(values, options)
	if err != nil {
		t.Fatal(err)
	}
	return estimates
}

func wantClose(t *testing.T, name string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance*math.Abs(want)) || math.IsInf(want, 0) && got != want {
		t.Errorf("%s = %v, want %v", name, got, want)
	}
}

func wantWarning(t *testing.T, e Estimate, text string) {
	t.Helper()
	if !strings.Contains(strings.Join(e.Warnings, "\n"), text) {
		t.Errorf("the warnings of the %s are %q, without %q", e.Measure, e.Warnings, text)
	}
}

func TestWorkedValues(t *testing.T) {
	for _, test := range []struct {
		values                         []float64
		level, quantile, superquantile float64
	}{
		{series(100, identity), 0.07, 7, 4},
		{series(100, identity), 0.55, 55, 78},
		{[]float64{1, 2, 3, 4, 10}, 0.7, 4, 8},
		{append(make([]float64, 9), 10), 0.8, 0, 5},
		{slices.Repeat([]float64{0.1}, 110), 0.95, 0.1, 0.1},
		{[]float64{3}, 0.5, 3, 3},
	} {
		e := measure(t, test.values, at(test.level))
		q, _ := Quantile(test.values, test.level)
		superq, _ := Superquantile(test.values, test.level, "")
		if e[0].Value != test.quantile || q != test.quantile || e[1].Value != test.superquantile || superq != test.superquantile {
			t.Errorf("level %v: got %v and %v, alone %v and %v; want %v and %v", test.level, e[0].Value, e[1].Value, q, superq, test.quantile, test.superquantile)
		}
	}
}

func TestHallInterval(t *testing.T) {
	e := measure(t, series(20, func(i float64) float64 { return i * i }), at(0.8))
	wantClose(t, "quantile", e[0].Value, 256, 0)
	wantClose(t, "superquantile", e[1].Value, 343.5, 0)
	wantClose(t, "low", e[1].Low, 276.0575, 2e-7)
	wantClose(t, "high", e[1].High, 675.7259, 2e-7)
	wantWarning(t, e[1], "it takes 25 values")
}

func TestWilks(t *testing.T) {
	for n, rank := range map[int]int{58: 0, 59: 59, 92: 92, 93: 92, 975: 938} {
		e := measure(t, series(n, identity), Options{Levels: []float64{0.95}, Sided: UpperOnly})[0]
		mirrored := measure(t, series(n, identity), at(0.05))[0]
		switch {
		case e.Wilks.Rank != rank || e.Wilks.Needs != 59 || !math.IsInf(e.Low, -1):
			t.Errorf("n = %d: %+v, low %v", n, e.Wilks, e.Low)
		case rank == 0:
			wantWarning(t, e, "it takes 59 values, and there are 58")
		case e.High != float64(rank) || *e.Wilks.Value != e.High || *mirrored.Wilks.Value != float64(n+1-rank) || mirrored.Wilks.Rank != n+1-rank:
			t.Errorf("n = %d: high %v, mirrored %+v", n, e.High, mirrored.Wilks)
		}
	}
}

func TestTooFewValues(t *testing.T) {
	for _, e := range measure(t, series(10, identity), at(0.99)) {
		if e.Value != 10 || !math.IsInf(e.High, 1) {
			t.Errorf("%+v", e)
		}
		wantWarning(t, e, "no upper bound: it takes 368 values")
	}
}

func TestRefusals(t *testing.T) {
	for want, options := range map[string]Options{
		"for 95%, write 0.95": at(95),
		"such as 0.99, not 0": at(0),
		"such as 0.99, not 1": at(1),
		"not NaN":             at(math.NaN()),
		"limit of 1e-12":      at(1e-13),
		"a level is needed":   {},
		"write 0.95":          {Levels: []float64{0.9}, Confidence: 0.05},
		"not upper or lower":  {Levels: []float64{0.9}, Tail: "left"},
		"exponential:0":       {Levels: []float64{0.9}, Bregman: []Generator{Exponential(0)}},
	} {
		if _, err := Measure([]float64{1}, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		for _, place := range []int{0, 777, 4999} {
			values := series(5000, identity)
			values[place] = bad
			if _, err := Measure(values, at(0.99)); !errors.Is(err, errNotFinite) {
				t.Errorf("%v at %d: %v", bad, place, err)
			}
		}
	}
}

func TestEqualValuesBoundNothingRarer(t *testing.T) {
	e, err := Measure(make([]float64, 500), Options{Levels: []float64{0.95}})
	if err != nil || e[1].Low != 0 || !math.IsInf(e[1].High, 1) {
		t.Fatal(e, err)
	}
	wantWarning(t, e[1], "all equal")
}
