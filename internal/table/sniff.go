package table

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
)

var errEmpty = errors.New("the table is empty")

// sniff picks the separator that makes the best table of a file's head.
func sniff(head []byte, newline byte, options Options) (*layout, error) {
	read := func(separator byte) *layout { return newLayout(head, dialect{separator, newline}, options.HeaderLine) }
	switch options.Separator {
	case "":
	case ",", ";", "|", "\t", " ":
		return read(options.Separator[0]), nil
	case "tab", `\t`:
		return read('\t'), nil
	case "space":
		return read(blanks), nil
	default:
		return nil, fmt.Errorf(`the separator %q is not one of "," ";" "|" tab space`, options.Separator)
	}
	spaced := read(blanks)
	var candidates []*layout
	for _, separator := range []byte("\t;|,") {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		if l := read(separator); l.width > 1 && (l.agreement >= 0.5 || l.agreement == 0 && !spaced.hasOnlyNumbers() || l.isHeaded()) {
			candidates = append(candidates, l)
		}
	}
	if i := slices.IndexFunc(candidates, func(l *layout) bool { return l.isHeaded() && l.agreement > 0 }); i >= 0 {
		return candidates[i], nil
	}
	if len(candidates) == 0 {
		return spaced, nil
	}
	best := candidates[0]
	if best.separator != ',' || options.Decimal == "." {
		if spaced.isHeaded() && spaced.width >= best.width && spaced.agreement > 0 {
			return spaced, nil
		}
		return best, nil
	}
	// The commas may be decimal ones.
	if spaced.header != nil && best.header == nil || !spaced.hasOnlyNumbers() && (!spaced.isHeaded() || spaced.width == 1 || spaced.agreement == 0) {
		return best, nil
	}
	ambiguous := spaced.names == nil || len(best.rows) > 20 && best.kindOf(0).counting
	if spaced.width == 1 && best.agreement == 1 && ambiguous && options.Decimal == "" {
		row := spaced.rows[0]
		return nil, fmt.Errorf("line %d: %q could be one number with a decimal comma, or two columns; name each column in a first line%s",
			row.line, row.text, options.advice(`or give --decimal "," or --separator ","`))
	}
	return spaced, nil
}

func (l *layout) isHeaded() bool { return l.names != nil && l.fits(l.names) }

// hasOnlyNumbers reports whether nearly all rows are numbers from end to end.
func (l *layout) hasOnlyNumbers() bool {
	return len(l.rows) > 0 && 10*count(l.rows, func(r record) bool { return r.words == 0 && r.numbers > 0 }) >= 7*len(l.rows)
}

// notation learns the decimal mark from the cells that can be read only one way.
func (l *layout) notation(options Options) (notation, error) {
	switch options.Decimal {
	case "":
	case ".", ",":
		return notation{point: options.Decimal[0], grouped: true}, nil
	default:
		return notation{}, fmt.Errorf(`the decimal mark %q is not "." or ","`, options.Decimal)
	}
	var points, commas int
	var grouped, anyPoint bool
	var doubt error
	for _, r := range l.rows {
		for j, cell := range r.cells {
			if j >= l.width || !l.numeric[j] || !strings.ContainsAny(cell, ".,") {
				continue
			}
			switch point, comma := readings(cell); {
			case point && comma && strings.Contains(cell, "."):
				anyPoint = true
			case point && comma && doubt == nil:
				doubt = fmt.Errorf("line %d, column %d: the comma in %q could mark decimals or thousands%s",
					r.line, j+1, cell, options.advice(`give --decimal "," or --decimal "."`))
			case point && !comma:
				points++
				grouped = grouped || strings.Contains(cell, ",")
			case comma && !point:
				commas++
				grouped = grouped || strings.Contains(cell, ".")
			}
		}
	}
	switch {
	case commas > points || doubt != nil && points == 0 && !anyPoint && l.separator == ';':
		return notation{point: ',', grouped: grouped}, nil
	case points == 0 && doubt != nil:
		return notation{}, doubt
	}
	return notation{point: '.', grouped: grouped, open: points == 0 && !anyPoint && l.separator != ','}, nil
}

// columnNames returns one name for each column, or nil for a table without a header.
func (l *layout) columnNames(options Options) ([]string, error) {
	names := slices.Clone(l.names)
	switch {
	case names == nil:
		return nil, nil
	case l.hasRowNames():
		names = slices.Insert(names, 0, "")
	case l.header != nil && l.separator == blanks && (l.width == 1 || l.agreement == 0 && len(l.rows) > 0 && len(l.rows[0].cells) == 1):
		names = dialect{0, l.newline}.split(nil, l.header.text)
	case l.agreement > 0 && !l.fits(names) && len(filled(names)) < l.width:
		row := l.rows[max(0, slices.IndexFunc(l.rows, func(r record) bool { return len(r.cells) == l.width }))]
		if l.header != nil && l.header.end < row.start && len(filled(names)) == 1 && l.rows[0].start == row.start {
			return nil, nil // a title, set off by a blank line
		}
		return nil, fmt.Errorf("line %d has %d cells, but the header above it names %d columns%s",
			row.line, l.width, len(filled(names)), options.advice("see --header-line and --separator"))
	default:
		names = filled(names)
		if len(l.names) == l.width && len(names) < l.width && !l.kindOf(len(names)).empty && len(l.rows) > 0 {
			names = append(names, "")
		}
	}
	for i, name := range names {
		names[i] = plainText(strings.TrimSpace(name))
	}
	return names, nil
}
