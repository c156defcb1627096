package cli

import (
	"bytes"
	"errors"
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

func TestRiskLimits(t *testing.T) {
	header := "{'descr': '<f8', 'fortran_order': False, 'shape': (100000000000,), }"
	for want, c := range map[string]struct {
		content string
		args    []string
	}{
		"limit of 100000000 values":     {"\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header, nil},
		"levels, and the limit is 1000": {"1\n", []string{"--level", countdown(1001, "0.%d1,") + "0.5"}},
		"generators, and the limit is":  {"1\n", []string{"--bregman", countdown(100, "power:%d,") + "harmonic"}},
		"results, and the limit is":     {countdown(51, "%d.5 "), []string{"--level", countdown(999, "0.%d1,") + "0.5", "--column", countdown(50, "%d,") + "51"}},
		"the limit is 16384":            {countdown(16385, "%d.5 "), nil},
		"limit of 1048576 bytes":        {strings.Repeat("1", 5<<20), nil},
	} {
		_, err := riskOf(t, c.content, c.args...)
		if !errors.As(err, &inputError{}) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q with exit code 2", err, want)
		}
	}
}
