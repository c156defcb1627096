package studyfile

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/spell"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

// Row is a run as a user's table tells of it.
type Row struct {
	// Run has the ID 0 and NaN for each input that the table leaves out. Its
	// inputs and outputs are in the file's order, and formulas are not computed.
	study.Run
	Line int
	// Gap is the column of an output that lacks a number although nothing marks the run as unfinished, or −1.
	Gap int
}

// Rows reads runs from a user's table, whose columns it finds by their names.
type Rows struct {
	*table.Reader
	study *Study
	// The columns are −1 where the table lacks them.
	run, status, failed, reason int
	inputs, outputs             []int
	selection                   table.Selection
	// numberAt and textAt give a column's place in the selection.
	numberAt, textAt map[int]int
}

// NewRows finds the study's columns in a table. Run numbers are read only if numbered is set.
func (s *Study) NewRows(reader *table.Reader, numbered bool) (*Rows, error) {
	names := s.outputNames()
	for _, input := range s.Inputs {
		names = append(names, input.Name)
	}
	if !reader.Named {
		return nil, fmt.Errorf("%s: its first line must name the columns, as the study names its inputs and outputs", reader.Name)
	}
	r := &Rows{Reader: reader, study: s, run: -1, failed: -1, selection: table.Selection{KeepMissing: true}, numberAt: map[int]int{}, textAt: map[int]int{}}
	var err error
	find := func(name string, number, text bool) int {
		// Letter case is ignored, unless it tells two of the study's names apart.
		if !slices.ContainsFunc(reader.Names, func(c string) bool { return c == name || strings.EqualFold(c, name) && !slices.Contains(names, c) }) {
			return -1
		}
		column, problem := reader.Column(name)
		if err = cmp.Or(err, problem); number {
			r.numberAt[column], r.selection.Numbers = len(r.selection.Numbers), append(r.selection.Numbers, column)
		}
		if text {
			r.textAt[column], r.selection.Texts = len(r.selection.Texts), append(r.selection.Texts, column)
		}
		return column
	}
	r.status, r.reason = find("status", false, true), find("reason", false, true)
	if numbered {
		r.run = find("run", true, false)
	}
	if !slices.Contains(names, "failed") {
		r.failed = find("failed", false, true)
	}
	for _, input := range s.Inputs {
		r.inputs = append(r.inputs, find(input.Name, input.formula == nil && input.Labels == nil, input.Labels != nil))
	}
	for _, output := range s.Outputs {
		r.outputs = append(r.outputs, find(output.Name, output.Source != nil, output.Source != nil))
	}
	return r, err
}

// Numbered reports whether the rows have run numbers.
func (r *Rows) Numbered() bool { return r.run >= 0 }

// InputColumn returns the column of an input, or −1.
func (r *Rows) InputColumn(i int) int { return r.inputs[i] }

// NeedInputs refuses a table that lacks an input that varies.
func (r *Rows) NeedInputs() error {
	for i, input := range r.study.Inputs {
		if input.Axis >= 0 && r.inputs[i] < 0 {
			return r.lacks("input", input.Name)
		}
	}
	return nil
}

func (r *Rows) lacks(kind, name string) error {
	hint := "its columns are " + strings.Join(r.Names[:min(30, len(r.Names))], ", ")
	if nearest := spell.Nearest(name, r.Names); nearest != "" && len(name) > 2 {
		hint = fmt.Sprintf("is it the one named %q?", nearest)
	}
	return fmt.Errorf("%s has no column for the %s %s; %s", r.Name, kind, name, hint)
}

// Each calls use on every row, in order.
func (r *Rows) Each(ctx context.Context, use func(Row) error) error {
	return r.Reader.Each(ctx, r.selection, func(block *table.Block) error {
		for i := range block.Len() {
			c := cells{r, block, i}
			row := Row{Line: block.Line(i), Gap: -1}
			if err := cmp.Or(c.readID(&row), c.readInputs(&row), c.readOutcome(&row)); err != nil {
				return err
			}
			if err := use(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// cells are those of one row.
type cells struct {
	*Rows
	block *table.Block
	row   int
}

func (c cells) number(column int) float64 {
	if at, ok := c.numberAt[column]; ok {
		return c.block.Numbers[at][c.row]
	}
	return math.NaN()
}

func (c cells) text(column int) string {
	if column < 0 {
		return ""
	}
	return c.block.Texts[c.textAt[column]][c.row]
}

func (c cells) errorf(column int, format string, args ...any) error {
	return c.ErrorAt(c.block.Line(c.row), column, fmt.Sprintf(format, args...))
}

func (c cells) readID(row *Row) error {
	if !c.Numbered() {
		return nil
	}
	id := c.number(c.run)
	if !(id >= 1 && id < 1<<31 && id == math.Trunc(id)) {
		return c.errorf(c.run, "it must be the number of a run")
	}
	row.ID = int(id)
	return nil
}

func (c cells) readInputs(row *Row) error {
	row.Inputs = make([]float64, len(c.inputs))
	for i, column := range c.inputs {
		labels := c.study.Inputs[i].Labels
		if row.Inputs[i] = c.number(column); labels == nil || c.text(column) == "" {
			continue
		}
		index := choice(c.text(column), labels)
		if index < 0 {
			return c.errorf(column, "%q is not one of the input's values%s", c.text(column), spell.Hint(c.text(column), labels))
		}
		row.Inputs[i] = float64(index)
	}
	return nil
}

// The ways in which tables say that a cell has no value, and that a run failed.
var (
	blankWords = []string{"", "-", "?", "na", "n/a", "<na>", "#n/a", "none", "null"}
	trueWords  = []string{"1", "true", "yes", "x", "failed"}
)

// readOutcome lets the outputs overrule a status of pending, since users fill in exports.
func (c cells) readOutcome(row *Row) error {
	status := strings.ToLower(c.text(c.status))
	if table.Outcome(status) == "failed" || slices.Contains(trueWords, strings.ToLower(c.text(c.failed))) {
		row.Status, row.Reason = study.Failed, cmp.Or(c.text(c.reason), "it was marked as failed")
		return nil
	}
	pending := table.Outcome(status) == "pending"
	if table.Outcome(status) == "" && !slices.Contains(blankWords, status) {
		return c.errorf(c.status, "%q is not done, failed or pending", c.text(c.status))
	}
	row.Status, row.Outputs = study.Done, make([]float64, len(c.outputs))
	if pending && !c.study.Simulated() {
		row.Status = study.Pending
	}
	for i, column := range c.outputs {
		output := &c.study.Outputs[i]
		if row.Outputs[i] = c.number(column); output.Source == nil || num.Finite(row.Outputs[i]) {
			continue
		}
		switch word := strings.ToLower(c.text(column)); {
		case column < 0 && !pending:
			return c.lacks("output", output.Name)
		case table.Outcome(word) == "failed":
			row.Status, row.Reason, row.Gap, row.Outputs = study.Failed, cmp.Or(c.text(c.reason), "it was marked as failed"), -1, nil
			return nil
		case strings.Contains(word, "nan") || word != "#n/a" && strings.HasPrefix(word, "#") || word != "" && strings.Trim(word, "*") == "":
			row.Status, row.Reason, row.Gap = study.Failed, fmt.Sprintf("output %s is %s", output.Name, c.text(column)), column
		case !slices.Contains(blankWords, word) && table.Outcome(word) != "pending":
			return c.errorf(column, "%q is not a number; write failed for a run that failed", c.text(column))
		case row.Status == study.Done:
			if row.Status = study.Pending; !pending {
				row.Gap = column
			}
		}
	}
	if row.Status != study.Done {
		row.Outputs = nil
	}
	return nil
}

// Ignored names the columns that hold outputs which the study computes itself.
func (r *Rows) Ignored() (names []string) {
	for i, output := range r.study.Outputs {
		if output.Source == nil && r.outputs[i] >= 0 && !r.IsExport() {
			names = append(names, output.Name)
		}
	}
	return names
}
