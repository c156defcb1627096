// Package slurmtest starts a real Slurm on loopback, for tests and benchmarks.
package slurmtest

import (
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"example.com/sonde/internal/testenv"
)

//go:embed sandbox
var script []byte

// Sandbox is a running Slurm with the nodes n1 and n2, of 16 cores each.
type Sandbox struct {
	dir string
	// keeper stops the sandbox when its input closes, as it does however this process ends.
	keeper *exec.Cmd
	input  io.Closer
}

// Start starts a sandbox with more lines for its slurm.conf, and sets SLURM_CONF in this process.
func Start(settings ...string) (*Sandbox, error) {
	dir, err := os.MkdirTemp("", "slurm")
	if err != nil {
		return nil, err
	}
	s := &Sandbox{dir: dir}
	if err := os.WriteFile(s.path("sandbox"), script, 0o600); err != nil {
		return nil, err
	}
	s.keeper = exec.Command("bash", "-c", `trap '' INT; read -r; bash "$0/sandbox" stop "$0" && rm -rf "$0"`, dir)
	if s.input, err = s.keeper.StdinPipe(); err != nil {
		return nil, err
	}
	if err := s.keeper.Start(); err != nil {
		return nil, err
	}
	ports, err := freePorts(3)
	if err == nil {
		err = errors.Join(os.Setenv("SANDBOX_PORTS", ports), os.Setenv("SLURM_CONF", s.path("slurm.conf")), s.Do("start", settings...))
	}
	if err != nil {
		return nil, errors.Join(err, s.Stop())
	}
	return s, nil
}

// ForTest starts a sandbox that stops with the test. It skips a short test, and one that lacks Slurm or root.
func ForTest(t testing.TB, settings ...string) *Sandbox {
	t.Helper()
	if testing.Short() {
		t.Skip("a real Slurm takes too long for -short")
	}
	testenv.Need(t, "slurmctld", "slurmd", "sbatch", "munged", "ps")
	if os.Getuid() != 0 && os.Getenv("SONDE_TEST_STRICT") == "" {
		t.Skip("run as root to start Slurm")
	}
	s, err := Start(settings...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Stop(); err != nil {
			t.Error(err)
		}
	})
	return s
}

func (s *Sandbox) path(name string) string { return filepath.Join(s.dir, name) }

func freePorts(n int) (string, error) {
	var ports []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", err
		}
		defer listener.Close()
		ports = append(ports, fmt.Sprint(listener.Addr().(*net.TCPAddr).Port))
	}
	return strings.Join(ports, " "), nil
}

// Do runs an action of the script, such as Do("down", "controller").
func (s *Sandbox) Do(action string, args ...string) error {
	if printed, err := exec.Command("bash", append([]string{s.path("sandbox"), action, s.dir}, args...)...).CombinedOutput(); err != nil {
		return fmt.Errorf("sandbox %s: %w: %s", action, err, printed)
	}
	return nil
}

// Stop cancels every job, stops the daemons and removes their files.
func (s *Sandbox) Stop() error { return errors.Join(s.input.Close(), s.keeper.Wait()) }
