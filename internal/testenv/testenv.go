// Package testenv tells tests which outside programs they can use.
package testenv

import (
	"os"
	"os/exec"
	"testing"
)

// Need skips the test unless every program is on the PATH. With
// SONDE_TEST_STRICT set, as in CI, a missing program fails the test.
func Need(t testing.TB, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err == nil {
			continue
		}
		if os.Getenv("SONDE_TEST_STRICT") != "" {
			t.Fatalf("%s is not installed, and SONDE_TEST_STRICT forbids skipping", program)
		}
		t.Skipf("install %s to run this test", program)
	}
}
