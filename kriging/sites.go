package kriging

import (
	"encoding/binary"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
)

// A frame takes the units out of runs: inputs span about 1, and outputs vary by about 1.
type frame struct {
	Center []float64 `json:"center"`
	// Scale is 0 for an input that never varies, which the model ignores.
	Scale  []float64 `json:"scale"`
	Offset float64   `json:"offset"`
	Spread float64   `json:"spread"`
	Warp   warp      `json:"warp,omitzero"`
}

func newFrame(x [][]float64, y []float64, options *Options) frame {
	d := len(x[0])
	f := frame{Center: make([]float64, d), Scale: make([]float64, d), Offset: y[0], Spread: 1}
	for k := range d {
		low, high := x[0][k], x[0][k]
		for _, point := range x {
			low, high = min(low, point[k]), max(high, point[k])
		}
		f.Center[k] = low + (high-low)/2
		switch {
		case options.Scale != nil && options.Scale[k] > 0:
			f.Scale[k] = options.Scale[k]
		case varies(low, high):
			f.Scale[k] = high - low
		case options.Ranges != nil && options.Ranges[k].fixed():
			f.Scale[k] = options.Ranges[k].Low
		}
	}
	if varies(floats.Min(y), floats.Max(y)) {
		f.Offset, f.Spread = stat.PopMeanStdDev(y, nil)
	}
	if slices.Contains(options.Trends, Known) {
		f.Offset = options.Mean
	}
	return f
}

// varies reports whether two numbers differ by more than rounding.
func varies(low, high float64) bool {
	return high-low > max(1e-15*max(high, -low), 1e-150)
}

// farthest caps a coordinate, so that squares of it stay finite.
const farthest = 1e50

func (f *frame) toUnit(dst, point []float64) {
	if len(point) != len(f.Scale) {
		panic("kriging: a point has the wrong number of inputs")
	}
	for k, v := range point {
		dst[k] = 0
		if f.Scale[k] > 0 {
			dst[k] = (v - f.Center[k]) / f.Scale[k]
		}
		if math.Abs(dst[k]) > farthest {
			dst[k] = math.Copysign(farthest, dst[k])
		}
	}
}

// output returns the output that has a value on the model's scale.
func (f *frame) output(value float64) float64 {
	y, _ := f.Warp.inverse(value)
	return f.Offset + f.Spread*y
}

// value undoes output, and also returns the warp's slope.
func (f *frame) value(y float64) (value, slope float64) {
	return f.Warp.forward((y - f.Offset) / f.Spread)
}

// sites are runs without their units, with those at one point merged into their weighted mean.
type sites struct {
	x [][]float64
	// noise is the variance of each y.
	y, noise []float64
	// of gives each run's site.
	of []int

	// What merging leaves out of the likelihood is a number of independent
	// differences, with their weighted squares and log variances summed.
	differences     int
	squares, logDet float64
	// conflict says that two runs without noise differ at one point.
	conflict bool
}

// newSites merges runs with the given noise variances, which are in the output's
// units where the warp's slope is 1. Nil means no noise.
func newSites(f *frame, x [][]float64, y, noise []float64) *sites {
	n := len(x)
	s := &sites{x: num.Zeros(n, len(f.Scale))[:0], y: make([]float64, 0, n), noise: make([]float64, 0, n), of: make([]int, n)}
	seen := make(map[string]int, n)
	var key []byte
	for i, point := range x {
		next := len(s.x)
		unit := s.x[:next+1][next]
		f.toUnit(unit, point)
		key = key[:0]
		for _, v := range unit {
			// No range resolves points this close. Adding 0 turns −0 into 0.
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(math.Round(v*0x1p32)+0))
		}
		value, _ := f.value(y[i])
		variance := 0.0
		if noise != nil {
			variance = noise[i] / f.Spread / f.Spread
		}
		site, repeated := seen[string(key)]
		if repeated {
			s.merge(site, value, variance)
		} else {
			site, seen[string(key)] = next, next
			s.x, s.y, s.noise = s.x[:next+1], append(s.y, value), append(s.noise, variance)
		}
		s.of[i] = site
	}
	return s
}

func (s *sites) merge(site int, value, variance float64) {
	difference, total := value-s.y[site], variance+s.noise[site]
	if total == 0 {
		s.conflict = s.conflict || math.Abs(difference) > 1e-7
		return
	}
	s.differences++
	s.squares += difference * difference / total
	s.logDet += math.Log(total)
	s.y[site] += difference * s.noise[site] / total
	s.noise[site] *= variance / total
}

// round drops digits that are below any jitter. A change of units alters only
// those, and they could otherwise send a search or a choice another way.
func (s *sites) round() {
	for _, values := range append([][]float64{s.y}, s.x...) {
		for i, v := range values {
			values[i] = math.Round(v*0x1p27) / 0x1p27
		}
	}
}

// subset returns some of the sites, without what merging left out.
func (s *sites) subset(indices []int) *sites {
	return &sites{x: num.Pick(s.x, indices), y: num.Pick(s.y, indices), noise: num.Pick(s.noise, indices)}
}

// indices returns the numbers below n.
func indices(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// with returns the sites followed by more.
func (s *sites) with(more *sites) *sites {
	all := &sites{
		x: slices.Concat(s.x, more.x), y: slices.Concat(s.y, more.y), noise: slices.Concat(s.noise, more.noise), of: slices.Clone(s.of),
		differences: s.differences + more.differences, squares: s.squares + more.squares, logDet: s.logDet + more.logDet,
	}
	for _, site := range more.of {
		all.of = append(all.of, len(s.y)+site)
	}
	return all
}
