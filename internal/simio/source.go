package simio

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"example.com/sonde/internal/table"
)

// Reduction says how many numbers become one.
type Reduction string

// The reductions.
const (
	Last  Reduction = "last"
	First Reduction = "first"
	Max   Reduction = "max"
	Min   Reduction = "min"
	Mean  Reduction = "mean"
)

// Finder finds the numbers of one output in a file.
type Finder interface {
	// find gives every number to the tally, in order. It is an error to find none.
	find(folder *Folder, t *tally) error
}

// Source says where an output is.
type Source struct {
	File   string
	Finder Finder
	Reduce Reduction
	// Layout settles what a table leaves open. Its decimal mark holds for a regex and a last line too.
	Layout table.Options
}

// Read gives values the output of each source that is not nil. They are finite, or it returns why one is missing, and its position.
func (f *Folder) Read(values []float64, sources []*Source) (int, error) {
	tallies := make([]tally, len(sources))
	for i, source := range sources {
		tallies[i] = tally{Source: source, rest: tallies[i:]}
	}
	for i := range tallies {
		t := &tallies[i]
		if t.Source == nil {
			continue
		}
		if t.count == 0 {
			if err := t.Finder.find(f, t); err != nil {
				return i, err
			}
		}
		if values[i] = t.value; t.problem != nil {
			return i, t.problem
		} else if math.IsInf(t.value, 0) {
			return i, errors.New("the mean overflows")
		}
	}
	return 0, nil
}

// tally reduces the numbers of a source as they come. A bad one spoils the result if it would have counted.
type tally struct {
	*Source
	count   int
	value   float64
	problem error
	// rest are this tally and those of the later outputs, which a Finder may fill in the same pass.
	rest []tally
}

func (t *tally) add(value float64, problem error) {
	switch t.count++; {
	case t.count == 1 || t.Reduce == Last:
		t.value, t.problem = value, problem
	case t.Reduce == First || t.problem != nil:
	case problem != nil:
		t.problem = problem
	case t.Reduce == Max:
		t.value = max(t.value, value)
	case t.Reduce == Min:
		t.value = min(t.value, value)
	case t.Reduce == Mean:
		t.value += (value - t.value) / float64(t.count)
	}
}

// parse reads a number that a simulator printed. A comma is a decimal mark only if the user says so.
func (t *tally) parse(text string) (float64, error) {
	if t.Layout.Decimal == "," && !strings.Contains(text, ".") {
		text = strings.Replace(text, ",", ".", 1)
	}
	value, err := parseNumber(text)
	if _, problem := parseNumber(strings.Replace(text, ",", ".", 1)); err != nil && problem == nil && !strings.HasSuffix(text, ",") {
		err = fmt.Errorf(`%w; %w`, err, errComma)
	}
	return value, err
}

var errComma = errors.New(`if its comma is a decimal mark, give the output decimal = ","`)

func parseNumber(text string) (float64, error) {
	value, ok := table.ParseNumber(strings.TrimSpace(text))
	if !ok {
		return 0, fmt.Errorf("%s is not a finite number", Excerpt(text))
	}
	return value, nil
}

// LastLine finds the last non-empty line, which must be one number.
type LastLine struct{}

func (LastLine) find(folder *Folder, t *tally) error {
	file := t.File
	lines, err := folder.Tail(file, 1)
	if err != nil {
		return err
	}
	if len(lines) == 0 {
		return fmt.Errorf("%s is empty", file)
	}
	value, err := t.parse(lines[0])
	if errors.Is(err, errComma) {
		return err
	} else if err != nil {
		return fmt.Errorf(`the last line of %s, %s, is not one finite number; to pick a number out of text, give a regex such as { regex = 'result\s*=\s*(\S+)' }`, file, Excerpt(lines[0]))
	}
	t.add(value, nil)
	return nil
}
