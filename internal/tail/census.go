package tail

import (
	"cmp"
	"fmt"
	"slices"
	"sort"

	"example.com/sonde/dist"
	"example.com/sonde/study"
)

// A Census is the exact law of an output that has been run at every possible input.
type Census struct{ atoms []atom }

// NewCensus returns nil unless the inputs are discrete and independent, and
// each of their combinations has given one output.
func NewCensus(state *study.State, output int) *Census {
	count, inputs := state.Space.Count(), state.Space.Inputs()
	if state.Stochastic || count > float64(state.Counts.Done) {
		return nil
	}
	seen := map[string]float64{}
	for _, run := range state.Runs {
		if run.Status != study.Done {
			continue
		}
		key := fmt.Sprint(run.Inputs)
		if earlier, repeated := seen[key]; repeated && earlier != run.Outputs[output] {
			return nil
		}
		seen[key] = run.Outputs[output]
	}
	c := &Census{}
	for i := range int(count) {
		x := state.Space.Point(i)
		value, known := seen[fmt.Sprint(x)]
		weight := 1.0
		for k, input := range inputs {
			known = known && state.Space.Independent(k)
			weight *= chanceOf(input.Law, x[k])
		}
		if !known {
			return nil
		}
		c.atoms = append(c.atoms, atom{value, weight})
	}
	return c
}

// chanceOf is the mass that a discrete law puts on x.
func chanceOf(law dist.Law, x float64) float64 {
	d := law.(dist.Discrete)
	count := int(d.Count())
	if i := sort.Search(count, func(i int) bool { return d.Value(i) >= x }); i > 0 {
		return law.Survival(d.Value(i-1)) - law.Survival(x)
	}
	return law.CDF(x)
}

// Answer is exact, so its interval is a point.
func (c *Census) Answer(q Question) Result {
	atoms := slices.Clone(c.atoms)
	slices.SortFunc(atoms, func(a, b atom) int { return cmp.Compare(q.Sign*b.value, q.Sign*a.value) })
	value := 0.0
	switch q.Measure {
	case Probability:
		for _, a := range atoms {
			if q.passes(a.value) {
				value = min(value+a.weight, 1)
			}
		}
	case Quantile:
		// A level that falls between two outputs gives the smaller.
		tail := outermost(atoms, q.Mass*(1+q.Sign*levelRounding))
		value = tail[len(tail)-1].value
	case Superquantile:
		tail := outermost(atoms, q.Mass*(1-levelRounding))
		far, near := tail[0].value, tail[len(tail)-1].value
		if !q.Generator.Contains(near) || !q.Generator.Contains(far) {
			return Result{Undefined: true}
		}
		h, inverse := q.Generator.About(min(near, far), max(near, far))
		for _, a := range tail {
			value += a.weight * (h(a.value) - h(near)) / q.Mass
		}
		value = inverse(h(near) + value)
	}
	return Result{OfMean: value, Expected: value, Low: value, High: value}
}

// levelRounding is the relative difference within which a tail's mass is that of some outputs.
const levelRounding = 1e-9

// outermost returns the fewest first atoms that weigh the mass, or all of them.
func outermost(atoms []atom, mass float64) []atom {
	for i, a := range atoms {
		if mass -= a.weight; mass <= 0 {
			return atoms[:i+1]
		}
	}
	return atoms
}
