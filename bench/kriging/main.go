// Command kriging measures package kriging beside its peers, and prints Markdown tables.
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/simd"
	"example.com/sonde/kriging"
)

var (
	parts  = flag.String("parts", "accuracy,coverage,speed,large,sensitivity", "the tables to make")
	folder = flag.String("cache", filepath.Join(os.TempDir(), "sonde-kriging"), "keeps the tables and the peers' errors")
	irsn   = flag.String("irsn", "", "a folder with irsn5d_train.csv and irsn5d_test.csv, from the R package DiceEval")
	only   = flag.String("only", "", "a regular expression for the names of the tables to use")
)

func main() {
	flag.Parse()
	bench.Check(os.MkdirAll(*folder, 0o755))
	fmt.Printf("On the %s path, with %d threads\n\n", simd.Path(), runtime.GOMAXPROCS(0))
	bench.Parts(*parts, map[string]func(){"accuracy": accuracy, "coverage": coverage, "speed": speed, "large": large, "sensitivity": sensitivity})
}

func wanted(all ...problem) []problem {
	return slices.DeleteFunc(slices.Clone(all), func(p problem) bool { return !regexp.MustCompile(*only).MatchString(p.String()) })
}

func fit(x [][]float64, y []float64, options kriging.Options) *kriging.Model {
	return bench.Must(kriging.Fit(context.Background(), x, y, options))
}

// judge returns the root mean squared error over the deviation of the outputs, and the share of them in the 95% intervals.
func judge(model *kriging.Model, x [][]float64, y []float64) (relativeError, coverage float64) {
	mean, variance := model.PredictRuns(x)
	var squares, inside float64
	for i, truth := range y {
		squares += (mean[i] - truth) * (mean[i] - truth)
		if math.Abs(mean[i]-truth) <= 1.96*math.Sqrt(variance[i]) {
			inside++
		}
	}
	n := float64(len(y))
	return math.Sqrt(squares/n) / stat.PopStdDev(y, nil), inside / n
}

// fastest returns the least seconds of some calls.
func fastest(calls int, work func()) float64 {
	least := math.Inf(1)
	for range calls {
		start := time.Now()
		work()
		least = min(least, time.Since(start).Seconds())
	}
	return least
}
