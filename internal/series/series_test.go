package series

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func uniform(random *rand.Rand, dim, n int) [][]float64 {
	columns := make([][]float64, dim)
	for j := range columns {
		for range n {
			columns[j] = append(columns[j], 2*random.Float64()-1)
		}
	}
	return columns
}

// fitted returns the model of truth plus noise, and its RMSE.
func fitted(t *testing.T, columns [][]float64, truth, noise []float64, losses ...Loss) (*Model, *Points, float64) {
	t.Helper()
	basis := NewBasis(columns, make([]bool, len(columns)))
	m, points, n := basis.NewModel(0), basis.Locate(columns), len(truth)
	problem := Problem{points, floats.AddTo(make([]float64, n), truth, noise), slices.Repeat([]float64{1}, n), Huber, 6, 6}
	values := make([]float64, n)
	for _, problem.Loss = range losses {
		m.Fit(t.Context(), problem, values)
	}
	if !slices.Equal(values, m.At(points)) {
		t.Error("the fitted values were not kept up to date")
	}
	return m, points, floats.Distance(values, truth, 2) / math.Sqrt(float64(n))
}

func TestFindsTermsAndKnowsItsError(t *testing.T) {
	const n = 2000
	random := rand.New(rand.NewPCG(1, 1))
	x, truth, noise := uniform(random, 5, n), make([]float64, n), make([]float64, n)
	for i := range truth {
		truth[i], noise[i] = math.Sin(5*x[0][i])+x[1][i]*x[2][i]+math.Abs(x[1][i]-0.3), 0.2*random.NormFloat64()
	}
	m, points, rmse := fitted(t, x, truth, noise, Huber)
	claimed := math.Sqrt(floats.Sum(m.Errors(points)) / n)
	if rmse > 0.025 || claimed < 0.6*rmse || claimed > 2*rmse {
		t.Errorf("RMSE %v, claimed %v", rmse, claimed)
	}
	if importance := m.Importance(); importance[3]+importance[4] > 1e-3*importance[0] {
		t.Errorf("the last two inputs are idle: %v", importance)
	}
}

// The edges of uniform noise tell far more than its mean does.
func TestAdaptiveLossUsesTheNoisesShape(t *testing.T) {
	const n = 3000
	random := rand.New(rand.NewPCG(2, 2))
	x, truth, noise := uniform(random, 3, n), make([]float64, n), uniform(random, 1, n)[0]
	for i := range truth {
		truth[i] = math.Sin(4*x[0][i]) + math.Cos(4*x[1][i]) + x[2][i]
	}
	_, _, plain := fitted(t, x, truth, noise, Huber)
	if _, _, adapted := fitted(t, x, truth, noise, Huber, Adaptive); adapted > 0.7*plain {
		t.Errorf("RMSE %v adapted, and %v plain", adapted, plain)
	}
}

func TestGramAgainstDirectSums(t *testing.T) {
	const n = chunkSize + 37
	random := rand.New(rand.NewPCG(3, 3))
	x, weights := uniform(random, 2, n), uniform(random, 1, n)[0]
	basis := NewBasis(x, []bool{false, false})
	points, features := basis.Locate(x), basis.block(key{}.with(0, 6).with(1, 7)).features
	var columns [][]float64
	for _, f := range features {
		columns = append(columns, (&Model{features: []feature{f}, coefficients: []float64{1}}).At(points))
		floats.Mul(columns[len(columns)-1], weights)
	}
	for k, row := range gram(points, features, weights) {
		for l, got := range row {
			if want := floats.Dot(columns[k], columns[l]); math.Abs(got-want) > 1e-9 {
				t.Fatalf("entry %d, %d is %v, want %v", k, l, got, want)
			}
		}
	}
}

func TestSumsPast(t *testing.T) {
	zeroth, first, second := sumsPast([]float64{9, 1, 2, 3})
	if !slices.Equal(zeroth, []float64{6, 5, 3, 0}) || !slices.Equal(first, []float64{14, 8, 3, 0}) || !slices.Equal(second, []float64{36, 14, 3, 0}) {
		t.Error(zeroth, first, second)
	}
}
