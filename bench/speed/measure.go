package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/sonde/bench/internal/bench"
	"example.com/sonde/bench/internal/peer"
	"example.com/sonde/internal/cli"
)

// A timing is the best of some repeats. Each is made in a process of its own, whose peak memory it has.
type timing struct {
	Seconds float64  `json:"seconds"`
	Result  *float64 `json:"result"`
	who     string
	mb      float64
	// cut says that the work was stopped after Seconds.
	cut bool
}

// fastest returns the least time of up to 20 repeats, which begin within half a second. The peers' scripts do the same.
func fastest(once func() float64) float64 {
	best := math.Inf(1)
	for i, start := 0, time.Now(); i < 20 && time.Since(start) < time.Second/2; i++ {
		best = min(best, once())
	}
	return best
}

// A trial is a feature at one size. Its inputs are in the working folder.
type trial struct {
	feature
	n   int
	dir string
	// path, if set, names the SIMD kernels.
	path    string
	oneCore bool
}

func newTrial(root string, f feature, n int) trial {
	t := trial{feature: f, n: n, dir: filepath.Join(root, fmt.Sprint(regexp.MustCompile(`\W+`).ReplaceAllString(f.name, "-"), "-", n))}
	bench.Check(os.RemoveAll(t.dir))
	bench.Check(os.Mkdir(t.dir, 0o777))
	bench.Check(os.Chdir(t.dir))
	bench.Run(t.process(context.Background(), t.self("prepare")...))
	return t
}

func (t trial) self(task string) []string {
	return []string{bench.Must(os.Executable()), "-child", task, "-only", "^" + regexp.QuoteMeta(t.name) + "$", "-seed", fmt.Sprint(*seed), "-profile", *pprofs, fmt.Sprint(t.n)}
}

func (t trial) process(ctx context.Context, args ...string) *exec.Cmd {
	if t.oneCore {
		args = append([]string{"taskset", "--cpu-list", "0"}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	if t.path != "" {
		cmd.Env = append(os.Environ(), "SONDE_SIMD="+t.path)
	}
	return cmd
}

// peakMB is true only while this process is small, since a child starts from its parent's peak.
func peakMB(cmd *exec.Cmd) float64 {
	return float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

// reported runs a process that times itself.
func (t trial) reported(ctx context.Context, args ...string) (found timing) {
	cmd, start := t.process(ctx, args...), time.Now()
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if ctx.Err() != nil {
		return timing{Seconds: time.Since(start).Seconds(), cut: true}
	}
	if err != nil {
		log.Panicf("%v: %v", cmd, err)
	}
	bench.Check(json.Unmarshal(printed, &found))
	found.mb = peakMB(cmd)
	return found
}

// whole times a process from its start to its end.
func (t trial) whole(args ...string) (found timing) {
	found.Seconds = fastest(func() float64 {
		t.undo()
		cmd := t.process(context.Background(), args...)
		cmd.Stdout = bench.Must(os.Create("printed"))
		defer cmd.Stdout.(*os.File).Close()
		seconds, _ := bench.Run(cmd)
		found.mb = max(found.mb, peakMB(cmd))
		return seconds
	})
	return found
}

func (t trial) undo() {
	if t.reset != nil {
		t.reset(t.n)
	}
}

func (t trial) arguments() []string {
	return strings.Fields(regexp.MustCompile(`\bN\b`).ReplaceAllString(t.command, strconv.Itoa(t.n)))
}

// sonde times the call, and the binary if asked.
func (t trial) sonde(binaryToo bool) (call, binary timing) {
	if t.beside != nil {
		defer t.beside()()
	}
	call = t.reported(context.Background(), t.self("call")...)
	if binaryToo && t.command != "" {
		binary = t.whole(append([]string{"sonde"}, t.arguments()...)...)
	}
	return call, binary
}

// fastestPeer gives each peer only as long as it has a chance of being the fastest.
func (t trial) fastestPeer() (best timing) {
	if !*peers {
		return best
	}
	const startUp = 6 * time.Second
	patience := *limit
	for _, name := range t.peers {
		found := t.peer(name, patience+startUp)
		if found.cut {
			found.Seconds = patience.Seconds()
		}
		if best.who == "" || !found.cut && (best.cut || found.Seconds < best.Seconds) {
			best, patience = found, min(patience, time.Duration(found.Seconds*float64(time.Second)))
		}
	}
	return best
}

func (t trial) peer(name string, patience time.Duration) (found timing) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	script := func(environment, interpreter, file string) timing {
		return t.reported(ctx, peer.Program(environment, interpreter), filepath.Join(os.Getenv("SCRIPTS"), file), t.name, name, fmt.Sprint(t.n))
	}
	switch name {
	case "gonum":
		found = t.reported(ctx, t.self(name)...)
	case "Dakota":
		found = t.whole(bench.Must(peer.Dakota(t.dir, "./driver.sh", t.n, 2)).Args...)
	case "DiceKriging":
		found = script("r", "Rscript", "speed.R")
	case "BoTorch", "Optuna":
		found = script("bo", "python", "speed.py")
	case "calamine":
		found = script("excel", "python", "speed.py")
	default:
		found = script("py", "python", "speed.py")
	}
	found.who = name
	return found
}

// serveParent does one task in the working folder.
func serveParent(f feature) {
	t := trial{feature: f, n: bench.Must(strconv.Atoi(flag.Arg(0)))}
	var work job
	switch {
	case *child == "prepare":
		if f.prepare != nil {
			f.prepare(t.n)
		}
		return
	case *child == "gonum":
		work = gonumCholesky(t.n)
	case f.library != nil:
		work = f.library(t.n)
	default:
		args := t.arguments()
		work = func() func() float64 {
			inProcess(io.Discard, args...)
			return nil
		}
	}
	if *pprofs != "" {
		bench.Check(pprof.StartCPUProfile(bench.Must(os.Create(*pprofs))))
	}
	var result func() float64
	found := timing{Seconds: fastest(func() float64 {
		result = nil
		t.undo()
		start := time.Now()
		result = work()
		return time.Since(start).Seconds()
	})}
	pprof.StopCPUProfile()
	if result != nil {
		found.Result = new(result())
	}
	bench.Check(json.NewEncoder(os.Stdout).Encode(found))
}

func inProcess(out io.Writer, args ...string) {
	root := cli.Root()
	root.SetArgs(args)
	root.SetOut(out)
	root.SetErr(io.Discard)
	bench.Check(root.Execute())
}

// sonde runs a command line in this process, for its effect on files.
func sonde(line string, values ...any) {
	inProcess(io.Discard, strings.Fields(fmt.Sprintf(line, values...))...)
}

func (t trial) discard() {
	bench.Check(os.Chdir(".."))
	if *keep == "" {
		bench.Check(os.RemoveAll(t.dir))
	}
}
