package space

import (
	"errors"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
)

// reach is the normal score beyond which no run is placed.
const reach = 7

// An axis maps one input to model coordinates, in which the bulk of its law
// spans 0 to 1. The map is affine, unless the law spans decades or has a heavy
// tail: then it is an asinh, which acts as a logarithm but is finite everywhere.
// A label takes one coordinate for each choice.
type axis struct {
	at, labels    int
	discrete      dist.Discrete
	openBelow     bool
	centre, knee  float64
	origin, width float64
	low, high     float64
	curve         func() *curve
}

func newAxis(input Input, at int) (axis, error) {
	law := input.Law
	a := axis{at: at, labels: len(input.Labels), width: 1}
	a.discrete, _ = law.(dist.Discrete)
	a.low, a.high = dist.FromNormal(law, -reach), dist.FromNormal(law, reach)
	if span := a.high - a.low; !num.Finite(span) {
		return a, errors.New("its law gives values too large to compute with")
	}
	// A bound that the law keeps clear of, like a lognormal's 0, is none.
	first, median, last := law.Quantile(0.01), law.Quantile(0.5), law.UpperQuantile(0.01)
	a.openBelow = first-law.Quantile(0) > (median-first)/4
	if end := law.Quantile(0); !a.openBelow {
		a.low = end
	}
	if end := law.UpperQuantile(0); end-last <= (last-median)/4 || input.Chosen && num.Finite(end) {
		a.high = end
	}
	switch {
	case first > 0 && last > 10*first && math.Log(median/first) < 1.5*math.Log(last/median):
		a.knee = first / 100
	case last > first && law.UpperQuantile(1e-6)-law.Quantile(1e-6) > 10*(last-first):
		a.centre, a.knee = median, (last-first)/4
	}
	if last == first {
		first, last = a.low, a.high
	}
	if last > first {
		a.origin, a.width = a.toModel(first), a.toModel(last)-a.toModel(first)
	}
	a.curve = sync.OnceValue(func() *curve {
		return tabulate(func(z float64) float64 { return a.toModel(dist.FromNormal(law, z)) })
	})
	return a, nil
}

func (a *axis) toModel(x float64) float64 {
	if a.knee > 0 {
		x = math.Asinh((x - a.centre) / a.knee)
	}
	return (x - a.origin) / a.width
}

func (a *axis) fromModel(m float64) float64 {
	x := a.origin + m*a.width
	if a.knee > 0 {
		x = a.centre + a.knee*math.Sinh(x)
	}
	switch {
	case m <= a.toModel(a.low):
		x = a.low
	case m >= a.toModel(a.high):
		x = a.high
	}
	if a.discrete != nil {
		return a.discrete.Nearest(x)
	}
	return min(max(x, a.low), a.high)
}

func (a *axis) write(dst []float64, x float64) {
	if a.labels == 0 {
		dst[a.at] = a.toModel(x)
		return
	}
	for k := range a.labels {
		dst[a.at+k] = 0
		if float64(k) == x {
			dst[a.at+k] = 1
		}
	}
}

// ModelDim is the number of model coordinates.
func (s *Space) ModelDim() int { return s.modelDim }

// ModelRange returns the model coordinates of input i, as a half-open range.
func (s *Space) ModelRange(i int) (first, end int) {
	return s.axes[i].at, s.axes[i].at + max(1, s.axes[i].labels)
}

// ToModel writes to dst the model coordinates of the physical values x, and
// returns it. They do not depend on the inputs' units. A nil dst is allocated.
func (s *Space) ToModel(dst, x []float64) []float64 {
	dst = sized(dst, s.modelDim)
	for i := range s.axes {
		s.axes[i].write(dst, x[i])
	}
	return dst
}

// FromModel returns the possible physical values nearest to the model coordinates m.
func (s *Space) FromModel(m []float64) []float64 {
	x := make([]float64, len(s.axes))
	for i := range s.axes {
		if a := &s.axes[i]; a.labels > 0 {
			x[i] = a.discrete.Nearest(float64(floats.MaxIdx(m[a.at : a.at+a.labels])))
		} else {
			x[i] = a.fromModel(m[a.at])
		}
	}
	return x
}

// ModelBounds returns the box of model coordinates in which runs can be placed.
func (s *Space) ModelBounds() (low, high []float64) {
	low, high = make([]float64, s.modelDim), num.Filled(s.modelDim, 1)
	for i := range s.axes {
		if a := &s.axes[i]; a.labels == 0 {
			low[a.at], high[a.at] = a.toModel(a.low), a.toModel(a.high)
		}
	}
	return low, high
}

// NormalToModel is FromNormal followed by ToModel for a block of points, within
// 1e-8 and at one low cost for every smooth law. It overwrites z.
func (s *Space) NormalToModel(dst, z [][]float64) {
	if s.factor != nil {
		for _, point := range z {
			s.scores(point, point)
		}
	}
	for i := range s.axes {
		a := &s.axes[i]
		var c *curve
		if a.discrete == nil {
			c = a.curve()
		}
		for j, point := range z {
			if c != nil {
				if m := c.at(point[i]); !math.IsNaN(m) {
					dst[j][a.at] = m
					continue
				}
			}
			a.write(dst[j], dist.FromNormal(s.inputs[i].Law, min(max(point[i], -30), 30)))
		}
	}
}
