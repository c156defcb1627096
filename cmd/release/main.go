// Command release builds the static archives of a release, with their checksums.
// Run it from the root of the repository.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra/doc"

	"example.com/sonde/internal/cli"
	"example.com/sonde/internal/studyfile"
)

func main() {
	log.SetFlags(0)
	out := flag.String("o", "release", "the folder for the archives")
	version := flag.String("version", "", "the version that the binary reports; git's description unless set")
	targets := flag.String("targets", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "the platforms")
	flag.Parse()
	if *version == "" {
		described, err := exec.Command("git", "describe", "--tags", "--always", "--dirty").Output()
		if err != nil {
			log.Fatalf("git describe: %v; give -version", err)
		}
		*version = strings.TrimSpace(string(described))
	}
	if err := release(*out, *version, strings.Split(*targets, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(out, version string, targets []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums bytes.Buffer
	for _, target := range targets {
		name, archive, err := pack(version, target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums.Bytes(), 0o644)
}

// pack returns one platform's archive, which holds one folder.
func pack(version, target string) (name string, archive []byte, err error) {
	stage, err := os.MkdirTemp("", "sonde-release")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(stage)
	system, arch, _ := strings.Cut(target, "/")
	name = fmt.Sprintf("sonde-%s-%s-%s", version, system, arch)
	folder := filepath.Join(stage, name)
	if err := writeDocuments(folder, version); err != nil {
		return "", nil, err
	}
	build := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X example.com/sonde/internal/cli.release="+version, "-o", folder, "./cmd/sonde")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch), os.Stderr
	if err := build.Run(); err != nil {
		return "", nil, err
	}
	var packed bytes.Buffer
	if system == "windows" {
		err = fill(zip.NewWriter(&packed), stage)
		return name + ".zip", packed.Bytes(), err
	}
	compressor := gzip.NewWriter(&packed)
	err = errors.Join(fill(tar.NewWriter(compressor), stage), compressor.Close())
	return name + ".tar.gz", packed.Bytes(), err
}

func fill(archive interface {
	AddFS(fs.FS) error
	io.Closer
}, folder string) error {
	return errors.Join(archive.AddFS(os.DirFS(folder)), archive.Close())
}

// writeDocuments writes all that goes with the binary.
func writeDocuments(folder, version string) error {
	in := func(path string) string { return filepath.Join(folder, path) }
	copyFile := func(from, to string) error {
		text, err := os.ReadFile(from)
		return cmp.Or(err, os.WriteFile(in(to), text, 0o644))
	}
	root := cli.Root()
	root.DisableAutoGenTag = true
	schema, err := json.MarshalIndent(studyfile.Schema(), "", "  ")
	return errors.Join(err,
		os.CopyFS(in("docs"), os.DirFS("docs")), os.MkdirAll(in("man/man1"), 0o755), os.MkdirAll(in("completions"), 0o755),
		copyFile("README.md", "README.md"), copyFile("CHANGELOG.md", "CHANGELOG.md"), copyFile("internal/qmc/joekuo.LICENSE", "sobol.LICENSE"),
		os.WriteFile(in("study.schema.json"), schema, 0o644),
		doc.GenManTree(root, &doc.GenManHeader{Source: "Sonde " + version, Manual: "Sonde"}, in("man/man1")),
		root.GenBashCompletionFileV2(in("completions/sonde.bash"), true), root.GenZshCompletionFile(in("completions/_sonde")),
		root.GenFishCompletionFile(in("completions/sonde.fish"), true), root.GenPowerShellCompletionFileWithDesc(in("completions/sonde.ps1")),
	)
}
