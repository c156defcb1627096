package study

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestThinningSplitsTheRuns(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var d data
		for i := range rapid.IntRange(1, 50).Draw(t, "runs") {
			d.x, d.y = append(d.x, nil), append(d.y, float64(i))
		}
		n, size := rapid.IntRange(1, len(d.y)).Draw(t, "n"), rapid.IntRange(1, 60).Draw(t, "size")
		kept := d.thinned(n, size).y
		if both := slices.Sorted(slices.Values(slices.Concat(kept, d.without(n, size).y))); len(kept) != min(n, size) || !slices.Equal(both, d.y[:n]) {
			t.Fatalf("kept %v, and with the rest %v", kept, both)
		}
	})
}

func TestModelsKeepEveryChosenRun(t *testing.T) {
	s := State{Runs: slices.Concat(slices.Repeat([]Run{{Origin: Imported}}, 7777), slices.Repeat([]Run{{Origin: Adaptive}}, 30))}
	if runs := s.modelled(); len(runs) != mostGiven+30 || runs[mostGiven].Origin != Adaptive {
		t.Errorf("kept %d runs", len(runs))
	}
}

func TestWarpIncreasesAndInverts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := Warp{float64(rapid.IntRange(-1, 1).Draw(t, "side")), rapid.Float64Range(-5, 5).Draw(t, "edge"), rapid.Float64Range(0.01, 50).Draw(t, "gap")}
		y := rapid.Float64Range(-100, 100).Draw(t, "y")
		if back := w.Inverse(w.Forward(y)); math.Abs(back-y) > 1e-9 || w.Forward(y+0.01) <= w.Forward(y) {
			t.Fatalf("%v comes back as %v", y, back)
		}
	})
}
