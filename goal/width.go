package goal

import (
	"errors"
	"math"

	"example.com/sonde/risk"
)

// Width is how narrow an interval must be for a study to stop before its budget
// is spent. Either limit is enough. The zero Width never stops a study.
type Width struct {
	// Absolute is in the units of the measure.
	Absolute float64
	// Relative is a fraction of the estimate's size.
	Relative float64
}

func (w Width) check() error {
	if !(w.Absolute >= 0 && w.Relative >= 0) {
		return errors.New("the width must not be negative")
	}
	return nil
}

// excess is the largest ratio of an interval's width to the width wanted. A
// one-sided interval counts as twice the distance from the estimate to its bound.
func (w Width) excess(estimates []risk.Estimate, sided risk.Sided) float64 {
	if len(estimates) == 0 || w == (Width{}) {
		return math.Inf(1)
	}
	worst := 0.0
	for _, e := range estimates {
		width := e.High - e.Low
		switch sided {
		case risk.UpperOnly:
			width = 2 * (e.High - e.Value)
		case risk.LowerOnly:
			width = 2 * (e.Value - e.Low)
		}
		ratio := width / max(w.Absolute, w.Relative*math.Abs(e.Value))
		if math.IsNaN(ratio) {
			return math.Inf(1)
		}
		worst = max(worst, ratio)
	}
	return worst
}
