// Package space joins named inputs into one random vector. It maps uniform or
// normal numbers to physical values, for sampling, and physical values to the
// coordinates in which models are fitted.
package space

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/dist"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/special"
)

// MaxInputs is the most inputs that a Space takes.
const MaxInputs = 1000

// Input is one quantity that varies from run to run.
type Input struct {
	Name string
	Law  dist.Law
	// Labels names the choices of an input that has no order. Its value is an
	// index into them, and its Law may be nil, for equal chances.
	Labels []string
	// Chosen marks an input that an optimiser sets, where the others are random.
	Chosen bool
}

// Space is an immutable list of inputs with their joint law.
type Space struct {
	inputs []Input
	// numbers counts from 1 the input of each name.
	numbers  map[string]int
	axes     []axis
	modelDim int
	// factor is the lower Cholesky factor of the copula, or nil for independent inputs.
	factor [][]float64
}

// New returns the space of independent inputs.
func New(inputs ...Input) (*Space, error) {
	if len(inputs) == 0 {
		return nil, errors.New("at least one input must vary")
	}
	if len(inputs) > MaxInputs {
		return nil, fmt.Errorf("%d inputs are more than the limit of %d", len(inputs), MaxInputs)
	}
	s := &Space{inputs: slices.Clone(inputs), numbers: map[string]int{}}
	for i := range s.inputs {
		input := &s.inputs[i]
		if s.Index(input.Name) >= 0 {
			return nil, fmt.Errorf("two inputs are named %q", input.Name)
		}
		s.numbers[input.Name] = i + 1
		if err := input.complete(); err != nil {
			return nil, fmt.Errorf("input %q: %w", input.Name, err)
		}
		a, err := newAxis(*input, s.modelDim)
		if err != nil {
			return nil, fmt.Errorf("input %q: %w", input.Name, err)
		}
		s.axes = append(s.axes, a)
		s.modelDim += max(1, a.labels)
	}
	return s, nil
}

func (in *Input) complete() (err error) {
	last := float64(len(in.Labels) - 1)
	switch {
	case in.Law == nil && last >= 0:
		in.Law, err = dist.Integers(-0.5, last+0.5)
	case in.Law == nil:
		err = errors.New("it has no law")
	case last >= 0:
		if _, ok := in.Law.(dist.Discrete); !ok || in.Law.Quantile(0) < 0 || in.Law.UpperQuantile(0) > last {
			err = errors.New("its law must take only the indices of its labels")
		}
	}
	return err
}

// Dim is the number of inputs.
func (s *Space) Dim() int { return len(s.inputs) }

// Inputs returns the inputs in their order.
func (s *Space) Inputs() []Input { return slices.Clone(s.inputs) }

// Names returns the inputs' names in their order.
func (s *Space) Names() []string {
	names := make([]string, len(s.inputs))
	for i, input := range s.inputs {
		names[i] = input.Name
	}
	return names
}

// Index returns the position of the named input, or −1.
func (s *Space) Index(name string) int { return s.numbers[name] - 1 }

// Count is the number of distinct points, which is infinite unless every input is discrete.
func (s *Space) Count() float64 {
	count := 1.0
	for _, a := range s.axes {
		if a.discrete == nil {
			return math.Inf(1)
		}
		count *= a.discrete.Count()
	}
	return count
}

// Point returns the physical values of the i-th distinct point, for i below a finite Count.
func (s *Space) Point(i int) []float64 {
	x := make([]float64, len(s.axes))
	for k, a := range s.axes {
		count := int(a.discrete.Count())
		x[k], i = a.discrete.Value(i%count), i/count
	}
	return x
}

// FromUnit writes to dst the physical values that belong to independent uniform
// numbers u, and returns it. They are finite even where u is 0 or 1. A nil dst
// is allocated, and dst may be u.
func (s *Space) FromUnit(dst, u []float64) []float64 {
	const edge = 0x1p-53
	dst = sized(dst, len(s.inputs))
	for i, input := range s.inputs {
		p := min(max(u[i], edge), 1-edge)
		switch {
		case s.factor != nil:
			dst[i] = special.NormalQuantile(p)
		case p > 0.5:
			dst[i] = input.Law.UpperQuantile(1 - p)
		default:
			dst[i] = input.Law.Quantile(p)
		}
	}
	if s.factor != nil {
		return s.FromNormal(dst, dst)
	}
	return dst
}

// Medians returns the point at which every input has its median.
func (s *Space) Medians() []float64 { return s.FromUnit(nil, num.Filled(s.Dim(), 0.5)) }

// FromNormal is FromUnit for independent standard normal numbers, which reach further into the tails.
func (s *Space) FromNormal(dst, z []float64) []float64 {
	dst = s.scores(sized(dst, len(s.inputs)), z)
	for i, input := range s.inputs {
		dst[i] = dist.FromNormal(input.Law, dst[i])
	}
	return dst
}

// FromDesign is FromUnit for a point of a design that must also reach the
// tails: an input that has no bound on that side goes spread times as far out.
func (s *Space) FromDesign(u []float64, spread float64) []float64 {
	x := make([]float64, len(u))
	for i, p := range u {
		x[i] = special.NormalQuantile(p)
	}
	for i, z := range s.scores(x, x) {
		law := s.inputs[i].Law
		if z > 0 && math.IsInf(law.UpperQuantile(0), 0) || z < 0 && s.axes[i].openBelow {
			z *= spread
		}
		x[i] = dist.FromNormal(law, min(max(z, -reach), reach))
	}
	return x
}

func sized(dst []float64, n int) []float64 {
	if dst == nil {
		return make([]float64, n)
	}
	return dst[:n]
}
