// Conditional measures the estimators of conditional quantiles beside their baselines.
//
//	go run ./bench/conditional accuracy   error and coverage on models with known quantiles
//	go run ./bench/conditional real FILE… cross-validated pinball loss on tables
//	go run ./bench/conditional speed      time and memory of the command
//	go run ./bench/conditional recursion  the Robbins–Monro experiment and its figures
package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/internal/table"
)

var (
	runs    = flag.Int("runs", 10_000, "runs of each model")
	seeds   = flag.Int("seeds", 3, "data sets of each model")
	level   = flag.Float64("level", 0.95, "the quantile's level")
	only    = flag.String("only", "", "a regular expression for the models or their groups")
	method  = flag.String("method", "auto", "Sonde's method")
	peers   = flag.Int("peers", 1<<30, "on how many of the data sets the baselines run")
	verbose = flag.Bool("v", false, "print a line for each data set")
	cache   = flag.String("cache", "", "a folder that keeps the baselines' errors between calls")
	binary  = flag.String("sonde", "sonde", "the program that speed times")
	output  = flag.String("figures", "docs/benchmarks", "the folder for the recursion's figures")
)

func main() {
	flag.Parse()
	bench.Parts(flag.Arg(0), map[string]func(){"accuracy": accuracy, "real": realTables, "speed": speed, "recursion": recursion})
}

// csv returns the table of the points x, followed by further columns.
func csv(x [][]float64, columns ...[]float64) []byte {
	var names []string
	for j := range len(x[0]) + len(columns) {
		names = append(names, fmt.Sprint("c", j+1))
	}
	var text bytes.Buffer
	w := table.NewWriter(&text, names)
	for i, point := range x {
		w.Number(point...)
		for _, column := range columns {
			w.Number(column[i])
		}
		bench.Check(w.EndRow())
	}
	bench.Check(w.Flush())
	return text.Bytes()
}

// withFiles writes tables to a temporary folder for the length of a call.
func withFiles(tables [][]byte, use func(paths []string)) {
	dir := bench.Must(os.MkdirTemp("", "conditional"))
	defer os.RemoveAll(dir)
	var paths []string
	for i, text := range tables {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".csv")))
		bench.Check(os.WriteFile(paths[i], text, 0o666))
	}
	use(paths)
}

type baseline struct{ Error float64 }

// baselines returns the results of nearest neighbours and of gradient boosting.
func baselines(mode string, level float64, tables ...[]byte) (results []baseline) {
	kept := filepath.Join(*cache, fmt.Sprintf("%s-%v-%x.json", mode, level, sha256.Sum256(slices.Concat(tables...))))
	if text, err := os.ReadFile(kept); *cache != "" && err == nil {
		bench.Check(json.Unmarshal(text, &results))
		return results
	}
	withFiles(tables, func(paths []string) {
		arguments := []any{mode, level}
		for _, path := range paths {
			arguments = append(arguments, path)
		}
		results = bench.Must(peer.Run[baseline]("py", "conditional.py", arguments...))
	})
	if *cache != "" {
		bench.Check(os.WriteFile(kept, bench.Must(json.Marshal(results)), 0o666))
	}
	return results
}
