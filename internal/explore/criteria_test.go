package explore

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/study"
)

func fitted(t *testing.T, x [][]float64, f func(x []float64) float64) *kriging.Model {
	var y []float64
	for _, point := range x {
		y = append(y, f(point))
	}
	model, err := kriging.Fit(t.Context(), x, y, kriging.Options{Kernels: []kriging.Kernel{kriging.Matern52}, PlugIn: true})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestIntegratedScoreIsTheVarianceThatARunRemoves(t *testing.T) {
	random := rng.New(1, "test", 0)
	model := fitted(t, qmc.LatinHypercube(12, 2, random), func(x []float64) float64 { return math.Sin(6*x[0]) * math.Cos(5*x[1]) })
	c := integrated{ctx: t.Context(), nodes: qmc.LatinHypercube(100, 2, random)}
	for range c.nodes {
		c.weights = append(c.weights, random.Float64())
	}
	points := qmc.LatinHypercube(60, 2, random)
	c.favoured = points[:1]
	_, before := model.Predict(c.nodes)
	for i, score := range c.on(model).Score(points) {
		next, err := study.Believe(model, points[i:i+1])
		if err != nil {
			t.Fatal(err)
		}
		_, after := next.Predict(c.nodes)
		want := floats.Dot(c.weights, before) - floats.Dot(c.weights, after)
		if i == 0 {
			want *= loyalty
		}
		if got := math.Exp(score); math.Abs(got-want) > 1e-6*want {
			t.Fatalf("point %d removes %v, want %v", i, got, want)
		}
	}
}

func TestLocalScalesFindTheRoughPart(t *testing.T) {
	x := qmc.LatinHypercube(40, 1, rng.New(1, "test", 0))
	model := fitted(t, x, func(x []float64) float64 { return math.Sin(60*x[0]) * math.Exp(-10*x[0]) })
	if scales := localScales(model, [][]float64{{0.1}, {0.8}}); scales[0] < 10*scales[1] {
		t.Errorf("the scales are %v where it is rough and %v where it is flat", scales[0], scales[1])
	}
}
