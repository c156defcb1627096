package design

import "example.com/sonde/internal/simd"

// A grid holds points as float32 columns, for the kernels. Lengths are in
// slices, 1/size of an axis, so that the distances in a hypercube are exact.
type grid struct {
	size, stride int
	values       []float32
	// labels lists the axes that have no order, along which different values are labelGap apart.
	labels   []int
	labelGap float32
}

// apart is the slack of a point with itself, and of the padding of a row.
const apart = -1e18

func (r *region) newGrid(points [][]float64) grid {
	size := len(points)
	g := grid{size: size, stride: (size + simd.Lanes - 1) &^ (simd.Lanes - 1), labelGap: labelDistance * float32(size) * float32(size)}
	g.values = make([]float32, r.dim*g.stride)
	for k, a := range r.axes {
		for i, point := range points {
			g.values[k*g.stride+i] = float32(point[k] * float64(size))
		}
		if a.unordered {
			g.labels = append(g.labels, k)
		}
	}
	return g
}

func (g *grid) column(k int) []float32 { return g.values[k*g.stride:][:g.stride] }

// slacks sets dst[m] to target less the squared distance between points i and
// first+m. first and the length of dst are multiples of simd.Lanes.
func (g *grid) slacks(dst []float32, i, first int, target float32) {
	point := make([]float32, 0, 64)
	for at := i; at < len(g.values); at += g.stride {
		point = append(point, g.values[at])
	}
	simd.Slacks(dst, g.values[first:], g.stride, point, target)
	for _, k := range g.labels {
		for m, value := range g.column(k)[first:][:len(dst)] {
			if gap := value - point[k]; gap != 0 {
				dst[m] += gap*gap - g.labelGap
			}
		}
	}
	for m := g.size - first; m < len(dst); m++ {
		dst[m] = apart
	}
	if i >= first && i-first < len(dst) {
		dst[i-first] = apart
	}
}
