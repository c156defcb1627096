package main

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
)

// bestOf prints the best of ten times, as the peers' script does.
func bestOf(name string, job func()) {
	best := time.Duration(math.MaxInt64)
	for range 10 {
		start := time.Now()
		job()
		best = min(best, time.Since(start))
	}
	fmt.Printf("%-32s %8.1f ms %6.2f ns a value\n", name, best.Seconds()*1e3, float64(best)/float64(*rows))
}

func speed() {
	dir := must(os.MkdirTemp("", "risk"))
	defer os.RemoveAll(dir)
	stem := filepath.Join(dir, "lognormal")
	type timing struct {
		Peer    string
		Seconds float64
	}
	for _, t := range must(peer.Run[timing]("py", "tail.py", *rows, stem)) {
		fmt.Printf("%-32s %8.1f ms\n", t.Peer, 1e3*t.Seconds)
	}
	file, values := must(os.ReadFile(stem+".npy")), make([]float64, *rows)
	must(binary.Decode(file[len(file)-8*len(values):], binary.LittleEndian, values))

	options := risk.Options{Levels: []float64{0.99}}
	bestOf("risk.Measure", func() { must(risk.Measure(values, options)) })
	bestOf("risk.Stream, one Add a value", func() {
		stream := must(risk.NewStream(options))
		for _, x := range values {
			stream.Add(x)
		}
		must(stream.Estimates())
	})
	for _, format := range []string{".csv", ".npy", ".parquet"} {
		bestOf("sonde risk from "+format, func() { check(exec.Command(*sonde, "risk", stem+format, "--level", "0.99").Run()) })
	}
}

// memory needs GNU time. The descending file is the worst order: it is read twice.
func memory() {
	dir := must(os.MkdirTemp("", "risk"))
	defer os.RemoveAll(dir)
	n, random, path := 10**rows, rng.New(1, "memory", 0), filepath.Join(dir, "y.csv")
	for _, order := range []string{"random", "descending"} {
		file := must(os.Create(path))
		w := bufio.NewWriterSize(file, 1<<20)
		for i := range n {
			y := int64(n - i)
			if order == "random" {
				y = random.Int64N(1e9)
			}
			must(w.Write(append(strconv.AppendInt(w.AvailableBuffer(), y, 10), '\n')))
		}
		check(w.Flush())
		for _, args := range [][]string{{path}, {"-"}, {"-", "--stream"}} {
			cmd := exec.Command("time", append([]string{"-f", "%M", *sonde, "risk", "--level", "0.99"}, args...)...)
			must(file.Seek(0, 0))
			cmd.Stdin = file
			printed := strings.Fields(string(must(cmd.CombinedOutput())))
			fmt.Printf("%d values, %-10s %-12s %4d MB\n", n, order, filepath.Base(strings.Join(args, " ")), must(strconv.Atoi(printed[len(printed)-1]))*1024/1_000_000)
		}
		check(file.Close())
	}
}
