// Command explore measures the goals explore, diversity and calibrate.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"regexp"
	"text/tabwriter"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

var (
	parts   = flag.String("parts", "explore,criteria,stopping,diversity,calibrate", "the parts to run")
	seeds   = flag.Int("seeds", 20, "the number of seeds")
	studies = flag.Int("studies", 1000, "the number of noisy studies for the coverage of intervals")
	only    = flag.String("only", "", "a regular expression for the names of the problems")

	ctx = context.Background()
)

func main() {
	flag.Parse()
	table := func(part func(*tabwriter.Writer)) func() {
		return func() {
			w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
			part(w)
			fmt.Fprintln(w)
			bench.Check(w.Flush())
		}
	}
	bench.Parts(*parts, map[string]func(){
		"explore": table(exploring), "criteria": table(criteria), "stopping": table(stopping), "diversity": table(diversifying), "calibrate": table(calibrating),
	})
}

func wanted(name string) bool { return bench.Must(regexp.MatchString(*only, name)) }

// overSeeds returns a column for each number that a trial gives, with a row for each of the seeds 1 to n.
func overSeeds(n int, trial func(seed uint64) []float64) [][]float64 {
	rows := make([][]float64, n)
	parallel.For(n, func(i int) { rows[i] = trial(uint64(i + 1)) })
	return num.Transpose(rows)
}

func count(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
