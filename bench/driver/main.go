// Command driver measures what the sonde program costs beside the simulator that it runs.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

var (
	only    = flag.String("only", "quick,large,circuit", "the measurements to make, of these and workers, slurm and choices")
	program = flag.String("sonde", "", "the program to measure (default: build it)")
	repeats = flag.Int("repeats", 3, "how often each timing is made")
	draws   = flag.Int("draws", 20000, "the size of the circuit's plain sample, or 0 for none")
)

func main() {
	flag.Parse()
	root := must(os.MkdirTemp("", "sonde-bench"))
	defer os.RemoveAll(root)
	if *program == "" {
		*program = filepath.Join(root, "sonde")
		measure(exec.Command("go", "build", "-o", *program, "./cmd/sonde"))
	}
	*program = must(filepath.Abs(*program))
	for name := range strings.SplitSeq(*only, ",") {
		part := map[string]func(folder){"quick": quick, "large": large, "circuit": circuit, "workers": workers, "slurm": slurm, "choices": choices}[name]
		if part == nil {
			log.Printf("no measurement is named %q", name)
			continue
		}
		part(folder(root).sub(name))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

type folder string

func (f folder) sub(name string) folder {
	path := filepath.Join(string(f), name)
	check(os.Mkdir(path, 0o777))
	return folder(path)
}

func (f folder) write(name, text string) {
	check(os.WriteFile(filepath.Join(string(f), name), []byte(text), 0o777))
}

// edit replaces text in the folder's study file.
func (f folder) edit(oldAndNew ...string) {
	f.write("study.toml", strings.NewReplacer(oldAndNew...).Replace(string(must(os.ReadFile(filepath.Join(string(f), "study.toml"))))))
}

func (f folder) sonde(args ...string) *exec.Cmd {
	cmd := exec.Command(*program, args...)
	cmd.Dir = string(f)
	return cmd
}

// measure runs a command, and returns its seconds and what it printed.
func measure(cmd *exec.Cmd) (seconds float64, printed string) {
	var out, problems strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &problems
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Panicf("%v: %v\n%s", cmd, err, &problems)
	}
	return time.Since(start).Seconds(), out.String()
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// report prints the median time of a command.
func report(what string, command func(repeat int) *exec.Cmd) {
	times := make([]float64, *repeats)
	for i := range times {
		times[i], _ = measure(command(i))
	}
	fmt.Printf("  %-52s %.2f s\n", what, median(times))
}
