package main

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/special"
)

// A model is a stochastic simulator given by its quantile function, on inputs uniform on [−1, 1].
type model struct {
	group, name string
	dim         int
	quantile    func(x []float64, u float64) float64
	// input, if set, maps each uniform input to the one that the estimators see.
	input func(x float64) float64
}

func normal(u float64) float64      { return special.NormalQuantile(u) }
func exponential(u float64) float64 { return -math.Log1p(-u) }
func gumbel(u float64) float64      { return -math.Log(-math.Log(u)) }

func bowl(dim int) model {
	return model{group: "bowl", name: fmt.Sprint("bowl-", dim), dim: dim, quantile: func(x []float64, u float64) float64 {
		return floats.Dot(x, x) + (0.5+math.Abs(x[0]))*(u-0.5)
	}}
}

// skewed is a normal variable bent by Tukey's g.
func skewed(g, u float64) float64 {
	if g == 0 {
		return normal(u)
	}
	return math.Expm1(g*normal(u)) / g
}

func poisson(mean, u float64) (k float64) {
	for chance := math.Exp(-mean); u > chance && chance > 0; chance *= mean / k {
		u -= chance
		k++
	}
	return k
}

func models() []model {
	return []model{
		bowl(1), bowl(2), bowl(3), bowl(6),

		{"skewed", "waves", 8, func(x []float64, u float64) float64 {
			return math.Sin(3*x[0]) + x[1]*x[2] + 0.3*math.Exp(0.7*x[1])*exponential(u)
		}, nil},
		{"skewed", "friedman", 10, func(x []float64, u float64) float64 {
			return 10*math.Sin(math.Pi*(x[0]+1)*(x[1]+1)/4) + 5*x[2]*x[2] + 5*x[3] + 2.5*x[4] + (1.5+x[3])*math.Exp(0.6*normal(u))
		}, nil},
		{"skewed", "ishigami", 6, func(x []float64, u float64) float64 {
			a, b, c := math.Pi*x[0], math.Pi*x[1], math.Pi*x[2]
			return math.Sin(a)*(1+0.1*c*c*c*c) + 7*math.Sin(b)*math.Sin(b) + (0.5+x[2]*x[2])*gumbel(u)
		}, nil},
		{"skewed", "queue", 5, func(x []float64, u float64) float64 {
			return exponential(u) / (1 + 0.3*x[0] - 0.45*x[1])
		}, nil},
		{"skewed", "peak", 6, func(x []float64, u float64) float64 {
			return 3*math.Exp(-2*floats.Dot(x[:3], x[:3])) + (0.3+0.1*x[3])*math.Sqrt(exponential(u))
		}, nil},
		{"skewed", "long-inputs", 5, func(x []float64, u float64) float64 {
			a, b := normal((x[0]+1)/2), normal((x[1]+1)/2)
			return a + math.Tanh(a+b) + 0.4*math.Exp(0.3*b+0.5*normal(u))
		}, func(x float64) float64 { return math.Exp(normal((x + 1) / 2)) }},
		{"skewed", "one-wave", 2, func(x []float64, u float64) float64 {
			return math.Sin(4*x[0]) + (0.4+0.25*x[0])*exponential(u)
		}, nil},
		{"skewed", "pareto", 4, func(x []float64, u float64) float64 {
			return 2*x[0] + math.Cos(2*x[1]) + (0.5+0.3*x[0])*math.Pow(1-u, -1/2.5)
		}, nil},

		{"skewed", "beam", 7, func(x []float64, u float64) float64 {
			length, width, height := 1+0.3*x[0], 1+0.3*x[1], 1+0.2*x[2]
			return length * length * length / (width * height * height * height) * (1 + 0.15*gumbel(u))
		}, nil},
		{"skewed", "saturation", 5, func(x []float64, u float64) float64 {
			return min(x[0]+1, 0.8+0.5*x[1])*3 + (0.2+0.4/(1+math.Exp(-4*x[1])))*normal((1+u)/2)
		}, nil},
		{"skewed", "left", 6, func(x []float64, u float64) float64 {
			return math.Log(2.2+x[0]+x[1])*math.Cos(2*x[2]) - 0.3*(1.2+x[2])*exponential(1-u)
		}, nil},
		{"skewed", "squares", 3, func(x []float64, u float64) float64 {
			return x[0] + (0.6+0.4*x[0]*x[0])*math.Pow(normal((1+u)/2), 2)
		}, nil},

		{"shape", "turning-1", 1, func(x []float64, u float64) float64 { return x[0] + 0.5*skewed(0.8*x[0], u) }, nil},
		{"shape", "turning-4", 4, func(x []float64, u float64) float64 { return x[0]*x[0] + x[2] + 0.5*skewed(0.8*x[1], u) }, nil},
		{"shape", "two-laws", 2, func(x []float64, u float64) float64 {
			if x[0] < 0 {
				return x[1] + 1 - exponential(1-u)
			}
			return x[1] + exponential(u) - 1
		}, nil},
		{"shape", "shocks", 3, func(x []float64, u float64) float64 {
			chance := 0.11 + 0.1*x[0]
			if u < 1-chance {
				return x[1] + u/(1-chance)
			}
			return x[1] + 1 + 3*(u-1+chance)/chance
		}, nil},
		{"shape", "weibull", 3, func(x []float64, u float64) float64 {
			return math.Pow(exponential(u), 0.7+0.35*(x[0]+x[1])*0.8)
		}, nil},
		{"shape", "often-zero", 3, func(x []float64, u float64) float64 {
			load := 0.5 + 0.3*x[0]
			return max(0, math.Log(load/(1-u))) / (1 - load) * (1 + 0.3*x[1])
		}, nil},
		{"shape", "counts", 3, func(x []float64, u float64) float64 { return poisson(math.Exp(1+x[0]+0.5*x[1]), u) }, nil},

		{"rough", "tangle", 5, func(x []float64, u float64) float64 {
			return math.Exp(math.Sin(2*floats.Sum(x)) + floats.Norm(x, 2) + 0.5*normal(u))
		}, nil},
		{"rough", "step", 3, func(x []float64, u float64) float64 {
			return math.Copysign(1, x[0]-0.3) + x[1] + 0.3*normal(u)
		}, nil},
		{"rough", "ridge", 4, func(x []float64, u float64) float64 {
			return 2*math.Abs(x[0]+x[1]-x[2]) + 0.3*normal(u)
		}, nil},

		// These were added last, as a check.
		{"fresh", "oscillator", 4, func(x []float64, u float64) float64 {
			ratio, damping := 1+0.5*x[0], 0.3+0.1*x[1]
			return math.Exp(0.2*normal(u)) / math.Hypot(1-ratio*ratio, 2*damping*ratio)
		}, nil},
		{"fresh", "swell", 6, func(x []float64, u float64) float64 {
			return 2*math.Cos(2*x[0]-1.5*x[1]+x[2]+x[3]) + (0.4+0.2*x[4])*math.Log(u/(1-u))
		}, nil},
		{"fresh", "thickening", 3, func(x []float64, u float64) float64 {
			z := normal(u)
			return x[0]*x[1] + 0.5*z*math.Exp((0.06+0.06*x[2])*z*z)
		}, nil},
		{"fresh", "yield", 3, func(x []float64, u float64) float64 {
			return math.Pow(1-math.Pow(1-u, 1/(3+2*x[0])), 1/(2.5+1.5*x[1]))
		}, nil},
	}
}

// draw returns n runs, and the true quantile and superquantile at each if the level is not 0.
func (m model) draw(n int, seed uint64, purpose string, level float64) (x [][]float64, y, quantile, superquantile []float64) {
	random := rng.New(seed, purpose+m.name, 0)
	for range n {
		point := make([]float64, m.dim)
		for j := range point {
			point[j] = 2*rng.Open(random) - 1
		}
		x, y = append(x, point), append(y, m.quantile(point, rng.Open(random)))
		if level != 0 {
			quantile, superquantile = append(quantile, m.quantile(point, level)), append(superquantile, m.superquantile(point, level))
		}
		for j := 0; j < m.dim && m.input != nil; j++ {
			point[j] = m.input(point[j])
		}
	}
	return x, y, quantile, superquantile
}

// superquantile integrates the quantile over u = 1 − (1 − level)t⁴, which tames a long tail.
func (m model) superquantile(x []float64, level float64) (mean float64) {
	const nodes = 100
	for i := range nodes {
		t := (float64(i) + 0.5) / nodes
		mean += 4 * t * t * t * m.quantile(x, 1-(1-level)*t*t*t*t) / (nodes - 0.5/nodes)
	}
	return mean
}
