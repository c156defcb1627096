// Command speed times every feature through the library and through the binary, at three
// sizes and beside the fastest peer, and ranks the gaps. It runs on Linux, from the root of the repository.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"example.com/sonde/bench/internal/bench"
)

var (
	only   = flag.String("only", "", "a regular expression for the names of the features to time")
	parts  = flag.String("parts", "sizes,paths", "the tables to make")
	sizes  = flag.String("sizes", "123", "which of the three sizes to time")
	seed   = flag.Uint64("seed", 0, "draws the functions and the tables (default: a new one each time)")
	peers  = flag.Bool("peers", true, "time the peers too")
	limit  = flag.Duration("limit", 20*time.Second, "how long a peer may take")
	keep   = flag.String("keep", "", "a folder in which to keep the inputs")
	pprofs = flag.String("profile", "", "a file for the CPU profile of the last call timed")
	child  = flag.String("child", "", "for the command's own use: prepare, call or gonum")
)

// A feature is one thing that users ask of Sonde. Its functions run in a folder of its own.
type feature struct {
	name, unit string
	// sizes are a small one, a usual one, and ten times that.
	sizes []int
	// order is the power of the size at which the work must grow.
	order float64
	// prepare writes the inputs, and reset undoes the effects of one timing.
	prepare, reset func(n int)
	// beside starts what must run meanwhile, and returns what stops it.
	beside func() (stop func())
	// library loads the inputs, and returns the call to time. Without one, the command is called in the process.
	library func(n int) job
	// command is what follows "sonde", with N for the size.
	command string
	// peers are names that bench/peers/speed.py knows for this feature, or DiceKriging, Dakota or gonum.
	peers []string
	// result names the figure by which a call's answer is compared with a peer's.
	result string
	// flops and bytes give the least work, where it is known.
	flops, bytes func(n float64) float64
	// kernels marks a feature that spends its time in SIMD kernels.
	kernels bool
}

// A job is timed up to its return. What it returns, if anything, then works out the result.
type job func() (result func() float64)

func features() []feature {
	return slices.Concat(designs(), models(), samples(), goals(), driving())
}

func main() {
	flag.Parse()
	if *seed == 0 {
		*seed = uint64(time.Now().Unix())
	}
	pattern := regexp.MustCompile(*only)
	chosen := slices.DeleteFunc(features(), func(f feature) bool { return !pattern.MatchString(f.name) })
	if *child != "" {
		serveParent(chosen[0])
		return
	}
	root := *keep
	if root == "" {
		root = bench.Must(os.MkdirTemp("", "sonde-speed"))
		defer os.RemoveAll(root)
	}
	root = bench.Must(filepath.Abs(root))
	bench.Run(exec.Command("go", "build", "-o", filepath.Join(root, "sonde"), "./cmd/sonde"))
	bench.Check(os.Setenv("PATH", root+string(filepath.ListSeparator)+os.Getenv("PATH")))
	bench.Check(os.Setenv("SCRIPTS", bench.Must(filepath.Abs("bench/peers"))))

	fmt.Printf("Seed %d.\n", *seed)
	var rows []row
	bench.Parts(*parts, map[string]func(){
		"sizes": func() { rows = timeSizes(root, chosen) },
		"paths": func() { timePaths(root, chosen) },
	})
	// This comes last, as it takes memory.
	printGaps(rows, measureHardware())
}
