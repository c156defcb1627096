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
	find(folder *Folder, file string, t *tally) error
}

// Source says where an output is.
type Source struct {
	File   string
	Finder Finder
	Reduce Reduction
	// Layout settles what a table leaves open. Its decimal mark holds for a regex and a last line too.
	Layout table.Options
}

// Read returns the output, which is finite, or why there is none.
func (s *Source) Read(folder *Folder) (float64, error) {
	t := &tally{reduce: s.Reduce, layout: s.Layout}
	if err := s.Finder.find(folder, s.File, t); err != nil {
		return 0, err
	}
	if t.problem == nil && math.IsInf(t.value, 0) {
		return 0, errors.New("the mean overflows")
	}
	return t.value, t.problem
}

// tally reduces numbers as they come. A bad one spoils the result if it would have counted.
type tally struct {
	reduce  Reduction
	layout  table.Options
	count   int
	value   float64
	problem error
}

func (t *tally) add(value float64, problem error) {
	switch t.count++; {
	case t.count == 1 || t.reduce == Last:
		t.value, t.problem = value, problem
	case t.reduce == First || t.problem != nil:
	case problem != nil:
		t.problem = problem
	case t.reduce == Max:
		t.value = max(t.value, value)
	case t.reduce == Min:
		t.value = min(t.value, value)
	case t.reduce == Mean:
		t.value += (value - t.value) / float64(t.count)
	}
}

// parse reads a number that a simulator printed. A comma is a decimal mark only if the user says so.
func (t *tally) parse(text string) (float64, error) {
	if t.layout.Decimal == "," && !strings.Contains(text, ".") {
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
