package risk

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/spell"
)

// Generator is a strictly convex function γ. With h = γ′ it defines the Bregman
// mean h⁻¹(E h(Y)) and the Bregman superquantile, which is that mean over a tail.
// Its functions may be called from several goroutines at once.
type Generator struct {
	// Name is the Measure of its estimates.
	Name string
	// Gamma is γ. Only Divergence needs it.
	Gamma func(x float64) float64
	// H is γ′, which increases, and Inverse undoes it.
	H, Inverse func(float64) float64
	// Domain reports whether x is in the interval on which γ is defined. Nil means everywhere.
	Domain func(x float64) bool

	about func(low, high float64) (h, inverse func(float64) float64)
}

// ErrDomain is the cause of an error about a value outside a generator's domain.
var ErrDomain = errors.New("outside the measure's domain")

// The generators that have no parameter.
var (
	// Classical is x², which gives the arithmetic mean.
	Classical = Generator{
		Name:    "superquantile",
		Gamma:   func(x float64) float64 { return x * x },
		H:       func(x float64) float64 { return 2 * x },
		Inverse: func(t float64) float64 { return t / 2 },
		about:   func(_, _ float64) (h, inverse func(float64) float64) { return identity, identity },
	}
	// Geometric is x ln x − x + 1, for x > 0.
	Geometric = Generator{
		Name:    "geometric",
		Gamma:   func(x float64) float64 { return x*math.Log(x) - x + 1 },
		H:       math.Log,
		Inverse: math.Exp,
		Domain:  positive,
		about: func(low, high float64) (h, inverse func(float64) float64) {
			middle := math.Sqrt(low) * math.Sqrt(high)
			return func(x float64) float64 { return math.Log(x / middle) }, func(t float64) float64 { return middle * math.Exp(t) }
		},
	}
	// Harmonic is −ln x + x − 1, for x > 0.
	Harmonic = Generator{
		Name:    "harmonic",
		Gamma:   func(x float64) float64 { return x - 1 - math.Log(x) },
		H:       func(x float64) float64 { return 1 - 1/x },
		Inverse: func(t float64) float64 { return 1 / max(0, 1-t) },
		Domain:  positive,
		about: func(low, _ float64) (h, inverse func(float64) float64) {
			return func(x float64) float64 { return -low / x }, func(t float64) float64 { return low / max(0, -t) }
		},
	}
)

func identity(x float64) float64 { return x }
func positive(x float64) bool    { return x > 0 }

// Power is the generator with h = xᵖ/p, for x > 0. Its mean is the p-th root of
// the mean p-th power: harmonic for −1, geometric for 0 and arithmetic for 1.
func Power(p float64) Generator {
	g := Generator{
		Gamma:   func(x float64) float64 { return math.Pow(x, p+1) / (p * (p + 1)) },
		H:       func(x float64) float64 { return math.Pow(x, p) / p },
		Inverse: func(t float64) float64 { return math.Pow(max(0, p*t), 1/p) },
		Domain:  positive,
		about: func(low, high float64) (h, inverse func(float64) float64) {
			unit := largestTerm(p, low, high)
			exp, log := exponentialPair(p, math.Log(high/low))
			return func(x float64) float64 { return exp(math.Log(x / unit)) }, func(t float64) float64 { return unit * math.Exp(log(t)) }
		},
	}
	switch {
	case p == 0:
		g = Geometric
	case p == -1:
		g = Harmonic
	case !num.Finite(p):
		g = Generator{}
	}
	g.Name = fmt.Sprint("power:", p)
	return g
}

// Exponential is the generator exp(x/scale). The scale is in the units of the
// values: a positive one stresses high values, and a negative one low values.
func Exponential(scale float64) Generator {
	name := fmt.Sprint("exponential:", scale)
	if scale == 0 || !num.Finite(scale) {
		return Generator{Name: name}
	}
	return Generator{
		Name:    name,
		Gamma:   func(x float64) float64 { return math.Exp(x / scale) },
		H:       func(x float64) float64 { return math.Exp(x/scale) / scale },
		Inverse: func(t float64) float64 { return scale * math.Log(max(0, scale*t)) },
		about: func(low, high float64) (h, inverse func(float64) float64) {
			origin, unit := largestTerm(scale, low, high), math.Abs(scale)
			exp, log := exponentialPair(scale/unit, (high-low)/unit)
			return func(x float64) float64 { return exp((x - origin) / unit) }, func(t float64) float64 { return origin + unit*log(t) }
		},
	}
}

// largestTerm is the end of a range at which exp(rate·x) is largest.
func largestTerm(rate, low, high float64) float64 {
	if rate > 0 {
		return high
	}
	return low
}

// exponentialPair returns exp(rate·x)/rate and its inverse, for x within span of
// 0. Where the function hardly varies, its value at 0 is left out, to keep its digits.
func exponentialPair(rate, span float64) (exp, log func(float64) float64) {
	if math.Abs(rate*span) < 1 {
		return func(x float64) float64 { return math.Expm1(rate*x) / rate },
			func(t float64) float64 { return math.Log1p(max(-1, rate*t)) / rate }
	}
	return func(x float64) float64 { return math.Exp(rate*x) / rate },
		func(t float64) float64 { return math.Log(max(0, rate*t)) / rate }
}

// ParseGenerator reads classical, geometric, harmonic, power:P or exponential:SCALE.
func ParseGenerator(text string) (Generator, error) {
	name, parameter, hasParameter := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	plain := map[string]Generator{"classical": Classical, "superquantile": Classical, "geometric": Geometric, "harmonic": Harmonic}
	if g, ok := plain[name]; ok {
		if hasParameter {
			return Generator{}, fmt.Errorf("the %s measure takes no parameter", name)
		}
		return g, nil
	}
	number, err := strconv.ParseFloat(strings.TrimSpace(parameter), 64)
	valid := err == nil && num.Finite(number)
	switch {
	case name == "power" && valid:
		return Power(number), nil
	case name == "power":
		return Generator{}, fmt.Errorf("%q needs its exponent, as in power:2", text)
	case name == "exponential" && valid && number != 0:
		return Exponential(number), nil
	case name == "exponential":
		return Generator{}, fmt.Errorf("%q needs a scale other than 0, in the units of the values, as in exponential:10", text)
	}
	return Generator{}, fmt.Errorf("the Bregman measure %q is unknown%s", text, spell.Hint(name, []string{"geometric", "harmonic", "power:P", "exponential:SCALE"}))
}

// Check refuses a generator that lacks a part, or whose parameter makes no sense.
func (g Generator) Check() error {
	if g.Name == "" || g.H == nil || g.Inverse == nil {
		return fmt.Errorf("the generator %q needs a Name, an H and an Inverse, or a finite parameter", g.Name)
	}
	return nil
}

// Contains reports whether x is in the generator's domain.
func (g Generator) Contains(x float64) bool { return g.Domain == nil || g.Domain(x) }

// About returns an increasing affine image of H, and its inverse. They give the
// same means as H and Inverse, without overflow or loss of digits for values
// from low to high, which must be in the domain.
func (g Generator) About(low, high float64) (h, inverse func(float64) float64) {
	if g.about == nil {
		return g.H, g.Inverse
	}
	return g.about(low, high)
}

// Divergence is γ(x) − γ(y) − γ′(y)(x − y). It is NaN outside the domain, or without Gamma.
func (g Generator) Divergence(x, y float64) float64 {
	if g.Gamma == nil || g.H == nil || !g.Contains(x) || !g.Contains(y) {
		return math.NaN()
	}
	return max(0, g.Gamma(x)-g.Gamma(y)-g.H(y)*(x-y))
}

// Mean returns the Bregman mean: the m for which the mean of Divergence(m, value) is least.
func (g Generator) Mean(values []float64) (float64, error) {
	if err := errors.Join(g.Check(), checkValues(values)); err != nil {
		return 0, err
	}
	low, high := slices.Min(values), slices.Max(values)
	if err := g.checkDomain(low, high); err != nil {
		return 0, err
	}
	s := g.onTail(1, low, high)
	return tailSum{s, low, s.excess(values, low, high)}.mean(high, float64(len(values))), nil
}

func (g Generator) checkDomain(values ...float64) error {
	for _, x := range values {
		if !g.Contains(x) {
			hint := ""
			if g.about != nil {
				hint = ", which is above 0"
			}
			return fmt.Errorf("the %s measure would average the value %.6g: %w%s", g.Name, x+0, ErrDomain, hint)
		}
	}
	return nil
}
