package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// lastSheetRow is the number of the last row that a sheet can have.
const lastSheetRow = 1 << 20

// uncalculated stands for a formula that has no result.
const uncalculated = "#UNCALCULATED"

// sheetText turns a sheet into tab-separated text, a row at a time.
type sheetText struct {
	*workbook
	io.Closer
	*markup
	size int64
	read *atomic.Int64

	text bytes.Buffer
	err  error
	// row is the number of the row being read, and lines counts those written.
	row, lines int
	// line is the row so far. It has so many cells, each followed by a tab.
	line  []byte
	cells int
	// width is the most cells that a row has had. A sheet leaves out a row's last cells if they are empty.
	width int
}

func (w *workbook) open(sheet sheetEntry) (*sheetText, error) {
	file, size, err := w.openPart(w.parts[sheet.ID], math.MaxInt64)
	if err != nil {
		return nil, err
	}
	s := newSheetText(w, file)
	s.Closer, s.size = file, size
	return s, nil
}

func newSheetText(w *workbook, sheet io.Reader) *sheetText {
	return &sheetText{workbook: w, markup: newMarkup(sheet), read: new(atomic.Int64)}
}

func (s *sheetText) Read(p []byte) (int, error) {
	for s.text.Len() < len(p) && s.err == nil {
		if s.err = s.readRow(); s.err != nil && !errors.Is(s.err, io.EOF) && !errors.Is(s.err, errLongRow) {
			s.err = damagedWorkbook(s.err)
		}
	}
	if s.read.Store(s.offset); s.text.Len() == 0 {
		return 0, s.err
	}
	return s.text.Read(p)
}

// sheetCell is what the tags say of a cell.
type sheetCell struct {
	shared, boolean, text, calculatedText, date, formula bool
}

func (s *sheetText) readRow() error {
	var cell sheetCell
	for len(s.line) <= maxLineBytes {
		t, err := s.next()
		switch string(t.name) {
		case "row":
			if t.opens {
				err = s.startRow(t)
			}
			if t.closes && err == nil {
				s.writeRow()
				return nil
			}
		case "c":
			if t.opens {
				cell, err = s.startCell(t)
			}
			if t.closes && err == nil {
				err = s.endCell(cell)
			}
		case "f":
			cell.formula = true
		}
		if err != nil {
			return err
		}
	}
	return errLongRow
}

func (s *sheetText) startRow(t tag) error {
	stated, _ := strconv.Atoi(string(t.attribute('r')))
	if s.row, s.line, s.cells = max(s.row+1, stated), s.line[:0], 0; s.row > lastSheetRow {
		return fmt.Errorf("a row is past row %d", lastSheetRow)
	}
	return nil
}

// startCell adds the empty cells that come before one.
func (s *sheetText) startCell(t tag) (sheetCell, error) {
	column := 0
	for _, letter := range t.attribute('r') {
		if letter > '9' {
			column = min(26*column+int(letter&0x1f), maxColumns+1)
		}
	}
	if max(column, s.cells+1) > maxColumns {
		return sheetCell{}, fmt.Errorf("a cell is past column %d", maxColumns)
	}
	for s.value = s.value[:0]; s.cells < column-1; s.cells++ {
		s.line = append(s.line, '\t')
	}
	style, kind := 0, string(t.attribute('t'))
	if text := t.attribute('s'); text != nil {
		style, _ = strconv.Atoi(string(text))
	}
	return sheetCell{
		shared: kind == "s", boolean: kind == "b", text: kind != "" && kind != "n", calculatedText: kind == "str",
		date: style >= 0 && style < len(s.dates) && s.dates[style],
	}, nil
}

func (s *sheetText) endCell(cell sheetCell) error {
	switch value := s.value; {
	case len(value) == 0 && cell.formula && !cell.calculatedText:
		// Scripts write formulas without their results.
		s.line = append(s.line, uncalculated...)
	case len(value) == 0:
	case cell.shared:
		i, err := strconv.Atoi(string(value))
		if err != nil || i < 0 || i >= len(s.strings) {
			return errors.New("a cell's text is missing")
		}
		s.addText(s.strings[i])
	case cell.boolean:
		s.line = strconv.AppendBool(s.line, string(value) != "0")
	case cell.text || slices.Min(value) <= '"':
		s.addText(string(value))
	case cell.date:
		days, _ := ParseNumber(string(value))
		s.line = time.Date(1899, 12, 30+int(days), 0, 0, 0, 0, time.UTC).AppendFormat(s.line, time.DateOnly)
	case len(value) >= 4 && value[len(value)-4] == '.' && !bytes.ContainsAny(value, "eE"):
		s.line = append(append(s.line, value...), '0') // 1.234 could pass for thousands
	default:
		s.line = append(s.line, value...)
	}
	s.line, s.cells = append(s.line, '\t'), s.cells+1
	return nil
}

func (s *sheetText) addText(text string) {
	if text = strings.Join(strings.Fields(text), " "); strings.Contains(text, `"`) {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	s.line = append(s.line, text...)
}

func (s *sheetText) writeRow() {
	line := bytes.TrimRight(s.line, "\t")
	if len(line) == 0 || s.row == s.lines {
		return
	}
	cells := s.cells + 1 - (len(s.line) - len(line))
	s.text.WriteString(strings.Repeat("\n", s.row-1-s.lines))
	s.lines, s.width = s.row, max(s.width, cells)
	s.text.Write(line)
	s.text.WriteString(strings.Repeat("\t", s.width-cells) + "\n")
}
