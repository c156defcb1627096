//go:build unix

package main

import (
	"fmt"
	"math"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/design"
)

// hypercube returns the smallest squared distance on the integer grid, the scale of the records.
func hypercube(request design.Request) (float64, cost) {
	points, c := run(design.MaximinLHS, request)
	return math.Round(math.Pow(float64(request.N)*bench.Separation(points), 2)), c
}

func hypercubeRecords() {
	rows := readRows(*records, "n", "d", "min_sq_dist")
	mean, worst, slowest, matched, chased := 0.0, math.Inf(1), 0.0, 0, 0
	for _, row := range rows {
		request, record := design.Request{N: int(row[0]), Dim: int(row[1]), Effort: 1}, row[2]
		found, c := hypercube(request)
		fmt.Printf("%3d × %-2d record %5.0f, found %5.0f (%.3f) in %v", request.N, request.Dim, record, found, found/record, c)
		mean, worst, slowest = mean+found/record/float64(len(rows)), min(worst, found/record), max(slowest, c.cpu)
		if found >= record {
			matched++
		}
		// Each further search has twice the effort of the last.
		for spent := c.cpu; found < record && spent+2*c.cpu < *chase; spent += c.cpu {
			request.Effort *= 2
			if found, c = hypercube(request); found >= record {
				chased++
			}
			fmt.Printf("; %.0f at effort %v", found, request.Effort)
		}
		fmt.Println()
	}
	fmt.Printf("mean %.4f, worst %.4f, most CPU %.2f s; %d of %d matched or beaten, and %d more with effort\n", mean, worst, slowest, matched, len(rows), chased)
}

type peerHypercube struct {
	Peer          string
	Seconds, Sep2 float64
}

func hypercubePeers() {
	for _, size := range [][2]int{{20, 2}, {64, 3}, {50, 5}, {37, 7}, {100, 10}, {500, 8}} {
		request := design.Request{N: size[0], Dim: size[1]}
		found, c := hypercube(request)
		fmt.Printf("%d × %d\n  sonde %.0f in %v\n", request.N, request.Dim, found, c)
		names := "openturns,smt"
		var results []peerHypercube
		// The slow searches take minutes at the largest size.
		if request.N <= 100 {
			names += ",openturns_long"
			results = bench.Must(peer.Run[peerHypercube]("r", "maximin.R", request.N, request.Dim))
		}
		for _, result := range append(results, bench.Must(peer.Run[peerHypercube]("py", "maximin.py", names, request.N, request.Dim))...) {
			fmt.Printf("  %s %.0f in CPU %.3g s\n", result.Peer, result.Sep2, result.Seconds)
			if result.Peer == "openturns_long" {
				race(request, result)
			}
		}
	}
}

// race finds the least effort at which each of five seeds does as well as a peer.
func race(request design.Request, rival peerHypercube) {
	const seeds = 5
	for request.Effort = 0.0005; request.Effort < 10; request.Effort *= 1.5 {
		worst, cpu := math.Inf(1), 0.0
		for request.Seed = range seeds {
			found, c := hypercube(request)
			worst, cpu = min(worst, found), cpu+c.cpu/seeds
		}
		if worst >= rival.Sep2 {
			fmt.Printf("  sonde at least %.0f at effort %.2g in CPU %.3g s: 1/%.0f of that time\n", worst, request.Effort, cpu, rival.Seconds/cpu)
			return
		}
	}
	fmt.Println("  sonde does not reach that")
}

func largeHypercubes() {
	for _, size := range [][2]int{{1000, 10}, {10_000, 20}} {
		request := design.Request{N: size[0], Dim: size[1]}
		points, c := run(design.MaximinLHS, request)
		plain, _ := run(design.LHS, request)
		fmt.Printf("%d × %d: smallest distance %.4f in %v; a plain hypercube has %.4f\n", size[0], size[1], bench.Separation(points), c, bench.Separation(plain))
	}
}
