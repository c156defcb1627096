package cli

import (
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/dist"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/table"
	"example.com/sonde/space"
)

// These are the limits of a table to extend or score.
const (
	maxTableRows   = 1_000_000
	maxTableValues = 10_000_000
	maxTableLabels = 1000
)

// A designTable is a table of points that is about to be read. Its Reader is nil if there is none.
type designTable struct {
	*table.Reader
	cmd   *cobra.Command
	flags *regionFlags
	limit int
}

func (t designTable) checkSize(rows, dim int) error {
	if limit := min(t.limit, maxTableValues/dim); t.Exceeds(rows, limit) {
		return fmt.Errorf("%s has more than the limit of %d rows", t.Name, limit)
	}
	return nil
}

// inputColumns takes every column for an input, but those that follow x1, x2 and so on, or the one more than -d says.
func (t designTable) inputColumns() ([]int, error) {
	columns, dim := t.Variables(), t.flags.dim
	numbered := 0
	for numbered < len(columns) && t.Names[columns[numbered]] == unitName(numbered) {
		numbered++
	}
	switch {
	case len(t.flags.columns) > 0:
		var err error
		if columns, err = t.Columns(t.flags.columns); err != nil {
			return nil, err
		}
	case dim > 0 && len(columns) == dim+1 && (numbered <= dim || !t.Named):
		columns = columns[:dim]
	case numbered > 0 && len(columns) != dim && !t.IsExport():
		columns = columns[:numbered]
	}
	if dim > 0 && len(columns) != dim {
		return nil, fmt.Errorf("%s has %d inputs, not the %d of -d; --inputs chooses its columns", t.Name, len(columns), dim)
	}
	if len(columns) > space.MaxInputs {
		return nil, fmt.Errorf("%s has more than the limit of %d inputs", t.Name, space.MaxInputs)
	}
	return columns, nil
}

// read returns the rows of some columns. Texts become labels, in their order of appearance.
func (t designTable) read(columns []int) (rows [][]float64, variables []formula.Variable, err error) {
	var labels []*table.Labels
	if t.flags.dim == 0 {
		labels = t.TextLabels(columns, maxTableLabels)
	}
	err = t.Runs(t.cmd.Context(), table.RunColumns{Inputs: columns, Labels: labels}, func(points [][]float64, block *table.Block) error {
		for i := 0; t.flags.dim > 0 && i < len(points); i++ {
			if k := slices.IndexFunc(points[i], func(value float64) bool { return value < 0 || value > 1 }); k >= 0 {
				return t.ErrorAt(block.Line(i), columns[k], "it is outside the unit cube; leave out -d, or give the ranges with --study")
			}
		}
		rows = append(rows, points...)
		return t.checkSize(len(rows), len(columns))
	})
	variables = formula.Variables(t.NamesOf(columns)...)
	for k, texts := range labels {
		if texts != nil {
			variables[k].Labels = texts.Texts
		}
	}
	return rows, variables, err
}

func (in *designInputs) fromTable(t designTable) error {
	columns, err := t.inputColumns()
	if err != nil {
		return err
	}
	rows, variables, err := t.read(columns)
	if err != nil {
		return err
	}
	in.variables, in.request.Existing, in.request.Dim = variables, rows, len(columns)
	low, high := num.Filled(len(columns), math.Inf(1)), num.Filled(len(columns), math.Inf(-1))
	// New points keep to whole numbers where the table does. Scores must not depend on its units.
	inCube, whole := true, slices.Repeat([]bool{t.flags.request.N > 0}, len(columns))
	for _, row := range rows {
		for k, value := range row {
			low[k], high[k] = min(low[k], value), max(high[k], value)
			whole[k] = whole[k] && value == math.Trunc(value) && math.Abs(value) < 1e9
			inCube = inCube && (variables[k].Labels != nil || value >= 0 && value <= 1)
		}
	}
	if !inCube {
		in.scale = "each column from its smallest to its largest value"
		return in.span(t.Name, low, high, whole)
	}
	if !slices.ContainsFunc(variables, func(v formula.Variable) bool { return v.Labels != nil }) {
		return nil
	}
	for k := range variables {
		if variables[k].Labels == nil {
			low[k], high[k], whole[k] = 0, 1, false
		}
	}
	return in.span(t.Name, low, high, whole)
}

// span gives the columns of a table ranges. One that has none is a constant.
func (in *designInputs) span(name string, low, high []float64, whole []bool) (err error) {
	var inputs []space.Input
	var varying []int
	for k, variable := range in.variables {
		input := space.Input{Name: variable.Name, Labels: variable.Labels}
		if low[k] == high[k] {
			in.warnings = append(in.warnings, fmt.Sprintf("%s has one value in all of %s, and is taken for a constant", variable.Name, name))
			continue
		}
		law := dist.Uniform
		if whole[k] {
			law = dist.Integers
		}
		if input.Labels == nil {
			if input.Law, err = law(low[k], high[k]); err != nil {
				return fmt.Errorf("%s: column %s: %w", name, variable.Name, err)
			}
		}
		inputs, varying = append(inputs, input), append(varying, k)
	}
	if in.request.Space, err = space.New(inputs...); err != nil {
		return fmt.Errorf("%s: %w; --study gives the inputs' ranges", name, err)
	}
	for i, row := range in.request.Existing {
		for to, from := range varying {
			row[to] = row[from]
		}
		in.request.Existing[i] = row[:len(varying)]
	}
	in.expand = func(point []float64) []float64 {
		values := slices.Clone(low)
		for from, to := range varying {
			values[to] = point[from]
		}
		return values
	}
	return nil
}
