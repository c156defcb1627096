package risk

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func stream(t *testing.T, values []float64, options Options) []Estimate {
	t.Helper()
	s, err := NewStream(options)
	if err != nil {
		t.Fatal(err)
	}
	s.Add(values...)
	estimates, err := s.Estimates()
	if err != nil {
		t.Fatal(err)
	}
	if s.Kept() > 8000*len(options.Levels) {
		t.Errorf("the stream keeps %d values", s.Kept())
	}
	return estimates
}

func TestStreamIsExactDuringItsPilot(t *testing.T) {
	values, options := draws(1, 9000, lognormal), Options{Levels: []float64{0.05, 0.9}, Bregman: []Generator{Geometric}}
	if got, want := asJSON(t, stream(t, values, options), nil), asJSON(t, measure(t, values, options), nil); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestStreamFollowsTheExactEstimates(t *testing.T) {
	options := Options{Levels: []float64{0.05, 0.5, 0.95}, Bregman: []Generator{Geometric, Harmonic, Power(1.2), Exponential(-3)}}
	values := draws(2, 100_000, lognormal)
	exact := measure(t, values, options)
	for i, e := range stream(t, values, options) {
		want := exact[i]
		off := max(math.Abs(e.Value-want.Value), math.Abs(e.Low-want.Low), math.Abs(e.High-want.High)) / (want.High - want.Low)
		if !(off < 0.2) || e.Method != "streaming" || len(e.Warnings) > 0 {
			t.Errorf("got %+v, want %+v", e, want)
		}
	}
}

func TestStreamIsNeverConfidentlyWrong(t *testing.T) {
	const n = 100_000
	random := draws(3, n, lognormal)
	sorted, descending := slices.Sorted(slices.Values(random)), slices.Sorted(slices.Values(random))
	slices.Reverse(descending)
	changed := func(f func(i, x float64) float64) []float64 {
		return series(n, func(i float64) float64 { return f(i, random[int(i)-1]) })
	}
	for name, values := range map[string][]float64{
		"ascending": sorted, "descending": descending,
		"counting":       series(n, identity),
		"slow drift":     changed(func(i, x float64) float64 { return x + i/n }),
		"fast drift":     changed(func(i, x float64) float64 { return x * math.Exp(-30*i/n) }),
		"late jump":      changed(func(i, x float64) float64 { return x + 1e3*float64(bit(i > 0.97*n)) }),
		"seasons":        changed(func(i, x float64) float64 { return x * (1.1 + math.Sin(i/5000)) }),
		"constant":       slices.Repeat([]float64{0.1}, n),
		"constant start": changed(func(i, x float64) float64 { return max(1e-9, x*float64(bit(i > 30_000))) }),
		"counts":         changed(func(_, x float64) float64 { return math.Ceil(x) }),
		"mostly equal":   changed(func(_, x float64) float64 { return max(x, 9) }),
	} {
		options := Options{Levels: []float64{0.05, 0.95}, Bregman: []Generator{Geometric}}
		exact := measure(t, values, options)
		for i, e := range stream(t, values, options) {
			want := exact[i]
			holds := e.Low <= want.Value && want.Value <= e.High && e.Low <= e.Value && e.Value <= e.High
			tolerance := min(want.Value-want.Low, want.High-want.Value) + 1e-12*want.Value
			if !holds || math.Abs(e.Value-want.Value) > tolerance && !slices.Contains(e.Warnings, disorderWarning) {
				t.Errorf("%s: got %+v, want %+v", name, e, want)
			}
		}
	}
}

func TestStreamRefusals(t *testing.T) {
	s, _ := NewStream(Options{Levels: []float64{0.6}, Bregman: []Generator{Geometric}})
	if _, err := s.Estimates(); !errors.Is(err, errEmpty) {
		t.Error(err)
	}
	s.Add(draws(1, 5000, func(r *rand.Rand) float64 { return r.NormFloat64() - 1 })...)
	if e, err := s.Estimates(); !errors.Is(err, ErrDomain) || math.IsNaN(e[1].Value) {
		t.Error(e, err)
	}
	s.Add(math.Inf(-1))
	if _, err := s.Estimates(); !errors.Is(err, errNotFinite) {
		t.Error(err)
	}
	for _, steps := range []Textbook{{0, 1}, {1, 0.5}, {1, 1.1}} {
		if _, err := steps.NewStream(at(0.9)); err == nil {
			t.Errorf("%v is accepted", steps)
		}
	}
}

func TestTextbookIsThePrintedRecursion(t *testing.T) {
	values := draws(4, 30_000, (*rand.Rand).ExpFloat64)
	for _, steps := range []Textbook{{20, 1}, {1, 0.7}, {1e-3, 1}} {
		theta := values[0]
		for i, y := range values {
			theta -= steps.Constant * math.Pow(float64(i+1), -steps.Exponent) * (float64(bit(y <= theta)) - 0.95)
		}
		s, _ := steps.NewStream(at(0.95))
		s.Add(values...)
		e, err := s.Estimates()
		if err != nil {
			t.Fatal(err)
		}
		wantClose(t, "quantile", e[0].Value, theta, 1e-7)
		if steps.Constant < 1 {
			wantWarning(t, e[0], "has not converged")
		} else {
			wantClose(t, "superquantile", e[1].Value, math.Log(20)+1, 0.05)
		}
	}
}

// Without the ledger to overrule it, and from a pilot with ten tail values.
func TestAveragedRecursionIsNearlyAsPreciseAsSorting(t *testing.T) {
	if testing.Short() {
		t.Skip("takes three million values")
	}
	truth, streamed, exact := [2]float64{math.Log(20), math.Log(20) + 1}, [2]float64{}, [2]float64{}
	for seed := range uint64(300) {
		values := draws(seed, 10_000, (*rand.Rand).ExpFloat64)
		r, _ := StartAveraged(values[:200], 0.95, "", Classical)
		r.Add(values[200:]...)
		e := measure(t, values, at(0.95))
		for i, value := range []float64{r.Quantile(), r.Superquantile(0)} {
			streamed[i], exact[i] = math.Hypot(streamed[i], value-truth[i]), math.Hypot(exact[i], e[i].Value-truth[i])
		}
	}
	for i := range truth {
		wantClose(t, "ratio of errors", streamed[i]/exact[i], 1, 0.15)
	}
}
