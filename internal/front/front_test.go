package front

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
)

// byInclusion is the hypervolume by inclusion and exclusion.
func byInclusion(points [][]float64, reference []float64) (total float64) {
	for set := 1; set < 1<<len(points); set++ {
		corner, volume := slices.Repeat([]float64{math.Inf(-1)}, len(reference)), -1.0
		for i, point := range points {
			if set>>i&1 == 1 {
				volume = -volume
				for k := range corner {
					corner[k] = max(corner[k], point[k])
				}
			}
		}
		for k, v := range corner {
			volume *= max(reference[k]-v, 0)
		}
		total += volume
	}
	return total
}

// coarse points have many ties, and some lie beyond the reference 1.
func coarse(random *rand.Rand, n, m, levels int) [][]float64 {
	points := make([][]float64, n)
	for i := range points {
		for range m {
			points[i] = append(points[i], 1.2*float64(random.IntN(levels))/float64(levels))
		}
	}
	return points
}

func TestHypervolumeAndGainMatchInclusionAndExclusion(t *testing.T) {
	random := rng.New(1, "test", 0)
	for trial := range 300 {
		m := 1 + trial%MaxDim
		points, reference := coarse(random, 1+random.IntN(8), m, []int{3, 7, 1000}[trial%3]), slices.Repeat([]float64{1}, m)
		whole := byInclusion(points, reference)
		if got := Hypervolume(points, reference); math.Abs(got-whole) > 1e-12 {
			t.Fatalf("the hypervolume of %v is %v, want %v", points, got, whole)
		}
		want := whole - byInclusion(points[1:], reference)
		if got := NewRegion(points[1:], reference).gain(points[0]); math.Abs(got-want) > 1e-12 {
			t.Fatalf("the first of %v gains %v, want %v", points, got, want)
		}
	}
}

func TestBestKeepsTiesAndDropsTheDominated(t *testing.T) {
	if got := Best([][]float64{{2, 1}, {1, 3}, {1, 2}, {2, 1}, {3, 3}}); !slices.Equal(got, []int{2, 0, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestLogImprovement(t *testing.T) {
	for _, z := range []float64{5, 0, -0.99, -1.01, -8, -40, -999, -1001, -1e6} {
		// E max(z − Z, 0) = φ(z) ∫ t exp(zt − t²/2) dt over t > 0.
		integral := quad.Fixed(func(t float64) float64 { return t * math.Exp(z*t-t*t/2) }, 0, min(15, 60/math.Abs(min(z, -1))), 200, nil, 0)
		want := math.Log(integral) - z*z/2 - special.LogSqrt2Pi
		got, slope := LogImprovement(z)
		h := 1e-5 * max(1, math.Abs(z))
		up, _ := LogImprovement(z + h)
		down, _ := LogImprovement(z - h)
		if math.Abs(got-want) > 1e-8*max(1, -want) || math.Abs(slope*2*h/(up-down)-1) > 1e-6 {
			t.Errorf("at %v: got %v with slope %v, want %v with %v", z, got, slope, want, (up-down)/(2*h))
		}
	}
}

func TestExpectedGainMatchesSamplingAndItsSlopes(t *testing.T) {
	random := rng.New(2, "test", 0)
	for m := 2; m <= MaxDim; m++ {
		region := NewRegion(coarse(random, 12, m, 1000), slices.Repeat([]float64{1}, m))
		mean, sd := []float64{0.2, 0.4, 0.3, 0.1}[:m], []float64{0.2, 0.3, 0.1, 0.25}[:m]
		const draws = 40000
		sum, point := 0.0, make([]float64, m)
		for range draws {
			for k := range point {
				point[k] = mean[k] + sd[k]*random.NormFloat64()
			}
			if point[0] = max(point[0], 0); m == MaxDim {
				point[3] = max(point[3], -0.1)
			}
			sum += region.gain(point) / draws
		}
		e := region.Expectation([]float64{0, math.Inf(-1), math.Inf(-1), -0.1})
		if got := math.Exp(e.LogGain(mean, sd, nil, nil)); math.Abs(got/sum-1) > 0.03 {
			t.Errorf("%d outputs: the expected gain is %v, and by sampling %v", m, got, sum)
		}
		for _, shift := range []float64{0, 50} {
			mean[0] += shift
			byMean, bySD := make([]float64, m), make([]float64, m)
			at := e.LogGain(mean, sd, byMean, bySD)
			for k := range m {
				for values, want := range map[*float64]float64{&mean[k]: byMean[k], &sd[k]: bySD[k]} {
					*values += 1e-6
					got := (e.LogGain(mean, sd, nil, nil) - at) / 1e-6
					*values -= 1e-6
					if !(math.Abs(got-want) < 1e-3*max(1, math.Abs(want))) {
						t.Errorf("%d outputs, shift %v: a slope is %v, and by differences %v", m, shift, want, got)
					}
				}
			}
		}
	}
}

func TestBestAgreesWithComparingEveryPair(t *testing.T) {
	random := rng.New(1, "best", 0)
	for trial := range 200 {
		points := make([][]float64, 40)
		for i := range points {
			for range 1 + trial%MaxDim {
				points[i] = append(points[i], float64(random.IntN(5)))
			}
		}
		best := Best(points)
		for i, point := range points {
			if beaten := slices.ContainsFunc(points, func(other []float64) bool { return dominates(other, point) }); beaten == slices.Contains(best, i) {
				t.Fatalf("%v among %v is beaten: %v", point, points, beaten)
			}
		}
	}
}
