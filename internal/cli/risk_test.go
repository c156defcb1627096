package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// riskOf runs 'sonde risk' on a file with some content, and returns what it prints.
func riskOf(t *testing.T, content string, args ...string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "table")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	cmd := newRisk()
	cmd.SetArgs(append(args, path))
	cmd.SetOut(&out)
	cmd.SetErr(new(bytes.Buffer))
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

// countdown lists what a format makes of n down to 1.
func countdown(n int, format string) string {
	var b strings.Builder
	for ; n > 0; n-- {
		fmt.Fprintf(&b, format, n)
	}
	return b.String()
}

func TestRiskReadsADescendingFileTwice(t *testing.T) {
	out, err := riskOf(t, countdown(500_000, "%d\n"), "--level", "0.95", "--json")
	if !strings.Contains(out, `"value": 475000,`) || !strings.Contains(out, `"value": 487500.5,`) {
		t.Error(out, err)
	}
}
