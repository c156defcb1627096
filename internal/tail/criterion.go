package tail

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// Rule is a way to score runs for a quantile.
type Rule int

const (
	// ByVariance seeks the run that moves the estimate most.
	ByVariance Rule = iota
	// ByProbability seeks the run after which the estimate has, on average, the right mass above it.
	ByProbability
)

// A criterion scores runs by what they would do to the points of a band.
type criterion struct {
	measure Measure
	rule    Rule
	yield   func(mean, sd float64) float64
	band
	model     *kriging.Model
	posterior *kriging.Posterior
	// value and slope linearise the scale of the measure at each point, about its mean.
	value, slope []float64
	// influence is the first-order change of the measure with the output at each point.
	influence []float64
	// few, if set, gives the Score on a smaller band, for a rule that costs the square of its size.
	few *criterion
	// low and high, if set, bound the runs that are worth making.
	low, high []float64
}

// settled is the share of the tail that is in doubt when its edge seems known.
const settled = 0.01

// criterion returns nil if the model has no doubt that bears on the question.
func (v *view) criterion(rule Rule, random *rand.Rand) (study.Criterion, error) {
	p, err := v.explore(v.affordable(256, 64), random)
	if err != nil {
		return nil, err
	}
	if v.Audit && v.Measure != Superquantile {
		// Runs along the edge do not show whether the response turns back further in.
		if tail, wrong := p.doubt(); wrong < settled*tail {
			v, rule = &view{Question{Measure: Superquantile, Sign: v.Sign, Mass: tail, Generator: risk.Classical, gauge: v.gauge}, v.Subject}, ByVariance
		}
	}
	b := v.band(p, p.sd, 256, random.Float64())
	if len(b.x) == 0 {
		return nil, nil
	}
	c := v.criterionOn(b, rule)
	c.low, c.high = b.inland(v.state.Space)
	if rule == ByProbability {
		c.few = v.criterionOn(v.band(p, p.sd, 32, random.Float64()), rule)
	}
	return c, nil
}

func (v *view) criterionOn(b band, rule Rule) *criterion {
	c := &criterion{measure: v.Measure, rule: rule, yield: v.yield, band: b, model: v.surrogate.Model, posterior: v.surrogate.At(b.x)}
	g := v.gain(b.edge)
	for j, variance := range c.posterior.Variance() {
		sd := max(math.Sqrt(variance), 1e-150)
		value, slope := b.gap[j], 1.0
		influence := math.Exp(-b.gap[j]*b.gap[j]/(2*sd*sd)) / sd
		if v.Measure == Superquantile {
			// Below the edge the gain need not be defined, and continues as a straight line.
			at := b.edge + max(b.gap[j], 0)
			slope = (g.of(at+sd) - g.of(at)) / sd
			value = g.of(at) - g.of(b.edge) + slope*min(b.gap[j], 0)
			influence = slope * chanceAbove(b.gap[j], sd)
		}
		c.value, c.slope = append(c.value, value), append(c.slope, slope)
		c.influence = append(c.influence, b.weight[j]*influence)
	}
	normalized(c.influence)
	return c
}

// Candidates are the band's own points: those that are in doubt.
func (c *criterion) Candidates() [][]float64 { return c.x }

func (c *criterion) Given(points [][]float64) (study.Criterion, error) {
	model, err := study.Believe(c.model, points)
	if err != nil {
		return nil, err
	}
	next := *c
	next.model, next.posterior = model, model.At(c.x)
	if c.few != nil {
		next.few = new(*c.few)
		next.few.model, next.few.posterior = model, model.At(c.few.x)
	}
	return &next, nil
}

var tracers = sync.Pool{New: func() any { return new(tracer) }}

// each calls score with how far a run at each point would move the band's
// means, for one deviation of its output.
func (c *criterion) each(points [][]float64, chunk int, score func(moves []float64, t *tracer) float64) []float64 {
	scores := make([]float64, len(points))
	parallel.Chunks(len(points), chunk, func(lo, hi int) {
		runs := c.model.At(points[lo:hi])
		t := tracers.Get().(*tracer)
		defer tracers.Put(t)
		for i, moves := range c.posterior.Covariance(runs) {
			scores[lo+i] = math.Inf(-1)
			if variance := runs.Variance()[i] + study.Nugget(c.model); variance > 0 {
				sd := math.Sqrt(variance)
				// A run tells less where its output is likely to be clipped, or to stay on one step.
				floats.Scale(c.yield(runs.Mean()[i], sd)/sd, moves)
				scores[lo+i] = score(moves, t)
			}
		}
	})
	return scores
}

// Screen is the variance of the estimate after the run, to first order.
func (c *criterion) Screen(points [][]float64) []float64 {
	return c.confine(points, c.each(points, 32, func(moves []float64, _ *tracer) float64 {
		return 2 * math.Log(math.Abs(floats.Dot(c.influence, moves)))
	}))
}

// Score is exact for the band's points.
func (c *criterion) Score(points [][]float64) []float64 {
	if c.few != nil && len(c.few.x) > 0 {
		return c.confine(points, c.few.exact(points))
	}
	return c.confine(points, c.exact(points))
}

// confine lowers the scores of points outside the box. A response is often
// least smooth at the ends of an input's range, and a run there would mislead the model.
func (c *criterion) confine(points [][]float64, scores []float64) []float64 {
	for i, x := range points {
		for k := range c.low {
			if x[k] < c.low[k] || x[k] > c.high[k] {
				scores[i] -= 2
			}
		}
	}
	return scores
}

func (c *criterion) exact(points [][]float64) []float64 {
	return c.each(points, 4, func(moves []float64, t *tracer) float64 {
		if c.measure == Probability {
			return math.Log(c.probabilityVariance(moves))
		}
		lines := make([]line, len(moves))
		for j, move := range moves {
			lines[j] = line{c.value[j], c.slope[j] * move, c.weight[j]}
		}
		pieces, of := t.trace(lines, c.mass, 4), quantileLine
		if c.rule == ByProbability {
			return -math.Log(math.Abs(expectedExcess(pieces, lines, c.posterior.Variance())-c.mass) + 1e-300)
		}
		if c.measure == Superquantile {
			of = superquantileLine(c.mass)
		}
		_, variance := moments(pieces, of)
		return math.Log(variance)
	})
}

var hermiteRule = sync.OnceValues(func() (nodes, weights []float64) {
	nodes, weights = make([]float64, 12), make([]float64, 12)
	quad.Hermite{}.FixedLocations(nodes, weights, math.Inf(-1), math.Inf(1))
	floats.Scale(math.Sqrt2, nodes)
	return nodes, normalized(slices.Clone(weights))
})

// probabilityVariance is the variance of the expected probability after the
// run, which is the amount by which the run is expected to reduce its variance.
func (c *criterion) probabilityVariance(moves []float64) float64 {
	nodes, weights := hermiteRule()
	after := make([]float64, len(nodes))
	for j, move := range moves {
		left := math.Sqrt(max(c.posterior.Variance()[j]-move*move, 0))
		for k, z := range nodes {
			after[k] += c.weight[j] * chanceAbove(c.gap[j]+move*z, left)
		}
	}
	floats.AddConst(-floats.Dot(weights, after), after)
	floats.Mul(after, after)
	return floats.Dot(weights, after)
}

// yield is the share of a point's variance that a run there is expected to remove.
func (v *view) yield(mean, sd float64) (share float64) {
	if v.gauge == nil || v.state.Stochastic {
		return 1
	}
	warp := v.surrogate.Warp
	nodes, weights := hermiteRule()
	for k, z := range nodes {
		low, high := v.gauge.within(v.gauge.read(warp.Inverse(mean + sd*z)))
		if a, b := (warp.Forward(low)-mean)/sd, (warp.Forward(high)-mean)/sd; b-a > 0.01 {
			z = (special.NormalPDF(a) - special.NormalPDF(b)) / max(special.NormalCDF(b)-special.NormalCDF(a), 1e-12)
		}
		share += weights[k] * z * z
	}
	return min(share, 1)
}
