package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"example.com/sonde/bench/internal/bench"

	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/slurmtest"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

const (
	pythonWorker = `import json, sys
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"run": request["run"], "outputs": {"y": request["inputs"]["a"]}}), flush=True)
`
	shellWorker = `while IFS=' ,' read -r _ run _ _ _ _ a _; do echo "{\"run\": $run, \"outputs\": {\"y\": $a}}"; done`
)

// workers makes the runs of quick through two workers, by turns with Dakota.
func workers(root folder) {
	var python, shell, theirs []float64
	for i := range *repeats {
		f := root.sub(fmt.Sprint(i))
		through := func(interpreter, script string) float64 {
			f.write("worker", script)
			f.write("study.toml", quickStudy)
			f.edit(`"dakota"`, `"worker"`, "{{study_dir}}/sim.sh", interpreter+" {{study_dir}}/worker")
			seconds, printed := bench.Run(f.sonde("run", ".", "--dir", filepath.Base(interpreter)))
			expect(printed, "2000 done")
			return seconds
		}
		f.write("sim.sh", trivial)
		dakota, _ := bench.Run(bench.Must(peer.Dakota(string(f), "./sim.sh", 2000, 2)))
		theirs = append(theirs, dakota)
		python, shell = append(python, through(peer.Program("py", "python"), pythonWorker)), append(shell, through("sh", shellWorker))
	}
	fmt.Printf("2,000 trivial runs, two at a time\n  Dakota           %.3f s %.3f\n", bench.Median(theirs), theirs)
	fmt.Printf("  a Python worker  %.3f s %.3f, %.1f times as fast\n", bench.Median(python), python, bench.Median(theirs)/bench.Median(python))
	fmt.Printf("  a shell worker   %.3f s %.3f, %.1f times as fast\n", bench.Median(shell), shell, bench.Median(theirs)/bench.Median(shell))
}

func expect(printed, words string) {
	if !strings.Contains(printed, words) {
		bench.Check(fmt.Errorf("%q lacks %q", printed, words))
	}
}

// slurm sends 500 runs through a real Slurm, and times sending and polling with many jobs in its queue.
func slurm(f folder) {
	sandbox := bench.Must(slurmtest.Start())
	defer func() { bench.Check(sandbox.Stop()) }()
	f.write("sim.sh", trivial+"echo $SLURM_JOB_ID >>../../../calls\n")
	f.write("study.toml", quickStudy+"slurm = { time = '1m', memory = '100M' }\n")
	seconds, printed := bench.Run(f.sonde("run", ".", "--budget", "500", "--parallel", "100"))
	expect(printed, "500 done")
	_, statistics := bench.Run(exec.Command("sdiag"))
	_, jobs := bench.Run(exec.Command("squeue", "-h", "-r", "-t", "all"))
	calls := func(request string) string {
		return regexp.MustCompile(request + ` .*count:(\d+)`).FindStringSubmatch(statistics)[1]
	}
	fmt.Printf("500 runs through Slurm, 100 at a time\n  %.1f s, %d jobs, %d simulations, %s calls of sbatch and %s of squeue\n", seconds, strings.Count(jobs, "\n"),
		strings.Count(string(bench.Must(os.ReadFile(filepath.Join(string(f), "calls")))), "\n"), calls("REQUEST_SUBMIT_BATCH_JOB"), calls("REQUEST_JOB_INFO"))

	// Held jobs stay in the queue, and cost the nodes nothing.
	ctx, file := context.Background(), bench.Must(studyfile.Load(string(f)))
	held := bench.Must((&runner.SlurmKeys{Options: []string{"--hold"}, MaxJobs: studyfile.MaxParallel, Poll: 1}).Open(runner.Config{Root: string(f.sub("held")), Note: func(string) {}}))
	var keys []string
	for _, total := range []int{1, 100, 1000, studyfile.MaxParallel} {
		var batch []runner.Job
		for len(keys) < total {
			keys = append(keys, fmt.Sprint(len(keys)))
			batch = append(batch, file.Simulator.Job(ctx, keys[len(keys)-1], studyfile.Placeholders([]float64{0.5, 0.5}, len(keys), 1)))
		}
		start := time.Now()
		bench.Check(held.Submit(ctx, batch))
		sending := time.Since(start).Seconds() / float64(len(batch))
		polling := typical(func() { bench.Must(held.Poll(ctx, keys)) })
		fmt.Printf("  %4d jobs queued: %.2f ms to send each, %.0f ms a poll\n", total, 1000*sending, 1000*polling)
	}
}

// typical returns the median seconds of some work.
func typical(work func()) float64 {
	times := make([]float64, *repeats)
	for i := range times {
		start := time.Now()
		work()
		times[i] = time.Since(start).Seconds()
	}
	return bench.Median(times)
}

// choices times what a driver does for each result: tell it, and choose one run while the others are under way.
func choices(f folder) {
	bench.Run(f.sonde("init"))
	ctx, file := context.Background(), bench.Must(studyfile.Load(string(f)))
	fmt.Println("A choice of the quantile goal, on the flood example")
	for _, size := range []struct{ done, running int }{{50, 8}, {100, 64}, {500, 256}} {
		// Which runs are under way matters little to the cost, so a space-filling design stands in for earlier choices.
		config := file.Config(2000, 1)
		config.Initial = size.done + size.running
		s := bench.Must(study.New(config))
		runs := bench.Must(s.Ask(ctx, config.Initial))
		tellOne := func() {
			bench.Check(s.Tell(runs[0].ID, bench.Must(file.Foregone(bench.Must(file.Expand(runs[0].Inputs))))))
			runs = runs[1:]
		}
		for range size.done {
			tellOne()
		}
		step := func(n int) func() {
			return func() {
				for range n {
					tellOne()
				}
				runs = append(runs, bench.Must(s.Ask(ctx, n))...)
			}
		}
		step(1)()
		fmt.Printf("  %3d done, %3d under way: %.3f s alone, %.3f s each of 8 together\n", size.done, size.running, typical(step(1)), typical(step(8))/8)
	}
}
