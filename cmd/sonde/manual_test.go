package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/sonde/internal/testenv"
)

var (
	shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```")
	localLink  = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

// The sh blocks of each page run in order, in an empty folder.
func TestManualRuns(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			script := ""
			for _, block := range shellBlock.FindAllStringSubmatch(string(text), -1) {
				script += block[1]
			}
			testenv.Need(t, "bash")
			for program, mention := range map[string]string{"python3": "python3", "ngspice": "circuit", "ccx": "bracket"} {
				if strings.Contains(script, mention) {
					testenv.Need(t, program)
				}
			}
			shell := exec.CommandContext(t.Context(), "bash", "-ex", "-c", script)
			shell.Dir = t.TempDir()
			if printed, err := shell.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, printed[max(0, len(printed)-2000):])
			}
		})
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	deeper, _ := filepath.Glob("../../docs/*/*.md")
	for _, page := range append(append(pages, deeper...), "../../README.md") {
		text, _ := os.ReadFile(page)
		for _, link := range localLink.FindAllStringSubmatch(string(text), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s links to %s, which does not exist", page, link[1])
			}
		}
	}
}
