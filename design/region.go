package design

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/space"
)

const (
	// tail is the probability that designs leave beyond each end of a law that has none.
	tail = 0.001
	// labelDistance is the squared distance between two different labels: that
	// between the ends of a range would outweigh every other input.
	labelDistance = 0.25
)

// A region is the part of the unit cube in which points may lie.
type region struct {
	dim      int
	axes     []axis
	space    *space.Space
	feasible func(x []float64) bool
	existing [][]float64
	// footholds are feasible points, kept if such points are rare.
	footholds [][]float64
	// labelled says that some axis has no order.
	labelled bool
}

// An axis is one input, on the scale of its probabilities. A discrete value
// stands at the middle of its share.
type axis struct {
	low, high float64
	// first and last are the physical values at 0 and 1, where these are low and high.
	first, last float64
	discrete    dist.Discrete
	unordered   bool
}

func newRegion(request Request) (*region, error) {
	r := &region{dim: request.Dim, space: request.Space, feasible: request.Feasible}
	if r.space != nil {
		r.dim = r.space.Dim()
	}
	if r.dim < 1 || r.dim > space.MaxInputs {
		return nil, fmt.Errorf("a design takes 1 to %d inputs, not %d", space.MaxInputs, r.dim)
	}
	r.axes = slices.Repeat([]axis{{high: 1}}, r.dim)
	if r.space != nil {
		for k, input := range r.space.Inputs() {
			r.axes[k] = newAxis(r.space, k, input)
			r.labelled = r.labelled || r.axes[k].unordered
		}
	}
	var err error
	r.existing, err = r.toUnit(request.Existing)
	return r, err
}

func newAxis(inputs *space.Space, k int, input space.Input) axis {
	a := axis{low: tail, high: 1 - tail}
	if !inputs.Independent(k) {
		return a
	}
	a.discrete, _ = input.Law.(dist.Discrete)
	a.unordered = len(input.Labels) > 0
	if a.first, a.last = inputs.Ends(k); !math.IsInf(a.first, 0) {
		a.low = 0
	}
	if !math.IsInf(a.last, 0) {
		a.high = 1
	}
	return a
}

// snap returns the possible coordinate nearest to u.
func (a *axis) snap(u float64) float64 {
	u = min(max(u, a.low), a.high)
	if a.discrete == nil {
		return u
	}
	return space.Level(a.discrete, a.discrete.Quantile(u))
}

// gap returns the squared distance between two coordinates.
func (a *axis) gap(u, v float64) float64 {
	if a.unordered && u != v {
		return labelDistance
	}
	return (u - v) * (u - v)
}

func (r *region) snap(u []float64) []float64 {
	for k := range u {
		u[k] = r.axes[k].snap(u[k])
	}
	return u
}

// distance returns the squared distance between two points.
func (r *region) distance(u, v []float64) (sum float64) {
	if !r.labelled {
		return num.SquaredDistance(u, v)
	}
	for k := range u {
		sum += r.axes[k].gap(u[k], v[k])
	}
	return sum
}

// nearest returns the index of the point closest to u, and its squared distance.
func (r *region) nearest(points [][]float64, u []float64) (index int, least float64) {
	least = math.Inf(1)
	for i, point := range points {
		if d := r.distance(u, point); d < least {
			index, least = i, d
		}
	}
	return index, least
}

// withExisting returns the new points followed by the existing ones.
func (r *region) withExisting(points [][]float64) [][]float64 {
	return slices.Concat(points, r.existing)
}

// physical returns u in the user's units. It may be u itself.
func (r *region) physical(u []float64) []float64 {
	if r.space == nil {
		return u
	}
	x := r.space.FromUnit(nil, u)
	// FromUnit stops a rounding error short of a bound.
	for k, p := range u {
		if a := &r.axes[k]; p == 0 && a.low == 0 {
			x[k] = a.first
		} else if p == 1 && a.high == 1 {
			x[k] = a.last
		}
	}
	return x
}

func (r *region) allows(u []float64) bool { return r.feasible == nil || r.feasible(r.physical(u)) }

// checkCost is about the nanoseconds that allows takes.
func (r *region) checkCost() float64 {
	if r.feasible == nil {
		return 0
	}
	return 60 + 20*float64(r.dim)
}

// plain reports whether the region is a box of continuous inputs.
func (r *region) plain() bool {
	return r.feasible == nil && !slices.ContainsFunc(r.axes, func(a axis) bool { return a.discrete != nil })
}

// count is the number of distinct points, constraints aside.
func (r *region) count() float64 {
	if r.space == nil {
		return math.Inf(1)
	}
	return r.space.Count()
}

func (r *region) toUnit(points [][]float64) ([][]float64, error) {
	unit := make([][]float64, len(points))
	for i, x := range points {
		if len(x) != r.dim {
			return nil, fmt.Errorf("point %d has %d values, not %d", i+1, len(x), r.dim)
		}
		for _, value := range x {
			if !num.Finite(value) {
				return nil, fmt.Errorf("point %d holds %v, which is not a finite number", i+1, value)
			}
			if r.space == nil && (value < 0 || value > 1) {
				return nil, fmt.Errorf("point %d holds %v, which is outside the unit cube", i+1, value)
			}
		}
		if unit[i] = x; r.space != nil {
			unit[i] = r.space.ToUnit(nil, x)
		}
	}
	return unit, nil
}

func key(x []float64) string {
	var bytes []byte
	for _, value := range x {
		bytes = binary.LittleEndian.AppendUint64(bytes, math.Float64bits(value))
	}
	return string(bytes)
}
