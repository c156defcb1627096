package optimise

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/front"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/problem"
	"example.com/sonde/internal/special"
)

// A worth is the logarithm of the expected improvement on what has been found,
// times the chance that the constraints hold. It is not safe for concurrent use.
type worth struct {
	*scene
	// found holds the objectives' values at feasible designs. With none, only feasibility counts.
	found [][]float64
	// best is the least of one objective, on its response's scale.
	best float64
	// reference and expectation are for several objectives.
	reference   []float64
	region      *front.Region
	expectation *front.Expectation
	// daring scales the objectives' deviations. Refining takes less than 1.
	daring float64
}

func (s *scene) newWorth(found [][]float64, reference []float64, daring float64) *worth {
	w := &worth{scene: s, found: found, reference: reference, daring: daring}
	switch {
	case len(found) == 0:
	case len(s.Objectives) == 1:
		w.best = s.terms[0].Forward(slices.MinFunc(found, slices.Compare)[0])
	default:
		w.region = front.NewRegion(found, reference)
		w.expectation = w.region.Expectation(s.floors(found))
	}
	return w
}

// floors returns each objective's least value if several runs share it, as when
// a loss reaches 0, and else −∞. A model would expect to gain by going below it.
func (s *scene) floors(found [][]float64) []float64 {
	floors, _ := extent(found)
	for i := range floors {
		values := make([]float64, len(s.runs))
		for j, run := range s.runs {
			values[j] = run.Outputs[i]
		}
		slices.Sort(values)
		if floors[i] = min(floors[i], values[0]); s.Uncertain() || values[1]-values[0] > 1e-12*(values[len(values)-1]-values[0]) {
			floors[i] = math.Inf(-1)
		}
	}
	return floors
}

// of returns the worth of a design at which the terms have the given laws.
// Unless byMean is nil, it writes the derivatives in their means and deviations.
func (w *worth) of(mean, sd, byMean, bySD []float64) (value float64) {
	clear(byMean)
	clear(bySD)
	switch {
	case len(w.found) == 0:
	case w.region == nil:
		doubt := w.daring * sd[0]
		z := (w.best - mean[0]) / doubt
		improvement, slope := front.LogImprovement(z)
		if value = improvement + math.Log(doubt); byMean != nil {
			byMean[0], bySD[0] = -slope/doubt, (1-slope*z)/sd[0]
		}
	default:
		value = w.volume(mean, sd, byMean, bySD)
	}
	for i := len(w.Objectives); i < len(mean); i++ {
		z := (w.terms[i].limit - mean[i]) / sd[i]
		chance, slope := logChance(z)
		if value += chance; byMean != nil {
			byMean[i], bySD[i] = -slope/sd[i], -slope*z/sd[i]
		}
	}
	return value
}

// logChance returns ln Φ(z) and its derivative.
func logChance(z float64) (value, slope float64) {
	if z > 8 {
		return 0, 0
	}
	return special.LogNormalCDF(z), math.Sqrt(2/math.Pi) / special.Erfcx(-z/math.Sqrt2)
}

// volume is the logarithm of the expected gain in hypervolume. Volumes are in the
// objectives' own units, where each law is taken as the normal one with the same
// median and the same value one deviation below it.
func (w *worth) volume(mean, sd, byMean, bySD []float64) float64 {
	m := len(w.Objectives)
	var centre, width, byCentre, byWidth [front.MaxDim]float64
	for i, e := range w.terms[:m] {
		centre[i] = e.Inverse(mean[i])
		width[i] = max(centre[i]-e.Inverse(mean[i]-w.daring*sd[i]), 1e-16*math.Abs(centre[i]), 1e-300)
	}
	if byMean == nil {
		return w.expectation.LogGain(centre[:m], width[:m], nil, nil)
	}
	value := w.expectation.LogGain(centre[:m], width[:m], byCentre[:m], byWidth[:m])
	for i, e := range w.terms[:m] {
		atCentre, below := e.stretch(mean[i]), e.stretch(mean[i]-w.daring*sd[i])
		byMean[i], bySD[i] = byCentre[i]*atCentre+byWidth[i]*(atCentre-below), byWidth[i]*below*w.daring
	}
	return value
}

// stretch is the derivative of Inverse.
func (e estimate) stretch(v float64) float64 {
	step := 1e-5 * e.spread
	return (e.Inverse(v+step) - e.Inverse(v-step)) / (2 * step)
}

// reference returns the point up to which volumes count: a tenth of the front's
// extent beyond its worst values, where the user gave none.
func (s *scene) reference(points [][]float64) []float64 {
	if len(s.Objectives) == 1 || len(points) == 0 {
		return nil
	}
	points = num.Pick(points, front.Best(points))
	low, high := extent(points)
	for range 2 {
		low, high = extent(num.Pick(points, fairTrades(points, low, high)))
	}
	reference := slices.Clone(s.Reference)
	for i := range reference {
		margin := 0.1 * (high[i] - low[i])
		if e := s.terms; margin == 0 && e != nil {
			margin = e[i].Inverse(e[i].Forward(high[i])+e[i].spread) - high[i]
		}
		if math.IsNaN(reference[i]) {
			reference[i] = high[i] + margin
		}
	}
	return reference
}

// fairTrades returns the points of a front that give up at most twenty times what
// they gain. The others would stretch it far for nothing.
func fairTrades(points [][]float64, low, high []float64) []int {
	tilted := num.Zeros(len(points), len(low))
	for j, point := range points {
		sum := 0.0
		for i, v := range point {
			if high[i] > low[i] {
				tilted[j][i] = (v - low[i]) / (high[i] - low[i])
			}
			sum += tilted[j][i]
		}
		for i := range point {
			tilted[j][i] += 0.05 * sum
		}
	}
	return front.Best(tilted)
}

func extent(points [][]float64) (low, high []float64) {
	low, high = slices.Clone(points[0]), slices.Clone(points[0])
	for _, point := range points {
		for i, v := range point {
			low[i], high[i] = min(low[i], v), max(high[i], v)
		}
	}
	return low, high
}

// order returns the indices below n, sorted by compare.
func order(n int, compare func(a, b int) int) []int {
	indices := make([]int, n)
	for i := range indices {
		indices[i] = i
	}
	slices.SortFunc(indices, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	return indices
}

// AddReference sets the reference of the latest objective, in the user's terms. NaN leaves it to the front.
func (s *Search) AddReference(value float64) error {
	t := s.Objectives[len(s.Reference)]
	switch {
	case math.IsInf(value, 0) || t.Measure == problem.Probability && (value <= 0 || value >= 1):
		return fmt.Errorf("the reference of %s cannot be %v", t.Name, value)
	case t.Measure != problem.Probability:
		value *= t.Sign
	case t.Wanted:
		value = math.Log1p(-value)
	default:
		value = math.Log(value)
	}
	s.Reference = append(s.Reference, value)
	return nil
}
