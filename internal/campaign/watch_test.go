package campaign

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"example.com/sonde/internal/runner"
)

func TestNoRunStartsThatTheDiskCouldNotKeep(t *testing.T) {
	file := writeStudy(t, filepath.Join(t.TempDir(), "s.toml"), `budget = 3
inputs.x = { min = 0, max = 1 }
simulator.command = "echo {{x}}"
outputs.y = {}
goal = { type = "sample", level = 0.5 }`)
	_, err := withDriver(t.Context(), file, quietly, func(d *driver) (Outcome, error) {
		d.jobSize = 2 * runner.Room(file.Dir)
		return d.run(t.Context(), quietly, nil)
	})
	if !strings.Contains(fmt.Sprint(err), "the disk is full") || stateOf(file, "").has(runsFolder) {
		t.Fatalf("the error is %v", err)
	}
	if outcome := must(Run(t.Context(), file, quietly)); outcome.Runs.Done != 3 || !stateOf(file, "").has(runsFolder, "000001") {
		t.Errorf("with room: %+v", outcome.Runs)
	}
}
