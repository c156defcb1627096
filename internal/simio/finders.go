package simio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"regexp/syntax"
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

type regexFinder struct {
	text  string
	regex *regexp.Regexp
	// runOn matches what follows a number that was cut short.
	runOn *regexp.Regexp
}

// Regex finds the first group of each match, or the whole match if it has no group.
func Regex(text string) (Finder, error) {
	tree, err := syntax.Parse(text, syntax.Perl&^syntax.OneLine)
	if err != nil {
		return nil, err
	}
	if tree.MaxCap() == 0 {
		tree = &syntax.Regexp{Op: syntax.OpCapture, Cap: 1, Sub: []*syntax.Regexp{tree}}
	}
	// A group that takes only digits would pass over a final NaN, and give an earlier number.
	words := `(?i)[-+]?\b(?:nan|inf|infinity)\b`
	if hasWord(tree) {
		words += `|\*{2,}` // Fortran's overflow. With no word to go by, a banner would pass for it.
	}
	nonFinite, _ := syntax.Parse(words, syntax.Perl)
	widen(tree, nonFinite)
	regex, err := regexp.Compile(tree.String())
	return &regexFinder{text, regex, regexp.MustCompile(`^(?:\.?\d|\.?[eEdD][-+]?\d)`)}, err
}

// hasWord reports whether a regex has letters to match outside its groups.
func hasWord(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpLiteral && slices.ContainsFunc(tree.Rune, unicode.IsLetter) ||
		tree.Op != syntax.OpCapture && slices.ContainsFunc(tree.Sub, hasWord)
}

func widen(tree, other *syntax.Regexp) {
	if tree.Op == syntax.OpCapture && tree.Cap == 1 {
		tree.Sub = []*syntax.Regexp{{Op: syntax.OpAlternate, Sub: []*syntax.Regexp{tree.Sub[0], other}}}
		return
	}
	for _, sub := range tree.Sub {
		widen(sub, other)
	}
}

// search returns a part of the text that has the matches which count, and those in it that have a number.
func (r *regexFinder) search(text []byte, reduce Reduction) ([]byte, [][]int) {
	all := func(text []byte) [][]int {
		return slices.DeleteFunc(r.regex.FindAllSubmatchIndex(text, -1), func(match []int) bool { return match[2] < 0 })
	}
	if reduce == First {
		if match := r.regex.FindSubmatchIndex(text); match != nil && match[2] >= 0 {
			return text, [][]int{match}
		}
	}
	// A long log is searched from its end. A match near the cut may owe itself to the cut, and is not trusted.
	for size := 64 << 10; reduce == Last && size < len(text)/2; size *= 8 {
		end := text[len(text)-size:]
		if matches := all(end); len(matches) > 0 && matches[len(matches)-1][0] > size/2 {
			return end, matches
		}
	}
	return text, all(text)
}

func (r *regexFinder) find(folder *Folder, file string, t *tally) error {
	text, err := folder.text(file)
	if err != nil {
		return err
	}
	text, matches := r.search(text, t.reduce)
	for _, match := range matches {
		from, to := match[2], match[3]
		number := string(text[from:to])
		// A fixed-width field may touch the next, so what a counted group takes is taken on trust.
		after := text[to:min(to+4, len(text))]
		comma := to == match[1] && t.layout.Decimal != "." && !strings.ContainsAny(number, ".,") && len(after) > 1 && after[0] == ',' && unicode.IsDigit(rune(after[1]))
		if comma || r.runOn.Match(after) && !strings.Contains(r.text, "{") {
			t.add(0, fmt.Errorf(`the regex takes only %s of a longer number; (\S+) takes all of it`, Excerpt(number)))
			continue
		}
		t.add(t.parse(number))
	}
	if t.count == 0 {
		return fmt.Errorf("the regex '%s' matches nothing in %s", r.text, file)
	}
	return nil
}

type jsonFinder struct{ text, path string }

// JSONPath finds a number, or a list of them, by a path such as "a.b[0].c" or "$.steps[*].stress".
func JSONPath(text string) (Finder, error) {
	step := regexp.MustCompile(`^(?:\.([^.\[\]]+)|\.?\[(\d+|\*)\]|\.?\["([^"]*)"\]|\.?\['([^']*)'\])`)
	rest := strings.TrimPrefix(text, "$")
	if rest != "" && rest[0] != '.' && rest[0] != '[' {
		rest = "." + rest
	}
	steps := []string{"@this"}
	for rest != "" {
		match := step.FindStringSubmatch(rest)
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

// withoutNonFinite puts null for Python's NaN and Infinity, which JSON lacks, so that they spoil only the outputs that they are.
func withoutNonFinite(text []byte) []byte {
	return regexp.MustCompile(`([:,\[]\s*)(?:NaN|-?Infinity)\b`).ReplaceAll(text, []byte("${1}null"))
}

func (j *jsonFinder) find(folder *Folder, file string, t *tally) error {
	text, err := folder.text(file)
	if err != nil {
		return err
	}
	if text = withoutNonFinite(text); !gjson.ValidBytes(text) {
		return fmt.Errorf("%s is not one whole JSON document", file)
	}
	var add func(gjson.Result)
	add = func(result gjson.Result) {
		switch {
		case result.IsArray():
			for _, item := range result.Array() {
				add(item)
			}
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

// Column finds the cells of a table's column, by its name or else its position
// from 1, in the rows where a condition holds. An empty condition takes all.
func Column(name string, position int, where string) (Finder, error) {
	c := &columnFinder{column: cmp.Or(name, strconv.Itoa(position)), where: where}
	for _, word := range regexp.MustCompile(`\d[\w.]*|[\pL_][\pL\d_]*\s*\(?`).FindAllString(where, -1) {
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
	err = reader.Each(context.Background(), selection, func(block *table.Block) error {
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
