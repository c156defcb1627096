package table

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// lastSheetRow is the number of the last row that a sheet can have.
const lastSheetRow = 1 << 20

// uncalculated stands for a formula that has no result.
const uncalculated = "#UNCALCULATED"

var errLongRow = fmt.Errorf("a row of the workbook is longer than the limit of %d bytes", MaxLineBytes)

// markup gives the tags of a sheet or of the shared texts, and gathers the text of their values.
type markup struct {
	decoder *xml.Decoder
	// input ends in the middle of a token that is too long.
	input *io.LimitedReader
	value []byte
	// inValue is set within a value, and inGuide within a guide to its pronunciation.
	inValue, inGuide bool
}

func newMarkup(input io.Reader) *markup {
	limited := &io.LimitedReader{R: input}
	return &markup{decoder: xml.NewDecoder(bufio.NewReaderSize(limited, 1<<15)), input: limited}
}

func (m *markup) next() (xml.Token, error) {
	m.input.N = MaxLineBytes
	token, err := m.decoder.RawToken()
	switch element := token.(type) {
	case xml.StartElement:
		name := element.Name.Local
		m.inValue, m.inGuide = name == "v" || name == "t", m.inGuide || name == "rPh"
	case xml.EndElement:
		m.inValue, m.inGuide = false, m.inGuide && element.Name.Local != "rPh"
	case xml.CharData:
		if m.inValue && !m.inGuide {
			m.value = append(m.value, element...)
		}
	}
	if m.input.N == 0 || len(m.value) > MaxLineBytes {
		return nil, errLongRow
	}
	return token, err
}

func (m *markup) takeText() string {
	text := string(m.value)
	m.value = m.value[:0]
	return text
}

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
	cells      []string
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
	if s.read.Store(s.decoder.InputOffset()); s.text.Len() == 0 {
		return 0, s.err
	}
	return s.text.Read(p)
}

// sheetCell is a cell as it is stored.
type sheetCell struct {
	kind, value string
	style       int
	formula     bool
}

func (s *sheetText) readRow() error {
	var cell sheetCell
	for length := 0; length <= MaxLineBytes; {
		token, err := s.next()
		switch element := token.(type) {
		case xml.StartElement:
			switch element.Name.Local {
			case "row":
				err = s.startRow(element)
			case "c":
				cell, err = s.startCell(element)
			case "f":
				cell.formula = true
			}
		case xml.EndElement:
			switch element.Name.Local {
			case "c":
				var text string
				cell.value = s.takeText()
				text, err = s.cellText(cell)
				s.cells, length = append(s.cells, text), length+1+len(text)
			case "row":
				s.writeRow()
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
	return errLongRow
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *sheetText) startRow(element xml.StartElement) error {
	stated, _ := strconv.Atoi(attribute(element, "r"))
	if s.row, s.cells = max(s.row+1, stated), s.cells[:0]; s.row > lastSheetRow {
		return fmt.Errorf("a row is past row %d", lastSheetRow)
	}
	return nil
}

// startCell adds the empty cells that come before one.
func (s *sheetText) startCell(element xml.StartElement) (sheetCell, error) {
	column := 0
	for _, letter := range strings.TrimRight(attribute(element, "r"), "0123456789") {
		column = min(26*column+int(letter&0x1f), MaxColumns+1)
	}
	if max(column, len(s.cells)+1) > MaxColumns {
		return sheetCell{}, fmt.Errorf("a cell is past column %d", MaxColumns)
	}
	for len(s.cells) < column-1 {
		s.cells = append(s.cells, "")
	}
	style, _ := strconv.Atoi(attribute(element, "s"))
	return sheetCell{kind: attribute(element, "t"), style: style}, nil
}

func (s *sheetText) cellText(cell sheetCell) (string, error) {
	number, isNumber := ParseNumber(cell.value)
	switch isDate := cell.style >= 0 && cell.style < len(s.dates) && s.dates[cell.style]; {
	case cell.value == "" && cell.formula && cell.kind != "str":
		// Scripts write formulas without their results.
		return uncalculated, nil
	case cell.value == "":
	case cell.kind == "s":
		i, err := strconv.Atoi(cell.value)
		if err != nil || i < 0 || i >= len(s.strings) {
			return "", errors.New("a cell's text is missing")
		}
		cell.value = s.strings[i]
	case cell.kind == "b":
		return strconv.FormatBool(number != 0), nil
	case cell.kind != "" && cell.kind != "n" || !isNumber:
	case isDate:
		return time.Date(1899, 12, 30+int(number), 0, 0, 0, 0, time.UTC).Format(time.DateOnly), nil
	case len(cell.value)-strings.LastIndexByte(cell.value, '.') == 4 && strings.Trim(cell.value, "-0123456789") == ".":
		return cell.value + "0", nil // 1.234 could pass for thousands
	default:
		return cell.value, nil
	}
	text := strings.Join(strings.Fields(cell.value), " ")
	if strings.Contains(text, `"`) {
		text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text, nil
}

func (s *sheetText) writeRow() {
	cells := filled(s.cells)
	if len(cells) == 0 || s.row == s.lines {
		return
	}
	s.text.WriteString(strings.Repeat("\n", s.row-1-s.lines))
	s.lines, s.width = s.row, max(s.width, len(cells))
	s.text.WriteString(strings.Join(cells, "\t") + strings.Repeat("\t", s.width-len(cells)) + "\n")
}
