//go:build unix

package main

import (
	"os"
	"regexp"
	"testing"

	"example.com/sonde/internal/testenv"
)

func TestPythonLoopOfTheManual(t *testing.T) {
	testenv.Need(t, "python3")
	b := newBench(t, "", "", "")
	page, err := os.ReadFile("../../docs/ask-tell.md")
	if err != nil {
		t.Fatal(err)
	}
	for name, pattern := range map[string]string{"study.toml": "<<'END'\n(.*?)END\n", "loop.py": "```python\n(.*?)```"} {
		b.write(name, string(regexp.MustCompile("(?s)" + pattern).FindSubmatch(page)[1]))
	}
	// By quadrature, the 95% quantile of exp(a/2) + b is 2.8522.
	b.expect(0, "python3 loop.py", "Runs: 14 done, 0 failed, 0 pending; budget 14\n95% quantile of y (upper tail): 2.85")
}
