package main

import (
	"context"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/design"
	"example.com/sonde/internal/studyfile"
)

var ctx = context.Background()

const laws = `[inputs]
a = { law = "normal", mean = 0, sd = 1 }
b = { law = "weibull", shape = 1.7, scale = 1 }
c = { law = "gamma", shape = 2.5, scale = 1 }
d = { law = "beta", alpha = 2, beta = 3.5, min = 0, max = 1 }
e = { law = "student", df = 4.5, location = 0, scale = 1 }
`

func designs() []feature {
	sampled := func(name string, method design.Method) feature {
		return feature{
			name: "design " + name, unit: "points", sizes: []int{100, 100_000, 1_000_000}, order: 1,
			command: "design " + name + " -n N -d 10", peers: []string{"SciPy", "OpenTURNS"},
			library: func(n int) job {
				return func() func() float64 {
					bench.Must(method(ctx, design.Request{N: n, Dim: 10, Seed: *seed}))
					return nil
				}
			},
		}
	}
	searched := func(name string, method design.Method, effort float64, usual int, peers ...string) feature {
		return feature{
			name: "design " + name, unit: "points", sizes: []int{12, usual, 10 * usual}, order: 2,
			command: "design " + name + " -n N -d 7", peers: peers, result: "separation", kernels: peers != nil,
			library: func(n int) job {
				return func() func() float64 {
					points := bench.Must(method(ctx, design.Request{N: n, Dim: 7, Seed: *seed, Effort: effort}))
					return func() float64 { return bench.Separation(points) }
				}
			},
		}
	}
	quadratic := func(ctx context.Context, request design.Request) ([][]float64, error) {
		optimum, err := design.DOptimal(ctx, bench.Must(design.Polynomial(2, request)), request)
		return optimum.Points, err
	}
	optimal := searched("d-optimal", quadratic, 1, 60)
	optimal.sizes[0] = 36
	return []feature{
		sampled("random", design.Random), sampled("lhs", design.LHS), sampled("sobol", design.Sobol), sampled("halton", design.Halton),
		{
			name: "design to CSV", unit: "points", sizes: []int{100, 100_000, 1_000_000}, order: 1,
			command: "design sobol -n N -d 10", peers: []string{"Polars"},
		},
		{
			name: "design under laws", unit: "points", sizes: []int{100, 100_000, 1_000_000}, order: 1,
			command: "design sobol -n N --study laws.toml", peers: []string{"SciPy"},
			prepare: func(int) { write("laws.toml", laws) },
			library: func(n int) job {
				return func() func() float64 {
					bench.Must(design.Sobol(ctx, design.Request{N: n, Space: bench.Must(studyfile.LoadInputs("laws.toml")).Space}))
					return nil
				}
			},
		},
		{name: "design with --plot", unit: "points", sizes: []int{20, 1000, 10_000}, order: 1, command: "design sobol -n N -d 4 --plot design.png"},
		// The peers' searches are short, and so is this one.
		searched("maximin-lhs --effort 0.001", design.MaximinLHS, 0.001, 90, "OpenTURNS", "SMT"),
		searched("maximin-lhs", design.MaximinLHS, 1, 90),
		searched("maxpro", design.MaxPro, 1, 90),
		searched("maximin", design.Maximin, 1, 90),
		searched("minimax", design.Minimax, 1, 50),
		searched("imse", design.IMSE, 1, 40),
		searched("mmse", design.MMSE, 1, 40),
		optimal,
		{
			name: "score", unit: "points", sizes: []int{20, 1000, 10_000}, order: 2, command: "score design.csv",
			prepare: func(n int) { writeTable("design.csv", points("design", n, 7), nil) },
			library: func(n int) job {
				x := points("design", n, 7)
				return func() func() float64 {
					bench.Must(design.Score(ctx, x, design.Request{Dim: 7}))
					return nil
				}
			},
		},
	}
}
