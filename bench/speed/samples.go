package main

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/conditional"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
)

// weibull returns values whose tail is a little heavier than an exponential one.
func weibull(n int) []float64 {
	values, random := make([]float64, n), rng.New(*seed, "values", 0)
	for i := range values {
		values[i] = math.Pow(random.ExpFloat64(), 1.3)
	}
	return values
}

// noisy returns runs whose noise grows with the first input, and the 95% quantile at each.
func noisy(purpose string, n int) (x [][]float64, y, quantile []float64) {
	x, random := points(purpose, n, 3), rng.New(*seed, purpose, 1)
	for i, mean := range draw(0, 3).over(x) {
		scale := 0.2 + 0.4*x[i][0]
		y, quantile = append(y, mean+scale*random.ExpFloat64()), append(quantile, mean-scale*math.Log(0.05))
	}
	return x, y, quantile
}

func samples() []feature {
	sizes, asked := []int{1000, 1_000_000, 10_000_000}, risk.Options{Levels: []float64{0.99}}
	fromFile := func(name, file, flags string, sizes []int, peers ...string) feature {
		return feature{
			name: name, unit: "rows", sizes: sizes, order: 1, peers: peers, kernels: name == "risk from CSV",
			command: "risk " + file + " --level 0.99" + flags,
			prepare: func(n int) {
				bench.Run(exec.Command(peer.Program("excel", "python"), filepath.Join(os.Getenv("SCRIPTS"), "samples.py"), file, fmt.Sprint(n), fmt.Sprint(*seed)))
			},
		}
	}
	streaming := fromFile("risk --stream", "y.csv", " --stream", sizes)
	streaming.library = func(n int) job {
		values := weibull(n)
		return func() func() float64 {
			stream := bench.Must(risk.NewStream(asked))
			for _, value := range values {
				stream.Add(value)
			}
			bench.Must(stream.Estimates())
			return nil
		}
	}
	writeNoisy := func(n int) {
		x, y, _ := noisy("runs", n)
		writeTable("runs.csv", x, y)
		at, _, truth := noisy("test", 200)
		writeTable("test.csv", at, truth)
	}
	return []feature{
		{
			name: "risk in memory", unit: "values", sizes: sizes, order: 1, peers: []string{"NumPy"}, kernels: true,
			bytes: func(n float64) float64 { return 8 * n },
			library: func(n int) job {
				values := weibull(n)
				return func() func() float64 {
					bench.Must(risk.Measure(values, asked))
					return nil
				}
			},
		},
		fromFile("risk from CSV", "y.csv", "", sizes, "Polars"),
		fromFile("risk from a wide CSV", "wide.csv", "", []int{1000, 100_000, 1_000_000}, "Polars"),
		fromFile("risk from gzip", "y.csv.gz", "", sizes, "Polars"),
		fromFile("risk from .npy", "y.npy", "", sizes, "NumPy"),
		fromFile("risk from Parquet", "y.parquet", "", sizes, "Polars"),
		fromFile("risk from .xlsx", "y.xlsx", "", []int{1000, 100_000, 1_000_000}, "calamine"),
		streaming,
		{
			name: "conditional", unit: "runs", sizes: []int{300, 10_000, 100_000}, order: 1, kernels: true,
			command: "conditional runs.csv --at test.csv", prepare: writeNoisy, peers: []string{"scikit-learn"}, result: "error",
			library: func(n int) job {
				x, y, _ := noisy("runs", n)
				at, _, truth := noisy("test", 200)
				return func() func() float64 {
					model := bench.Must(conditional.Fit(ctx, x, y, conditional.Options{}))
					var quantiles []float64
					for _, values := range bench.Must(model.At(ctx, at, risk.Options{Levels: []float64{0.95}})).Values {
						quantiles = append(quantiles, values[0].Value)
					}
					return func() float64 { return rmse(quantiles, truth) }
				}
			},
		},
		{
			name: "conditional --stream", unit: "runs", sizes: []int{5000, 100_000, 1_000_000}, order: 1,
			command: "conditional runs.csv --at test.csv --stream", prepare: writeNoisy,
		},
	}
}
