package risk

import (
	"cmp"
	"fmt"
	"math"
)

// Recursion is the double algorithm of Bardou, Frikha and Pagès: a Robbins–Monro
// recursion follows a quantile, and running means follow the superquantiles. It
// needs independent values in random order and checks nothing; Stream does.
type Recursion struct {
	level, sign, share float64
	// The n-th value moves theta by step × (level − 1{value ≤ theta}), and step falls as n^−exponent.
	n, theta, step, exponent float64
	// average is the quantile's estimate. It is theta unless averaged is set.
	average  float64
	averaged bool

	// The means take excesses over the pivot: the signed average as it was when n last passed due.
	pivot, due float64
	means      []runningMean
	// unsettled counts the values since the pivot moved.
	unsettled float64
}

// runningMean is the mean of h(pivot) + (h(value) − h(pivot))₊ / share.
type runningMean struct {
	Generator
	scale
	// base is h(pivot). It is NaN while the pivot is outside the domain, and the mean then waits.
	base, sum, weight float64
}

// Textbook sets the steps of the plain Robbins–Monro recursion: Constant × n^−Exponent.
type Textbook struct {
	// Constant is in the units of the values.
	Constant, Exponent float64
}

// Check refuses steps with which the recursion does not converge.
func (t Textbook) Check() error {
	switch {
	case !(t.Constant > 0) || math.IsInf(t.Constant, 0):
		return fmt.Errorf("the constant of the steps must be above 0, not %v", t.Constant)
	case !(t.Exponent > 0.5 && t.Exponent <= 1):
		return fmt.Errorf("the exponent of the steps must be above 0.5 and at most 1, not %v", t.Exponent)
	}
	return nil
}

// Start begins the recursion at a first guess of the quantile. It follows one superquantile for each generator.
func (t Textbook) Start(guess, level float64, tail Tail, generators ...Generator) *Recursion {
	r := newRecursion(guess, level, tail.At(level), generators)
	r.step, r.exponent = t.Constant, t.Exponent
	r.settle()
	return r
}

// StartAveraged begins the averaged recursion from the measures of a pilot
// sample, whose spacing around the quantile sets the steps, so that nothing
// depends on units. The pilot should have ten or more values in the tail.
func StartAveraged(pilot []float64, level float64, tail Tail, generators ...Generator) (*Recursion, error) {
	options := Options{Levels: []float64{level}, Tail: tail, Bregman: generators}
	if err := cmp.Or(options.Check(), checkValues(pilot)); err != nil {
		return nil, err
	}
	c := plainCut(len(pilot), level, tail)
	all := newExtremes(c.tail)
	all.add(pilot)
	return startAveraged(all.rank([]int{c.n - 1}, c.n-1), c, generators), nil
}

// startAveraged needs the pilot's top to pass the edge by half of the smaller tail.
func startAveraged(pilot *ranked, c cut, generators []Generator) *Recursion {
	top, n := pilot.top, float64(c.n)
	r := newRecursion(pilot.sign*top[c.quantile], c.level, c.tail, generators)
	r.n, r.exponent, r.averaged = n, 2.0/3, true
	// Among ties the window widens until it holds two values.
	for reach := max(5, int(math.Ceil(min(c.mass, n-c.mass)/2))); r.step == 0 && reach < 5+2*len(top); reach *= 2 {
		far, near := max(0, c.quantile-reach), min(len(top)-1, c.quantile+reach)
		r.step = (top[far] - top[near]) / float64(max(1, near-far))
	}
	for i, g := range generators {
		if t, err := pilot.sum(g, c); err == nil {
			r.means[i].scale, r.means[i].sum, r.means[i].weight = t.scale, n*t.centre(c.mass), n
		}
	}
	r.settle()
	return r
}

func newRecursion(start, level float64, tail Tail, generators []Generator) *Recursion {
	r := &Recursion{level: level, sign: tail.sign(), share: tail.share(level), theta: start, average: start}
	for _, g := range generators {
		r.means = append(r.means, runningMean{Generator: g, base: math.NaN()})
	}
	return r
}

// Add takes the next values.
func (r *Recursion) Add(values ...float64) {
	for len(values) > 0 {
		count := min(len(values), int(r.due-r.n)+1)
		if r.step == 0 || r.n < fewestForSeries {
			count = 1
		}
		r.addToMeans(values[:count])
		if r.addToQuantile(values[:count]); r.n > r.due {
			r.settle()
		}
		values = values[count:]
	}
}

func (r *Recursion) addToMeans(values []float64) {
	sign, pivot := r.sign, r.pivot
	for _, value := range values {
		for i, z := 0, sign*value; z > pivot && i < len(r.means); i++ {
			if m := &r.means[i]; !math.IsNaN(m.base) {
				m.sum += (m.image(sign, z) - m.base) / r.share
			}
		}
	}
	r.unsettled += float64(len(values))
}

// fewestForSeries is the n from which a short series gives (1 − 1/n)^exponent to within 1e-10.
const fewestForSeries = 1000

// addToQuantile takes one value at a time until the steps follow the series.
func (r *Recursion) addToQuantile(values []float64) {
	first, second := r.exponent, r.exponent*(1-r.exponent)/2
	if r.n < fewestForSeries || r.step == 0 {
		first, second = 0, 0
		if r.step *= math.Pow(max(1, r.n)/(r.n+1), r.exponent); r.step == 0 {
			// A pilot of equal values gave no scale, so the first other value does.
			r.step = math.Abs(values[0]-r.theta) / (r.n + 1) / min(r.share, 1-r.share)
		}
	}
	n, step, theta, average, up, down := r.n, r.step, r.theta, r.average, r.level, r.level-1
	for _, value := range values {
		n++
		inverse := 1 / n
		step *= 1 - inverse*(first+inverse*second)
		if value > theta {
			theta += step * up
		} else {
			theta += step * down
		}
		// Weights that grow as √n forget the start, and cost 6% of precision where n costs 15%.
		average += 1.5 * inverse * (theta - average)
	}
	if r.n, r.step, r.theta, r.average = n, step, theta, average; !r.averaged {
		r.average = theta
	}
}

// Skip lets count values pass unused, so that the steps fall as if they had been added.
func (r *Recursion) Skip(count int) {
	r.step *= math.Pow(max(1, r.n)/max(1, r.n+float64(count)), r.exponent)
	r.n += float64(count)
	r.settle()
}

// settle moves the pivot. Doing so only as n grows by 1% spares most calls of h.
func (r *Recursion) settle() {
	r.pivot, r.due = r.sign*r.average, r.n*1.01
	for i := range r.means {
		m := &r.means[i]
		m.sum, m.weight = m.totals(r.unsettled)
		if m.base = math.NaN(); m.Contains(r.average) {
			if m.h == nil {
				m.scale = m.onTail(r.sign, r.pivot, r.pivot)
			}
			m.base = m.h(r.pivot)
		}
	}
	r.unsettled = 0
}

func (m *runningMean) image(sign, z float64) float64 {
	if !m.Contains(sign * z) {
		return math.NaN()
	}
	return m.h(z)
}

func (m *runningMean) totals(unsettled float64) (sum, weight float64) {
	if math.IsNaN(m.base) {
		return m.sum, m.weight
	}
	return m.sum + unsettled*m.base, m.weight + unsettled
}

// Quantile is the estimate so far.
func (r *Recursion) Quantile() float64 { return r.average }

// Superquantile is the estimate so far for the i-th generator, or NaN if the tail is outside its domain.
func (r *Recursion) Superquantile(i int) float64 {
	sum, weight := r.means[i].totals(r.unsettled)
	if weight == 0 {
		return math.NaN()
	}
	return r.sign * r.means[i].inverse(sum/weight)
}
