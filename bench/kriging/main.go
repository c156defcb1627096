// Command kriging measures package kriging beside its peers, and prints Markdown tables.
//
//	go run ./bench/kriging [flags] accuracy|coverage|speed|cholesky|large|sensitivity...
package main

import (
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/simd"
	"example.com/sonde/kriging"
)

var (
	folder = flag.String("cache", filepath.Join(os.TempDir(), "sonde-kriging"), "keeps the tables and the peers' errors")
	irsn   = flag.String("irsn", "", "a folder with irsn5d_train.csv and irsn5d_test.csv, from the R package DiceEval")
	only   = flag.String("only", "", "a regular expression for the names of the tables to use")
)

func main() {
	flag.Parse()
	parts := map[string]func() error{"accuracy": accuracy, "coverage": coverage, "speed": speed, "cholesky": cholesky, "large": large, "sensitivity": sensitivity}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"accuracy", "coverage", "speed", "cholesky", "large", "sensitivity"}
	}
	if err := os.MkdirAll(*folder, 0o755); err != nil {
		log.Fatal(err)
	}
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("unknown part %q", name)
		}
		fmt.Printf("\n## %s, on the %s path\n\n", name, simd.Path())
		if err := parts[name](); err != nil {
			log.Fatal(err)
		}
	}
}

func wanted(name string) bool { return regexp.MustCompile(*only).MatchString(name) }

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
