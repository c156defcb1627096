package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"example.com/sonde/bench/internal/bench"

	"example.com/sonde/bench/internal/peer"
)

const (
	// trivial is an analysis driver that answers with the first word of its parameters.
	trivial    = "#!/bin/sh\nread -r first _ <\"$1\"\necho \"$first\" >\"$2\"\n"
	quickStudy = `budget = 2000
parallel = 2
inputs = { a = { min = 0, max = 1 }, b = { min = 0, max = 1 } }
simulator = { protocol = "dakota", command = "{{study_dir}}/sim.sh" }
outputs = { y = {} }
goal = { type = "sample", level = 0.99 }
`
)

// quick runs one script 2,000 times, two at a time, by turns with Dakota and with xargs, which records nothing.
func quick(root folder) {
	var ours, theirs, bare []float64
	for i := range *repeats {
		f := root.sub(fmt.Sprint(i))
		f.write("sim.sh", trivial)
		f.write("study.toml", quickStudy)
		xargs := exec.Command("sh", "-c", "seq 2000 | xargs -P2 -n1 ./sim.sh study.toml")
		xargs.Dir = string(f)
		floor, _ := bench.Run(xargs)
		dakota, _ := bench.Run(bench.Must(peer.Dakota(string(f), "./sim.sh", 2000, 2)))
		sonde, _ := bench.Run(f.sonde("run", "study.toml"))
		ours, theirs, bare = append(ours, sonde), append(theirs, dakota), append(bare, floor)
	}
	fmt.Printf("2,000 runs of a trivial script, two at a time; the least times\n  Sonde %.2f s, Dakota %.2f s, xargs %.2f s, ratio to Dakota %.2f (Sonde %.2f, Dakota %.2f)\n",
		slices.Min(ours), slices.Min(theirs), slices.Min(bare), slices.Min(ours)/slices.Min(theirs), ours, theirs)
}

// large makes and reopens a study of the flood example, under a goal that samples and one that fits a model.
func large(f folder) {
	command := func(args ...string) func(int) *exec.Cmd { return func(int) *exec.Cmd { return f.sonde(args...) } }
	bench.Run(f.sonde("init"))
	f.edit(`"quantile"`, `"sample"`, "budget = 60", fmt.Sprint("budget = ", *runs))
	fmt.Printf("A study of %d runs, with 9 inputs and 2 outputs\n", *runs)
	report("sample goal: making the runs, of formulas", func(i int) *exec.Cmd { return f.sonde("run", ".", "--dir", fmt.Sprint("state", i)) })
	bench.Run(f.sonde("run", "."))
	report("sample goal: status", command("status", "."))
	report("sample goal: resuming, one more run and the answer", func(i int) *exec.Cmd { return f.sonde("run", ".", "--budget", fmt.Sprint(*runs+1+i)) })
	report("export", func(int) *exec.Cmd {
		cmd := f.sonde("export", ".")
		cmd.Stdout = io.Discard
		return cmd
	})
	if *runs > 100_000 {
		return
	}
	f.edit(`"sample"`, `"quantile"`)
	first, _ := bench.Run(f.sonde("run", "."))
	fmt.Printf("  %-52s %.2f s\n", "quantile goal: the first answer", first)
	report("quantile goal: status", command("status", "."))
	report("quantile goal: resuming", command("run", "."))
}

// circuit kills the circuit example halfway, resumes it, and compares it with a plain sample.
func circuit(f folder) {
	bench.Run(f.sonde("init", "--example", "circuit"))
	driver := f.sonde("run", ".")
	bench.Check(driver.Start())
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if _, err := os.Stat(filepath.Join(string(f), "study.sonde", "runs", "000031", "stdout.txt")); err == nil {
			break
		}
	}
	bench.Check(driver.Process.Kill())
	_ = driver.Wait() // It was killed.
	_, version := bench.Run(f.sonde("version"))
	_, killed := bench.Run(f.sonde("status", "."))
	_, resumed := bench.Run(f.sonde("run", "."))
	folders := bench.Must(os.ReadDir(filepath.Join(string(f), "study.sonde", "runs")))
	fmt.Printf("%sThe circuit, after kill -9:\n%s\nResumed, with %d jobs in all:\n%s", version, killed, len(folders), resumed)
	if *draws > 0 {
		f.edit(`"quantile"`, `"sample"`)
		_, sample := bench.Run(f.sonde("run", ".", "--dir", "sample", "--parallel", "2", "--budget", fmt.Sprint(*draws)))
		fmt.Printf("\nA plain sample:\n%s", sample)
	}
}
