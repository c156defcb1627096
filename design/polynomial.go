package design

import (
	"fmt"
	"math"
	"slices"

	"example.com/sonde/dist"
	"example.com/sonde/space"
)

// MaxDegree is the highest degree of a Polynomial.
const MaxDegree = 15

// A factor is a term of degree 1: an input coded to run from −1 to 1, or a label's indicator.
type factor struct {
	input           int
	middle, halfway float64
	// label is the index of the label, which is never that of the first, or 0 for a number.
	label float64
	// most is the highest power of the input that its values can tell from lower ones.
	most float64
}

// A monomial is an earlier term times a factor.
type monomial struct {
	parent, factor int
	// degree counts all its factors, and power those of the last one's input.
	degree, power int
}

// Polynomial returns the model with every term up to a degree in the request's
// inputs, each coded to run from −1 to 1. An input with k values goes up to the
// power k−1, and one with labels has an indicator for each but the first.
func Polynomial(degree int, request Request) (Model, error) {
	r, err := newRegion(request)
	if err != nil {
		return Model{}, err
	}
	if degree < 1 || degree > MaxDegree {
		return Model{}, fmt.Errorf("the degree must be from 1 to %d, not %d", MaxDegree, degree)
	}
	factors, names := r.factors()
	terms := []monomial{{}}
	for f := range factors {
		terms = append(terms, monomial{factor: f, degree: 1, power: 1})
	}
	names = slices.Insert(names, 0, "1")
	for t := 1; t < len(terms) && terms[t].degree < degree && len(terms) <= MaxParameters; t++ {
		for f := terms[t].factor; f < len(factors); f++ {
			next := monomial{parent: t, factor: f, degree: terms[t].degree + 1, power: 1}
			if factors[f].input == factors[terms[t].factor].input {
				next.power += terms[t].power
			}
			if float64(next.power) <= factors[f].most {
				terms, names = append(terms, next), append(names, names[t]+"*"+names[1+f])
			}
		}
	}
	if len(terms) > MaxParameters {
		return Model{}, fmt.Errorf("a polynomial of degree %d in %d inputs has more than the limit of %d terms", degree, r.dim, MaxParameters)
	}
	return Model{Parameters: names, Gradient: func(x, grad []float64) {
		grad[0] = 1
		for f := range factors {
			grad[1+f] = factors[f].at(x)
		}
		for t := 1 + len(factors); t < len(terms); t++ {
			grad[t] = grad[terms[t].parent] * grad[1+terms[t].factor]
		}
	}}, nil
}

func (f *factor) at(x []float64) float64 {
	switch f.label {
	case 0:
		return (x[f.input] - f.middle) / f.halfway
	case x[f.input]:
		return 1
	}
	return 0
}

func (r *region) factors() (factors []factor, names []string) {
	if r.space == nil {
		for k := range r.dim {
			factors = append(factors, factor{input: k, middle: 0.5, halfway: 0.5, most: math.Inf(1)})
			names = append(names, fmt.Sprint("x", k+1))
		}
		return factors, names
	}
	for k, input := range r.space.Inputs() {
		if input.Labels != nil {
			for _, label := range possibleLabels(input)[1:] {
				factors = append(factors, factor{input: k, label: label, most: 1})
				names = append(names, input.Name+"="+input.Labels[int(label)])
			}
			continue
		}
		low, high := input.Law.Quantile(r.axes[k].low), input.Law.UpperQuantile(1-r.axes[k].high)
		f := factor{input: k, middle: (low + high) / 2, halfway: (high - low) / 2, most: math.Inf(1)}
		if discrete, ok := input.Law.(dist.Discrete); ok {
			f.most = discrete.Count() - 1
		}
		if high > low {
			factors, names = append(factors, f), append(names, input.Name)
		}
	}
	return factors, names
}

// possibleLabels returns the indices of the labels that have a chance.
func possibleLabels(input space.Input) []float64 {
	law := input.Law.(dist.Discrete)
	indices := make([]float64, int(law.Count()))
	for i := range indices {
		indices[i] = law.Value(i)
	}
	return indices
}
