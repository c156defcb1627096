// Package bench holds what the benchmark commands share. They panic on any error, so that deferred clean-ups run.
package bench

import (
	"log"
	"maps"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"example.com/sonde/internal/num"
)

// Check panics on an error.
func Check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Must returns a value, or panics on an error.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Run runs a command, and returns its seconds and what it printed, unless that goes elsewhere.
func Run(cmd *exec.Cmd) (seconds float64, printed string) {
	var out, problems strings.Builder
	if cmd.Stdout == nil {
		cmd.Stdout = &out
	}
	cmd.Stderr = &problems
	start := time.Now()
	if err := cmd.Run(); err != nil {
		log.Panicf("%v: %v\n%s", cmd, err, &problems)
	}
	return time.Since(start).Seconds(), out.String()
}

// Parts runs the parts that a list with commas names.
func Parts(list string, parts map[string]func()) {
	for name := range strings.SplitSeq(list, ",") {
		if parts[name] == nil {
			log.Panicf("no part is named %q; there are %s", name, strings.Join(slices.Sorted(maps.Keys(parts)), ", "))
		}
		parts[name]()
	}
}

// Median is the middle one of the values, or the mean of the two.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Separation returns the distance between the two closest points.
func Separation(points [][]float64) float64 {
	least := math.Inf(1)
	for i, point := range points {
		least = min(least, num.Gap(point, points[:i]))
	}
	return math.Sqrt(least)
}
