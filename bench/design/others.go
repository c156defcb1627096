//go:build unix

package main

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/design"
)

func spreadings() {
	worst := math.Inf(1)
	for _, row := range readRows(*square, "n", "min_dist") {
		points, c := run(design.Maximin, design.Request{N: int(row[0]), Dim: 2})
		ratio := bench.Separation(points) / row[1]
		worst = min(worst, ratio)
		fmt.Printf("%2d points: %.5f of the best in %v\n", len(points), ratio, c)
	}
	fmt.Printf("worst %.5f\n", worst)
}

// coverings measures the covering radius on a grid, and not by the search that the designs use.
func coverings() {
	const cells = 2000
	for _, known := range [][2]float64{{2, 0.559017}, {3, 0.503891}, {4, 0.353553}, {5, 0.326161}, {7, 0.274292}} {
		points, c := run(design.Minimax, design.Request{N: int(known[0]), Dim: 2})
		farthest := 0.0
		for i := range (cells + 1) * (cells + 1) {
			x, y, nearest := float64(i%(cells+1))/cells, float64(i/(cells+1))/cells, math.Inf(1)
			for _, p := range points {
				nearest = min(nearest, (p[0]-x)*(p[0]-x)+(p[1]-y)*(p[1]-y))
			}
			farthest = max(farthest, nearest)
		}
		fmt.Printf("%d points: %.4f of the least radius in %v\n", len(points), math.Sqrt(farthest)/known[1], c)
	}
}

func variances() {
	modelFree := []design.Method{design.Random, design.LHS, design.Sobol, design.Halton, design.MaximinLHS, design.MaxPro, design.Maximin, design.Minimax}
	for _, size := range [][2]int{{12, 2}, {25, 3}, {40, 6}, {80, 10}} {
		request := design.Request{N: size[0], Dim: size[1]}
		score := func(method design.Method) (design.Scores, cost) {
			points, c := run(method, request)
			return bench.Must(design.Score(context.Background(), points, request)).Design, c
		}
		mean, largest := math.Inf(1), math.Inf(1)
		for _, method := range modelFree {
			s, _ := score(method)
			mean, largest = min(mean, s.MeanVariance), min(largest, s.LargestVariance)
		}
		imse, imseCost := score(design.IMSE)
		mmse, mmseCost := score(design.MMSE)
		fmt.Printf("%d × %d: imse %.4g against %.4g in %v; mmse %.4g against %.4g in %v\n",
			size[0], size[1], imse.MeanVariance, mean, imseCost, mmse.LargestVariance, largest, mmseCost)
	}
}

func dOptimal() {
	for _, size := range [][2]int{{3, 1}, {6, 2}, {30, 5}, {100, 10}} {
		request := design.Request{N: size[0], Dim: size[1], Seed: *seed}
		model := bench.Must(design.Polynomial(2, request))
		var weighted, exact design.Optimum
		weightsCost := measure(func() { weighted = bench.Must(design.DOptimalWeights(context.Background(), model, request)) })
		exactCost := measure(func() { exact = bench.Must(design.DOptimal(context.Background(), model, request)) })
		fmt.Printf("quadratic in %d: weights det %.9g, bound %.7f in %v; %d points, bound %.4f in %v\n",
			size[1], math.Exp(weighted.LogDet), weighted.Efficiency, weightsCost, size[0], exact.Efficiency, exactCost)
	}
}

func medianSeconds(work func()) float64 {
	seconds := make([]float64, 7)
	for i := range seconds {
		runtime.GC()
		seconds[i] = measure(work).wall
	}
	slices.Sort(seconds)
	return seconds[3]
}

func sobol() {
	type result struct {
		Seconds float64
		Digest  string
	}
	for _, size := range [][2]int{{1 << 10, 8}, {1 << 16, 10}, {1 << 20, 10}, {1 << 16, 100}, {1 << 12, 1000}} {
		request := design.Request{N: size[0], Dim: size[1]}
		scipy := bench.Must(peer.Run[result]("py", "sobol.py", request.N, request.Dim))[0]
		rows := medianSeconds(func() { run(design.Sobol, request) })
		flat := medianSeconds(func() { bench.Check(design.FillSobol(make([]float64, request.N*request.Dim), request.Dim, *seed)) })
		points, _ := run(design.UnscrambledSobol, request)
		digest := sha256.New()
		bench.Check(binary.Write(digest, binary.LittleEndian, slices.Concat(points...)))
		fmt.Printf("%d × %d: SciPy %.3g ms; ratios: rows %.1f, flat %.1f; equal when unscrambled: %v\n",
			size[0], size[1], 1e3*scipy.Seconds, scipy.Seconds/rows, scipy.Seconds/flat,
			fmt.Sprintf("%x", digest.Sum(nil)) == scipy.Digest)
	}
}
