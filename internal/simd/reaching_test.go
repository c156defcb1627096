package simd

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"example.com/sonde/internal/rng"
)

func TestReachingEqualsItsTwin(t *testing.T) {
	defer func(before path) { active = before }(active)
	for active = plain; active <= fastest(); active++ {
		checkReaching(t)
	}
}

func checkReaching(t *testing.T) {
	const guard = 77.0
	random, choices := rng.New(1, "reaching", 0), []float64{-2, -1, 0, 1, 2, 0.5, math.Inf(1), math.Inf(-1), math.NaN(), -math.MaxFloat64}
	for n := range 70 {
		x := make([]float64, n)
		for i := range x {
			x[i] = choices[random.IntN(len(choices))]
		}
		for _, sign := range []float64{1, -1} {
			want, got := make([]float64, n), slices.Concat([]float64{guard}, x, []float64{guard})
			want = want[:reachingPlain(want, x, sign, 1)]
			count := Reaching(got[1:], got[1:n+1], sign, 1)
			if fmt.Sprint(got[1:1+count]) != fmt.Sprint(want) || got[0] != guard || got[n+1] != guard {
				t.Fatalf("%v times %v: got %v, want %v", x, sign, got, want)
			}
		}
	}
}

func TestMoments(t *testing.T) {
	var a, b, c []float64
	var sum, squares float64
	for i := range 70 {
		if gotSum, gotSquares := Moments(a, b, c); gotSum != sum || gotSquares != squares {
			t.Fatalf("%d values: got %v and %v, want %v and %v", i, gotSum, gotSquares, sum, squares)
		}
		a, b, c = append(a, float64(i%7-2)), append(b, float64(i)), append(c, float64(i%3+1))
		product := a[i] * b[i] * c[i]
		sum, squares = sum+product, squares+product*product
	}
}
