package dist

import (
	"math"

	"example.com/sonde/internal/num"
)

// Shift returns the law of X + location.
func Shift(law Law, location float64) (Law, error) {
	return checked(shifted{law, location}, finite("location", location))
}

type shifted struct {
	law Law
	by  float64
}

func (l shifted) CDF(x float64) float64           { return l.law.CDF(x - l.by) }
func (l shifted) Survival(x float64) float64      { return l.law.Survival(x - l.by) }
func (l shifted) Quantile(p float64) float64      { return l.law.Quantile(p) + l.by }
func (l shifted) UpperQuantile(q float64) float64 { return l.law.UpperQuantile(q) + l.by }

// Truncate returns the law of X given that it lies from low to high. Either may be infinite.
func Truncate(law Law, low, high float64) (Law, error) {
	if err := ordered(low, high); err != nil {
		return nil, err
	}
	if list, ok := law.(*listed); ok {
		return list.within(low, high)
	}
	l := truncated{law: law, low: max(low, law.Quantile(0)), high: min(high, law.UpperQuantile(0))}
	l.below, l.above = law.CDF(low), law.Survival(high)
	if l.mass = l.between(low, high); !(l.mass > 1e-290) {
		return nil, leavesNothing(low, high)
	}
	return l, nil
}

func leavesNothing(low, high float64) error {
	parameter := "min"
	if math.IsInf(low, -1) {
		parameter = "max"
	}
	return impossible(parameter, "leaves the law no probability from %v to %v", low, high)
}

type truncated struct {
	law                Law
	low, high          float64
	below, above, mass float64
}

// between subtracts in the tail where the probabilities are small.
func (l truncated) between(a, b float64) float64 {
	if below := l.law.CDF(a); below < 0.5 {
		return l.law.CDF(b) - below
	}
	return l.law.Survival(a) - l.law.Survival(b)
}

func (l truncated) CDF(x float64) float64           { return num.Clamp(l.between(l.low, x)/l.mass, 0, 1) }
func (l truncated) Survival(x float64) float64      { return num.Clamp(l.between(x, l.high)/l.mass, 0, 1) }
func (l truncated) Quantile(p float64) float64      { return l.at(p, 1-p) }
func (l truncated) UpperQuantile(q float64) float64 { return l.at(1-q, q) }

func (l truncated) at(p, q float64) float64 {
	switch below := l.below + p*l.mass; {
	case p == 0:
		return l.low
	case q == 0:
		return l.high
	case below < 0.5:
		return num.Clamp(l.law.Quantile(below), l.low, l.high)
	}
	return num.Clamp(l.law.UpperQuantile(l.above+q*l.mass), l.low, l.high)
}
