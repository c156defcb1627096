package nearest

import (
	"cmp"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/rng"
)

func TestAgainstSorting(t *testing.T) {
	random := rng.New(1, "test", 0)
	for _, size := range [][3]int{{1, 1, 3}, {24, 2, 24}, {25, 1, 4}, {700, 3, 50}, {500, 9, 1}} {
		n, d, count := size[0], size[1], size[2]
		points := qmc.LatinHypercube(n, d, random)
		tree := New(points)
		searcher := tree.NewSearcher()
		for trial, query := range qmc.LatinHypercube(12, d, random) {
			floats.Scale(1.5, query)
			searcher.Allowed = func(leaf int) bool { return trial%2 == 0 || leaf%3 != 1 }
			var want []int
			for leaf := range tree.Leaves() {
				if searcher.Allowed(leaf) {
					want = append(want, tree.Leaf(leaf)...)
				}
			}
			want = slices.DeleteFunc(want, func(i int) bool { return i == trial })
			slices.SortFunc(want, func(a, b int) int {
				return cmp.Compare(floats.Distance(points[a], query, 2), floats.Distance(points[b], query, 2))
			})
			want = want[:min(count, len(want))]
			slices.Sort(want)
			if got := searcher.Nearest(query, count, trial); !slices.Equal(got, want) {
				t.Fatalf("%d points in %d dimensions: found %v, want %v", n, d, got, want)
			}
		}
	}
}
