package space_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/dist"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
	"example.com/sonde/testfunc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	resistance, _ := dist.Normal(1000, 50)
	inputs, _ := space.New(space.Input{Name: "r", Law: resistance}, space.Input{Name: "metal", Labels: []string{"steel", "brass"}})
	x := inputs.FromUnit(nil, []float64{0.5, 0.9})
	fmt.Printf("%v %.2f\n", x, inputs.ToModel(nil, x))
	// Output: [1000 1] [0.50 0.00 1.00]
}

// mixed has every kind of axis, with its numbers in the given unit.
func mixed(unit float64) *space.Space {
	laws := []dist.Law{
		must(dist.Uniform(-unit, 3*unit)), must(dist.Normal(3e7*unit, 1e6*unit)), must(dist.LogUniform(1e-6*unit, unit)),
		must(dist.Student(2, 0, unit)), must(dist.Triangular(0, unit, 5*unit)), must(dist.Gamma(2, unit)),
		must(dist.Values([]float64{unit, 2 * unit, 7 * unit}, nil)),
	}
	inputs := []space.Input{{Name: "label", Labels: []string{"a", "b", "c"}}}
	for i, law := range laws {
		inputs = append(inputs, space.Input{Name: fmt.Sprint(i), Law: law})
	}
	return must(must(space.New(inputs...)).Correlate(space.Correlation{A: "0", B: "3", Value: -0.6}))
}

func TestModelCoordinates(t *testing.T) {
	plain, tiny := mixed(1), mixed(1e-13)
	random, z, quick := rng.New(1, "test", 0), make([]float64, plain.Dim()), make([]float64, plain.ModelDim())
	for range 500 {
		for i := range z {
			z[i] = 1.5 * random.NormFloat64()
		}
		x := plain.FromNormal(nil, z)
		m := plain.ToModel(nil, x)
		if other := tiny.ToModel(nil, tiny.FromNormal(nil, z)); !floats.EqualApprox(m, other, 1e-9) {
			t.Fatalf("units change %v to %v", m, other)
		}
		if back := plain.FromModel(m); !floats.EqualApprox(back, x, 1e-9) {
			t.Fatalf("%v comes back as %v", x, back)
		}
		if plain.NormalToModel([][]float64{quick}, [][]float64{z}); !floats.EqualApprox(quick, m, 2e-8) {
			t.Fatalf("the tabulated map gives %v, want %v", quick, m)
		}
	}
}

func TestCornersOfTheCubeStayFinite(t *testing.T) {
	inputs := testfunc.Normal(2, 0, 1, 0)
	for _, x := range [][]float64{inputs.FromUnit(nil, []float64{0, 1}), inputs.FromDesign([]float64{0, 1}, 2)} {
		if norm := floats.Norm(x, 1); !(norm < 20) {
			t.Errorf("the corner maps to %v", x)
		}
	}
}

func TestCopulaGivesItsCorrelation(t *testing.T) {
	inputs, random := testfunc.Normal(3, 5, 2, 0.7), rng.New(1, "test", 0)
	var first, last []float64
	for range 20000 {
		x := inputs.FromUnit(nil, []float64{random.Float64(), random.Float64(), random.Float64()})
		first, last = append(first, x[0]), append(last, x[2])
	}
	if r, sd := stat.Correlation(first, last, nil), stat.StdDev(last, nil); math.Abs(r-0.7) > 0.015 || math.Abs(sd-2) > 0.04 {
		t.Errorf("correlation %g and deviation %g, want 0.7 and 2", r, sd)
	}
}

func TestImpossibleCorrelationsNameTheirInputs(t *testing.T) {
	_, err := testfunc.Cube(5).Correlate([]space.Correlation{
		{A: "x2", B: "x3", Value: 0.9}, {A: "x3", B: "x5", Value: 0.9}, {A: "x2", B: "x5", Value: -0.9}, {A: "x1", B: "x4", Value: 0.5},
	}...)
	problem, ok := errors.AsType[*space.CorrelationError](err)
	if !ok || problem.Index != 2 || !strings.Contains(err.Error(), "among x2, x3, x5 cannot") {
		t.Errorf("got %#v", err)
	}
}
