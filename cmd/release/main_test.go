package main

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Building a binary for release takes a minute from a cold cache, so this checks all but that.
func TestDocumentsReachTheArchive(t *testing.T) {
	stage := t.TempDir()
	t.Chdir("../..")
	if err := writeDocuments(filepath.Join(stage, "sonde"), "v1.2.3"); err != nil {
		t.Fatal(err)
	}
	var packed bytes.Buffer
	if err := fill(tar.NewWriter(&packed), stage); err != nil {
		t.Fatal(err)
	}
	var names []string
	reader := tar.NewReader(&packed)
	for header, err := reader.Next(); err == nil; header, err = reader.Next() {
		names = append(names, header.Name)
	}
	for _, want := range []string{"README.md", "docs/tails.md", "man/man1/sonde-run.1", "completions/_sonde", "study.schema.json"} {
		if !slices.Contains(names, "sonde/"+want) {
			t.Errorf("%s is missing from %v", want, names)
		}
	}
	if page, _ := os.ReadFile(filepath.Join(stage, "sonde/man/man1/sonde-run.1")); !strings.Contains(string(page), "v1.2.3") || !strings.Contains(string(page), "budget") {
		t.Errorf("the man page is %s", page)
	}
}
