package formula

import (
	"math"
	"slices"
	"strings"
	"testing"

	"example.com/sonde/internal/num"
)

var (
	testVariables = append(Variables("x", "max", "let", "time (s)"), Variable{Name: "metal", Labels: []string{"steel", "zinc"}})
	testPoint     = []float64{3, 10, 2, 7, 1}
)

func same(a, b float64) bool { return a == b || math.IsNaN(a) && math.IsNaN(b) }

func TestValues(t *testing.T) {
	for text, want := range map[string]float64{
		"1/2": 0.5, "-x^2": -9, "2^-1*4": 2, "2^3^2": 512, "x**5": 243, "7 % x": 1, "1.e1 + .5": 10.5, "cos(pi)": -1,
		"max(max, x, 11) + let": 13, `"time (s)" > 6`: 1, "1 < x < 2": 0, "not (x > 1) || x == 3": 1, "(x > 0) * 4": 4,
		`metal == "zinc" ? x : 0`: 3, `'steel' != metal`: 1, `metal in ["steel"]`: 0, "x not in [1, 2]": 1,
		"if(x < 0, sqrt(-x), 2)": 2, "x < 0 and log(-x) > 0": 0, "sqrt(-x) > 0 ? 1 : 2": math.NaN(), "min(sqrt(-x), 1)": math.NaN(),
	} {
		f, err := Parse(text, testVariables)
		if err != nil {
			t.Error(err)
			continue
		}
		block := make([]float64, 300)
		f.EvalColumns(block, num.Transpose(slices.Repeat([][]float64{testPoint}, 300)))
		if got := f.Eval(testPoint); !same(got, want) || !same(block[299], want) {
			t.Errorf("%s is %v, and %v in a block; want %v", text, got, block[299], want)
		}
	}
}

func TestColumnsAndNames(t *testing.T) {
	f, _ := Parse("let * x + let", testVariables)
	got := make([]float64, 2)
	f.EvalColumns(got, [][]float64{{1, 2}, nil, {3, 4}})
	if !slices.Equal(got, []float64{6, 12}) || !slices.Equal(f.Names(), []string{"let", "x"}) || !slices.Equal(f.Uses(), []int{2, 0}) {
		t.Errorf("got %v from %v at %v", got, f.Names(), f.Uses())
	}
}

func TestMargins(t *testing.T) {
	for text, want := range map[string]float64{
		"x <= 5": 2, "x >= 5": -2, "x <= 3": 0, "x < 3": -math.SmallestNonzeroFloat64, "0 <= x <= 4": 1,
		"x <= 1 or max >= 6": 4, "x >= 1 or sqrt(-x) > 0": 2, `metal == "steel" or x < 0`: -0.5,
	} {
		if f, err := ParseInequality(text, testVariables); err != nil {
			t.Error(err)
		} else if got := f.Eval(testPoint); got != want {
			t.Errorf("the margin of %s is %v, want %v", text, got, want)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"X > 1": `did you mean "x"?`, "sqr(x) > 1": `did you mean "sqrt"?`, `metal == "zink"`: `did you mean "zinc"?`,
		"metal > 1": "list of strings", "x // 2 > 1": "no operator", "2 x > 1": "* missing", "(x > 1": "ends too early",
		"x = 1": "compare with ==", "x > 1,5": "with a point", "x + 1": "a condition", "x == 1": "inequality", "": "empty",
		"sin(x, x) > 0": "takes 1 argument", "x.y > 0": "not arithmetic", "not x > 1": "a condition",
		strings.Repeat("-", 3000) + "x > 0": "nested deeper", strings.Repeat(" ", MaxLength+1): "longer",
	} {
		if _, err := ParseInequality(text, testVariables); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestGradientsMatchDifferences(t *testing.T) {
	texts := []string{"a^3 / b - a * b + b^a", "a > 0 ? a * b : sqrt(-a)", "acosh(a + 1)"}
	for name, op := range functions() {
		if op.arity < 3 && name != "acosh" {
			texts = append(texts, name+[]string{"(a * b)", "(b, a)"}[op.arity-1])
		}
	}
	for _, text := range texts {
		f, _ := Parse(text, Variables("a", "b"))
		x, grad := []float64{0.3, 0.8}, make([]float64, 2)
		f.Gradient(x, grad)
		for k := range x {
			up, down := slices.Clone(x), slices.Clone(x)
			up[k], down[k] = x[k]+1e-6, x[k]-1e-6
			if want := (f.Eval(up) - f.Eval(down)) / 2e-6; !(math.Abs(grad[k]-want) < 1e-7) {
				t.Errorf("%s: slope %d is %v, want %v", text, k, grad[k], want)
			}
		}
	}
}

func TestParameterGradient(t *testing.T) {
	f, _ := Parse("a * sqrt(x) + b * b", Variables("x", "a", "b"))
	gradient, grad := f.ParameterGradient([]float64{5, 7}), make([]float64, 2)
	if gradient([]float64{9}, grad); !slices.Equal(grad, []float64{3, 14}) {
		t.Errorf("got %v", grad)
	}
	if gradient([]float64{-1}, grad); !math.IsNaN(grad[1]) {
		t.Errorf("got %v where the formula is undefined", grad)
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range []string{"-x^2 + max(let, 1)", `metal in ["zinc"] ? 1 < x <= 2 : !true`, "sum(x, #)", "x[1:]"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = ParseInequality(text, testVariables)
		if formula, err := Parse(text, testVariables); err == nil {
			var block [1]float64
			formula.EvalColumns(block[:], num.Transpose([][]float64{testPoint}))
			if single := formula.Eval(testPoint); !same(single, block[0]) {
				t.Errorf("%q is %v alone and %v in a block", text, single, block[0])
			}
		}
	})
}
