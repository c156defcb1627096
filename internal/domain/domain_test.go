package domain_test

import (
	"math"
	"slices"
	"testing"

	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/rng"
	"example.com/sonde/space"
	"example.com/sonde/testfunc"
)

func TestDomainHoldsNearlyAllOfTheLaw(t *testing.T) {
	for inputs, want := range map[*space.Space]float64{testfunc.Cube(3): 1, testfunc.Normal(1, 5, 2, 0): 0.995, testfunc.Normal(4, 0, 1e-9, 0.8): 0.995} {
		d, inside := domain.New(inputs), 0.0
		for _, point := range d.Sample(4096, rng.New(1, "test", 0)) {
			if d.Contains(inputs.FromModel(point)) {
				inside++
			}
		}
		if got := inside / 4096; math.Abs(got-want) > 0.002 {
			t.Errorf("%d inputs: it holds %v, want %v", inputs.Dim(), got, want)
		}
	}
	if domain.New(testfunc.Normal(2, 0, 1, 0.9)).Contains([]float64{1.5, -1.5}) {
		t.Error("it holds a point that the correlation rules out")
	}
}

func TestCandidatesReachEveryCorner(t *testing.T) {
	cube := testfunc.Cube(2)
	points := domain.New(cube).Candidates(256, rng.New(1, "test", 0))
	for _, corner := range [][]float64{{0, 0}, {0, 1}, {1, 0}, {1, 1}} {
		if !slices.ContainsFunc(points, func(point []float64) bool { return slices.Equal(cube.FromModel(point), corner) }) {
			t.Errorf("no candidate is at %v", corner)
		}
	}
}
