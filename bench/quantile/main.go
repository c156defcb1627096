// Command quantile measures the tail goals on problems with known answers, beside their baselines.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/study"
)

var (
	seeds = flag.Int("seeds", 20, "studies for each problem")
	first = flag.Int("first", 0, "the first seed")
	only  = flag.String("only", "", "keep to the problems whose name and level start with this, as in \"hartmann4 0.05\"")
	alone = flag.Bool("alone", false, "leave out the baselines")
)

var tables = map[string]func(){
	"headline": headlineTable, "variance": func() { criterionTable("variance") }, "probability": func() { criterionTable("probability") },
	"simulation": simulationTable, "others": othersTable, "awkward": awkwardTable, "superquantile": superquantileTable, "batches": batchTable,
	"reliability": reliabilityTable, "runs": runsTable, "choice": choiceTable, "truth": truthTable,
}

func main() {
	flag.Parse()
	bench.Parts(cmp.Or(strings.Join(flag.Args(), ","), "headline"), tables)
}

func (p problem) String() string { return fmt.Sprint(p.name, " ", p.level) }

func chosen(problems ...[]problem) []problem {
	return slices.DeleteFunc(slices.Concat(problems...), func(p problem) bool { return !strings.HasPrefix(p.String(), *only) })
}

// A trial is one question, to be answered once for each seed.
type trial struct {
	model
	goal                   study.Goal
	initial, budget, batch int
	// Errors are in percent of unit.
	truth, unit float64
}

// play runs one study with a batch of runs under way. They end in order, and each frees a slot for a new one.
func (t trial) play(seed int) *study.Study {
	s := bench.Must(study.New(study.Config{Space: t.inputs, Goal: t.goal, Budget: t.budget, Initial: t.initial, Seed: uint64(seed)}))
	for pending := bench.Must(s.Ask(context.Background(), max(t.batch, 1))); len(pending) > 0; {
		bench.Check(s.Tell(pending[0].ID, []float64{t.f(pending[0].Inputs)}))
		pending = append(pending[1:], bench.Must(s.Ask(context.Background(), 1))...)
	}
	return s
}

// A tally holds what studies gave. otherErrors are those of the second estimator.
type tally struct {
	errors, otherErrors, halfWidths []float64
	covered                         int
	seconds                         float64
}

func (t trial) run() tally {
	return tallyOf(t.truth, t.unit, func(seed int) study.Answer { return bench.Must(t.play(seed).Assess(context.Background())) })
}

// tallyOf solves a study for each seed. Errors are in percent of unit.
func tallyOf(truth, unit float64, solve func(seed int) study.Answer) (all tally) {
	start := time.Now()
	for seed := range *seeds {
		e, percent := solve(*first + seed).Results[0], 100/unit
		one := tally{
			errors: []float64{percent * math.Abs(e.Value-truth)}, otherErrors: []float64{percent * math.Abs(e.Alternative.Value-truth)},
			halfWidths: []float64{percent * (e.High - e.Low) / 2},
		}
		if e.Low <= truth && truth <= e.High {
			one.covered = 1
		}
		all.add(one)
	}
	all.seconds = time.Since(start).Seconds()
	return all
}

func (t *tally) add(other tally) {
	t.errors, t.otherErrors = append(t.errors, other.errors...), append(t.otherErrors, other.otherErrors...)
	t.halfWidths, t.covered, t.seconds = append(t.halfWidths, other.halfWidths...), t.covered+other.covered, t.seconds+other.seconds
}

const tallyHeader = "Median error | Worst | Kriging mean's | Half-width | Covered | Seconds"

func (t tally) String() string {
	return fmt.Sprintf("%.2g | %.2g | %.2g | %.2g | %d/%d | %.2f", bench.Median(t.errors), slices.Max(t.errors), bench.Median(t.otherErrors),
		bench.Median(t.halfWidths), t.covered, len(t.errors), t.seconds/float64(len(t.errors)))
}

func header(columns ...string) {
	line := strings.Join(columns, " | ")
	fmt.Printf("\n| %s |\n|%s\n", line, strings.Repeat(" --- |", strings.Count(line, "|")+1))
}
