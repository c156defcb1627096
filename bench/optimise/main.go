// Command optimise measures the goals minimize and pareto beside BoTorch, Optuna and Dakota.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"text/tabwriter"
	"time"

	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/study"
)

// A record is one study of one tool. Step is in seconds.
type record struct {
	Tool, Problem string
	Step          float64
	Outputs       [][]float64
}

var (
	only    = flag.String("only", "", "a regular expression for the problems to run; the last is cantilever")
	first   = flag.Int("first", 0, "the first seed")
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
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "problem\ttool\tseeds\tmedian regret\tworst\tms a step")
	for _, p := range problems {
		if !wanted.MatchString(p.name) {
			continue
		}
		records, err := p.peers()
		for seed := *first; err == nil && seed < *first+*seeds; seed++ {
			var r record
			r, err = p.solve(seed)
			records = append(records, r)
		}
		if err != nil {
			return err
		}
		for _, tool := range []string{"sonde", "optuna", "botorch"} {
			var regrets, steps []float64
			for _, r := range records {
				if r.Tool == tool && r.Problem == p.name {
					regrets, steps = append(regrets, p.regret(r.Outputs)), append(steps, 1e3*r.Step)
				}
			}
			if regrets != nil {
				fmt.Fprintf(table, "%s\t%s\t%d\t%.3g\t%.3g\t%.3g\n", p.name, tool, len(regrets), median(regrets), slices.Max(regrets), median(steps))
			}
		}
	}
	if err := table.Flush(); err != nil || !wanted.MatchString("cantilever") {
		return err
	}
	return beam(*first, *seeds, *dakota)
}

func (p problem) solve(seed int) (record, error) {
	r, config, start := record{Tool: "sonde", Problem: p.name}, p.config(seed), time.Now()
	_, err := study.Solve(context.Background(), config, func(_ context.Context, run study.Run) ([]float64, error) {
		r.Outputs = append(r.Outputs, p.f(run.Inputs))
		return r.Outputs[len(r.Outputs)-1], nil
	})
	r.Step = time.Since(start).Seconds() / float64(p.budget-study.DefaultInitial(config.Space, p.budget))
	return r, err
}

func (p problem) peers() (records []record, err error) {
	if *saved != "" {
		file, err := os.Open(*saved)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		for decoder := json.NewDecoder(file); err == nil && decoder.More(); {
			records = append(records, record{})
			err = decoder.Decode(&records[len(records)-1])
		}
		return records, err
	}
	for tool, count := range map[string]int{"optuna": *optuna, "botorch": *botorch} {
		if count > 0 {
			more, err := peer.Run[record]("bo", "optimise.py", tool, p.name, *first, *first+count)
			if err != nil {
				return nil, err
			}
			records = append(records, more...)
		}
	}
	return records, nil
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
