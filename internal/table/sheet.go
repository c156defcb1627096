package table

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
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
	decoder *xml.Decoder
	size    int64
	read    *atomic.Int64

	text bytes.Buffer
	err  error
	// row is the number of the row being read, and lines counts those written.
	row, lines int
	cells      []string
	// width is the most cells that a row has had. A sheet leaves out a row's last cells if they are empty.
	width int
}

func (w *workbook) open(sheet sheetEntry) (*sheetText, error) {
	file, err := w.archive.Open(w.parts[sheet.ID])
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	s := newSheetText(w, file)
	s.Closer, s.size = file, info.Size()
	return s, nil
}

func newSheetText(w *workbook, sheet io.Reader) *sheetText {
	return &sheetText{workbook: w, decoder: xml.NewDecoder(sheet), read: new(atomic.Int64)}
}

func (s *sheetText) Read(p []byte) (int, error) {
	for s.text.Len() < len(p) && s.err == nil {
		if s.err = s.readRow(); s.err != nil && !errors.Is(s.err, io.EOF) {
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
	var (
		cell    sheetCell
		inValue bool
	)
	for {
		token, err := s.decoder.Token()
		switch element := token.(type) {
		case xml.StartElement:
			switch name := element.Name.Local; name {
			case "row":
				err = s.startRow(element)
			case "c":
				cell, err = s.startCell(element)
			case "rPh": // a guide to pronunciation
				err = s.decoder.Skip()
			default:
				cell.formula, inValue = cell.formula || name == "f", name == "v" || name == "t"
			}
		case xml.CharData:
			if inValue {
				cell.value += string(element)
			}
		case xml.EndElement:
			if inValue = false; element.Name.Local == "c" {
				var text string
				text, err = s.cellText(cell)
				s.cells = append(s.cells, text)
			} else if element.Name.Local == "row" {
				s.writeRow()
				return nil
			}
		}
		if err != nil {
			return err
		}
	}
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
