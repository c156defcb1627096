// Package peer runs the scripts in bench/peers with the tools that bench/peers/install puts under $PEERS.
package peer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Program returns the path of a program in one of the peers' environments: py, r, bo, excel or dakota.
func Program(environment, name string) string {
	return filepath.Join(cmp.Or(os.Getenv("PEERS"), filepath.Join(os.TempDir(), "peers")), environment, "bin", name)
}

// Run runs a script of bench/peers and decodes each JSON line that it prints.
// Benchmarks run from the root of the repository.
func Run[T any](environment, script string, args ...any) ([]T, error) {
	interpreter := "python"
	if filepath.Ext(script) == ".R" {
		interpreter = "Rscript"
	}
	cmd := exec.Command(Program(environment, interpreter), filepath.Join("bench", "peers", script))
	for _, arg := range args {
		cmd.Args = append(cmd.Args, fmt.Sprint(arg))
	}
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s (bench/peers/install installs the peers): %w", script, err)
	}
	var lines []T
	for decoder := json.NewDecoder(bytes.NewReader(printed)); decoder.More(); {
		var line T
		if err := decoder.Decode(&line); err != nil {
			return nil, fmt.Errorf("%s: %w", script, err)
		}
		lines = append(lines, line)
	}
	return lines, nil
}
