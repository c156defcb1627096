package parallel

import (
	"slices"
	"testing"
)

func TestChunksVisitEachIndexOnce(t *testing.T) {
	for _, n := range []int{0, 1, 7, 8, 1001} {
		visits := make([]int, n)
		Chunks(n, 8, func(lo, hi int) {
			For(hi-lo, func(i int) { visits[lo+i]++ })
		})
		for i, count := range visits {
			if count != 1 {
				t.Fatalf("n = %d: index %d was visited %d times", n, i, count)
			}
		}
	}
}

func TestMeterSumsUpToOne(t *testing.T) {
	var shown []float64
	meter := NewMeter(func(share float64) { shown = append(shown, share) })
	For(5, func(int) { meter.Advance(0.25) })
	if NewMeter(nil).Advance(1); !slices.Equal(shown, []float64{0.25, 0.5, 0.75, 1, 1}) {
		t.Errorf("it showed %v", shown)
	}
}
