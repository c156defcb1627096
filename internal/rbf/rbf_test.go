package rbf

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
)

// direct predicts with a fit to some runs, by plain dense algebra.
func direct(t *testing.T, f *Fit, runs []int, points [][]float64) []float64 {
	kernel := func(a, b []float64) float64 { return math.Exp(-math.Pow(floats.Distance(a, b, 2)/f.width, 2)) }
	n := len(runs)
	k, y := mat.NewDense(n, n, nil), mat.NewVecDense(n, nil)
	for i, a := range runs {
		for j, b := range runs {
			k.Set(i, j, kernel(f.centres[a], f.centres[b]))
		}
		k.Set(i, i, 1+f.ridge)
		y.SetVec(i, f.y[a])
	}
	if err := y.SolveVec(k, y); err != nil {
		t.Fatal(err)
	}
	predictions := make([]float64, len(points))
	for j, point := range points {
		for i, a := range runs {
			predictions[j] += y.AtVec(i) * kernel(point, f.centres[a])
		}
	}
	return predictions
}

func TestCommitteesMatchRefits(t *testing.T) {
	const n, size = 31, 26
	random := rng.New(1, "test", 0)
	x, points := qmc.LatinHypercube(n, 3, random), qmc.LatinHypercube(50, 3, random)
	var y []float64
	for _, point := range x {
		y = append(y, 5+math.Sin(7*point[0])*point[1]+math.Abs(point[2]-0.4))
	}
	f, err := New(t.Context(), x, y, false)
	if err != nil {
		t.Fatal(err)
	}
	if got := f.Predict(x); !floats.EqualApprox(got, y, 1e-4) {
		t.Errorf("the fit gives %v at runs of %v", got, y)
	}
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	var leftOut, sampled [][]int
	for i := range n {
		leftOut = append(leftOut, slices.Delete(slices.Clone(all), i, i+1))
	}
	random = rng.New(2, "test", 0)
	for range size {
		sample := make([]int, n)
		for i := range sample {
			sample[i] = random.IntN(n)
		}
		sampled = append(sampled, slices.Compact(slices.Sorted(slices.Values(sample))))
	}
	bootstrap, _ := f.Bootstrap(t.Context(), size, rng.New(2, "test", 0))
	for committee, members := range map[*Committee][][]int{f.LeaveOneOut(): leftOut, bootstrap: sampled} {
		predictions := mat.NewDense(len(members), len(points), nil)
		for m, runs := range members {
			predictions.SetRow(m, direct(t, f, runs, points))
		}
		for j, got := range committee.Variance(points) {
			if want := stat.PopVariance(mat.Col(nil, j, predictions), nil); math.Abs(got-want) > 1e-6*want {
				t.Fatalf("%d members: variance %v, want %v", len(members), got, want)
			}
		}
	}
}
