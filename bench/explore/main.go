// Command explore measures the goals explore, diversity and calibrate:
//
//	go run ./bench/explore [-seeds 20] [-studies 1000] [explore] [criteria] [stopping] [diversity] [calibrate]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/parallel"
)

var (
	seeds   = flag.Int("seeds", 20, "the number of seeds")
	studies = flag.Int("studies", 1000, "the number of noisy studies for the coverage of intervals")
	only    = flag.String("only", "", "a regular expression for the names of the problems")

	ctx = context.Background()
)

func main() {
	flag.Parse()
	parts := map[string]func(*tabwriter.Writer){"explore": exploring, "criteria": criteria, "stopping": stopping, "diversity": diversifying, "calibrate": calibrating}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"explore", "criteria", "stopping", "diversity", "calibrate"}
	}
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("no part is named %q", name)
		}
		w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		parts[name](w)
		fmt.Fprintln(w)
		w.Flush()
	}
}

func wanted(name string) bool { return must(regexp.MatchString(*only, name)) }

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// overSeeds returns a column for each number that a trial gives, with a row for each of the seeds 1 to n.
func overSeeds(n int, trial func(seed uint64) []float64) [][]float64 {
	rows := make([][]float64, n)
	parallel.For(n, func(i int) { rows[i] = trial(uint64(i + 1)) })
	columns := make([][]float64, len(rows[0]))
	for _, row := range rows {
		for k, value := range row {
			columns[k] = append(columns[k], value)
		}
	}
	return columns
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return stat.Mean(sorted[(len(sorted)-1)/2:len(sorted)/2+1], nil)
}

func count(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
