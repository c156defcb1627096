package simio

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/sonde/internal/table"
)

// maxTextBytes bounds a file that is searched as a whole.
const maxTextBytes = 2_000_000_000

// Folder is the folder of a finished run. It reads each file once.
type Folder struct {
	path  string
	texts map[string][]byte
}

// NewFolder returns the folder at path.
func NewFolder(path string) *Folder { return &Folder{path, map[string][]byte{}} }

func (f *Folder) open(name string) (*os.File, int64, error) {
	file, err := os.Open(filepath.Join(f.path, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, fmt.Errorf("the run wrote no %s: %w", name, fs.ErrNotExist)
	} else if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}

// end returns up to limit bytes from the end of a file, and whether they are all of it.
func (f *Folder) end(name string, limit int64) (text []byte, whole bool, err error) {
	file, size, err := f.open(name)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	text = make([]byte, min(size, limit))
	_, err = file.ReadAt(text, size-int64(len(text)))
	return text, size <= limit, err
}

func (f *Folder) text(name string) ([]byte, error) {
	if text, ok := f.texts[name]; ok {
		return text, nil
	}
	if info, err := os.Stat(filepath.Join(f.path, name)); err == nil && info.Size() > maxTextBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 2 GB", name)
	}
	text, _, err := f.end(name, maxTextBytes)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	if bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	f.texts[name] = text
	return text, nil
}

// Tail returns up to the last n non-empty lines of a file.
func (f *Folder) Tail(name string, n int) ([]string, error) {
	text, whole, err := f.end(name, 64<<10)
	lines := strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n")
	if !whole && len(lines) > 1 {
		lines = lines[1:]
	}
	var kept []string
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" {
			kept = append(kept, line)
		}
	}
	return kept[max(0, len(kept)-n):], err
}

// Excerpt quotes a simulator's text for a message.
func Excerpt(text string) string {
	const limit = 200
	if len(text) > limit {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(text[:limit], ""))
	}
	return fmt.Sprintf("%q", text)
}

// Pattern is text that tells how a run went.
type Pattern struct {
	Regex *regexp.Regexp
	// Files are searched in turn. One that is missing has no match.
	Files []string
}

// Find returns the line of the first match.
func (f *Folder) Find(p *Pattern) (line string, found bool, err error) {
	for _, name := range p.Files {
		text, err := f.text(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return "", false, err
		}
		if match := p.Regex.FindIndex(text); match != nil {
			line, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:match[0]], '\n')+1:], []byte("\n"))
			return string(bytes.TrimSpace(line)), true, nil
		}
	}
	return "", false, nil
}

// Judge returns why a run has failed, by its patterns. Either may be nil.
func (f *Folder) Judge(success, failure *Pattern) error {
	if failure != nil {
		if line, found, err := f.Find(failure); err != nil {
			return err
		} else if found {
			return fmt.Errorf("the failure pattern matches %s", Excerpt(line))
		}
	}
	if success != nil {
		if _, found, err := f.Find(success); err != nil {
			return err
		} else if !found {
			return fmt.Errorf("the success pattern matches nothing in %s", strings.Join(success.Files, " or "))
		}
	}
	return nil
}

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
