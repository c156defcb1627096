package conditional

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
	"example.com/sonde/risk"
)

// A simulator is a quantile function of inputs that are uniform on [−1, 1].
type simulator func(x []float64, u float64) float64

func bowl(x []float64, u float64) float64 {
	return floats.Dot(x, x) + (0.5+math.Abs(x[0]))*(u-0.5)
}

func (s simulator) draw(n, dim int, seed uint64) (x [][]float64, y []float64) {
	random := rng.New(seed, "test", 0)
	x = num.Zeros(n, dim)
	for _, point := range x {
		for j := range point {
			point[j] = 2*random.Float64() - 1
		}
		y = append(y, s(point, rng.Open(random)))
	}
	return x, y
}

func levels(levels ...float64) risk.Options { return risk.Options{Levels: levels} }

func mustFit(t *testing.T, x [][]float64, y []float64, options Options) *Model {
	t.Helper()
	m, err := Fit(t.Context(), x, y, options)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func mustAnswer(t *testing.T, m *Model, points [][]float64, options risk.Options) *Result {
	t.Helper()
	result, err := m.At(t.Context(), points, options)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// judge returns the RMSE of a measure, and the share of its intervals that cover.
func judge(result *Result, points [][]float64, measure int, truth func(x []float64) float64) (rmse, covered float64) {
	for i, point := range points {
		v, want := result.Values[i][measure], truth(point)
		if rmse += (v.Value - want) * (v.Value - want); v.Low <= want && want <= v.High {
			covered++
		}
	}
	return math.Sqrt(rmse / float64(len(points))), covered / float64(len(points))
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("fits many runs")
	}
}

func TestKnownQuantiles(t *testing.T) {
	skipIfShort(t)
	for _, c := range []struct {
		name      string
		runs, dim int
		simulator simulator
		rmse      float64
		local     bool
	}{
		{"bowl", 4000, 3, bowl, 0.02, false},
		{"many runs", 82_000, 2, bowl, 0.005, false},
		{"skewed with idle inputs", 4000, 6, func(x []float64, u float64) float64 {
			return math.Sin(3*x[0]) + x[1]*x[2] - 0.3*math.Exp(x[1]/2)*math.Log1p(-u)
		}, 0.06, false},
		{"a wave along a sum", 3000, 4, func(x []float64, u float64) float64 {
			return math.Sin(2*floats.Sum(x)) + 0.3*special.NormalQuantile(u)
		}, 0.07, false},
		{"jump", 3000, 2, func(x []float64, u float64) float64 {
			return math.Copysign(1, x[0]-0.3) + 0.3*special.NormalQuantile(u)
		}, 0.09, false},
		{"changing shape", 6000, 3, func(x []float64, u float64) float64 {
			return x[2] + math.Expm1((x[1]+1e-9)*special.NormalQuantile(u))/(x[1]+1e-9)
		}, 0.25, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			x, y := c.simulator.draw(c.runs, c.dim, 1)
			points, _ := c.simulator.draw(400, c.dim, 2)
			m := mustFit(t, x, y, Options{})
			rmse, covered := judge(mustAnswer(t, m, points, levels(0.95)), points, 0, func(x []float64) float64 { return c.simulator(x, 0.95) })
			if rmse > c.rmse || covered < 0.85 {
				t.Errorf("RMSE %.3g, %.0f%% covered by %s", rmse, 100*covered, m.Describe())
			}
			if choice := m.Choice(); c.local && (choice.Weights == nil || choice.Weights[1] < 0.8) {
				t.Errorf("the shape changes with the second input alone, yet the choice is %+v", choice)
			}
			calibration, err := m.Calibrate(t.Context(), []float64{0.95})
			if err != nil || math.Abs(calibration[0].Below-0.95) > 0.01 || calibration[0].Warning() != "" {
				t.Errorf("calibration %v, %v", calibration, err)
			}
		})
	}
}

// The output is uniform on [a, a + w], so the means of its tails have closed forms.
func TestTailMeans(t *testing.T) {
	ends := func(x []float64, from, to float64) (float64, float64) {
		return 2 + x[0] + (6+2*x[0])*from, 2 + x[0] + (6+2*x[0])*to
	}
	s := simulator(func(x []float64, u float64) float64 { y, _ := ends(x, u, u); return y })
	x, y := s.draw(3000, 1, 1)
	points, _ := s.draw(50, 1, 2)
	m := mustFit(t, x, y, Options{Method: LocationScale})
	for tail, span := range map[risk.Tail][2]float64{risk.Upper: {0.4, 1}, risk.Lower: {0, 0.4}} {
		result := mustAnswer(t, m, points, risk.Options{Levels: []float64{0.4}, Tail: tail, Bregman: []risk.Generator{risk.Geometric, risk.Harmonic}})
		for i, mean := range []func(a, b float64) float64{
			func(a, b float64) float64 { return (a + b) / 2 },
			func(a, b float64) float64 { return math.Exp((b*math.Log(b)-a*math.Log(a))/(b-a) - 1) },
			func(a, b float64) float64 { return (b - a) / math.Log(b/a) },
		} {
			rmse, covered := judge(result, points, 1+i, func(x []float64) float64 { return mean(ends(x, span[0], span[1])) })
			if v := result.Values[0][1+i]; rmse > 0.07 || covered < 0.9 || v.High-v.Low > 0.4 {
				t.Errorf("%v: RMSE %.3g, %.0f%% covered, first %v", result.Measures[1+i], rmse, 100*covered, v)
			}
		}
	}
}

var methods = []Method{LocationScale, Kriging, Neighbours, ScaleFree, Textbook}

func TestLevelsNeverCross(t *testing.T) {
	x, y := simulator(bowl).draw(120, 2, 1)
	points, _ := simulator(bowl).draw(30, 2, 2)
	asked := []float64{0.91, 0.02, 0.9, 0.5, 0.999, 0.49}
	for _, method := range methods {
		m := mustFit(t, x, y, Options{Method: method})
		together, alone := mustAnswer(t, m, points, levels(asked...)), mustAnswer(t, m, points, levels(0.9))
		for i, row := range together.Values {
			for k, level := range asked {
				quantile, mean := row[2*k], row[2*k+1]
				if (mean.Value-quantile.Value)*(level-0.495) < 0 || !(quantile.Low <= quantile.Value && quantile.Value <= quantile.High) {
					t.Fatalf("%s at %v: quantile %v, superquantile %v", method, level, quantile, mean)
				}
				for l, other := range asked {
					if other > level && row[2*l].Value < quantile.Value {
						t.Fatalf("%s: levels %v and %v cross", method, level, other)
					}
				}
			}
			if !method.streams() && alone.Values[i][0] != row[4] {
				t.Fatalf("%s: %v alone, but %v among other levels", method, alone.Values[i][0], row[4])
			}
		}
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	x, y := simulator(bowl).draw(150, 2, 3)
	points := x[:10]
	convert := func(points [][]float64) (converted [][]float64) {
		for _, point := range points {
			converted = append(converted, []float64{1e-8 * point[0], 3e7 + 1e5*point[1]})
		}
		return converted
	}
	for _, method := range methods[:4] {
		want := mustAnswer(t, mustFit(t, x, y, Options{Method: method}), points, levels(0.9))
		for _, factor := range []float64{1e-13, 1e9} {
			scaled := floats.ScaleTo(make([]float64, len(y)), factor, y)
			for i, row := range mustAnswer(t, mustFit(t, convert(x), scaled, Options{Method: method}), convert(points), levels(0.9)).Values {
				for m, v := range row {
					if w := want.Values[i][m]; math.Abs(v.Value/factor-w.Value)+math.Abs(v.Low/factor-w.Low) > 1e-4 {
						t.Fatalf("%s times %v: %v, want %v", method, factor, v, w)
					}
				}
			}
		}
	}
}

func TestSameOnAnyNumberOfThreads(t *testing.T) {
	skipIfShort(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	x, y := simulator(bowl).draw(23_000, 1, 1)
	var results []*Result
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		results = append(results, mustAnswer(t, mustFit(t, x, y, Options{}), x[:600], levels(0.9)))
	}
	if !reflect.DeepEqual(results[0], results[1]) {
		t.Error("the results differ")
	}
}

func TestAwkwardRuns(t *testing.T) {
	skipIfShort(t)
	random := rand.New(rand.NewPCG(1, 1))
	type run = func(i int, a, b float64) ([]float64, float64)
	for _, c := range []struct {
		name            string
		runs            int
		run             run
		at              []float64
		want, tolerance float64
	}{
		{"constant output", 50, func(_ int, a, _ float64) ([]float64, float64) { return []float64{a}, 0.1 }, []float64{0.5}, 0.1, 0},
		{"no noise", 1100, func(_ int, a, b float64) ([]float64, float64) { return []float64{a, b}, 3*a + b*b }, []float64{0.5, 0.5}, 1.75, 1e-3},
		{"a constant input and a copy", 1100, func(_ int, a, b float64) ([]float64, float64) { return []float64{7, a, a}, a + b }, []float64{7, 0.5, 0.5}, 1.4, 0.04},
		{"only a constant input", 200, func(_ int, _, b float64) ([]float64, float64) { return []float64{7}, b }, []float64{7}, 0.9, 0.06},
		{"repeats at three points", 1200, func(i int, _, b float64) ([]float64, float64) {
			return []float64{float64(i % 3)}, float64(i%3%2)*5 + b
		}, []float64{1}, 5.9, 0.04},
		{"the fewest runs", MinRuns, func(_ int, a, b float64) ([]float64, float64) { return []float64{a}, b }, []float64{0.5}, 0.9, 0.5},
		{"more inputs than runs", 20, func(_ int, a, b float64) ([]float64, float64) {
			x, _ := simulator(bowl).draw(1, 30, uint64(1e9*a))
			return x[0], b
		}, make([]float64, 30), 0.9, 0.5},
		{"a wild output", 1100, func(i int, a, b float64) ([]float64, float64) {
			if i == 5 {
				return []float64{a}, -1e120
			}
			return []float64{a}, a + b
		}, []float64{0.5}, 1.4, 0.04},
		{"a wild input", 1100, func(i int, a, b float64) ([]float64, float64) {
			if i == 5 {
				return []float64{-9999}, b
			}
			return []float64{a}, 3*a + b
		}, []float64{0.8}, 3.3, 0.06},
		{"an input over twelve decades", 1100, func(_ int, a, b float64) ([]float64, float64) {
			return []float64{math.Pow(10, -12*a)}, 5*a + b
		}, []float64{1e-9}, 4.65, 0.06},
		{"a scale over six decades", 1500, func(_ int, a, b float64) ([]float64, float64) {
			return []float64{a}, math.Pow(10, 6*a) * (1 + b)
		}, []float64{1.0 / 6}, 19, 0.7},
		{"Cauchy noise", 2000, func(_ int, a, b float64) ([]float64, float64) {
			return []float64{a}, 20*a + math.Tan(math.Pi*(b-0.5))
		}, []float64{0.5}, 13.08, 0.6},
		{"yes or no", 1500, func(_ int, a, b float64) ([]float64, float64) {
			return []float64{a}, math.Floor(b + 0.5*a)
		}, []float64{0.03}, 0, 0.05},
		{"almost always zero", 1500, func(_ int, a, b float64) ([]float64, float64) {
			return []float64{a}, max(0, b-0.99)
		}, []float64{0.5}, 0, 1e-9},
	} {
		x, y := make([][]float64, c.runs), make([]float64, c.runs)
		for i := range y {
			x[i], y[i] = c.run(i, random.Float64(), random.Float64())
		}
		m := mustFit(t, x, y, Options{})
		result := mustAnswer(t, m, [][]float64{c.at}, levels(0.9))
		if v, mean := result.Values[0][0], result.Values[0][1]; !(math.Abs(v.Value-c.want) <= c.tolerance && v.Low <= v.High && mean.Low <= mean.High && mean.Value >= v.Value) {
			t.Errorf("%s: %v and %v by %s, want %v", c.name, v, mean, m.Describe(), c.want)
		}
	}
}

func TestUnorderedInput(t *testing.T) {
	offsets := []float64{0, 5, -3, 1}
	x, y := simulator(func(_ []float64, u float64) float64 { return u }).draw(400, 2, 1)
	for i, point := range x {
		point[1] = float64(i % 4)
		y[i] += point[0] + offsets[i%4]
	}
	for _, method := range methods[:4] {
		m := mustFit(t, x, y, Options{Method: method, Unordered: []bool{false, true}})
		result := mustAnswer(t, m, [][]float64{{0, 0}, {0, 1}, {0, 2}, {0, 3}, {0, 1.5}}, levels(0.5))
		for i, offset := range offsets {
			if got := result.Values[i][0].Value; math.Abs(got-offset-0.5) > 0.45 || result.Far[i] {
				t.Errorf("%s at choice %d: %v, far %v", method, i, got, result.Far[i])
			}
		}
		if !result.Far[4] {
			t.Errorf("%s: a choice that no run made is not far", method)
		}
	}
}

func TestFarPoints(t *testing.T) {
	x, y := simulator(bowl).draw(1500, 2, 1)
	for _, point := range x {
		point[1] = point[0] + point[1]/4
	}
	result := mustAnswer(t, mustFit(t, x[:1000], y[:1000], Options{Method: Neighbours}), append(x[1000:], []float64{0.8, -0.8}, []float64{1.2, 1.2}, []float64{1e100, 0}), levels(0.9))
	if want := append(make([]bool, 500), true, true, true); !slices.Equal(result.Far, want) {
		t.Errorf("the first far point is %d, and the last three are %v", slices.Index(result.Far, true), result.Far[500:])
	}
	if !strings.Contains(strings.Join(result.Warnings, ""), "3 of 503 points lie far") {
		t.Error(result.Warnings)
	}
}

func TestBoundsThatDoNotExist(t *testing.T) {
	pareto := simulator(func(x []float64, u float64) float64 { return 2 + x[0] + math.Pow(u, -1/1.2) })
	x, y := pareto.draw(2000, 1, 1)
	m := mustFit(t, x, y, Options{Method: LocationScale})
	row := mustAnswer(t, m, x[:1], risk.Options{Levels: []float64{0.9, 0.9999}, Bregman: []risk.Generator{risk.Geometric}}).Values[0]
	for m, want := range []bool{false, true, false, true, true, true} {
		if math.IsInf(row[m].High, 1) != want || math.IsInf(row[m].Low, 0) {
			t.Errorf("measure %d is %v", m, row[m])
		}
	}
	if v := mustAnswer(t, m, x[:1], risk.Options{Levels: []float64{0.9}, Sided: risk.UpperOnly}).Values[0][0]; !math.IsInf(v.Low, -1) || !(v.High < row[0].High) {
		t.Errorf("one-sided %v, two-sided %v", v, row[0])
	}
}

func TestFailedRunsWidenNearbyIntervals(t *testing.T) {
	x, y := simulator(bowl).draw(1500, 1, 1)
	for i, point := range x {
		if point[0] > 0.5 && i%4 == 0 {
			y[i] = math.NaN()
		}
	}
	for _, method := range []Method{LocationScale, ScaleFree} {
		values := mustAnswer(t, mustFit(t, x, y, Options{Method: method}), [][]float64{{-0.5}, {0.8}}, levels(0.9)).Values
		if math.IsInf(values[0][0].High+values[0][1].High, 0) || !math.IsInf(values[1][0].High, 1) || !math.IsInf(values[1][1].High, 1) {
			t.Errorf("%s: %v", method, values)
		}
	}
}

func TestOutsideTheDomain(t *testing.T) {
	x, y := simulator(func(x []float64, u float64) float64 { return 10*x[0] + u }).draw(300, 1, 1)
	for _, method := range []Method{LocationScale, ScaleFree} {
		result := mustAnswer(t, mustFit(t, x, y, Options{Method: method}), [][]float64{{-0.8}, {0.8}}, risk.Options{Levels: []float64{0.9}, Bregman: []risk.Generator{risk.Geometric}})
		if !math.IsNaN(result.Values[0][2].Value) || !(result.Values[1][2].Value > 8) || !strings.Contains(strings.Join(result.Warnings, ""), "outside the domain") {
			t.Errorf("%s: %+v", method, result)
		}
	}
}

func TestRefusals(t *testing.T) {
	x, y := simulator(bowl).draw(20, 1, 1)
	many, manyY := simulator(bowl).draw(MaxKrigingRuns+1, 1, 1)
	for want, c := range map[string]struct {
		x       [][]float64
		y       []float64
		options Options
	}{
		"20 points and 19 outputs":  {x, y[1:], Options{}},
		"at least 10 runs":          {x[:9], y[:9], Options{}},
		"run 21 has 2 inputs":       {append(x[:20:20], []float64{1, 2}), append(y[:20:20], 0), Options{}},
		"input 1 of run 21 is +Inf": {append(x[:20:20], []float64{math.Inf(1)}), append(y[:20:20], 0), Options{}},
		"output of run 21 is -Inf":  {append(x[:20:20], []float64{0}), append(y[:20:20], math.Inf(-1)), Options{}},
		"neighbours":                {x, y, Options{Method: "neighbors"}},
		"limit for kriging":         {many, manyY, Options{Method: Kriging}},
		"the limit is 100":          {many, manyY, Options{Unordered: []bool{true}}},
		"are for the methods":       {x, y, Options{Recursion: Recursion{Beta: 0.5}}},
		"at most 1, not 1.5":        {x, y, Options{Method: Textbook, Recursion: Recursion{Gamma: 1.5}}},
	} {
		if _, err := Fit(t.Context(), c.x, c.y, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ctx, x, y, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
}

func TestProductOfIdleLookingInputsAmongMany(t *testing.T) {
	model := simulator(func(x []float64, u float64) float64 { return 3*x[7]*x[41] + u })
	x, y := model.draw(1200, 45, 1)
	point := make([]float64, 45)
	point[7], point[41] = 0.8, 0.8
	if got := mustAnswer(t, mustFit(t, x, y, Options{Method: LocationScale}), [][]float64{point}, levels(0.9)).Values[0][0].Value; math.Abs(got-model(point, 0.9)) > 0.2 {
		t.Errorf("got %v, want %v", got, model(point, 0.9))
	}
}

func TestIntervalsAllowForPoorCalibration(t *testing.T) {
	c := Calibration{Level: 0.9, HeldOut: 30_000, Below: 0.9, Thirds: [3]float64{0.94, 0.91, 0.85}}
	values := make([]float64, 1000)
	s := site{shaper: &shaper{surface: &surface{unit: 1}, ceiling: 1}, scale: 1, law: newPool(floats.Span(values, 0, 1)).whole(), miss: c.miss()}
	if gap := s.levelGap(0.9, 0.9, -2); math.Abs(gap-0.07) > 0.005 {
		t.Errorf("the gap is %v, want 0.02 for sampling and 0.05 for the miss", gap)
	}
}

// The far tail thickens with the second input, while the quantiles up to 0.9 stay as they are.
func TestDriftOfTheFarTail(t *testing.T) {
	x, y := simulator(func(x []float64, u float64) float64 { return u + 200*(1+x[1])*max(0, u-0.99) }).draw(6000, 2, 1)
	result := mustAnswer(t, mustFit(t, x, y, Options{Method: LocationScale}), [][]float64{{0, -0.9}, {0, 0.9}}, levels(0.9))
	for i, want := range []float64{0.96, 1.14} {
		if v := result.Values[i][1]; want < v.Low || want > v.High {
			t.Errorf("%+v misses %v", v, want)
		}
	}
}
