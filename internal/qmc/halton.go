package qmc

import (
	"math/rand/v2"
	"slices"
)

// Halton is a Halton sequence. It is safe for concurrent use.
type Halton struct {
	axes []haltonAxis
}

// A haltonAxis mirrors the digits of the index, in a prime base, about the point.
type haltonAxis struct {
	base   int
	places []place
	// offset keeps a scrambled coordinate off 0.
	offset float64
}

// A place maps its digit to (factor·digit + shift) mod base, and gives it a weight.
type place struct {
	factor, shift int
	weight        float64
}

// NewHalton returns a sequence with each digit under its own random affine
// permutation, whose points lie strictly inside (0, 1). If random is nil it is
// not scrambled, and its first point is the origin.
func NewHalton(dim int, random *rand.Rand) (*Halton, error) {
	if err := checkDim(dim); err != nil {
		return nil, err
	}
	h := &Halton{}
	for base := 2; len(h.axes) < dim; base++ {
		if slices.ContainsFunc(h.axes, func(a haltonAxis) bool { return base%a.base == 0 }) {
			continue
		}
		axis := haltonAxis{base: base}
		for weight := 1 / float64(base); weight > 0x1p-46; weight /= float64(base) {
			p := place{factor: 1, weight: weight}
			if random != nil {
				p.factor, p.shift, axis.offset = 1+random.IntN(base-1), random.IntN(base), weight/2
			}
			axis.places = append(axis.places, p)
		}
		h.axes = append(h.axes, axis)
	}
	return h, nil
}

// Points returns the n points from index start on.
func (h *Halton) Points(start, n int) [][]float64 { return points(h.Fill, len(h.axes), start, n) }

// Fill writes to dst, row after row, as many points as it holds, from index start on.
func (h *Halton) Fill(dst []float64, start int) {
	dim := len(h.axes)
	for k, axis := range h.axes {
		// The index counts up like an odometer. sums[j] is the part of the coordinate from place j on.
		var digits, images [48]int
		var sums [49]float64
		for j, index := 0, start; j < len(axis.places); j, index = j+1, index/axis.base {
			digits[j] = index % axis.base
			images[j] = (axis.places[j].factor*digits[j] + axis.places[j].shift) % axis.base
		}
		last := len(axis.places) - 1
		sums[last+1] = axis.offset
		for at, changed := k, last; at < len(dst)/dim*dim; at += dim {
			for j := changed; j >= 0; j-- {
				sums[j] = sums[j+1] + float64(images[j])*axis.places[j].weight
			}
			dst[at] = sums[0]
			for changed = 0; ; changed++ {
				if images[changed] += axis.places[changed].factor; images[changed] >= axis.base {
					images[changed] -= axis.base
				}
				if digits[changed]++; digits[changed] < axis.base || changed == last {
					break
				}
				digits[changed] = 0
			}
		}
	}
}
