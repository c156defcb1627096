package chart

import (
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// An Axis spans its panel's data, unless Low is below High.
type Axis struct {
	Label string
	// Log is ignored for data that are not all positive, or that span less than a decade.
	Log bool
	// Names label the values 0, 1, 2 and so on.
	Names     []string
	Low, High float64
}

// widestLog keeps the ends of a log axis, with their margins, within the range of numbers.
const widestLog = 1e140

func finite(x float64) bool { return math.Abs(x) < 1e300 }

// apply takes the most characters that fit in the label, and in a name.
func (a Axis) apply(axis *plot.Axis, values []float64, room, nameRoom int) {
	low, high := a.Low, a.High
	if !(low < high) {
		low, high = math.Inf(1), math.Inf(-1)
		for _, value := range values {
			if finite(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	axis.Label.Text, axis.Label.TextStyle.Font, axis.Tick.Label.Font = fit(a.Label, room), style(10).Font, style(9).Font
	axis.Padding, axis.Label.Padding, axis.Tick.Length, axis.Tick.Marker = 0, 3, 4, plot.TickerFunc(evenTicks)
	margin := max((high-low)/25, 1e-12*math.Abs(high))
	switch {
	case a.Names != nil:
		low, high = -0.6, float64(len(a.Names))-0.4
		var ticks plot.ConstantTicks
		for i := 0; i < len(a.Names); i += 1 + len(a.Names)/13 {
			ticks = append(ticks, plot.Tick{Value: float64(i), Label: fit(a.Names[i], nameRoom)})
		}
		axis.Tick.Marker = ticks
	case low > high:
		low, high = 0, 1
	case low == high:
		if margin = math.Abs(low) / 10; low == 0 {
			margin = 1
		}
		low, high = low-margin, high+margin
	case a.Log && low > 1/widestLog && high >= 10*low && high < widestLog:
		factor := math.Exp((math.Log(high) - math.Log(low)) / 25)
		low, high, axis.Scale, axis.Tick.Marker = low/factor, high*factor, logScale{}, plot.TickerFunc(decadeTicks)
	default:
		low, high = low-margin, high+margin
	}
	axis.Min, axis.Max = low, high
}

// logScale puts what is not positive far off the axis, where plot.LogScale would panic.
type logScale struct{}

func (logScale) Normalize(low, high, x float64) float64 {
	return plot.LogScale{}.Normalize(low, high, min(max(x, 1e-300), 1e300))
}

// evenTicks have round values, with as many digits as tell them apart.
func evenTicks(low, high float64) (ticks []plot.Tick) {
	size := max(-low, high)
	digits := int(math.Log10(size/(high-low))) + 3
	rough := (high - low) / 5.5
	if digits > 4 {
		// Long labels need more room.
		rough = (high - low) / 3.5
	}
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step < rough {
			step *= factor
		}
	}
	for k := math.Ceil(low / step); k*step <= high && len(ticks) < 10; k++ {
		ticks = append(ticks, plot.Tick{Value: k * step, Label: number(k*step, max(digits, 6))})
	}
	return ticks
}

func decadeTicks(low, high float64) (ticks []plot.Tick) {
	first, last := int(math.Floor(math.Log10(low))), int(math.Log10(high)+1)
	multiples := []float64{1}
	if high < 300*low {
		multiples = []float64{1, 3}
	}
	for power := first; power <= last; power += 1 + (last-first)/8 {
		for _, multiple := range multiples {
			if value := multiple * math.Pow10(power); low <= value && value <= high {
				ticks = append(ticks, plot.Tick{Value: value, Label: number(value, 6)})
			}
		}
	}
	return ticks
}

func number(x float64, digits int) string {
	if x == 0 {
		return "0"
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(x, 'g', digits, 64))
}
