package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/internal/rng"
)

// memory needs GNU time. Descending is the worst order.
func memory() {
	dir := bench.Must(os.MkdirTemp("", "risk"))
	defer os.RemoveAll(dir)
	n, random, path := *rows, rng.New(1, "memory", 0), filepath.Join(dir, "y.csv")
	for _, order := range []string{"random", "descending"} {
		file := bench.Must(os.Create(path))
		w := bufio.NewWriterSize(file, 1<<20)
		for i := range n {
			y := int64(n - i)
			if order == "random" {
				y = random.Int64N(1e9)
			}
			bench.Must(w.Write(append(strconv.AppendInt(w.AvailableBuffer(), y, 10), '\n')))
		}
		bench.Check(w.Flush())
		for _, args := range [][]string{{path}, {"-"}, {"-", "--stream"}} {
			cmd := exec.Command("time", append([]string{"-f", "%M", *sonde, "risk", "--level", "0.99"}, args...)...)
			bench.Must(file.Seek(0, 0))
			cmd.Stdin = bufio.NewReader(file) // which makes it a pipe
			printed := strings.Fields(string(bench.Must(cmd.CombinedOutput())))
			fmt.Printf("%d values, %-10s %-12s %4d MB\n", n, order, filepath.Base(strings.Join(args, " ")), bench.Must(strconv.Atoi(printed[len(printed)-1]))*1024/1_000_000)
		}
		bench.Check(file.Close())
	}
}
