// Package simio writes a run's values into a simulator's files and command, and
// reads numbers out of what it leaves.
package simio

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"example.com/sonde/internal/spell"
	"example.com/sonde/internal/table"
)

// Variable is a name that a placeholder can use. One with labels stands for the label that its value indexes.
type Variable struct {
	Name   string
	Labels []string
}

// Text writes a value with every digit, and a whole number without an exponent.
func (v Variable) Text(value float64) string {
	if v.Labels != nil {
		return v.Labels[int(value)]
	}
	return string(table.AppendNumber(nil, value))
}

// Template is text with placeholders. Its other bytes are kept, in whatever encoding.
type Template struct {
	// literals has one more element than fields, and the two alternate.
	literals [][]byte
	// A field that is nil stands for two opening braces.
	fields []*field
	// ways holds, for each variable's index, one field of each format that it has.
	ways map[int][]*field
}

// field is one placeholder.
type field struct {
	Variable
	index  int
	format string
	width  int
}

// LineError is a fault at a line of a template, counted from 1.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return e.Err.Error() }

// literalBraces is how a template spells two opening braces.
const literalBraces = `{{"{{"}}`

// maxPlaceholders bounds those of one template.
const maxPlaceholders = 1_000_000

var formatPattern = lazyRegex(`^%[-+ 0#]*(\d{0,3})(?:\.\d{1,3})?[deEfgGs]$`)

// ParseTemplate finds the placeholders of text, which it keeps. Its error is a *LineError.
func ParseTemplate(text []byte, variables []Variable) (*Template, error) {
	t, known := &Template{ways: map[int][]*field{}}, map[string]*field{literalBraces: nil}
	for end := 0; ; {
		at, placeholder := nextPlaceholder(text[end:])
		if t.literals = append(t.literals, text[end:end+at]); placeholder == nil {
			return t, nil
		}
		end += at + len(placeholder)
		fail := func(err error) error { return &LineError{1 + bytes.Count(text[:end], []byte("\n")), err} }
		f, ok := known[string(placeholder)]
		if !ok {
			parsed, err := parseField(string(placeholder[2:len(placeholder)-2]), variables)
			if err != nil {
				return nil, fail(fmt.Errorf("%s: %w", placeholder, err))
			}
			f = &parsed
			known[string(placeholder)], t.ways[f.index] = f, append(t.ways[f.index], f)
		}
		if t.fields = append(t.fields, f); len(t.fields) > maxPlaceholders {
			return nil, fail(fmt.Errorf("it has more than the limit of %d placeholders", maxPlaceholders))
		}
	}
}

// nextPlaceholder returns the first placeholder, with its braces, and its offset. If there is none, that is the end.
func nextPlaceholder(text []byte) (at int, placeholder []byte) {
	for ; ; at++ {
		skipped := bytes.Index(text[at:], []byte("{{"))
		if skipped < 0 {
			return len(text), nil
		}
		at += skipped
		if bytes.HasPrefix(text[at:], []byte(literalBraces)) {
			return at, text[at : at+len(literalBraces)]
		}
		// A letter must follow the braces, so that {{1, 2}, {3, 4}} stays as it is.
		rest := text[at+2:]
		if first, _ := utf8.DecodeRune(bytes.TrimLeft(rest, " \t")); first != '_' && !unicode.IsLetter(first) {
			continue
		}
		if n := bytes.IndexAny(rest, "{}\n"); n >= 0 && bytes.HasPrefix(rest[n:], []byte("}}")) {
			return at, text[at : at+n+4]
		}
	}
}

func parseField(text string, variables []Variable) (field, error) {
	name, format, formatted := strings.Cut(text, ":")
	name, format = strings.TrimSpace(name), strings.TrimSpace(format)
	index := slices.IndexFunc(variables, func(v Variable) bool { return v.Name == name })
	if index < 0 {
		names := make([]string, len(variables))
		for i, v := range variables {
			names[i] = v.Name
		}
		return field{}, fmt.Errorf("no input is named %q%s", name, spell.Hint(name, names))
	}
	f := field{Variable: variables[index], index: index, format: format}
	if !formatted {
		return f, nil
	}
	parts := formatPattern().FindStringSubmatch(format)
	if parts == nil || strings.HasSuffix(format, "s") != (f.Labels != nil) {
		return field{}, fmt.Errorf("a number takes a format such as %%10.4e, %%8.3f, %%g or %%5d, and text one such as %%-8s")
	}
	f.width, _ = strconv.Atoi(parts[1]) // No width is 0.
	return f, nil
}

func (f *field) text(value float64) string {
	switch {
	case f.format == "":
		return f.Text(value)
	case f.Labels != nil:
		return fmt.Sprintf(f.format, f.Text(value))
	case strings.HasSuffix(f.format, "d") && math.Abs(value) < 1<<63:
		return fmt.Sprintf(f.format, int64(math.Round(value)))
	case strings.HasSuffix(f.format, "d"):
		return f.Text(value)
	}
	return fmt.Sprintf(f.format, value)
}

// written returns the value that a simulator reads where the field shows value.
func (f *field) written(value float64) (float64, error) {
	text := f.text(value)
	if f.width > 0 && len(text) > f.width {
		return 0, fmt.Errorf("{{%s:%s}}: %s is wider than %d characters", f.Name, f.format, text, f.width)
	}
	if f.Labels != nil {
		return value, nil
	}
	return strconv.ParseFloat(strings.TrimSpace(text), 64)
}

// fill returns the text of the field at a position. values are in the order of the variables.
func (t *Template) fill(i int, values []float64) string {
	if f := t.fields[i]; f != nil {
		return f.text(values[f.index])
	}
	return "{{"
}

// join writes the text with what fill gives for each field. w must keep its first error, as a bufio.Writer does.
func (t *Template) join(w io.Writer, fill func(i int) string) {
	for i, literal := range t.literals {
		if _, _ = w.Write(literal); i < len(t.fields) {
			_, _ = io.WriteString(w, fill(i))
		}
	}
}

// Write writes the text with its placeholders replaced.
func (t *Template) Write(w io.Writer, values []float64) error {
	buffered := bufio.NewWriter(w)
	t.join(buffered, func(i int) string { return t.fill(i, values) })
	return buffered.Flush()
}

// Filled returns the start of up to limit lines that have a placeholder, each after its number.
func (t *Template) Filled(values []float64, limit int) (filled []string) {
	const width = 200
	newline := []byte("\n")
	for i, number := 0, 1; i < len(t.fields); {
		if len(filled) == limit {
			return append(filled, "...")
		}
		number += bytes.Count(t.literals[i], newline)
		line := fmt.Sprintf("%.*s", width, t.literals[i][bytes.LastIndexByte(t.literals[i], '\n')+1:])
		for ended := false; !ended && i < len(t.fields); i++ {
			var rest []byte
			if rest, _, ended = bytes.Cut(t.literals[i+1], newline); len(line) < width {
				line += fmt.Sprintf("%s%.*s", t.fill(i, values), width, rest)
			}
		}
		filled = append(filled, fmt.Sprintf("%d: %.*s", number, width, strings.TrimRight(line, "\r")))
	}
	return filled
}
