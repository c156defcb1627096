package num_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"example.com/sonde/internal/num"
)

func TestFinite(t *testing.T) {
	for v, want := range map[float64]bool{0: true, math.MaxFloat64: true, math.Inf(1): false, math.Inf(-1): false, math.NaN(): false} {
		if num.Finite(v) != want || num.AllFinite([]float64{math.MaxFloat64, v}) != want {
			t.Errorf("%v: want %v", v, want)
		}
	}
}

func TestRowsOfACloneAreIndependent(t *testing.T) {
	rows := num.Rows([]float64{1, 2, 3, 4, 5, 6}, 3)
	clone := num.Clone(rows)
	clone[0] = append(clone[0], 9)
	clone[1][2] = 7
	if diff := cmp.Diff([][]float64{{1, 2, 3, 9}, {4, 5, 7}}, clone); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([][]float64{{1, 4}, {2, 5}, num.Column(rows, 2)}, num.Transpose(rows)); diff != "" || rows[1][2] != 6 {
		t.Error(diff, rows)
	}
}
