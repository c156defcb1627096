// Command optimise measures the goals minimize and pareto beside BoTorch, Optuna and Dakota.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/study"
)

// A record is one study of one tool. Step is in seconds. Failed runs have no outputs.
type record struct {
	Tool, Problem string
	Step          float64
	Outputs       [][]float64
}

var (
	only    = flag.String("only", "", "a regular expression for the problems to run; the last is cantilever")
	seeds   = flag.Int("seeds", 20, "the number of Sonde's seeds")
	optuna  = flag.Int("optuna", 20, "the number of Optuna's seeds")
	botorch = flag.Int("botorch", 20, "the number of BoTorch's seeds")
	dakota  = flag.Bool("dakota", true, "run Dakota on the cantilever")
	saved   = flag.String("saved", "", "a file of lines that bench/peers/optimise.py printed, to use in place of running it")
)

func main() {
	flag.Parse()
	// The peers are timed on one thread too.
	runtime.GOMAXPROCS(1)
	wanted, table := regexp.MustCompile(*only), tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "problem\ttool\tseeds\tmedian regret\tworst\tfailed runs\tms a step")
	for _, p := range problems {
		if !wanted.MatchString(p.name) {
			continue
		}
		records := p.peers()
		for seed := range *seeds {
			records = append(records, p.solve(seed))
		}
		for _, tool := range []string{"sonde", "optuna", "botorch"} {
			var regrets, failed, steps []float64
			for _, r := range records {
				if r.Tool == tool && r.Problem == p.name {
					regrets, failed, steps = append(regrets, p.regret(r.Outputs)), append(failed, float64(p.budget-len(r.Outputs))), append(steps, 1e3*r.Step)
				}
			}
			if regrets != nil {
				fmt.Fprintf(table, "%s\t%s\t%d\t%.3g\t%.3g\t%v\t%.3g\n", p.name, tool, len(regrets), bench.Median(regrets), slices.Max(regrets), bench.Median(failed), bench.Median(steps))
			}
		}
	}
	if bench.Check(table.Flush()); wanted.MatchString("cantilever") {
		beam()
	}
}

func (p problem) solve(seed int) record {
	r, config, start := record{Tool: "sonde", Problem: p.name}, p.config(seed), time.Now()
	bench.Must(study.Solve(context.Background(), config, func(_ context.Context, run study.Run) ([]float64, error) {
		y := p.f(p.shifted(run.Inputs, seed))
		if y == nil {
			return nil, errors.New("beyond the edge")
		}
		r.Outputs = append(r.Outputs, y)
		return y, nil
	}))
	r.Step = time.Since(start).Seconds() / float64(p.budget-study.DefaultInitial(config.Space, p.budget))
	return r
}

func (p problem) peers() (records []record) {
	if *saved != "" {
		for line := range bytes.Lines(bench.Must(os.ReadFile(*saved))) {
			records = append(records, record{})
			bench.Check(json.Unmarshal(line, &records[len(records)-1]))
		}
		return records
	}
	for tool, count := range map[string]int{"optuna": *optuna, "botorch": *botorch} {
		if count > 0 && !p.fails {
			records = append(records, bench.Must(peer.Run[record]("bo", "optimise.py", tool, p.name, 0, count))...)
		}
	}
	return records
}
