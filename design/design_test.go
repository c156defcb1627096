package design

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/space"
)

func linear(find func(context.Context, Model, Request) (Optimum, error)) Method {
	return func(ctx context.Context, request Request) ([][]float64, error) {
		model := Model{Parameters: []string{"a"}, Gradient: func(x, grad []float64) { grad[0] = 1 + x[0] }}
		optimum, err := find(ctx, model, request)
		return optimum.Points, err
	}
}

var methods = []struct {
	name     string
	find     Method
	distinct bool
}{
	{"random", Random, false}, {"lhs", LHS, false}, {"sobol", Sobol, false}, {"unscrambled", UnscrambledSobol, false}, {"halton", Halton, false},
	{"maximin-lhs", MaximinLHS, true}, {"maxpro", MaxPro, true}, {"maximin", Maximin, true}, {"minimax", Minimax, true},
	{"imse", IMSE, true}, {"mmse", MMSE, true}, {"d-optimal", linear(DOptimal), false}, {"sequence", linear(DOptimalSequence), false},
}

// mixedSpace has a law with no ends, whole numbers, listed numbers and labels.
func mixedSpace() *space.Space {
	return must(space.New(
		space.Input{Name: "r", Law: must(dist.Normal(1000, 50))},
		space.Input{Name: "n", Law: must(dist.Integers(1, 5))},
		space.Input{Name: "gauge", Law: must(dist.Values([]float64{0.5, 2, 7}, []float64{1, 2, 1}))},
		space.Input{Name: "metal", Labels: []string{"steel", "zinc", "tin"}},
	))
}

func integerGrid(side float64) *space.Space {
	law := must(dist.Integers(1, side))
	return must(space.New(space.Input{Name: "a", Law: law}, space.Input{Name: "b", Law: law}))
}

func inDisc(x []float64) bool { return math.Hypot(x[0]-0.5, x[1]-0.5) <= 0.4 }

func possible(request Request, x []float64) bool {
	if request.Feasible != nil && !request.Feasible(x) {
		return false
	}
	if request.Space == nil {
		return len(x) == request.Dim && slices.Min(x) >= 0 && slices.Max(x) <= 1
	}
	for k, input := range request.Space.Inputs() {
		if law, ok := input.Law.(dist.Discrete); ok && law.Nearest(x[k]) != x[k] {
			return false
		}
	}
	return num.AllFinite(x)
}

func TestEveryMethodKeepsToItsRegion(t *testing.T) {
	correlated := must(mixedSpace().Correlate(space.Correlation{A: "r", B: "n", Value: 0.7}))
	for name, request := range map[string]Request{
		"one point":  {N: 1, Dim: 3},
		"one input":  {N: 5, Dim: 1},
		"two by two": {N: 2, Dim: 2},
		"disc":       {N: 8, Dim: 2, Feasible: inDisc, Existing: [][]float64{{0.5, 0.5}, {0.5, 0.5}, {0, 0}}},
		"mixed":      {N: 9, Space: mixedSpace(), Existing: [][]float64{{1000, 1, 2, 0}}},
		"correlated": {N: 6, Space: correlated},
		"cut mixed":  {N: 7, Space: mixedSpace(), Feasible: func(x []float64) bool { return x[0]*x[1] < 3000 && x[3] != 1 }},
		"narrow":     {N: 5, Dim: 3, Feasible: func(x []float64) bool { return x[0]+x[1]+x[2] < 0.3 }},
		"full grid":  {N: 8, Space: integerGrid(3), Existing: [][]float64{{2, 2}}},
	} {
		request.Effort = 0.005
		for _, method := range methods {
			points, err := method.find(t.Context(), request)
			if err != nil || len(points) != request.N {
				t.Errorf("%s, %s: %d points and %v", method.name, name, len(points), err)
			}
			for i, x := range points {
				same := func(other []float64) bool { return slices.Equal(x, other) }
				if !possible(request, x) || method.distinct && slices.ContainsFunc(slices.Concat(points[:i], request.Existing), same) {
					t.Errorf("%s, %s: %v is impossible or a repeat", method.name, name, x)
				}
			}
		}
	}
}

func TestThreadsChangeNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	check := func(name string, find Method, request Request) {
		runtime.GOMAXPROCS(1)
		single := must(find(t.Context(), request))
		if runtime.GOMAXPROCS(4); !reflect.DeepEqual(single, must(find(t.Context(), request))) {
			t.Errorf("%s depends on the number of threads", name)
		}
		if request.Seed++; name != "unscrambled" && name != "d-optimal" && reflect.DeepEqual(single, must(find(t.Context(), request))) {
			t.Errorf("%s does not depend on the seed", name)
		}
	}
	for _, method := range methods {
		check(method.name, method.find, Request{N: 11, Dim: 3, Effort: 0.005})
	}
	check("a large hypercube", MaximinLHS, Request{N: 450, Dim: 3, Effort: 0.01})
}

func TestBadRequests(t *testing.T) {
	for want, request := range map[string]Request{
		"at least 1 point": {Dim: 2}, "1 to 1000 inputs": {N: 2}, "at most": {N: math.MaxInt, Dim: 2}, "effort": {N: 2, Dim: 2, Effort: math.NaN()},
		"not 2": {N: 2, Dim: 2, Existing: [][]float64{{0}}}, "outside": {N: 2, Dim: 1, Existing: [][]float64{{2}}},
	} {
		for _, method := range methods {
			if _, err := method.find(t.Context(), request); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", method.name, err, want)
			}
		}
	}
	if _, err := Maximin(t.Context(), Request{N: 9, Space: integerGrid(3), Effort: 0.01, Existing: [][]float64{{1, 1}}}); !strings.Contains(fmt.Sprint(err), "only 8") {
		t.Errorf("too many points of a grid give %v", err)
	}
}

func TestNoRoom(t *testing.T) {
	long(t)
	if _, err := MaximinLHS(t.Context(), Request{N: 5, Dim: 8, Feasible: func([]float64) bool { return false }}); !errors.Is(err, errNoRoom) {
		t.Errorf("got %v", err)
	}
}

func TestSearchesReportProgressAndStop(t *testing.T) {
	for _, method := range methods[5:] {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := method.find(ctx, Request{N: 30, Dim: 3, Effort: MaxEffort, Progress: func(float64) { cancel() }})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", method.name, err)
		}
	}
}

func TestHypercubesAreLatin(t *testing.T) {
	for _, n := range []int{12, 420} {
		first := must(MaximinLHS(t.Context(), Request{N: n / 3, Dim: 3, Effort: 0.005}))
		for _, find := range []Method{LHS, MaximinLHS, MaxPro} {
			for _, existing := range [][][]float64{nil, first} {
				points := slices.Concat(existing, must(find(t.Context(), Request{N: n - len(existing), Dim: 3, Existing: existing, Effort: 0.005})))
				for k := range 3 {
					for slice, i := range order(num.Column(points, k)) {
						if int(points[i][k]*float64(n)) != slice {
							t.Fatalf("%d points, %d of them old: slice %d of input %d is empty", n, len(existing), slice, k)
						}
					}
				}
			}
		}
	}
}

func TestHypercubeBalancesDiscreteValues(t *testing.T) {
	counts := map[[2]float64]int{}
	for _, x := range must(MaximinLHS(t.Context(), Request{N: 60, Space: mixedSpace(), Effort: 0.01})) {
		for k := 1; k < 4; k++ {
			counts[[2]float64{float64(k), x[k]}]++
		}
	}
	for value, want := range map[[2]float64]int{{1, 1}: 12, {1, 5}: 12, {2, 2}: 30, {2, 7}: 15, {3, 0}: 20, {3, 2}: 20} {
		if counts[value] != want {
			t.Errorf("input %v is %v in %d points, want %d", value[0], value[1], counts[value], want)
		}
	}
}

func TestSequencesContinue(t *testing.T) {
	for _, find := range []Method{Random, Sobol, Halton} {
		for _, feasible := range []func([]float64) bool{nil, inDisc} {
			all := must(find(t.Context(), Request{N: 400, Dim: 2, Feasible: feasible}))
			if rest := must(find(t.Context(), Request{N: 100, Dim: 2, Feasible: feasible, Existing: all[:300]})); !reflect.DeepEqual(rest, all[300:]) {
				t.Error("an extension differs from the longer design")
			}
		}
	}
}

func TestFillSobolEqualsSobol(t *testing.T) {
	flat := make([]float64, 700*100)
	if err := FillSobol(flat, 100, 7); err != nil || !slices.Equal(flat, slices.Concat(must(Sobol(t.Context(), Request{N: 700, Dim: 100, Seed: 7}))...)) {
		t.Errorf("the points differ, or %v", err)
	}
	if FillSobol(flat, 3, 7) == nil || FillSobol(flat, 0, 7) == nil {
		t.Error("a dimension that does not fit was accepted")
	}
}
