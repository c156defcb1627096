//go:build unix

// Command design measures the designs against published records and the peers.
//
//	go run ./bench/design [flags] [records|peers|large|square|cover|variance|d-optimal|sobol]...
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"syscall"
	"time"

	"gonum.org/v1/gonum/floats"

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
	parts := map[string]func(){
		"records": hypercubeRecords, "peers": hypercubePeers, "large": largeHypercubes, "square": spreadings,
		"cover": coverings, "variance": variances, "d-optimal": dOptimal, "sobol": sobol,
	}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"records", "peers", "large", "square", "cover", "variance", "d-optimal", "sobol"}
	}
	for _, name := range names {
		if parts[name] == nil {
			log.Fatalf("no part is named %q", name)
		}
		fmt.Printf("\n== %s\n", name)
		parts[name]()
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

// cost is in seconds. The CPU time is that of all threads.
type cost struct{ wall, cpu float64 }

func (c cost) String() string { return fmt.Sprintf("%.3g s (CPU %.3g s)", c.wall, c.cpu) }

func cpuSeconds() float64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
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
	c = measure(func() { points = must(method(context.Background(), request)) })
	return points, c
}

func smallestDistance(points [][]float64) float64 {
	least := math.Inf(1)
	for i, a := range points {
		for _, b := range points[:i] {
			least = min(least, floats.Distance(a, b, 2))
		}
	}
	return least
}

// readRows returns nothing, and says so, if no path is given.
func readRows(path string, names ...string) [][]float64 {
	if path == "" {
		fmt.Println("skipped: its flag names no table")
		return nil
	}
	reader := must(table.Open(path, table.Options{}))
	defer reader.Close()
	return must(reader.ReadAll(context.Background(), table.Selection{Numbers: must(reader.Columns(names))})).Points(0, len(names))
}
