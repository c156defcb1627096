package simio

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/table"
)

// LastLine finds the last non-empty line, which must be one number.
type LastLine struct{}

func (LastLine) find(folder *Folder, file string, t *tally) error {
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

type jsonFinder struct{ text, path string }

var pathStep = lazyRegex(`^(?:\.([^.\[\]]+)|\.?\[(\d+|\*)\]|\.?\["([^"]*)"\]|\.?\['([^']*)'\])`)

// JSONPath finds a number, or a list of them, by a path such as "a.b[0].c" or "$.steps[*].stress".
func JSONPath(text string) (Finder, error) {
	if len(text) > maxRegexBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d characters", maxRegexBytes)
	}
	rest := strings.TrimPrefix(text, "$")
	if rest != "" && rest[0] != '.' && rest[0] != '[' {
		rest = "." + rest
	}
	steps := []string{"@this"}
	for rest != "" {
		match := pathStep().FindStringSubmatch(rest)
		if match == nil {
			return nil, fmt.Errorf("cannot read the path at %q; write it like a.b[0].c or steps[*].stress", rest)
		}
		if rest = rest[len(match[0]):]; match[2] != "*" {
			steps = append(steps, gjson.Escape(cmp.Or(match[1:]...)))
		} else if rest != "" {
			steps = append(steps, "#")
		}
	}
	return &jsonFinder{text, strings.Join(steps, ".")}, nil
}

var nonFinite = lazyRegex(`(?i)([:,\[]\s*)-?(?:nan|inf|infinity)\b`)

// validJSON returns a document with null for Python's NaN and Infinity, which JSON lacks, so that they
// spoil only the outputs that they are. It is nil for no document. gjson's own check recurses without bound.
func validJSON(text []byte) []byte {
	if json.Valid(text) {
		return text
	}
	if bytes.ContainsAny(text, "nN") {
		if text = nonFinite().ReplaceAll(text, []byte("${1}null")); json.Valid(text) {
			return text
		}
	}
	return nil
}

// document is valid JSON.
type document []byte

func (j *jsonFinder) find(folder *Folder, file string, t *tally) error {
	text, err := parsed(folder, file, func(text []byte) (document, error) {
		if text = validJSON(text); text == nil {
			return nil, fmt.Errorf("%s is not one whole JSON document, at most 10,000 levels deep", file)
		}
		return text, nil
	})
	if err != nil {
		return err
	}
	var add func(gjson.Result)
	add = func(result gjson.Result) {
		switch {
		case result.IsArray():
			result.ForEach(func(_, item gjson.Result) bool {
				add(item)
				return true
			})
		case result.Type == gjson.String:
			t.add(parseNumber(result.Str))
		case result.Exists():
			t.add(parseNumber(result.Raw))
		}
	}
	if add(gjson.GetBytes(text, j.path)); t.count == 0 {
		return fmt.Errorf("%s has nothing at %s", file, j.text)
	}
	return nil
}

type columnFinder struct {
	column, where string
	// words are those of the condition that may name a column.
	words []string
}

var conditionWord = lazyRegex(`\d[\w.]*|[\pL_][\pL\d_]*\s*\(?`)

// Column finds the cells of a table's column, by its name or else its position
// from 1, in the rows where a condition holds. An empty condition takes all.
func Column(name string, position int, where string) (Finder, error) {
	c := &columnFinder{column: cmp.Or(name, strconv.Itoa(position)), where: where}
	for _, word := range conditionWord().FindAllString(where, -1) {
		word = strings.TrimSpace(word)
		if !unicode.IsDigit(rune(word[0])) && !strings.HasSuffix(word, "(") && !slices.Contains([]string{"and", "or", "not", "in"}, word) {
			c.words = append(c.words, word)
		}
	}
	// The columns are not known yet, but a condition in plain words can be read without them.
	if where == "" || strings.ContainsAny(where, "\"'`") {
		return c, nil
	}
	_, err := formula.ParseCondition(where, formula.Variables(c.words...))
	return c, err
}

// variables are the table's columns, in the letter case that the condition gives them.
func (c *columnFinder) variables(names []string) []formula.Variable {
	variables := formula.Variables(names...)
	for _, word := range c.words {
		if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, word) }); i >= 0 && !slices.Contains(names, word) {
			variables[i].Name = word
		}
	}
	return variables
}

func (c *columnFinder) find(folder *Folder, file string, t *tally) error {
	input, _, err := folder.open(file)
	if err != nil {
		return err
	}
	defer input.Close()
	reader, err := table.NewReader(file, input, t.layout)
	if err != nil {
		return err
	}
	defer reader.Close()
	column, err := reader.Column(c.column)
	if err != nil {
		return err
	}
	condition, err := formula.ParseCondition(cmp.Or(c.where, "0 < 1"), c.variables(reader.Names))
	if err != nil {
		return fmt.Errorf("where: %w", err)
	}
	selection := table.Selection{Numbers: append([]int{column}, condition.Uses()...), KeepMissing: true}
	err = reader.Each(folder.ctx, selection, func(block *table.Block) error {
		columns, holds := make([][]float64, len(reader.Names)), make([]float64, block.Len())
		for i, position := range selection.Numbers {
			columns[position] = block.Numbers[i]
		}
		condition.EvalColumns(holds, columns)
		for row, value := range columns[column] {
			switch {
			case holds[row] == 0:
			case math.IsNaN(holds[row]):
				t.add(0, reader.ErrorAt(block.Line(row), -1, "a cell that the condition uses is not a finite number"))
			case math.IsNaN(value):
				t.add(0, reader.ErrorAt(block.Line(row), column, "the cell is not a finite number"))
			default:
				t.add(value, nil)
			}
		}
		return nil
	})
	if err == nil && t.count == 0 {
		err = errors.New(strings.TrimSuffix(file+" has no rows where "+c.where, " where "))
	}
	return err
}
