package parallel

import "testing"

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
