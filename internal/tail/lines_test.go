package tail

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"example.com/sonde/internal/rng"
)

func TestCriteriaOnFiveLines(t *testing.T) {
	lines := []line{{0, 1, 1}, {1, -0.5, 1}, {2, 0.3, 1}, {3, -1, 1}, {4, 0.2, 1}}
	pieces := new(tracer).trace(lines, 2, 6)
	var breaks []float64
	for i, p := range pieces[1:] {
		if p.level != pieces[i].level {
			breaks = append(breaks, pieces[i].end)
		}
	}
	if want := []float64{-30.0 / 7, -5.0 / 6, 10.0 / 13, 20.0 / 7, 5}; !floats.EqualApprox(breaks, want, 1e-12) {
		t.Errorf("breakpoints %v, want %v", breaks, want)
	}
	mean, variance := moments(pieces, quantileLine)
	excess := expectedExcess(pieces, lines, []float64{1.2 * 1.2, 1, 0.5 * 0.5, 1.5 * 1.5, 0.4 * 0.4}) / 5
	superMean, superVariance := moments(new(tracer).trace(lines, 1.5, 6), superquantileLine(1.5))
	got := []float64{mean, variance, excess, superMean, superVariance}
	want := []float64{3.0293979304, 0.3032009947, 0.3073189467, 3.7671099183, 0.0645708298}
	if !floats.EqualApprox(got, want, 1e-9) {
		t.Errorf("got %.10f, want %.10f", got, want)
	}
}

// sortedTop is the slow twin of cut, and also gives the mean of the top mass.
func sortedTop(atoms []atom, mass float64) (level, mean float64) {
	atoms = slices.SortedFunc(slices.Values(atoms), func(a, b atom) int { return cmp.Compare(b.value, a.value) })
	rest := mass
	for _, a := range atoms {
		level, mean = a.value, mean+a.value*min(rest, a.weight)/mass
		if rest -= a.weight; rest <= 0 {
			break
		}
	}
	return level, mean
}

func TestTraceFollowsTheSortedLevel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rng.New(rapid.Uint64().Draw(t, "seed"), "lines", 0)
		// A coarse grid makes lines coincide, run parallel and cross in threes.
		grid := rapid.SampledFrom([]float64{1, 4, 1 << 40}).Draw(t, "grid")
		draw := func() float64 { return math.Round(random.NormFloat64()*grid) / grid }
		lines, total := make([]line, rapid.IntRange(1, 300).Draw(t, "lines")), 0
		for i := range lines {
			lines[i] = line{draw(), draw(), float64(1 + random.IntN(4))}
			total += int(lines[i].weight)
		}
		mass := float64(1+random.IntN(2*total)) / 2
		pieces := new(tracer).trace(lines, mass, 6)
		for range 20 {
			z := 6 * (2*random.Float64() - 1)
			atoms := make([]atom, len(lines))
			for i, l := range lines {
				atoms[i] = atom{l.b + l.a*z, l.weight}
			}
			level, mean := sortedTop(atoms, mass)
			p := pieces[slices.IndexFunc(pieces, func(p piece) bool { return p.end >= z })]
			super := superquantileLine(mass)(p)
			got := []float64{cut(atoms, mass), p.level.b + p.level.a*z, super.b + super.a*z}
			if !floats.EqualApprox(got, []float64{level, level, mean}, 1e-9) {
				t.Fatalf("at z = %g got %v, want level %g and mean %g", z, got, level, mean)
			}
		}
	})
}

func BenchmarkTrace(b *testing.B) {
	random, lines := rng.New(1, "lines", 0), make([]line, 384)
	for i := range lines {
		lines[i] = line{2 * random.NormFloat64(), 0.1 + 0.3*random.NormFloat64(), 1}
	}
	var t tracer
	for b.Loop() {
		moments(t.trace(lines, 190, 6), quantileLine)
	}
}
