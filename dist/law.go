// Package dist holds the laws of inputs, accurate far into both tails.
package dist

import (
	"cmp"
	"fmt"
	"math"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/special"
)

// Law is the probability law of one input. Each tail has its own pair of
// functions, since 1 − p loses a small p.
type Law interface {
	// CDF is P(X ≤ x).
	CDF(x float64) float64
	// Survival is P(X > x).
	Survival(x float64) float64
	// Quantile is the smallest x with CDF(x) ≥ p. At 0 it is the lower end of the support.
	Quantile(p float64) float64
	// UpperQuantile is Quantile(1 − q). At 0 it is the upper end of the support.
	UpperQuantile(q float64) float64
}

// FromNormal returns the value of law at the level of the standard normal score z.
func FromNormal(law Law, z float64) float64 {
	if direct, ok := law.(interface{ fromNormal(z float64) float64 }); ok {
		return direct.fromNormal(z)
	}
	if z > 0 {
		return law.UpperQuantile(special.NormalCDF(-z))
	}
	return law.Quantile(special.NormalCDF(z))
}

// ParameterError says which parameter makes a law impossible.
type ParameterError struct {
	// Parameter is spelt as in a study file, such as "sd" or "max".
	Parameter string
	Problem   string
}

func (e *ParameterError) Error() string { return e.Parameter + " " + e.Problem }

func impossible(parameter, format string, args ...any) error {
	return &ParameterError{parameter, fmt.Sprintf(format, args...)}
}

func finite(parameter string, value float64) error {
	if !num.Finite(value) {
		return impossible(parameter, "must be a finite number, not %v", value)
	}
	return nil
}

func positive(parameter string, value float64) error {
	if !(value > 0) || math.IsInf(value, 0) {
		return impossible(parameter, "must be a number above 0, not %v", value)
	}
	return nil
}

func ordered(low, high float64) error {
	if !(low < high) {
		return impossible("max", "must be above min, but min is %v and max is %v", low, high)
	}
	return nil
}

func interval(low, high float64) error {
	return cmp.Or(finite("min", low), finite("max", high), ordered(low, high), finite("max", high-low))
}

// checked returns the law, or the first of its parameters' problems.
func checked(law Law, problems ...error) (Law, error) {
	if err := cmp.Or(problems...); err != nil {
		return nil, err
	}
	return law, nil
}
