package qmc

import (
	"math"
	"slices"
	"testing"

	"example.com/sonde/internal/rng"
)

type sequence interface {
	Points(start, n int) [][]float64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestUnscrambledSobolEqualsSciPy(t *testing.T) {
	point := must(NewSobol(MaxDim, nil)).Points(100003, 1)[0]
	for k, want := range map[int]float64{0: 0.31107330322265625, 1: 0.8575820922851562, 2: 0.19358062744140625, 7: 0.28574371337890625, 50: 0.7816238403320312, 999: 0.8684921264648438, 2047: 0.26840972900390625} {
		if point[k] != want {
			t.Errorf("coordinate %d is %v, want %v", k, point[k], want)
		}
	}
}

func TestUnscrambledHalton(t *testing.T) {
	point := must(NewHalton(3, nil)).Points(0, 12)[11]
	for k, want := range []float64{13. / 16, 19. / 27, 7. / 25} {
		if math.Abs(point[k]-want) > 1e-15 {
			t.Errorf("coordinate %d is %v, want %v", k, point[k], want)
		}
	}
}

// checkStrata wants one point in each cell of a grid over two coordinates.
func checkStrata(t *testing.T, points [][]float64, a, cellsA, b, cellsB int) {
	t.Helper()
	seen := map[[2]int]bool{}
	for _, p := range points {
		if slices.Min(p) <= 0 || slices.Max(p) >= 1 {
			t.Fatalf("%v is not strictly inside the cube", p)
		}
		seen[[2]int{int(p[a] * float64(cellsA)), int(p[b] * float64(cellsB))}] = true
	}
	if len(seen) != cellsA*cellsB {
		t.Errorf("%d of %d × %d cells are filled", len(seen), cellsA, cellsB)
	}
}

func TestScramblingKeepsTheStrata(t *testing.T) {
	for seed := range uint64(5) {
		random := rng.New(seed, "test", 0)
		sobol := must(NewSobol(40, random)).Points(256, 256)
		checkStrata(t, sobol, 0, 8, 1, 32)
		checkStrata(t, sobol, 0, 1, 39, 256)
		checkStrata(t, must(NewHalton(4, random)).Points(17, 9*49), 1, 9, 3, 49)
		checkStrata(t, LatinHypercube(37, 3, random), 0, 1, 2, 37)
	}
}

func TestAnyStartGivesTheSamePoints(t *testing.T) {
	random := rng.New(1, "test", 0)
	for _, s := range []sequence{must(NewSobol(70, random)), must(NewHalton(70, random))} {
		for i, point := range s.Points(5, 1100) {
			if !slices.Equal(point, s.Points(5+i, 1)[0]) {
				t.Fatalf("%T: point %d depends on the start", s, 5+i)
			}
		}
	}
}

func TestDimensionLimits(t *testing.T) {
	for _, dim := range []int{0, MaxDim + 1} {
		if _, err := NewSobol(dim, nil); err == nil {
			t.Errorf("%d dimensions were accepted", dim)
		}
	}
}

func TestShufflesAreEquallyLikely(t *testing.T) {
	counts := map[[4]int32]float64{}
	for _, order := range Shuffles(4, 24_000, 7) {
		counts[[4]int32(order)]++
	}
	chiSquare := 0.0
	for _, count := range counts {
		chiSquare += (count - 1000) * (count - 1000) / 1000
	}
	// That is the 99.9% quantile, for 23 degrees of freedom.
	if len(counts) != 24 || chiSquare > 49.7 {
		t.Errorf("%d orders, with χ² = %.1f", len(counts), chiSquare)
	}
}
