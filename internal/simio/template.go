// Package simio writes a run's values into a simulator's files and command, and
// reads numbers out of what it leaves.
package simio

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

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
	literals []string
	fields   []field
	// ways holds, for each variable's index, one field of each format that it has.
	ways map[int][]field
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

var (
	// A letter must follow the braces, so that {{1, 2}, {3, 4}} stays as it is.
	placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(regexp.QuoteMeta(literalBraces) + `|\{\{[ \t]*([\pL_][^{}\n]*)\}\}`)
	})
	formatPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^%[-+ 0#]*(\d{0,3})(?:\.\d{1,3})?[deEfgGs]$`)
	})
)

// ParseTemplate finds the placeholders of text. Its error is a *LineError.
func ParseTemplate(text string, variables []Variable) (*Template, error) {
	t, literal, end := &Template{ways: map[int][]field{}}, "", 0
	known := map[string]field{}
	for _, match := range placeholderPattern().FindAllStringSubmatchIndex(text, -1) {
		literal, end = literal+text[end:match[0]], match[1]
		if match[2] < 0 {
			literal += "{{"
			continue
		}
		inner := text[match[2]:match[3]]
		f, ok := known[inner]
		if !ok {
			var err error
			if f, err = parseField(inner, variables); err != nil {
				return nil, &LineError{1 + strings.Count(text[:end], "\n"), fmt.Errorf("%s: %w", text[match[0]:end], err)}
			}
			known[inner], t.ways[f.index] = f, append(t.ways[f.index], f)
		}
		t.literals, t.fields, literal = append(t.literals, literal), append(t.fields, f), ""
	}
	t.literals = append(t.literals, literal+text[end:])
	return t, nil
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

func (f field) text(value float64) string {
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
func (f field) written(value float64) (float64, error) {
	text := f.text(value)
	if f.width > 0 && len(text) > f.width {
		return 0, fmt.Errorf("{{%s:%s}}: %s is wider than %d characters", f.Name, f.format, text, f.width)
	}
	if f.Labels != nil {
		return value, nil
	}
	return strconv.ParseFloat(strings.TrimSpace(text), 64)
}

// Render replaces the placeholders. values are in the order of the variables.
func (t *Template) Render(values []float64) string {
	return t.join(func(_ int, f field) string { return f.text(values[f.index]) })
}

func (t *Template) join(fill func(i int, f field) string) string {
	var b strings.Builder
	for i, f := range t.fields {
		b.WriteString(t.literals[i])
		b.WriteString(fill(i, f))
	}
	b.WriteString(t.literals[len(t.fields)])
	return b.String()
}

// Filled returns up to limit rendered lines that have a placeholder, each after its number.
func (t *Template) Filled(values []float64, limit int) []string {
	var filled []string
	lines, number, shown := strings.Split(t.Render(values), "\n"), 1, 0
	for i := range t.fields {
		if number += strings.Count(t.literals[i], "\n"); number == shown {
			continue
		}
		if len(filled) == limit {
			return append(filled, "...")
		}
		filled, shown = append(filled, fmt.Sprintf("%d: %.200s", number, strings.TrimRight(lines[number-1], "\r"))), number
	}
	return filled
}
