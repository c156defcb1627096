package risk

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"sync"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/special"
)

// A scale is a generator's h and its inverse, for signed values.
type scale struct{ h, inverse func(float64) float64 }

// onTail returns a scale that suits the signed values from edge to extreme.
func (g Generator) onTail(sign, edge, extreme float64) scale {
	if sign > 0 {
		h, inverse := g.About(edge, extreme)
		return scale{h, inverse}
	}
	h, inverse := g.About(-extreme, -edge)
	return scale{func(z float64) float64 { return -h(-z) }, func(t float64) float64 { return -inverse(-t) }}
}

// excess holds the sums of the first three powers of (h(value) − h(edge))₊ / unit.
type excess struct{ unit, sum, squares, cubes float64 }

// newExcess takes for its unit a power of two near the largest excess, which keeps the cubes in range and rounds nothing.
func newExcess(largest float64) excess {
	_, exponent := math.Frexp(largest)
	return excess{unit: math.Ldexp(1, max(exponent-1, -1000))}
}

func (e *excess) add(x, count float64) {
	e.sum += count * x
	e.squares += count * x * x
	e.cubes += count * x * x * x
}

// excess sums over values that lie from edge to extreme. The sums do not depend on their order.
func (s scale) excess(values []float64, edge, extreme float64) excess {
	var (
		base   = s.h(edge)
		e      = newExcess(s.h(extreme) - base)
		totals [3]fixedSum
		valid  = true
		lock   sync.Mutex
	)
	parallel.Chunks(len(values), 1<<13, func(lo, hi int) {
		var sum, squares, cubes fixedSum
		perUnit, inRange := 1/e.unit, true
		for _, z := range values[lo:hi] {
			x := (s.h(z) - base) * perUnit
			inRange = inRange && x > -1 && x < 2.5
			sum, squares, cubes = sum.plus(fixed(x)), squares.plus(fixed(x*x)), cubes.plus(fixed(x*x*x))
		}
		lock.Lock()
		defer lock.Unlock()
		totals, valid = [3]fixedSum{totals[0].plus(sum), totals[1].plus(squares), totals[2].plus(cubes)}, valid && inRange
	})
	if e.sum, e.squares, e.cubes = totals[0].value(), totals[1].value(), totals[2].value(); !valid {
		e.sum = math.NaN() // a user's h overflows, or does not increase
	}
	return e
}

// fixedSum is a number with 59 binary places, in which sums are exact.
type fixedSum struct {
	high int64
	low  uint64
}

// fixed takes a number below 16.
func fixed(x float64) fixedSum {
	whole := int64(x * 0x1p59)
	return fixedSum{whole >> 63, uint64(whole)}
}

func (a fixedSum) plus(b fixedSum) fixedSum {
	low, carry := bits.Add64(a.low, b.low, 0)
	return fixedSum{a.high + b.high + int64(carry), low}
}

func (a fixedSum) value() float64 { return float64(a.high)*0x1p5 + float64(a.low)*0x1p-59 }

// A tailSum is the excess of a tail over its edge, on a generator's scale.
type tailSum struct {
	scale
	edge   float64
	excess excess
}

// centre is the mean of h over a tail of the given mass.
func (t tailSum) centre(mass float64) float64 { return t.h(t.edge) + t.excess.sum/mass*t.excess.unit }

// mean is the Bregman mean of that tail, which rounding cannot take outside its values.
func (t tailSum) mean(extreme, mass float64) float64 {
	return min(extreme, max(t.edge, t.inverse(t.centre(mass))))
}

// spread returns the standard error of centre, and the skewness of its law.
func (t tailSum) spread(c cut) (standardError, skewness float64) {
	n := float64(c.n)
	mean := t.excess.sum / n
	second := t.excess.squares/n - mean*mean
	if second <= 0 || c.n < 2 {
		return 0, 0
	}
	third := t.excess.cubes/n - 3*mean*second - mean*mean*mean
	return math.Sqrt(second/(n-1)) * n / c.mass * t.excess.unit, third / (second * math.Sqrt(second*n))
}

// bound returns the value that the true superquantile is under with the given
// probability. Hall's transformation removes the skewness from the Studentised mean.
func (t tailSum) bound(c cut, probability float64) float64 {
	z := special.NormalQuantile(probability)
	if math.IsInf(z, 0) {
		return z
	}
	standardError, kappa := t.spread(c)
	u := -z - kappa/6
	// (3/κ)(∛(1 + κu) − 1), in a form that holds at κ = 0.
	root := math.Cbrt(1 + kappa*u)
	return t.inverse(t.centre(c.mass) - standardError*3*u/(root*root+root+1))
}

// checkDomain refuses a tail, from one signed value to another, that leaves the domain of g.
func (c cut) checkDomain(g Generator, edge, extreme float64) error {
	if err := g.checkDomain(c.tail.sign()*edge, c.tail.sign()*extreme); err != nil {
		return fmt.Errorf("at level %v %w", c.level, err)
	}
	return nil
}

// trustedMass is the number of tail values from which Hall's interval keeps its confidence.
const trustedMass = 5

// A tailMean is what an estimator has found of one superquantile.
type tailMean struct {
	Generator
	// bounds are Hall's, and quantile those of the quantile at the same level.
	bounds, quantile bounds
	// shape is that of the tail of h, or NaN.
	shape float64
	// flat says that the tail's values are all equal.
	flat bool
}

// superquantileEstimate withdraws the bounds that the sample does not support, and says why.
func (c cut) superquantileEstimate(method string, m tailMean) Estimate {
	b, warnings := m.bounds, c.missingBounds()
	// A bound outside the range of h comes back as NaN, or on the wrong side.
	if !(b.far >= m.quantile.near) {
		b.far = math.Inf(1)
	}
	if math.IsNaN(b.near) || b.near > b.far || m.flat {
		b.near = math.Inf(-1)
	}
	// A superquantile lies beyond its quantile.
	b.near, b.far = max(b.near, m.quantile.near), max(b.far, m.quantile.far)
	if !c.exists(c.near) {
		b.near = math.Inf(-1)
	}
	var reason string
	switch {
	case !c.exists(c.far):
	case c.failed > 0:
		reason = c.failedWarning(c.tail)
	case m.shape >= 0.5:
		reason = c.heavyWarning(m)
	case m.flat:
		reason = fmt.Sprintf("no %s bound: the tail's values are all equal, which says nothing of rarer ones", c.tail)
	case math.IsInf(b.far, 1):
		reason = fmt.Sprintf("no %s bound: the tail has too few values for this measure", c.tail)
	}
	if reason != "" {
		b.far, warnings = math.Inf(1), append(warnings, reason)
	} else if len(warnings) == 0 && c.mass < trustedMass {
		warnings = append(warnings, fmt.Sprintf("the tail has only %.3g values, so the interval covers a few percent less than it says; it takes %.0f values in all to have %d there",
			c.mass, math.Ceil(trustedMass/c.tail.share(c.level)*(1-1e-9)), trustedMass))
	}
	e := c.estimate(m.Name, method, b)
	if e.Warnings = slices.Compact(warnings); m.shape > 0 {
		e.TailIndex = 1 / m.shape
	}
	return e
}

func (c cut) heavyWarning(m tailMean) string {
	moment, other := "variance", "the quantile"
	if m.shape >= 1 {
		moment = "mean"
	}
	if m.Name != Geometric.Name && (c.tail == Upper && m.quantile.value > 0 || c.tail == Lower && m.Domain != nil && m.about != nil) {
		other = "the geometric Bregman superquantile"
	}
	subject := "its"
	if m.Name != Classical.Name {
		subject = "on this measure's scale its"
	}
	return fmt.Sprintf("no %s bound: the tail is so heavy (index %.2g) that %s %s looks infinite; %s still has a bound", c.tail, 1/m.shape, subject, moment, other)
}

// undefined is the estimate of a superquantile that has no value.
func (c cut) undefined(g Generator, why error) Estimate {
	e := c.estimate(g.Name, "", bounds{math.Inf(-1), math.NaN(), math.Inf(1)})
	e.Warnings = []string{why.Error()}
	return e
}
