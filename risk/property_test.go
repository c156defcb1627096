package risk

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// slowSuperquantile fills the tail from the sorted values.
func slowSuperquantile(g Generator, values []float64, level float64, tail Tail) float64 {
	sorted, mass, sum := slices.Sorted(slices.Values(values)), tail.share(level)*float64(len(values)), 0.0
	if tail == Upper {
		slices.Reverse(sorted)
	}
	for i, x := range sorted {
		sum += g.H(x) * min(1, max(0, mass-float64(i)))
	}
	return g.Inverse(sum / mass)
}

var (
	cubeRoot = Generator{Name: "cube root", H: math.Cbrt, Inverse: func(t float64) float64 { return t * t * t }}
	// homogeneous are in the order of their means.
	homogeneous = []Generator{Power(-2), Harmonic, Geometric, cubeRoot, Power(0.5), Classical, Power(2), Power(3.5)}
	everyKind   = append(slices.Clip(homogeneous), Exponential(20), Exponential(-20), Exponential(1e3))
)

// A scenario has two positive variables on the same outcomes, often with ties.
type scenario struct {
	*rapid.T
	x, y  []float64
	level float64
}

func forAll(t *testing.T, property func(s scenario)) {
	rapid.Check(t, func(t *rapid.T) {
		n, value := rapid.IntRange(1, 40).Draw(t, "n"), rapid.OneOf(rapid.Float64Range(0.01, 100), rapid.SampledFrom([]float64{1, 2}))
		values := rapid.SliceOfN(value, n, n)
		property(scenario{t, values.Draw(t, "x"), values.Draw(t, "y"), float64(rapid.IntRange(1, 99).Draw(t, "level")) / 100})
	})
}

func (s scenario) of(g Generator, tail Tail, f func(x, y float64) float64) float64 {
	values := make([]float64, len(s.x))
	for i := range values {
		values[i] = f(s.x[i], s.y[i])
	}
	r, err := g.Superquantile(values, s.level, tail)
	if g.Name == "quantile" {
		r, err = Quantile(values, s.level)
	}
	if err != nil {
		s.Fatal(err)
	}
	return r
}

func (s scenario) atMost(g Generator, claim string, a, b float64) {
	if !(a <= b+1e-10*math.Abs(b)) {
		s.Fatalf("%s: %s: %v > %v", g.Name, claim, a, b)
	}
}

func (s scenario) same(g Generator, claim string, a, b float64) {
	s.atMost(g, claim, a, b)
	s.atMost(g, claim, b, a)
}

func first(x, _ float64) float64  { return x }
func second(_, y float64) float64 { return y }
func both(x, y float64) float64   { return x + y }

var quantileMeasure = Generator{Name: "quantile"}

func TestEqualsTheSlowTwin(t *testing.T) {
	forAll(t, func(s scenario) {
		for _, g := range everyKind {
			for _, tail := range []Tail{Upper, Lower} {
				s.same(g, string(tail), s.of(g, tail, first), slowSuperquantile(g, s.x, s.level, tail))
			}
		}
	})
}

func TestEveryMeasureKeepsConstantsAndOrderAndLimits(t *testing.T) {
	forAll(t, func(s scenario) {
		for _, g := range append(slices.Clip(everyKind), quantileMeasure) {
			r := s.of(g, Upper, first)
			s.same(g, "constant", s.of(g, Upper, func(_, _ float64) float64 { return s.x[0] }), s.x[0])
			s.atMost(g, "monotone", r, s.of(g, Upper, both))
			s.same(g, "closed", s.of(g, Upper, func(x, y float64) float64 { return x + 1e-16*y }), r)
		}
	})
}

func TestHomogeneousMeasuresAndTheirOrder(t *testing.T) {
	forAll(t, func(s scenario) {
		previous := 0.0
		for _, g := range append([]Generator{quantileMeasure}, homogeneous...) {
			r := s.of(g, Upper, first)
			s.same(g, "homogeneous", s.of(g, Upper, func(x, _ float64) float64 { return s.y[0] * x }), s.y[0]*r)
			s.atMost(g, "order", previous, r)
			previous = r
		}
	})
}

func TestSubadditiveAndShiftingMeasures(t *testing.T) {
	forAll(t, func(s scenario) {
		for _, g := range []Generator{Classical, Power(1), Power(2), Power(3.5)} {
			s.atMost(g, "subadditive", s.of(g, Upper, both), s.of(g, Upper, first)+s.of(g, Upper, second))
		}
		s.atMost(Classical, "superadditive below", s.of(Classical, Lower, first)+s.of(Classical, Lower, second), s.of(Classical, Lower, both))
		for _, g := range []Generator{quantileMeasure, Classical, Exponential(20), Exponential(-20)} {
			s.same(g, "shift", s.of(g, Upper, func(x, _ float64) float64 { return x + s.y[0] }), s.of(g, Upper, first)+s.y[0])
		}
	})
}

func TestCounterExamples(t *testing.T) {
	of := func(g Generator, level float64, values ...float64) float64 {
		r, err := g.Superquantile(values, level, Upper)
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	// Two independent Bernoulli(0.04), on 625 outcomes.
	one, sum := make([]float64, 625), make([]float64, 625)
	for i := range one {
		one[i], sum[i] = float64(bit(i < 25)), float64(bit(i < 25)+bit(i%25 == 0))
	}
	if a, b := measure(t, one, at(0.95))[0].Value, measure(t, sum, at(0.95))[0].Value; a != 0 || b != 1 {
		t.Errorf("quantiles %v and %v", a, b)
	}
	wantClose(t, "geometric of the sum", of(Geometric, 0.5, 7, 7, 9, 21), 13.748, 1e-4)
	wantClose(t, "sum of the geometric", of(Geometric, 0.5, 2, 2, 4, 16)+5, 13, 1e-14)
	for _, g := range []Generator{Geometric, Harmonic, Power(0.5), Power(2)} {
		// Adding 5 adds more than 5, against subadditivity, or for a power above 1 less.
		if gain := of(g, 0.5, 7, 7, 9, 21) - of(g, 0.5, 2, 2, 4, 16) - 5; math.Abs(gain) < 0.1 || (gain < 0) != (g.Name == "power:2") {
			t.Errorf("%s gains %v", g.Name, gain)
		}
	}
	uniform := func(top float64) float64 {
		return of(Exponential(1), 0.95, series(20_000, func(i float64) float64 { return top * (i - 0.5) / 20_000 })...)
	}
	wantClose(t, "R(2X) / 2R(X)", uniform(2)/(2*uniform(1)), 1.000106811, 1e-9)
	wantClose(t, "R(4X) / 4R(X)", uniform(4)/(4*uniform(1)), 1.000320338, 1e-9)
}

func TestMeanMinimisesTheDivergence(t *testing.T) {
	values := []float64{1, 2, 4, 50}
	for _, g := range everyKind {
		if g.Gamma == nil {
			continue
		}
		mean, err := g.Mean(values)
		total := func(m float64) (sum float64) {
			for _, x := range values {
				sum += g.Divergence(m, x)
			}
			return sum
		}
		if err != nil || !(total(mean) < min(total(mean*1.01), total(mean*0.99))) {
			t.Errorf("%s: %v, %v", g.Name, mean, err)
		}
	}
	wantClose(t, "classical divergence", Classical.Divergence(5, 2), 9, 0)
	wantClose(t, "geometric divergence", Geometric.Divergence(5, 2), 5*math.Log(2.5)-3, 1e-14)
	wantClose(t, "harmonic divergence", Harmonic.Divergence(5, 2), 1.5-math.Log(2.5), 1e-14)
}

func TestOnlyTheTailMustBeInTheDomain(t *testing.T) {
	options := Options{Levels: []float64{0.8}, Bregman: []Generator{Geometric}}
	values := []float64{-3, -2, 0, 0, 0, 0, 0, 0, 2, 8}
	wantClose(t, "geometric", measure(t, values, options)[2].Value, 4, 1e-15)
	options.Levels[0] = 0.75
	e, err := Measure(values, options)
	if !errors.Is(err, ErrDomain) || e[1].Value != 4 || !math.IsNaN(e[2].Value) {
		t.Errorf("%v, %v", e, err)
	}
}

func TestParseGenerator(t *testing.T) {
	for text, name := range map[string]string{
		"Geometric": "geometric", "power:2.0": "power:2", "power:-1": "power:-1", "exponential:1e-13": "exponential:1e-13", "classical": "superquantile",
		"power": "", "power:nan": "", "exponential": "", "exponential:0": "", "geometric:2": "", "geometrc": "",
	} {
		if g, err := ParseGenerator(text); g.Name != name || (err == nil) != (name != "") {
			t.Errorf("%q: %q, %v", text, g.Name, err)
		}
	}
}

// estimators are the ways to measure a sample.
var estimators = map[string]func(t *testing.T, values []float64, options Options) []Estimate{"exact": measure, "stream": stream}

func TestUnitsAndMirrors(t *testing.T) {
	values := draws(1, 30_000, lognormal)
	for name, estimate := range estimators {
		in := func(unit, level float64, bregman ...Generator) []Estimate {
			scaled := series(len(values), func(i float64) float64 { return unit * values[int(i)-1] })
			return estimate(t, scaled, Options{Levels: []float64{level}, Bregman: append(bregman, Exponential(40*unit))})
		}
		compare := func(want, got []Estimate, unit float64) {
			for i, e := range got {
				if unit < 0 {
					e.Low, e.High = e.High, e.Low
				}
				wantClose(t, name+" "+e.Measure, e.Value/unit, want[i].Value, 1e-9)
				wantClose(t, name+" low "+e.Measure, e.Low/unit, want[i].Low, 1e-9)
				wantClose(t, name+" high "+e.Measure, e.High/unit, want[i].High, 1e-9)
			}
		}
		const level = 0.9371 + 1e-7
		want := in(1, level, Geometric, Harmonic, Power(1.5))
		for _, unit := range []float64{1e-13, 1e9, 1e-200, 1e200} {
			compare(want, in(unit, level, Geometric, Harmonic, Power(1.5)), unit)
		}
		compare(in(1, level), in(-1, 1-level), -1)
	}
}

// The table's figures are at the level 0.95, with n × variance after each value.
func TestParetoTable(t *testing.T) {
	const n, inf = 200_000, math.MaxFloat64
	for a, row := range map[float64][4][2]float64{
		0.5: {{400}, {inf, inf}, {2955.6224, 1.36277e9}, {1200, 1.3248e8}},
		1.5: {{7.368063}, {22.104189, inf}, {14.351027, 3569.83}, {12.280105, 1847.91}},
		2.5: {{3.314454}, {5.524090, 581.016}, {4.944584, 152.561}, {4.640236, 103.735}},
	} {
		values := series(n, func(i float64) float64 { return math.Pow((i-0.5)/n, -1/a) })
		for i, e := range measure(t, values, Options{Levels: []float64{0.95}, Bregman: []Generator{Geometric, Harmonic}}) {
			switch value, variance := row[i][0], row[i][1]; {
			case variance == inf:
				wantClose(t, "upper bound", e.High, math.Inf(1), 0)
				wantClose(t, "tail index", e.TailIndex, a, 0.02)
				wantWarning(t, e, map[bool]string{true: "mean", false: "variance"}[value == inf]+" looks infinite; the geometric")
			case i == 0:
				wantClose(t, e.Measure, e.Value, value, 2e-4)
			default:
				// A grid misses the last of a heavy tail's variance.
				tolerance := map[bool]float64{true: 0.2, false: 0.01}[i == 1]
				wantClose(t, e.Measure, e.Value, value, tolerance/50)
				standardError := (e.High - e.Low) / (2 * 1.959964)
				wantClose(t, e.Measure+" variance", n*standardError*standardError, variance, tolerance)
			}
		}
	}
}

func TestCoverage(t *testing.T) {
	if testing.Short() {
		t.Skip("takes 2,000 samples of each law")
	}
	const z, samples = 1.6448536269514722, 2000
	for name, law := range map[string]struct {
		draw  func(*rand.Rand) float64
		g     Generator
		truth [2]float64
	}{
		"normal":      {(*rand.Rand).NormFloat64, Classical, [2]float64{z, 2.062713}},
		"lognormal":   {lognormal, Classical, [2]float64{math.Exp(z), 8.557227}},
		"exponential": {(*rand.Rand).ExpFloat64, Classical, [2]float64{math.Log(20), math.Log(20) + 1}},
		"uniform":     {(*rand.Rand).Float64, Classical, [2]float64{0.95, 0.975}},
		"Pareto(2.5)": {pareto(2.5), Classical, [2]float64{3.314454, 5.524090}},
		"Pareto(0.5)": {pareto(0.5), Geometric, [2]float64{400, 2955.6224}},
	} {
		var covered [2]float64
		for seed := range uint64(samples) {
			estimates := measure(t, draws(seed, 400, law.draw), Options{Levels: []float64{0.95}, Bregman: []Generator{law.g}})
			for i, e := range []Estimate{estimates[0], estimates[len(estimates)-1]} {
				covered[i] += float64(bit(e.Low <= law.truth[i] && law.truth[i] <= e.High)) / samples
			}
		}
		if min(covered[0], covered[1]) < 0.92 || max(covered[0], covered[1]) > 0.98 {
			t.Errorf("%s: the intervals cover %v", name, covered)
		}
	}
}

func TestHeavyTailsWhereverTheyLie(t *testing.T) {
	cauchy := func(r *rand.Rand) float64 { return r.NormFloat64() / r.NormFloat64() }
	for name, test := range map[string]struct {
		draw    func(*rand.Rand) float64
		options Options
		heavy   bool
	}{
		"shifted":           {func(r *rand.Rand) float64 { return 1e6 + pareto(1.2)(r) }, at(0.99), true},
		"lower":             {cauchy, at(0.01), true},
		"mostly zero":       {func(r *rand.Rand) float64 { return max(0, pareto(1)(r)-50) }, at(0.99), true},
		"square":            {pareto(2.5), Options{Levels: []float64{0.99}, Bregman: []Generator{Power(2)}}, true},
		"tiny scale":        {lognormal, Options{Levels: []float64{0.99}, Bregman: []Generator{Exponential(1e-3)}}, true},
		"reciprocals":       {(*rand.Rand).Float64, Options{Levels: []float64{0.01}, Bregman: []Generator{Harmonic}}, true},
		"centred":           {(*rand.Rand).NormFloat64, at(0.5), false},
		"counts":            {func(r *rand.Rand) float64 { return math.Floor(r.ExpFloat64()) }, at(0.99), false},
		"a rare other mode": {func(r *rand.Rand) float64 { return r.NormFloat64() + 100*float64(bit(r.IntN(100) == 0)) }, at(0.995), false},
	} {
		estimates := measure(t, draws(3, 10_000, test.draw), test.options)
		if e := estimates[len(estimates)-1]; math.IsInf(e.High-e.Low, 1) != test.heavy {
			t.Errorf("%s: %+v", name, e)
		}
	}
}

func TestFailedDrawsMayBeAnywhere(t *testing.T) {
	values := draws(1, 25_000, lognormal)
	for name, estimate := range estimators {
		got := estimate(t, values, Options{Levels: []float64{0.95}, Failed: 100})
		high := measure(t, slices.Concat(values, slices.Repeat([]float64{1e9}, 100)), at(0.95))
		low := measure(t, slices.Concat(values, make([]float64, 100)), at(0.95))
		tolerance := map[string]float64{"stream": 2e-3, "exact": 1e-14}[name]
		wantClose(t, name+" quantile's high", got[0].High, high[0].High, tolerance)
		wantClose(t, name+" quantile's low", got[0].Low, low[0].Low, tolerance)
		wantClose(t, name+" superquantile's low", got[1].Low, low[1].Low, tolerance)
		wantClose(t, name+" superquantile's high", got[1].High, math.Inf(1), 0)
		wantWarning(t, got[1], "100 of the 25100 runs failed")
		for _, e := range estimate(t, values[:5000], Options{Levels: []float64{0.99}, Failed: 1_000_000}) {
			if !math.IsInf(e.Low, -1) || !math.IsInf(e.High, 1) {
				t.Errorf("%s: %+v", name, e)
			}
		}
	}
}

func asJSON(t *testing.T, estimates []Estimate, err error) string {
	t.Helper()
	text, jsonErr := json.Marshal(estimates)
	if err = errors.Join(err, jsonErr); err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSampleOrderAndThreadsChangeNoBit(t *testing.T) {
	const n = 150_000
	options := Options{Levels: []float64{0.02, 0.99}, Bregman: []Generator{Exponential(50)}}
	for name, values := range map[string][]float64{
		"random":   draws(1, n, lognormal),
		"tied":     draws(1, n, func(r *rand.Rand) float64 { return math.Floor(r.NormFloat64()) }),
		"constant": make([]float64, n),
		"periodic": series(n, func(i float64) float64 { return math.Mod(i, 512) }),
		"sorted":   series(n, identity),
	} {
		threads := runtime.GOMAXPROCS(1)
		want := asJSON(t, measure(t, values, options), nil)
		runtime.GOMAXPROCS(threads)
		slices.Reverse(values)
		for _, expected := range []int{0, n} {
			s, _ := NewSample(options, expected)
			for block := range slices.Chunk(values, 999) {
				s.Add(block...)
			}
			estimates, err := s.Estimates()
			if name == "sorted" && expected == 0 && errors.Is(err, ErrOrder) {
				continue
			}
			if got := asJSON(t, estimates, err); got != want || s.Kept() > 4*options.TailSize(n) {
				t.Errorf("%s, %d kept:\n%s\n%s", name, s.Kept(), got, want)
			}
		}
		sorted := slices.Sorted(slices.Values(values))
		wantClose(t, name, measure(t, values, options)[3].Value, sorted[n*99/100-1], 0)
	}
}
