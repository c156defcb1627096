package simio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/table"
)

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

// pick is the tally of a column, with its place in one table.
type pick struct {
	*tally
	column    int
	condition *formula.Formula
}

// find reads the table once, for all the outputs that come from it.
func (*columnFinder) find(folder *Folder, first *tally) error {
	input, _, err := folder.open(first.File)
	if err != nil {
		return err
	}
	defer input.Close()
	reader, err := table.NewReader(first.File, input, first.Layout)
	if err != nil {
		return err
	}
	defer reader.Close()
	picks, selection := pickColumns(reader, first)
	if len(picks) == 0 {
		return nil
	}
	columns := make([][]float64, len(reader.Names))
	err = reader.Each(folder.ctx, selection, func(block *table.Block) error {
		for i, position := range selection.Numbers {
			columns[position] = block.Numbers[i]
		}
		holds := make([]float64, block.Len())
		for i, p := range picks {
			if i == 0 || p.condition != picks[i-1].condition {
				p.condition.EvalColumns(holds, columns)
			}
			for row, value := range columns[p.column] {
				switch {
				case holds[row] == 0:
				case math.IsNaN(holds[row]):
					p.add(0, reader.ErrorAt(block.Line(row), -1, "a cell that the condition uses is not a finite number"))
				case math.IsNaN(value):
					p.add(0, reader.ErrorAt(block.Line(row), p.column, "the cell is not a finite number"))
				default:
					p.add(value, nil)
				}
			}
		}
		return nil
	})
	for _, p := range picks {
		if p.count == 0 {
			p.add(0, errors.New(strings.TrimSuffix(p.File+" has no rows where "+p.Finder.(*columnFinder).where, " where ")))
		}
	}
	return err
}

// pickColumns finds in a table the columns of a tally and of the later ones that share its file. One that it lacks is spoilt.
func pickColumns(reader *table.Reader, first *tally) (picks []pick, selection table.Selection) {
	conditions := map[string]*formula.Formula{}
	for i := range first.rest {
		t := &first.rest[i]
		if t.Source == nil || t.File != first.File || t.Layout != first.Layout {
			continue
		}
		c, ok := t.Finder.(*columnFinder)
		if !ok {
			continue
		}
		column, err := reader.Column(c.column)
		if err == nil && conditions[c.where] == nil {
			if conditions[c.where], err = formula.ParseCondition(cmp.Or(c.where, "0 < 1"), c.variables(reader.Names)); err != nil {
				err = fmt.Errorf("where: %w", err)
			}
		}
		if err != nil {
			t.add(0, err)
			continue
		}
		picks = append(picks, pick{t, column, conditions[c.where]})
		selection.Numbers = append(append(selection.Numbers, column), conditions[c.where].Uses()...)
	}
	slices.Sort(selection.Numbers)
	return picks, table.Selection{Numbers: slices.Compact(selection.Numbers), KeepMissing: true}
}
