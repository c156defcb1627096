// Command driver measures what the sonde program costs beside the simulator that it runs.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"example.com/sonde/bench/internal/bench"
)

var (
	only    = flag.String("only", "quick,large,circuit", "the measurements to make, of these and workers, slurm and choices")
	program = flag.String("sonde", "", "the program to measure (default: build it)")
	repeats = flag.Int("repeats", 3, "how often each timing is made")
	runs    = flag.Int("runs", 100_000, "the size of the large study")
	draws   = flag.Int("draws", 20000, "the size of the circuit's plain sample, or 0 for none")
)

func main() {
	flag.Parse()
	root := bench.Must(os.MkdirTemp("", "sonde-bench"))
	defer os.RemoveAll(root)
	if *program == "" {
		*program = filepath.Join(root, "sonde")
		bench.Run(exec.Command("go", "build", "-o", *program, "./cmd/sonde"))
	}
	*program = bench.Must(filepath.Abs(*program))
	parts := map[string]func(){}
	for name, part := range map[string]func(folder){"quick": quick, "large": large, "circuit": circuit, "workers": workers, "slurm": slurm, "choices": choices} {
		parts[name] = func() { part(folder(root).sub(name)) }
	}
	bench.Parts(*only, parts)
}

type folder string

func (f folder) sub(name string) folder {
	path := filepath.Join(string(f), name)
	bench.Check(os.Mkdir(path, 0o777))
	return folder(path)
}

func (f folder) write(name, text string) {
	bench.Check(os.WriteFile(filepath.Join(string(f), name), []byte(text), 0o777))
}

// edit replaces text in the folder's study file.
func (f folder) edit(oldAndNew ...string) {
	f.write("study.toml", strings.NewReplacer(oldAndNew...).Replace(string(bench.Must(os.ReadFile(filepath.Join(string(f), "study.toml"))))))
}

func (f folder) sonde(args ...string) *exec.Cmd {
	cmd := exec.Command(*program, args...)
	cmd.Dir = string(f)
	return cmd
}

// report prints the median time of a command.
func report(what string, command func(repeat int) *exec.Cmd) {
	times := make([]float64, *repeats)
	for i := range times {
		times[i], _ = bench.Run(command(i))
	}
	fmt.Printf("  %-52s %.2f s\n", what, bench.Median(times))
}
