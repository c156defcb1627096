package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/num"
)

// lackOfFit returns the chance of residuals with so strong a pattern if the
// formula is right, or NaN if the runs are too few. points are their model
// coordinates. It tests groups of neighbouring runs for offsets, in ever finer
// groupings; where the groups are repeats, that is the test against pure error.
func (t *tangent) lackOfFit(points [][]float64) float64 {
	const mostGroups = 256
	n := len(points)
	groups, gaps := make([]int, n), num.Filled(n, math.Inf(1))
	least, tests, due := 1.0, 0.0, len(t.basis)+1
	for count, next, last := 1, 0, false; !last; count++ {
		for i, point := range points {
			if squares := num.SquaredDistance(point, points[next]); squares < gaps[i] {
				groups[i], gaps[i] = count-1, squares
			}
		}
		next = floats.MaxIdx(gaps)
		if last = gaps[next] == 0 || count >= min(max(int(t.freedom())-2, len(t.basis)+1), mostGroups); count == due || last {
			if chance := t.offsetTest(groups, count); !math.IsNaN(chance) {
				least, tests = min(least, chance), tests+1
			}
			due *= 2
		}
	}
	if tests == 0 {
		return math.NaN()
	}
	return min(least*tests, 1)
}

// offsetTest is the F test of the linearised formula against the same with an offset for each group.
func (t *tangent) offsetTest(groups []int, count int) float64 {
	centred := func(values []float64) []float64 {
		sums, sizes := make([]float64, count), make([]float64, count)
		for i, g := range groups {
			sums[g], sizes[g] = sums[g]+values[i], sizes[g]+1
		}
		for i, g := range groups {
			values[i] -= sums[g] / sizes[g]
		}
		return values
	}
	left := centred(slices.Clone(t.residuals))
	var directions [][]float64
	for j := range t.basis {
		column := centred(mat.Col(nil, j, &t.span))
		for _, earlier := range directions {
			floats.AddScaled(column, -floats.Dot(column, earlier), earlier)
		}
		if length := floats.Norm(column, 2); length > 1e-7 {
			floats.Scale(1/length, column)
			floats.AddScaled(left, -floats.Dot(left, column), column)
			directions = append(directions, column)
		}
	}
	within := float64(len(groups) - count - len(directions))
	between := t.freedom() - within
	if within < 1 || between < 1 {
		return math.NaN()
	}
	return mathext.RegIncBeta(within/2, between/2, min(floats.Dot(left, left)/t.squares, 1))
}

// unevenNoise reports that the noise varies with the size of the response, by Koenker's test at 1%.
func (t *tangent) unevenNoise(y []float64) bool {
	var sizes, noises []float64
	for i, residual := range t.residuals {
		if noise := t.ownNoise(i); !math.IsNaN(noise) {
			sizes, noises = append(sizes, math.Abs(y[i]-residual)), append(noises, noise/t.squares)
		}
	}
	if len(sizes) < 3 {
		return false
	}
	correlation := stat.Correlation(sizes, noises, nil)
	return float64(len(sizes))*correlation*correlation > distuv.ChiSquared{K: 1}.Quantile(0.99)
}
