package table

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Column returns the position of a named column. If no name matches exactly,
// letter case is ignored, and failing that a number counts columns from 1.
func (r *Reader) Column(name string) (int, error) {
	name = strings.TrimSpace(name)
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		matches := func(other string) bool { return same(name, other) }
		first := slices.IndexFunc(r.Names, matches)
		if first < 0 {
			continue
		}
		if second := slices.IndexFunc(r.Names[first+1:], matches); second >= 0 {
			return 0, fmt.Errorf("%s: columns %d and %d are both named %q; rename one, or give its number", r.Name, first+1, first+second+2, name)
		}
		return first, nil
	}
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= len(r.Names) {
		return number - 1, nil
	}
	return 0, fmt.Errorf("%s: no column is named %q; the columns are %s", r.Name, name, r.listNames())
}

// listNames gives the first of the columns' names, for a message.
func (r *Reader) listNames() string {
	list := brief(r.Names[0])
	for _, name := range r.Names[1:] {
		if len(list) > 250 {
			return list + ", …"
		}
		list += ", " + brief(name)
	}
	return list
}

// Columns returns the positions of named columns, in the order of the names.
func (r *Reader) Columns(names []string) ([]int, error) {
	columns := make([]int, len(names))
	for i, name := range names {
		column, err := r.Column(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(columns[:i], column) {
			return nil, fmt.Errorf("%s: column %q is asked for twice", r.Name, r.Names[column])
		}
		columns[i] = column
	}
	return columns, nil
}

// Match finds the columns that another table had. One with no header must have just those, in their order.
func (r *Reader) Match(names []string) ([]int, error) {
	switch {
	case r.Named:
	case len(r.Names) == len(names):
		return r.Columns(r.Names)
	case slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(r.Names, name) }):
		return nil, fmt.Errorf("%s has %d columns and no header; it needs a header, or just the columns %s", r.Name, len(r.Names), strings.Join(names, ", "))
	}
	return r.Columns(names)
}

// NamesOf returns the names of columns.
func (r *Reader) NamesOf(columns []int) []string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = r.Names[column]
	}
	return names
}

// isText reports whether the first rows of a column hold text rather than numbers.
func (r *Reader) isText(column int) bool { return r.kinds[column].text }

// Variables returns the columns that hold data: all but run numbers and row
// names. Of an export, it returns the inputs.
func (r *Reader) Variables() []int {
	if r.IsExport() {
		inputs, _ := r.exportRoles()
		return inputs
	}
	var columns []int
	for column := range r.Names {
		if !r.isBookkeeping(column) {
			columns = append(columns, column)
		}
	}
	if len(columns) == 0 {
		return []int{len(r.Names) - 1}
	}
	return columns
}

func (r *Reader) isBookkeeping(column int) bool {
	name, kind := strings.ToLower(r.Names[column]), r.kinds[column]
	switch name {
	case "":
		return kind.empty || kind.text || kind.counting || column == 0 && r.Named
	case "eval_id", "unnamed: 0", "__index_level_0__":
		return true
	case "interface":
		return column == 1 && r.Names[0] == "eval_id"
	case "run", "run_id", "id", "index", "row", "rownames", "no", "no.", "#", "case", "sample":
		// These are also names of quantities, such as a drain current or a refractive index.
		return kind.counting || kind.text && column == 0 && name != "case" && name != "sample"
	}
	return strings.HasSuffix(name, "__n__iter__")
}

// Roles returns the columns of the inputs and of the outputs. Where no names are
// given, an export has its own; in any other table the output is the last
// variable that holds numbers, and the inputs are the other variables.
func (r *Reader) Roles(inputNames, outputNames []string) (inputs, outputs []int, err error) {
	if inputs, err = r.Columns(inputNames); err != nil {
		return nil, nil, err
	}
	if outputs, err = r.Columns(outputNames); err != nil {
		return nil, nil, err
	}
	if len(outputs) == 0 {
		if outputs = r.defaultOutputs(inputs); len(outputs) == 0 {
			return nil, nil, fmt.Errorf("%s: no column of numbers is left to be the output; the columns are %s", r.Name, r.listNames())
		}
	}
	if len(inputs) == 0 {
		inputs = without(r.Variables(), outputs)
	}
	for _, column := range inputs {
		if slices.Contains(outputs, column) {
			return nil, nil, fmt.Errorf("%s: column %q cannot be both an input and an output", r.Name, r.Names[column])
		}
	}
	return inputs, outputs, nil
}

func (r *Reader) defaultOutputs(inputs []int) []int {
	if r.IsExport() {
		_, outputs := r.exportRoles()
		return without(outputs, inputs)
	}
	for _, column := range slices.Backward(without(r.Variables(), inputs)) {
		if !r.isText(column) {
			return []int{column}
		}
	}
	return nil
}

func without(columns, unwanted []int) []int {
	return slices.DeleteFunc(columns, func(column int) bool { return slices.Contains(unwanted, column) })
}

// numberedNames names the columns of a table that has no header.
func numberedNames(width int) []string {
	names := make([]string, width)
	for i := range names {
		names[i] = "x" + strconv.Itoa(i+1)
	}
	return names
}
