package kriging

import (
	"fmt"
	"math"
	"strings"

	"example.com/sonde/internal/simd"
)

// A Kernel says how the correlation of two outputs falls with the distance
// between their inputs, each counted in its own range.
type Kernel int

// The kernels, from the roughest response to the smoothest. A radial kernel is
// a function of one distance over all inputs. A product kernel multiplies one
// such function for each input. The Gaussian kernel, exp(−h²/2), is both.
const (
	Matern12 Kernel = iota + 1
	Matern32
	Matern52
	Gaussian
	Matern12Product
	Matern32Product
	Matern52Product
)

var kernelNames = []string{"", "matern12", "matern32", "matern52", "gaussian", "matern12-product", "matern32-product", "matern52-product"}

func (k Kernel) String() string { return name(kernelNames, int(k)) }

// MarshalText returns the kernel's name.
func (k Kernel) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kernel's name.
func (k *Kernel) UnmarshalText(text []byte) error { return parse(k, "kernel", kernelNames, text) }

// shape returns the correlation function, and what it expects a distance of one range to measure.
func (k Kernel) shape() (shape *simd.Shape, unit float64) {
	switch k {
	case Matern12, Matern12Product:
		return simd.Matern(0, 0, k == Matern12Product), 1
	case Matern32, Matern32Product:
		return simd.Matern(1, 0, k == Matern32Product), math.Sqrt(3)
	case Matern52, Matern52Product:
		return simd.Matern(1, 1.0/3, k == Matern52Product), math.Sqrt(5)
	default:
		return simd.Gaussian(), math.Sqrt(0.5)
	}
}

func named(names []string, value int) bool {
	return value >= 0 && value < len(names) && names[value] != ""
}

func name(names []string, value int) string {
	if !named(names, value) {
		return fmt.Sprint(value)
	}
	return names[value]
}

func parse[T ~int](dst *T, what string, names []string, text []byte) error {
	for value, name := range names {
		if name != "" && strings.EqualFold(name, string(text)) {
			*dst = T(value)
			return nil
		}
	}
	return fmt.Errorf("unknown %s %q: use one of %s", what, text, strings.TrimPrefix(strings.Join(names, ", "), ", "))
}
