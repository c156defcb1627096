package table

import (
	"bytes"
	"strings"
)

// blanks, as a separator, stands for any run of spaces and tabs.
const blanks = ' '

// dialect is how delimited text is cut into records and cells.
type dialect struct{ separator, newline byte }

// isPadding reports whether c is space around a cell.
func (d dialect) isPadding(c byte) bool {
	return c == ' ' || c == '\r' && d.newline != '\r' || c == '\t' && d.separator != '\t'
}

// recordEnd returns the position of the newline that ends the first record, or -1.
// Newlines in a quoted cell do not end it.
func (d dialect) recordEnd(data []byte) int {
	end := bytes.IndexByte(data, d.newline)
	if end < 0 || data[0] == '#' || bytes.IndexByte(data[:end], '"') < 0 {
		return end
	}
	atStart := true
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == d.newline:
			return i
		case c == '"' && atStart:
			closing := bytes.IndexByte(data[i+1:], '"')
			if closing < 0 {
				return -1
			}
			i += closing + 1 // the second of a doubled quote opens the cell again
		case c == d.separator || d.isPadding(c) && d.separator == blanks:
			atStart = true
		case !d.isPadding(c):
			atStart = false
		}
	}
	return -1
}

// wholeRecords returns the length of the complete records at the start of data.
func (d dialect) wholeRecords(data []byte) int {
	if bytes.IndexByte(data, '"') < 0 {
		return bytes.LastIndexByte(data, d.newline) + 1
	}
	length := 0
	for end := d.recordEnd(data); end >= 0; end = d.recordEnd(data[length:]) {
		length += end + 1
	}
	return length
}

// split appends the cells of a record, without their quotes and padding.
func (d dialect) split(cells []string, record string) []string {
	for {
		for record != "" && d.isPadding(record[0]) {
			record = record[1:]
		}
		if record == "" && d.separator == blanks {
			return cells
		}
		quoted := ""
		if strings.HasPrefix(record, `"`) {
			quoted, record = unquote(record)
		}
		end := strings.IndexByte(record, d.separator)
		if d.separator == blanks {
			end = strings.IndexAny(record, " \t")
		}
		if end < 0 {
			return append(cells, quoted+strings.TrimSpace(record))
		}
		cells, record = append(cells, quoted+strings.TrimSpace(record[:end])), record[end+1:]
	}
}

// unquote cuts the quoted text from the start of a record.
func unquote(record string) (text, rest string) {
	for i := 1; i < len(record); i++ {
		if record[i] != '"' {
			continue
		}
		if !strings.HasPrefix(record[i+1:], `"`) {
			return strings.ReplaceAll(record[1:i], `""`, `"`), record[i+1:]
		}
		i++
	}
	return "", record
}

// filled returns the cells up to the last one that is not empty.
func filled(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
