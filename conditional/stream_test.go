package conditional

import (
	"cmp"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"example.com/sonde/risk"
)

func streamed(t *testing.T, points, x [][]float64, y []float64, options Options, piece int) (*Result, error) {
	t.Helper()
	s, err := NewStream(points, levels(0.9), options)
	if err != nil {
		t.Fatal(err)
	}
	for lo := 0; lo < len(y); lo += piece {
		hi := min(len(y), lo+piece)
		if err := s.Add(t.Context(), x[lo:hi], y[lo:hi]); err != nil {
			t.Fatal(err)
		}
		// Asking on the way must change nothing.
		_, _ = s.Values(t.Context())
	}
	return s.Result(t.Context())
}

// The published double algorithm, ranking each run among all the earlier ones.
func TestTextbookAgainstDirectTwin(t *testing.T) {
	const level, at = 0.9, 0.25
	x, y := simulator(bowl).draw(1500, 1, 1)
	tuning := Recursion{Gamma: 0.55, Beta: 0.6, SuperGamma: 0.7, SuperBeta: 0.8, Constant: 0.5, Start: 0.1, Pilot: 100}
	quantile, superquantile := tuning.Start, 0.0
	for i := range y {
		n, rank := float64(i+1), 1.0
		for _, earlier := range x[:i] {
			if math.Abs(earlier[0]-at) < math.Abs(x[i][0]-at) {
				rank++
			}
		}
		if rank <= math.Pow(n, tuning.SuperBeta)+1e-9 {
			superquantile += math.Pow(n, -tuning.SuperGamma) * (quantile + max(0, y[i]-quantile)/(1-level) - superquantile)
		}
		if step := tuning.Constant * math.Pow(n, -tuning.Gamma); rank <= math.Pow(n, tuning.Beta)+1e-9 {
			if y[i] <= quantile {
				quantile -= step
			}
			quantile += step * level
		}
	}
	result, err := streamed(t, [][]float64{{at}}, x, y, Options{Method: Textbook, Recursion: tuning}, 70)
	if err != nil {
		t.Fatal(err)
	}
	if got := result.Values[0]; math.Abs(got[0].Value-quantile)+math.Abs(got[1].Value-superquantile) > 1e-7 {
		t.Errorf("got %v, want %v and %v", got, quantile, superquantile)
	}
}

func TestDefaultExponents(t *testing.T) {
	if got, want := (Recursion{}).resolve(Textbook, 3), (Recursion{0.25, 0.3, 0.25, 0.3, 1, 0, 2000}); got != want {
		t.Errorf("textbook: %+v", got)
	}
	if got := (Recursion{}).resolve(ScaleFree, 2); got.Beta != 0.5 || got.SuperBeta != 0.5 || got.SuperGamma != 1 {
		t.Errorf("scale-free: %+v", got)
	}
}

func TestScaleFreeInAnyPieces(t *testing.T) {
	x, y := simulator(bowl).draw(10_000, 1, 1)
	whole, err := streamed(t, [][]float64{{0}}, x, y, Options{}, len(y))
	pieces, other := streamed(t, [][]float64{{0}}, x, y, Options{}, 777)
	if err != nil || other != nil || !reflect.DeepEqual(whole, pieces) {
		t.Fatalf("%v, %v: %+v and %+v", err, other, whole, pieces)
	}
	if got := whole.Values[0]; math.Abs(got[0].Value-0.215) > 0.03 || math.Abs(got[1].Value-0.24) > 0.03 {
		t.Errorf("got %v", got)
	}
}

// With an input of two values every distance is tied, and only random tie-breaking lets later runs in.
func TestTiesAreBrokenAtRandom(t *testing.T) {
	x, y := simulator(func(_ []float64, u float64) float64 { return u }).draw(20_000, 1, 1)
	for i, point := range x {
		point[0] = math.Copysign(1, point[0])
		y[i] += 3 * point[0]
	}
	result, err := streamed(t, [][]float64{{1}}, x, y, Options{}, len(y))
	if err != nil || math.Abs(result.Values[0][0].Value-3.9) > 0.03 {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestSortedRuns(t *testing.T) {
	x, y := simulator(func(_ []float64, u float64) float64 { return u }).draw(8000, 1, 1)
	byInput := slices.SortedFunc(slices.Values(x), func(a, b []float64) int { return cmp.Compare(a[0], b[0]) })
	if _, err := streamed(t, [][]float64{{0}}, byInput, y, Options{}, len(y)); !errors.Is(err, ErrOrder) {
		t.Errorf("sorted by input: %v", err)
	}
	slices.Sort(y)
	if _, err := streamed(t, [][]float64{{0}}, x, y, Options{}, len(y)); !errors.Is(err, ErrOrder) {
		t.Errorf("sorted by output: %v", err)
	}
	if got := mustAnswer(t, mustFit(t, x, y, Options{Method: ScaleFree}), [][]float64{{0}}, levels(0.9)).Values[0][0]; math.Abs(got.Value-0.9) > 0.04 {
		t.Errorf("Fit shuffles, yet gives %v", got)
	}
}

func TestLawAgainstSample(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Map(rapid.IntRange(-30, 30), func(i int) float64 { return float64(i) }), MinRuns, 300).Draw(t, "values")
		level := float64(rapid.IntRange(1, 99).Draw(t, "percent")) / 100
		l := newPool(values).whole()
		if want, _ := risk.Quantile(values, level); l.quantile(level) != want {
			t.Fatalf("quantile %v, want %v", l.quantile(level), want)
		}
		for _, tail := range []risk.Tail{risk.Lower, risk.Upper} {
			mean := 0.0
			for _, part := range l.tail(nil, level, tail == risk.Upper) {
				mean += part.share * part.mean
			}
			if want, _ := risk.Superquantile(values, level, tail); !floats.EqualApprox([]float64{mean}, []float64{want}, 1e-9) {
				t.Fatalf("%s superquantile %v, want %v", tail, mean, want)
			}
		}
	})
}

// In five inputs the nearest runs are far, and the recursion is biased.
func TestStreamIntervalsAllowForBias(t *testing.T) {
	x, y := simulator(bowl).draw(4000, 5, 1)
	points, _ := simulator(bowl).draw(100, 5, 2)
	for method, mostError := range map[Method]float64{Auto: 0.05, ScaleFree: 2} {
		result, err := streamed(t, points, x, y, Options{Method: method}, 1000)
		if err != nil {
			t.Fatal(err)
		}
		covered, meanError := 0, 0.0
		for i, row := range result.Values {
			truth := bowl(points[i], 0.9)
			if meanError += math.Abs(row[0].Value-truth) / 100; row[0].Low <= truth && truth <= row[0].High {
				covered++
			}
		}
		if covered < 85 || meanError > mostError {
			t.Errorf("%q covers %d%%, with a mean error of %v", method, covered, meanError)
		}
	}
}
