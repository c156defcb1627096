package tail

import (
	"math"
	"slices"
)

// A gauge turns a smooth response into an output that is clipped or has steps. The nil one changes nothing.
type gauge struct {
	steps          *staircase
	floor, ceiling float64
	// blind says that so many runs are clipped that the rest cannot show even the slopes.
	blind bool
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

// A staircase is the values that an output can take. The nil one has them all.
// They lie whole steps from origin, or have so many significant digits. With
// neither, they are those seen, and the response behind each is near its rank.
type staircase struct {
	// values are those seen, in order.
	values       []float64
	origin, step float64
	digits       int
	// tied says that runs have been close enough to share a value.
	tied bool
}

// rounding is the part of a step within which two values are one.
const rounding = 1e-6

func (s *staircase) ranked() bool { return s.step == 0 && s.digits == 0 }

func (s *staircase) stepAt(y float64) float64 {
	if s.digits > 0 {
		return max(math.Pow(10, math.Floor(math.Log10(math.Abs(y))+1e-12)+1-float64(s.digits)), 1e-300)
	}
	return s.step
}

func (s *staircase) between(y float64) bool {
	steps := (y - s.origin) / s.step
	return !(math.Abs(steps) < 1e8 && math.Abs(steps-math.Round(steps)) <= rounding)
}

// fine reports steps so many that the output shows the shape of the response.
func (s *staircase) fine() bool {
	return s.digits > 0 || s.step > 0 && s.values[len(s.values)-1]-s.values[0] > 100*s.step
}

// tread returns the range of the response behind an output.
func (s *staircase) tread(y float64) (low, high float64) {
	switch {
	case s == nil:
		return y, y
	case s.ranked():
		rank, _ := slices.BinarySearch(s.values, y)
		return float64(rank) - 0.5, float64(rank) + 0.5
	}
	return y - s.stepAt(y)/2, y + s.stepAt(y)/2
}

// nearest returns the output for a value of the response behind it.
func (s *staircase) nearest(value float64) float64 {
	if s == nil || math.IsInf(value, 0) {
		return value
	}
	last := len(s.values) - 1
	if s.ranked() {
		// Past the values seen, the last step repeats.
		rank := math.Round(value)
		i := int(min(max(rank, 0), float64(last)))
		return s.values[i] + (rank-float64(i))*(s.values[max(i, 1)]-s.values[max(i, 1)-1])
	}
	step := s.stepAt(value)
	y := s.origin + step*math.Round((value-s.origin)/step)
	if i, _ := slices.BinarySearch(s.values, y-rounding*step); i <= last && s.values[i] <= y+rounding*step {
		return s.values[i]
	}
	return y
}

// riser returns the value of the response at which the output passes a threshold, to one side.
func (s *staircase) riser(threshold, side float64) float64 {
	if s.ranked() {
		i, found := slices.BinarySearch(s.values, threshold)
		if found && side > 0 {
			i++
		}
		return float64(i) - 0.5
	}
	y := s.nearest(threshold)
	// A value that was seen next to the threshold is judged as it is, whatever rounding made of it.
	if past := side * (y - threshold); past > rounding*s.stepAt(y) || past > 0 && slices.Contains(s.values, y) {
		side = -side
	}
	return y + side*s.stepAt(y*(1+side*math.Copysign(1e-10, y)))/2
}
