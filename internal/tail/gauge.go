package tail

import (
	"cmp"
	"math"
	"slices"

	"example.com/sonde/internal/special"
)

// A gauge turns a smooth response into an output that is clipped or has steps. The nil one changes nothing.
type gauge struct {
	steps          *staircase
	floor, ceiling float64
}

// read returns the output for a value of the response.
func (g *gauge) read(value float64) float64 {
	if g == nil {
		return value
	}
	return min(max(g.steps.nearest(value), g.floor), g.ceiling)
}

// within returns the range of the response behind an output.
func (g *gauge) within(y float64) (low, high float64) {
	low, high = g.steps.tread(min(max(y, g.floor), g.ceiling))
	if y <= g.floor {
		low = math.Inf(-1)
	}
	if y >= g.ceiling {
		high = math.Inf(1)
	}
	return low, high
}

// coarse is false for steps so many that they pass for a slight noise.
func (g *gauge) coarse() bool {
	const mostSteps = 100
	if g == nil {
		return false
	}
	s := g.steps
	return !math.IsInf(g.floor, 0) || !math.IsInf(g.ceiling, 0) || s.step == 0 || s.values[len(s.values)-1]-s.values[0] <= mostSteps*s.step
}

// yield is the share of a normal response's variance that reading it is expected to remove.
func (g *gauge) yield(mean, sd float64) (share float64) {
	if !g.coarse() {
		return 1
	}
	nodes, weights := hermiteRule()
	for k, z := range nodes {
		if low, high := g.within(g.read(mean + sd*z)); high-low > 0.01*sd {
			a, b := (low-mean)/sd, (high-mean)/sd
			z = (special.NormalPDF(a) - special.NormalPDF(b)) / max(special.NormalCDF(b)-special.NormalCDF(a), 1e-12)
		}
		share += weights[k] * z * z
	}
	return min(share, 1)
}

// A staircase is the values that an output can take. The nil one has them all.
type staircase struct {
	// values are those seen. With a step, the output takes every value that is some steps from origin.
	values       []float64
	origin, step float64
}

// rounding is the part of a step within which two values are one.
const rounding = 1e-6

func (s *staircase) between(y float64) bool {
	steps := (y - s.origin) / s.step
	return !(math.Abs(steps) < 1e8 && math.Abs(steps-math.Round(steps)) <= rounding)
}

// tread returns the range of the response behind an output.
func (s *staircase) tread(y float64) (low, high float64) {
	if s == nil {
		return y, y
	}
	if s.step > 0 {
		return y - s.step/2, y + s.step/2
	}
	i, _ := slices.BinarySearch(s.values, y)
	below, above := y-s.values[max(i-1, 0)], s.values[min(i+1, len(s.values)-1)]-y
	return y - cmp.Or(below, above)/2, y + cmp.Or(above, below)/2
}

// nearest returns the output for a value of the response behind it.
func (s *staircase) nearest(value float64) float64 {
	if s == nil {
		return value
	}
	i, _ := slices.BinarySearch(s.values, value)
	if i == len(s.values) || i > 0 && value-s.values[i-1] < s.values[i]-value {
		i--
	}
	if low, high := s.tread(s.values[i]); low <= value && value <= high {
		return s.values[i]
	}
	if s.step > 0 {
		return s.origin + s.step*math.Round((value-s.origin)/s.step)
	}
	return value
}

// riser returns the value of the response at which the output passes a threshold, to one side.
func (s *staircase) riser(threshold, side float64) float64 {
	if s.step > 0 {
		// A value that was seen on the threshold is judged as it is, whatever rounding made of it.
		if y := s.nearest(threshold); slices.Contains(s.values, y) && side*y > side*threshold {
			return y - side*s.step/2
		}
		return s.origin + side*s.step*(math.Floor(side*(threshold-s.origin)/s.step+rounding)+0.5)
	}
	i, found := slices.BinarySearch(s.values, threshold)
	if found && side > 0 {
		i++
	}
	if i == 0 || i == len(s.values) {
		return threshold
	}
	return (s.values[i-1] + s.values[i]) / 2
}
