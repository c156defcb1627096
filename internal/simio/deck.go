package simio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"example.com/sonde/internal/table"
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
	Size           int64
	// Template is set for the files in Deck.Templates.
	Template *Template
}

// Prepare fills a run's folder. values are in the order of the variables.
func (d *Deck) Prepare(ctx context.Context, folder string, values []float64) error {
	for _, part := range []struct {
		files []File
		place func(file File, path string) error
	}{
		{d.Copies, func(file File, path string) error { return file.copyTo(ctx, path) }},
		{d.Templates, func(file File, path string) error {
			return file.create(path, func(w io.Writer) error { return file.Template.Write(w, values) })
		}},
		// Links come last, so that nothing is written through one.
		{d.Links, func(file File, path string) error { return os.Symlink(file.Source, path) }},
	} {
		for _, file := range part.files {
			path := filepath.Join(folder, file.Target)
			if parent := filepath.Dir(path); parent != folder {
				if err := os.MkdirAll(parent, 0o777); err != nil {
					return err
				}
			}
			if err := cmp.Or(part.place(file, path), ctx.Err()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f File) create(path string, write func(io.Writer) error) error {
	target, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, f.Mode.Perm()|0o600)
	if err != nil {
		return err
	}
	return cmp.Or(write(target), target.Close())
}

func (f File) copyTo(ctx context.Context, path string) error {
	if f.Mode.IsDir() {
		return os.MkdirAll(path, 0o777)
	}
	source, err := os.Open(f.Source)
	if err != nil {
		return err
	}
	defer source.Close()
	return f.create(path, func(w io.Writer) (err error) {
		for err == nil && ctx.Err() == nil {
			_, err = io.CopyN(w, source, 32<<20)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}

// Lines returns a run's shell lines and the environment that they need.
func (d *Deck) Lines(values []float64) (lines, env []string) {
	for i, command := range d.Commands {
		line, needed := command.render(values, fmt.Sprintf("SONDE_VALUE_%d", i+1))
		lines, env = append(lines, line), append(env, needed...)
	}
	return lines, env
}

// Rounding gives the value that the simulator will really read, after every format has cut its digits.
type Rounding func(value float64) (float64, error)

// Rounding returns that of one variable, or nil if it is always written in full.
func (d *Deck) Rounding(variable int) Rounding {
	fields := slices.DeleteFunc(d.fields(variable), func(f *field) bool { return f.format == "" })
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
func (d *Deck) fields(variable int) []*field {
	var fields []*field
	for _, file := range d.Templates {
		fields = append(fields, file.Template.ways[variable]...)
	}
	for _, command := range d.Commands {
		fields = append(fields, command.template.ways[variable]...)
	}
	return fields
}

// FitExponent drops the last digits of a number that would take over 20 characters with its
// exponent. Solvers that read a field of that width, as CalculiX does, would drop the exponent.
func FitExponent(value float64) (float64, error) {
	var buffer [32]byte
	text := table.AppendNumber(buffer[:0], value)
	if exponent := bytes.IndexByte(text, 'e'); exponent >= 0 && len(text) > 20 {
		decimals := exponent - bytes.IndexByte(text, '.') - 1
		return strconv.ParseFloat(strconv.FormatFloat(value, 'e', decimals-(len(text)-20), 64), 64)
	}
	return value, nil
}
