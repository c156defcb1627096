// Package tail answers questions about the tail of a kriging model's output
// under the input law, and scores the runs that would sharpen the answers.
//
// Inside the package the tail is always the upper one: model values are
// multiplied by the question's sign.
package tail

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
	"example.com/sonde/risk"
)

// Measure is a kind of question.
type Measure int

// The measures.
const (
	Quantile Measure = iota
	Superquantile
	Probability
)

// Question is one measure of one tail.
type Question struct {
	Measure Measure
	// Sign is 1 for the upper tail and −1 for the lower.
	Sign float64
	// Mass is the probability of the tail of a quantile or superquantile.
	Mass float64
	// Threshold is where the tail of a probability starts, in the output's units.
	Threshold float64
	// Counted says that the output is 1 in the tail and else 0, so that a probability is its mean.
	Counted bool
	// Capped says that runs gather on the threshold and none passes it, so that only the model's overshoot would.
	Capped bool
	// Generator makes a superquantile the classical one or a Bregman one.
	Generator risk.Generator
	// Audit asks for a run inside the tail, if its edge seems known.
	Audit bool
	gauge *gauge
}

func (q Question) passes(y float64) bool { return q.Sign*y > q.Sign*q.Threshold }

// depth is the normal score at which the tail starts, or a usual one if that is unknown.
func (q Question) depth() float64 {
	if q.Measure == Probability {
		return 3.5
	}
	return max(0, -special.NormalQuantile(q.Mass))
}

// Spread is how far to stretch a design in d inputs so that it reaches the tail.
func (q Question) Spread(d int) float64 {
	return math.Sqrt(1 + q.depth()*q.depth()/float64(d+1))
}

// A view is a question put to a surrogate.
type view struct {
	Question
	*Subject
}

// dim is the number of normal scores that decide an output: one for each input, and one for noise.
func (v *view) dim() int {
	if v.noise != nil {
		return v.state.Space.Dim() + 1
	}
	return v.state.Space.Dim()
}

// outputs turns the means at x into signed model values, in place, with the
// noise that the last of each point's normal scores z stands for.
func (v *view) outputs(mean []float64, x, z [][]float64) []float64 {
	v.noise.add(mean, v.noise.likeliest(), x, mean, func(j int) float64 { return z[j][len(z[j])-1] })
	floats.Scale(v.Sign, mean)
	return mean
}

// output turns a signed model value into the output's units.
func (v *view) output(value float64) float64 {
	return v.gauge.read(v.surrogate.Warp.Inverse(v.Sign * value))
}

// affordable halves a size for each doubling of the runs past 800, and of the inputs past 40.
func (v *view) affordable(size, least int) int {
	for load := max(v.surrogate.Len()/20, v.surrogate.Dim()); load > 40 && size > least; load /= 2 {
		size /= 2
	}
	return size
}

// predict is the model's Predict in pieces that take a fraction of a second.
func (v *view) predict(model *kriging.Model, points [][]float64) (mean, variance []float64, err error) {
	for piece := range slices.Chunk(points, max(256, 1e10/(model.Len()*(model.Len()+20*model.Dim())))) {
		if err := v.ctx.Err(); err != nil {
			return nil, nil, err
		}
		means, variances := model.Predict(piece)
		mean, variance = append(mean, means...), append(variance, variances...)
	}
	return mean, variance, nil
}

// edge is the signed model value at which the tail of the atoms starts. It reorders them.
func (v *view) edge(atoms []atom) float64 {
	if v.Measure == Probability {
		return v.Sign * v.surrogate.Warp.Forward(v.Threshold)
	}
	return cut(atoms, v.Mass)
}

// A gain maps signed model values, increasingly, to the scale on which a
// superquantile is the mean of the upper tail, and that mean to the output's units.
type gain struct {
	of, output func(float64) float64
	// undefined says that the tail leaves the generator's domain. The gain is then the classical one.
	undefined bool
}

func (v *view) gain(edge float64) (g gain) {
	if v.Measure != Superquantile {
		return g
	}
	_, y := v.surrogate.Runs()
	floats.Scale(v.Sign, y)
	near, far := v.output(edge), v.output(max(edge, floats.Max(y)))
	generator, low, high := v.Generator, min(near, far), max(near, far)
	if g.undefined = !generator.Contains(low) || !generator.Contains(high); g.undefined {
		generator = risk.Classical
	}
	h, inverse := generator.About(low, high)
	g.output = func(mean float64) float64 { return inverse(v.Sign * mean) }
	g.of = func(value float64) float64 {
		// A model may stray from a domain that every run kept to.
		y := v.output(value)
		if !generator.Contains(y) {
			y = min(max(y, low), high)
		}
		return v.Sign * h(y)
	}
	return g
}

// measure answers the question for weighted signed model values, which it
// reorders: a signed model value, a mean gain or a probability.
func (v *view) measure(atoms []atom, mass float64, g gain) float64 {
	if v.Measure == Probability {
		return massAbove(atoms, v.edge(nil))
	}
	edge := cut(atoms, mass)
	if v.Measure == Quantile {
		return edge
	}
	base, excess := g.of(edge), 0.0
	for _, a := range atoms {
		if a.value > edge {
			excess += a.weight * (g.of(a.value) - base)
		}
	}
	return base + excess/mass
}
