package space

import (
	"math"

	"example.com/sonde/dist"
	"example.com/sonde/internal/special"
)

// Level returns the probability below x, plus half of that at x itself.
func Level(law dist.Law, x float64) float64 {
	discrete, ok := law.(dist.Discrete)
	if !ok {
		return law.CDF(x)
	}
	x = discrete.Nearest(x)
	return (law.CDF(math.Nextafter(x, math.Inf(-1))) + law.CDF(x)) / 2
}

// ToUnit undoes FromUnit. A discrete value goes to the middle of its share of
// the probability. A nil dst is allocated, and dst may be x.
func (s *Space) ToUnit(dst, x []float64) []float64 {
	dst = sized(dst, len(s.inputs))
	for i, input := range s.inputs {
		dst[i] = Level(input.Law, x[i])
	}
	if s.factor == nil {
		return dst
	}
	normal := make([]float64, len(dst))
	for i, row := range s.factor {
		if s.Independent(i) {
			continue
		}
		z := min(max(special.NormalQuantile(dst[i]), -reach), reach)
		for k := range i {
			z -= row[k] * normal[k]
		}
		normal[i] = z / row[i]
		dst[i] = special.NormalCDF(normal[i])
	}
	return dst
}

// Independent reports whether input i is correlated with no other.
func (s *Space) Independent(i int) bool {
	for k := range s.factor {
		if k != i && s.factor[max(i, k)][min(i, k)] != 0 {
			return false
		}
	}
	return true
}

// Ends returns the ends of input i's range. An end that its law keeps clear of,
// like a lognormal's 0, is infinite.
func (s *Space) Ends(i int) (low, high float64) {
	law := s.inputs[i].Law
	low, high = math.Inf(-1), math.Inf(1)
	if !s.axes[i].openBelow {
		low = law.Quantile(0)
	}
	if end := law.UpperQuantile(0); s.axes[i].high == end {
		high = end
	}
	return low, high
}
