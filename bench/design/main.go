//go:build unix

// Command design measures the designs against published records and the peers.
//
//	go run ./bench/design [flags] [records|peers|large|square|cover|variance|d-optimal|sobol]...
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"strings"
	"syscall"
	"time"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/design"
	"example.com/sonde/internal/table"
)

var (
	records = flag.String("records", "", "a table of maximin Latin hypercubes: d, n, min_sq_dist")
	square  = flag.String("square", "", "a table of the best spreadings in the unit square: n, min_dist")
	chase   = flag.Float64("chase", 0, "the CPU seconds to spend on each record that the default misses")
	seed    = flag.Uint64("seed", 1, "the seed")
)

func main() {
	flag.Parse()
	bench.Parts(cmp.Or(strings.Join(flag.Args(), ","), "records,peers,large,square,cover,variance,d-optimal,sobol"), map[string]func(){
		"records": hypercubeRecords, "peers": hypercubePeers, "large": largeHypercubes, "square": spreadings,
		"cover": coverings, "variance": variances, "d-optimal": dOptimal, "sobol": sobol,
	})
}

// cost is in seconds. The CPU time is that of all threads.
type cost struct{ wall, cpu float64 }

func (c cost) String() string { return fmt.Sprintf("%.3g s (CPU %.3g s)", c.wall, c.cpu) }

func cpuSeconds() float64 {
	var usage syscall.Rusage
	bench.Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}

func measure(work func()) cost {
	start, cpu := time.Now(), cpuSeconds()
	work()
	return cost{time.Since(start).Seconds(), cpuSeconds() - cpu}
}

// run makes a design. The request's seed is added to that of the benchmark.
func run(method design.Method, request design.Request) (points [][]float64, c cost) {
	request.Seed += *seed
	c = measure(func() { points = bench.Must(method(context.Background(), request)) })
	return points, c
}

// readRows returns nothing, and says so, if no path is given.
func readRows(path string, names ...string) [][]float64 {
	if path == "" {
		fmt.Println("skipped: its flag names no table")
		return nil
	}
	reader := bench.Must(table.Open(path, table.Options{}))
	defer reader.Close()
	return bench.Must(reader.ReadAll(context.Background(), table.Selection{Numbers: bench.Must(reader.Columns(names))})).Points(0, len(names))
}
