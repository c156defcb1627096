package table

import (
	"io"
	"net/url"
	"slices"
	"strings"
)

// The first columns of an export.
const (
	RunColumn = iota
	StatusColumn
	OriginColumn
)

var exportStart = []string{"run", "status", "origin"}

// An export's last column is named like "sonde:delay+margin~r+c", outputs then
// inputs, so the roles outlive sorting, filtering and moving columns. Its cells
// hold the version of this convention.
const (
	rolesPrefix   = "sonde:"
	exportVersion = "1"
)

// Export lists the columns of an export that follow run, status and origin, in their order.
type Export struct {
	// Inputs are those that a model depends on. Derived ones are formulas of them.
	Inputs, Derived, Outputs, Others []string
}

// NewExportWriter writes the header of an export. Each row then takes the run's
// number, status and origin and the columns of e; EndRow adds the last cell.
func NewExportWriter(output io.Writer, e Export) *Writer {
	roles := rolesPrefix + joinNames(e.Outputs) + "~" + joinNames(e.Inputs)
	w := NewWriter(output, slices.Concat(exportStart, e.Inputs, e.Derived, e.Outputs, e.Others, []string{roles}))
	w.rowEnd = "," + exportVersion + "\n"
	return w
}

var escapeName = strings.NewReplacer("%", "%25", "+", "%2B", "~", "%7E").Replace

func joinNames(names []string) string {
	escaped := make([]string, len(names))
	for i, name := range names {
		escaped[i] = escapeName(name)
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
