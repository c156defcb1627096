package table

import (
	"cmp"
	"context"
	"io"
	"net/url"
	"slices"
	"strings"
)

// The first columns of an export.
const (
	RunColumn = iota
	statusColumn
	originColumn
)

var exportStart = []string{"run", "status", "origin"}

// An export's last column is named like "sonde:delay+margin~r+c", outputs then
// inputs, so the roles outlive sorting, filtering and moving columns. Its cells
// hold the version of this convention.
const (
	rolesPrefix   = "sonde:"
	exportVersion = 1
)

// Column is one of an Export. It has either function, and a missing cell is NaN or "".
type Column struct {
	Name   string
	Number func(row int) float64
	Text   func(row int) string
}

// Export is a study's runs as a table.
type Export struct {
	Rows           int
	Run            func(row int) float64
	Status, Origin func(row int) string
	// Inputs are those that a model depends on. Derived ones are formulas of them.
	Inputs, Derived, Outputs, Others []Column
}

func (e Export) columns() (columns []Column, names []string) {
	start := []Column{{Name: exportStart[0], Number: e.Run}, {Name: exportStart[1], Text: e.Status}, {Name: exportStart[2], Text: e.Origin}}
	roles := Column{Name: rolesPrefix + joinNames(e.Outputs) + "~" + joinNames(e.Inputs), Number: func(int) float64 { return exportVersion }}
	columns = slices.Concat(start, e.Inputs, e.Derived, e.Outputs, e.Others, []Column{roles})
	for _, column := range columns {
		names = append(names, column.Name)
	}
	return columns, names
}

// Write writes the export as CSV, and tells progress what share of it is done.
func (e Export) Write(ctx context.Context, output io.Writer, progress func(share float64)) error {
	columns, names := e.columns()
	w := NewWriter(output, names)
	err := w.Rows(ctx, e.Rows, progress, func(w *Writer, i int) {
		for _, column := range columns {
			if column.Text != nil {
				w.Text(column.Text(i))
			} else {
				w.Number(column.Number(i))
			}
		}
	})
	return cmp.Or(err, w.Flush())
}

// Open reads the export as if it had been written.
func (e Export) Open(name string, options Options) (*Reader, error) {
	all, names := e.columns()
	r := &Reader{Name: name, Names: names, Named: true, options: options}
	for _, column := range all {
		r.kinds = append(r.kinds, kind{text: column.Text != nil})
	}
	return r, r.useBinary(&binarySource{rows: e.Rows, anywhere: true, read: func(b *batch) error {
		for j, column := range b.columns {
			v, c := &b.vectors[j], all[column]
			v.Numbers, v.Texts = v.Numbers[:0], v.Texts[:0]
			for row := b.first; row < b.first+b.n; row++ {
				if c.Text != nil {
					v.Texts = append(v.Texts, c.Text(row))
				} else {
					v.Numbers = append(v.Numbers, c.Number(row))
				}
			}
		}
		return nil
	}})
}

var escapeName = strings.NewReplacer("%", "%25", "+", "%2B", "~", "%7E").Replace

func joinNames(columns []Column) string {
	escaped := make([]string, len(columns))
	for i, column := range columns {
		escaped[i] = escapeName(column.Name)
	}
	return strings.Join(escaped, "+")
}

// IsExport reports whether the table starts with the columns run, status and origin.
func (r *Reader) IsExport() bool {
	return len(r.Names) > len(exportStart) && slices.EqualFunc(r.Names[:len(exportStart)], exportStart, strings.EqualFold)
}

func (r *Reader) exportRoles() (inputs, outputs []int) {
	for _, name := range r.Names {
		if roles, ok := strings.CutPrefix(strings.ToLower(name), rolesPrefix); ok && len(roles) == len(name)-len(rolesPrefix) {
			outputNames, inputNames, _ := strings.Cut(name[len(rolesPrefix):], "~")
			return r.findNames(inputNames), r.findNames(outputNames)
		}
	}
	// The last column was removed: the rule of plain tables holds up to the export's own columns.
	for column := len(exportStart); column < len(r.Names); column++ {
		if name := r.Names[column]; slices.Contains(exportOthers, name) || strings.HasPrefix(name, "sonde.") {
			break
		}
		inputs = append(inputs, column)
	}
	last := max(0, len(inputs)-1)
	return inputs[:last:last], inputs[last:]
}

var exportOthers = []string{"seed", "reason", "seconds", "attempts"}

// findNames returns the columns in a list made by joinNames that the table still has.
func (r *Reader) findNames(list string) []int {
	var columns []int
	for escaped := range strings.SplitSeq(list, "+") {
		name, _ := url.PathUnescape(escaped)
		if i := slices.Index(r.Names[len(exportStart):], name); i >= 0 {
			columns = append(columns, len(exportStart)+i)
		}
	}
	return columns
}
