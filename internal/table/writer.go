package table

import (
	"bufio"
	"io"
	"math"
	"strconv"
	"strings"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

// Writer writes CSV, a cell at a time. Flush reports the first error.
type Writer struct {
	output *bufio.Writer
	row    []byte
	cells  int
}

// NewWriter starts a table with the given column names.
func NewWriter(output io.Writer, names []string) *Writer {
	w := &Writer{output: bufio.NewWriterSize(output, 1<<16)}
	w.Text(names...)
	_ = w.EndRow() // Flush reports it again
	return w
}

func (w *Writer) startCell() {
	if w.cells++; w.cells > 1 {
		w.row = append(w.row, ',')
	}
}

// Number adds a cell for each value. NaN and infinities give empty cells.
func (w *Writer) Number(values ...float64) {
	for _, x := range values {
		w.startCell()
		if num.Finite(x) {
			w.row = AppendNumber(w.row, x)
		}
	}
}

// AppendNumber appends the shortest digits that read back as x. Integers have no exponent.
func AppendNumber(text []byte, x float64) []byte {
	if size := math.Abs(x); size == 0 || size >= 1e-5 && size < 1e21 {
		return strconv.AppendFloat(text, x, 'f', -1, 64)
	}
	return strconv.AppendFloat(text, x, 'e', -1, 64)
}

// Text adds a cell for each text. One that a spreadsheet would take for a
// formula gets a leading apostrophe, which a Reader removes.
func (w *Writer) Text(texts ...string) {
	for _, text := range texts {
		w.startCell()
		if needsApostrophe(text) {
			text = "'" + text
		}
		if strings.ContainsAny(text, "\",;|\t\r\n#") || text != strings.TrimSpace(text) {
			text = `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
		}
		w.row = append(w.row, text...)
	}
}

func needsApostrophe(text string) bool {
	if _, isNumber := ParseNumber(text); isNumber {
		return false
	}
	text = strings.TrimLeft(text, "' \n")
	return text != "" && strings.ContainsRune("=+-@\t\r", rune(text[0]))
}

// plainText undoes the apostrophe of Writer.Text.
func plainText(text string) string {
	if rest, ok := strings.CutPrefix(text, "'"); ok && needsApostrophe(rest) {
		return rest
	}
	return text
}

// EndRow ends the row. Once it returns an error, nothing more is written.
func (w *Writer) EndRow() error {
	if len(w.row) == 0 {
		w.row = append(w.row, `""`...) // a blank line would be no row
	}
	w.row = append(w.row, '\n')
	_, err := w.output.Write(w.row)
	w.row, w.cells = w.row[:0], 0
	return err
}

// Flush writes out the rows that were ended.
func (w *Writer) Flush() error { return w.output.Flush() }

// Rows writes n rows in order, and formats them on all cores. cells adds those
// of row i to the writer that it is given, and is called concurrently.
func (w *Writer) Rows(n int, cells func(w *Writer, i int)) error {
	const rowsAtOnce = 256
	texts := make([][]byte, (n+rowsAtOnce-1)/rowsAtOnce)
	parallel.Chunks(n, rowsAtOnce, func(lo, hi int) {
		part := &Writer{}
		for i := lo; i < hi; i++ {
			start := len(part.row)
			if cells(part, i); len(part.row) == start {
				part.row = append(part.row, `""`...)
			}
			part.row, part.cells = append(part.row, '\n'), 0
		}
		texts[lo/rowsAtOnce] = part.row
	})
	for _, text := range texts {
		if _, err := w.output.Write(text); err != nil {
			return err
		}
	}
	return nil
}
