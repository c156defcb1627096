package design

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"example.com/sonde/dist"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/num"
	"example.com/sonde/space"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func checkNear(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func interval(low, high float64) *space.Space {
	return must(space.New(space.Input{Name: "x", Law: must(dist.Uniform(low, high))}))
}

// formulaModel has the input x and parameters named from a on.
func formulaModel(text string, values ...float64) Model {
	names := []string{"x", "a", "b", "c", "d"}[:1+len(values)]
	return Model{Parameters: names[1:], Gradient: must(formula.Parse(text, formula.Variables(names...))).ParameterGradient(values)}
}

func TestInformationMatchesItsDefinition(t *testing.T) {
	request := Request{N: 9, Dim: 2}
	model, points := must(Polynomial(2, request)), must(Random(t.Context(), request))
	matrix := mat.NewSymDense(6, nil)
	for _, x := range points {
		matrix.SymRankOne(matrix, 1.0/8, mat.NewVecDense(6, model.gradient(x)))
	}
	var inverse mat.Dense
	if err := inverse.Inverse(matrix); err != nil {
		t.Fatal(err)
	}
	info, g := must(NewInformation(model, points[:8], nil)).With(points[8], 1.0/8), mat.NewVecDense(6, model.gradient([]float64{0.1, 1}))
	checkNear(t, "the determinant", math.Exp(info.LogDet()), mat.Det(matrix), 1e-9)
	checkNear(t, "the sensitivity", info.Sensitivity([]float64{0.1, 1}), mat.Inner(g, &inverse, g), 1e-9)
	checkNear(t, "an element of the inverse", info.Inverse()[1][4], inverse.At(1, 4), 1e-9)
}

func TestKnownOptimalWeights(t *testing.T) {
	root := 1 / math.Sqrt(5)
	for name, c := range map[string]struct {
		model     Model
		low, high float64
		want      []float64
	}{
		"quadratic":        {formulaModel("a + b*x + c*x^2", 1, 1, 1), -1, 1, []float64{-1, 0, 1}},
		"cubic":            {must(Polynomial(3, Request{Space: interval(-1, 1)})), -1, 1, []float64{-1, -root, root, 1}},
		"Michaelis–Menten": {formulaModel("a*x/(b + x)", 2, 3), 0, 10, []float64{30.0 / 16, 10}},
		"in other units":   {formulaModel("a*x/(b + x)", 2e170, 3e-9), 0, 1e-8, []float64{30e-9 / 16, 1e-8}},
		"a quick decay":    {formulaModel("a*exp(-b*x)", 1, 2), 0, 1e4, []float64{0, 0.5}},
	} {
		got := must(DOptimalWeights(t.Context(), c.model, Request{Space: interval(c.low, c.high)}))
		if len(got.Points) != len(c.want) || got.Efficiency < 0.99999 {
			t.Errorf("%s: got %+v", name, got)
			continue
		}
		for i, want := range c.want {
			checkNear(t, name+": a point", got.Points[i][0], want, 1e-3)
			checkNear(t, name+": a weight", got.Weights[i], 1/float64(len(c.want)), 1e-5)
		}
	}
}

func TestQuadraticRegression(t *testing.T) {
	request := Request{N: 6, Dim: 1}
	model := must(Polynomial(2, request))
	for _, got := range []Optimum{must(DOptimal(t.Context(), model, request)), must(DOptimalWeights(t.Context(), model, request))} {
		checkNear(t, "det M", math.Exp(got.LogDet), 4.0/27, 1e-12)
		checkNear(t, "the largest sensitivity", got.LargestSensitivity, 3, 1e-6)
	}
	request.N = 60
	if got := must(DOptimalSequence(t.Context(), model, request)); got.Efficiency < 0.999 {
		t.Errorf("the sequence reaches %v", got.Efficiency)
	}
	// Four even points have det M = 80/729.
	even := [][]float64{{0}, {1.0 / 3}, {2.0 / 3}, {1}}
	checkNear(t, "the efficiency", must(Efficiency(t.Context(), model, even, request)), math.Cbrt(80.0/729*27/4), 1e-6)
	checkNear(t, "that of two points", must(Efficiency(t.Context(), model, even[:2], request)), 0, 0)
}

func TestFullQuadraticInFiveInputs(t *testing.T) {
	long(t)
	request := Request{Dim: 5}
	model := must(Polynomial(2, request))
	got := must(DOptimalWeights(t.Context(), model, request))
	info, largest := must(NewInformation(model, got.Points, got.Weights)), 0.0
	for i := range 3125 {
		x := make([]float64, 5)
		for k := range x {
			x[k], i = float64(i%5)/4, i/5
		}
		largest = max(largest, info.Sensitivity(x))
	}
	if got.Efficiency < 0.999 || largest > got.LargestSensitivity*(1+1e-9) {
		t.Errorf("the bound is %v from a sensitivity of %v, and a grid has %v", got.Efficiency, got.LargestSensitivity, largest)
	}
}

func TestExchangeFindsAHadamardMatrix(t *testing.T) {
	request := Request{N: 8, Dim: 7}
	checkNear(t, "det M", math.Exp(must(DOptimal(t.Context(), must(Polynomial(1, request)), request)).LogDet), 1, 1e-9)
}

func TestExchangeComplementsExistingRuns(t *testing.T) {
	request := Request{N: 4, Dim: 1, Existing: [][]float64{{0}, {0}}}
	got := must(DOptimal(t.Context(), must(Polynomial(2, request)), request))
	if !floats.EqualApprox(num.Column(got.Points, 0), []float64{0.5, 0.5, 1, 1}, 1e-6) || got.Efficiency < 0.9999 {
		t.Errorf("got %+v", got)
	}
}

func TestOptimumOnATriangleIsTheSimplexLattice(t *testing.T) {
	request := Request{N: 6, Dim: 2, Effort: 0.2, Feasible: func(x []float64) bool { return x[0]+x[1] <= 1 }}
	got := must(DOptimal(t.Context(), must(Polynomial(2, request)), request))
	for _, want := range [][]float64{{0, 0}, {0, 0.5}, {0, 1}, {0.5, 0}, {0.5, 0.5}, {1, 0}} {
		if !slices.ContainsFunc(got.Points, func(x []float64) bool { return within(x, want, 1e-3) }) {
			t.Errorf("%v is not among %v", want, got.Points)
		}
	}
}

func TestPolynomialLeavesOutWhatValuesCannotTell(t *testing.T) {
	inputs := must(space.New(space.Input{Name: "n", Law: must(dist.Integers(1, 2))}, space.Input{Name: "m", Labels: []string{"a", "b", "c"}}))
	request := Request{N: 6, Space: inputs}
	model := must(Polynomial(2, request))
	if got := strings.Join(model.Parameters, " "); got != "1 n m=b m=c n*m=b n*m=c" {
		t.Errorf("the terms are %s", got)
	}
	checkNear(t, "the efficiency of the factorial", must(DOptimal(t.Context(), model, request)).Efficiency, 1, 1e-6)
}

func TestModelsWithoutAnOptimum(t *testing.T) {
	request := Request{N: 4, Dim: 1}
	_, err := DOptimal(t.Context(), formulaModel("a*b*x", 1, 2), request)
	if unknown, ok := errors.AsType[*UnidentifiedError](err); !ok || unknown.Parameter != "b" {
		t.Errorf("a product of parameters gives %v", err)
	}
	for want, model := range map[string]Model{
		"infinite": formulaModel("a*log(x)", 1), "undefined": formulaModel("sqrt(a - x)", -1),
		"at least as many": must(Polynomial(4, request)), "needs a gradient": {},
	} {
		if _, err := DOptimal(t.Context(), model, request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
