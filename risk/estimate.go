package risk

import (
	"encoding/json"
	"math"

	"example.com/sonde/internal/num"
)

// Tail says which end of a distribution a measure describes.
type Tail string

// The tails. The zero Tail is the upper one for levels from 0.5 up, and the lower one below.
const (
	Upper Tail = "upper"
	Lower Tail = "lower"
)

// At resolves the zero Tail for a level.
func (t Tail) At(level float64) Tail {
	switch {
	case t != "":
		return t
	case level < 0.5:
		return Lower
	}
	return Upper
}

// Sided says which bounds an interval has.
type Sided string

// The kinds of interval. The zero Sided means Both.
const (
	Both      Sided = "both"
	UpperOnly Sided = "upper"
	LowerOnly Sided = "lower"
)

// DefaultConfidence is the confidence of an interval unless another is asked for.
const DefaultConfidence = 0.95

// Misses returns the chances that the truth lies below and above an interval.
func (s Sided) Misses(confidence float64) (below, above float64) {
	switch s {
	case UpperOnly:
		return 0, 1 - confidence
	case LowerOnly:
		return 1 - confidence, 0
	default:
		return (1 - confidence) / 2, (1 - confidence) / 2
	}
}

// Estimate is one measure of one output, with its interval.
type Estimate struct {
	// Measure is "quantile", "superquantile", "probability", a Bregman generator's
	// name, or a goal's own measure, such as "q2" or "parameter".
	Measure string `json:"measure"`
	// Name is that of a parameter.
	Name   string  `json:"name,omitempty"`
	Output string  `json:"output,omitempty"`
	Level  float64 `json:"level,omitempty"`
	Tail   Tail    `json:"tail,omitempty"`
	// Above or Below is the threshold of a probability.
	Above *float64 `json:"above,omitempty"`
	Below *float64 `json:"below,omitempty"`
	Value float64  `json:"value"`
	// Low and High are infinite where no bound exists.
	Low  float64 `json:"low"`
	High float64 `json:"high"`
	// Confidence is 0 for a measure that never has an interval.
	Confidence float64 `json:"confidence,omitempty"`
	// Achieved is the chance that an exact interval covers, where ranks cannot give Confidence itself.
	Achieved float64 `json:"achieved,omitempty"`
	// Wilks is the one-sided bound of a sample's quantile, on the side of its tail.
	Wilks *Wilks `json:"wilks,omitempty"`
	// TailIndex is the a of a tail that thins like x⁻ᵃ: the variance is finite if a > 2,
	// and the mean if a > 1. It is 0 for a tail lighter than any power, or too short to tell.
	TailIndex float64  `json:"tail_index,omitempty"`
	Method    string   `json:"method,omitempty"`
	Warnings  []string `json:"warnings,omitempty"`
	// Alternative is what the other estimator gives, where there are two.
	Alternative *Alternative `json:"alternative,omitempty"`
}

// Alternative is a second estimate of the same measure.
type Alternative struct {
	Method string  `json:"method"`
	Value  float64 `json:"value"`
}

// Wilks is a value of the sample that lies beyond the quantile with the estimate's confidence.
type Wilks struct {
	// Value is nil if the sample is too small.
	Value *float64 `json:"value"`
	// Rank counts from the smallest value, which is 1.
	Rank int `json:"rank,omitempty"`
	// Needs is the size of the smallest sample that has such a bound.
	Needs int `json:"needs"`
}

// MarshalJSON writes null for a value or bound that does not exist.
func (e Estimate) MarshalJSON() ([]byte, error) {
	type fields Estimate
	return json.Marshal(struct {
		fields
		Value *float64 `json:"value"`
		Low   *float64 `json:"low"`
		High  *float64 `json:"high"`
	}{fields(e), orNull(e.Value), orNull(e.Low), orNull(e.High)})
}

// UnmarshalJSON undoes MarshalJSON. A null value becomes NaN.
func (e *Estimate) UnmarshalJSON(text []byte) error {
	type fields Estimate
	*e = Estimate{Value: math.NaN(), Low: math.Inf(-1), High: math.Inf(1)}
	return json.Unmarshal(text, (*fields)(e))
}

func orNull(x float64) *float64 {
	if !num.Finite(x) {
		return nil
	}
	return &x
}
