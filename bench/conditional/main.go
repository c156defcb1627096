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
	"log"
	"os"
	"path/filepath"
	"runtime/pprof"
	"slices"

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
	profile = flag.String("cpuprofile", "", "write a CPU profile to this file")
	cache   = flag.String("cache", "", "a folder that keeps the baselines' errors between calls")
	binary  = flag.String("sonde", "sonde", "the program that speed times")
	output  = flag.String("figures", "docs/benchmarks", "the folder for the recursion's figures")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	parts := map[string]func() error{"accuracy": accuracy, "real": realTables, "speed": speed, "recursion": recursion}
	part, ok := parts[flag.Arg(0)]
	if !ok {
		log.Fatal("usage: conditional [FLAGS] accuracy | real FILE... | speed | recursion")
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			log.Fatal(err)
		}
		_ = pprof.StartCPUProfile(file) // no other profile runs
	}
	err := part()
	if pprof.StopCPUProfile(); err != nil {
		log.Fatal(err)
	}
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
		_ = w.EndRow() // a buffer takes everything
	}
	_ = w.Flush()
	return text.Bytes()
}

// withFiles writes tables to a temporary folder for the length of a call.
func withFiles(tables [][]byte, use func(paths []string) error) error {
	dir, err := os.MkdirTemp("", "conditional")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var paths []string
	for i, text := range tables {
		paths = append(paths, filepath.Join(dir, fmt.Sprint(i, ".csv")))
		if err := os.WriteFile(paths[i], text, 0o666); err != nil {
			return err
		}
	}
	return use(paths)
}

type baseline struct{ Error, Seconds float64 }

// baselines returns the results of nearest neighbours and of gradient boosting.
func baselines(mode string, level float64, tables ...[]byte) (results []baseline, err error) {
	kept := filepath.Join(*cache, fmt.Sprintf("%s-%v-%x.json", mode, level, sha256.Sum256(slices.Concat(tables...))))
	caching := *cache != "" && mode != "time"
	if text, err := os.ReadFile(kept); caching && err == nil {
		err = json.Unmarshal(text, &results)
		return results, err
	}
	err = withFiles(tables, func(paths []string) (err error) {
		arguments := []any{mode, level}
		for _, path := range paths {
			arguments = append(arguments, path)
		}
		results, err = peer.Run[baseline]("py", "conditional.py", arguments...)
		return err
	})
	if err != nil || !caching {
		return results, err
	}
	text, _ := json.Marshal(results)
	return results, os.WriteFile(kept, text, 0o666)
}
