package simio

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Deck is all that a run is given: its files and its commands.
type Deck struct {
	// Copies lists a folder before what it holds.
	Copies, Links, Templates []File
	Commands                 []*Command
}

// File is a file or folder that every run gets.
type File struct {
	// Source is an absolute path, and Target a path within the run's folder.
	Source, Target string
	Mode           fs.FileMode
	// Template is set for the files in Deck.Templates.
	Template *Template
}

// Prepare fills a run's folder. values are in the order of the variables.
func (d *Deck) Prepare(folder string, values []float64) error {
	place := func(files []File, write func(file File, path string) error) error {
		for _, file := range files {
			path := filepath.Join(folder, file.Target)
			if parent := filepath.Dir(path); parent != folder {
				if err := os.MkdirAll(parent, 0o777); err != nil {
					return err
				}
			}
			if err := write(file, path); err != nil {
				return err
			}
		}
		return nil
	}
	return cmp.Or(
		place(d.Copies, copyFile),
		place(d.Templates, func(file File, path string) error {
			return os.WriteFile(path, []byte(file.Template.Render(values)), file.Mode.Perm()|0o600)
		}),
		// Links come last, so that nothing is written through one.
		place(d.Links, func(file File, path string) error { return os.Symlink(file.Source, path) }),
	)
}

func copyFile(file File, path string) error {
	if file.Mode.IsDir() {
		return os.MkdirAll(path, 0o777)
	}
	source, err := os.Open(file.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, file.Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return cmp.Or(err, target.Close())
}

// Lines returns a run's shell lines and the environment that they need.
func (d *Deck) Lines(values []float64) (lines, env []string) {
	for i, command := range d.Commands {
		line, needed := command.Render(values, fmt.Sprintf("SONDE_VALUE_%d", i+1))
		lines, env = append(lines, line), append(env, needed...)
	}
	return lines, env
}

// Rounding gives the value that the simulator will really read, after every format has cut its digits.
type Rounding func(value float64) (float64, error)

// Rounding returns that of one variable, or nil if it is always written in full.
func (d *Deck) Rounding(variable int) Rounding {
	fields := slices.DeleteFunc(d.fields(variable), func(f field) bool { return f.format == "" })
	if len(fields) == 0 {
		return nil
	}
	return func(value float64) (rounded float64, err error) {
		// One format may round into the next power of ten, which another then writes otherwise.
		for range 2 {
			for _, f := range fields {
				if value, err = f.written(value); err != nil {
					return 0, err
				}
			}
		}
		return value, nil
	}
}

// Uses reports whether any placeholder names the variable.
func (d *Deck) Uses(variable int) bool { return len(d.fields(variable)) > 0 }

// fields returns the ways in which a variable is written.
func (d *Deck) fields(variable int) []field {
	var fields []field
	for _, file := range d.Templates {
		fields = append(fields, file.Template.ways[variable]...)
	}
	for _, command := range d.Commands {
		fields = append(fields, command.template.ways[variable]...)
	}
	return fields
}
