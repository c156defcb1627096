package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/examples"
	"example.com/sonde/internal/spell"
	"example.com/sonde/internal/studyfile"
)

func newInit() *cobra.Command {
	var names []string
	help := "Write a commented study that runs as it is.\n\nExamples:"
	entries, _ := examples.Files.ReadDir(".")
	for _, entry := range entries {
		text, _ := examples.Files.ReadFile(entry.Name() + "/" + studyfile.DefaultName)
		question := string(text[:bytes.IndexByte(text, '?')+1])
		names = append(names, entry.Name())
		help += fmt.Sprintf("\n  %-12s %s", entry.Name(), strings.TrimLeft(question, "# "))
	}
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a commented study that runs as it is",
		Long:  help,
		Args:  cobra.MaximumNArgs(1),
	}
	example := cmd.Flags().String("example", "flood", "the study to write: "+strings.Join(names, ", "))
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !slices.Contains(names, *example) {
			return badInput(fmt.Errorf("no example is named %q%s", *example, spell.Hint(*example, names)))
		}
		dir := filepath.Clean(strings.Join(args, ""))
		files, err := writeExample(*example, dir)
		if err != nil {
			return err
		}
		path := filepath.Join(dir, studyfile.DefaultName)
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), map[string]any{"study": path, "files": files})
		}
		if strings.ContainsRune(path, ' ') {
			path = `"` + path + `"`
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\nRun it with: sonde run %s\n", strings.Join(files, ", "), path)
		return err
	}
	return cmd
}

// writeExample writes nothing if any of the example's files is there already.
func writeExample(name, dir string) (files []string, err error) {
	example, err := fs.Sub(examples.Files, name)
	if err != nil {
		return nil, err
	}
	err = fs.WalkDir(example, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		path := filepath.Join(dir, name)
		if _, err := os.Lstat(path); err == nil {
			return badInput(fmt.Errorf("%s exists, and init replaces nothing: name another folder", path))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return badInput(err)
		}
		files = append(files, path)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return files, os.CopyFS(dir, example)
}
