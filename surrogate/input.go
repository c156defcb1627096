package surrogate

import (
	"fmt"
	"math"
	"slices"
)

// An Input is one column of the points.
type Input struct {
	Name string `json:"name"`
	// Labels names the choices of a listed input, which have no order.
	Labels []string `json:"labels,omitempty"`
	// Low and High are the least and the greatest value in the runs.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Logarithmic says that the runs span decades evenly, so the model takes the input's logarithm.
	Logarithmic bool `json:"logarithmic,omitempty"`
	// Law is how the input varies in Model.Sensitivity.
	Law Law `json:"law"`
}

// Check says why a value is not one that the input can take.
func (in *Input) Check(value float64) error {
	if !(math.Abs(value) <= 1e150) {
		return fmt.Errorf("%s = %g is not a number between -1e150 and 1e150", in.Name, value)
	}
	if in.Labels != nil && (value != math.Floor(value) || value < 0 || value >= float64(len(in.Labels))) {
		return fmt.Errorf("%s = %g is not the index of one of its %d labels", in.Name, value, len(in.Labels))
	}
	return nil
}

// width is the number of the input's coordinates.
func (in *Input) width() int { return max(1, len(in.Labels)) }

func (in *Input) appendCoordinates(dst []float64, value float64) []float64 {
	if in.Labels == nil {
		return append(dst, in.coordinate(value))
	}
	for i := range in.Labels {
		if dst = append(dst, 0); float64(i) == value {
			dst[len(dst)-1] = 1
		}
	}
	return dst
}

// coordinate is that of an input that is not listed. Far below the runs its
// logarithm gives way to a straight line, so that every value has a prediction.
func (in *Input) coordinate(value float64) float64 {
	if in.Logarithmic {
		return math.Asinh(value / in.knee())
	}
	return value
}

func (in *Input) knee() float64 { return in.Low / 100 }

// survey fills in what the runs' values tell of the input. It sorts them.
func (in *Input) survey(values []float64, mayBeLogarithmic bool) {
	slices.Sort(values)
	in.Low, in.High, in.Logarithmic = values[0], values[len(values)-1], false
	if median := values[len(values)/2]; mayBeLogarithmic && in.Labels == nil && in.Low > 0 && in.High > 30*in.Low && in.High < 1e100*in.Low {
		place, logPlace := (median-in.Low)/(in.High-in.Low), math.Log(median/in.Low)/math.Log(in.High/in.Low)
		in.Logarithmic = place < 0.15 && logPlace > 0.2 && logPlace < 0.7
	}
	if in.Law.Weights == nil {
		in.Law = guessLaw(values, in.Labels != nil)
	}
}
