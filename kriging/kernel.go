package kriging

import (
	"maps"
	"math"
	"slices"

	"example.com/sonde/internal/simd"
)

// A Kernel says how the correlation of two outputs falls with the distance
// between their inputs, each counted in its own range.
type Kernel string

// The kernels, from the roughest response to the smoothest. A radial kernel is
// a function of one distance over all inputs. A product kernel multiplies one
// such function for each input. The Gaussian kernel, exp(−h²/2), is both.
const (
	Matern12        Kernel = "matern12"
	Matern32        Kernel = "matern32"
	Matern52        Kernel = "matern52"
	Gaussian        Kernel = "gaussian"
	Matern12Product Kernel = "matern12-product"
	Matern32Product Kernel = "matern32-product"
	Matern52Product Kernel = "matern52-product"
)

// A definition is a kernel's correlation function, and what that expects a distance of one range to measure.
type definition struct {
	shape *simd.Shape
	unit  float64
}

var definitions = map[Kernel]definition{
	Matern12:        {simd.Matern(0, 0, false), 1},
	Matern32:        {simd.Matern(1, 0, false), math.Sqrt(3)},
	Matern52:        {simd.Matern(1, 1.0/3, false), math.Sqrt(5)},
	Gaussian:        {simd.Gaussian(), math.Sqrt(0.5)},
	Matern12Product: {simd.Matern(0, 0, true), 1},
	Matern32Product: {simd.Matern(1, 0, true), math.Sqrt(3)},
	Matern52Product: {simd.Matern(1, 1.0/3, true), math.Sqrt(5)},
}

// NewKernel adds a radial kernel, and its product form under the name with
// "-product". profile gives the correlation at a distance of h ≥ 0 ranges, and its
// derivative in h. It must be 1 at 0, and positive definite in any dimension.
//
// Call it only to initialise a package's variable. Saved models hold the name,
// so the program that loads them must add the same kernel. It panics if the name is taken.
func NewKernel(name Kernel, profile func(h float64) (correlation, derivative float64)) Kernel {
	for kernel, asProduct := range map[Kernel]bool{name: false, name + "-product": true} {
		if kernel.defined() {
			panic("kriging: there is already a kernel named " + kernel)
		}
		definitions[kernel] = definition{simd.Of(profile, asProduct), 1}
	}
	return name
}

// Kernels lists every kernel, in the order of their names.
func Kernels() []Kernel { return slices.Sorted(maps.Keys(definitions)) }

func (k Kernel) defined() bool { return definitions[k].shape != nil }

func (k Kernel) String() string { return string(k) }

// UnmarshalText reads a kernel's name.
func (k *Kernel) UnmarshalText(text []byte) error {
	all, at := Kernels(), 0
	err := parse(&at, "kernel", all, text)
	if err == nil {
		*k = all[at]
	}
	return err
}
