package table

import (
	"bufio"
	"context"
	"io"
	"strings"

	"example.com/sonde/internal/num"
)

// Writer writes CSV, a cell at a time. Flush reports the first error.
type Writer struct {
	output  *bufio.Writer
	row     []byte
	cells   int
	columns int
}

// NewWriter starts a table with the given column names.
func NewWriter(output io.Writer, names []string) *Writer {
	w := &Writer{output: bufio.NewWriterSize(output, 1<<16), columns: len(names)}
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
	if bare := strings.TrimLeft(text, "' \n"); bare == "" || strings.IndexByte("=+-@\t\r", bare[0]) < 0 {
		return false
	}
	_, isNumber := ParseNumber(text)
	return !isNumber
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
	w.endLine(0)
	_, err := w.output.Write(w.row)
	w.row = w.row[:0]
	return err
}

// endLine ends the row that starts at a place in the text.
func (w *Writer) endLine(start int) {
	if len(w.row) == start {
		w.row = append(w.row, `""`...) // a blank line would be no row
	}
	w.row, w.cells = append(w.row, '\n'), 0
}

// Flush writes out the rows that were ended.
func (w *Writer) Flush() error { return w.output.Flush() }

// Rows writes n rows in order, and formats them on all cores meanwhile. cells adds those of row i to
// the writer that it is given, and is called concurrently. progress, which may be nil, is told the share written.
func (w *Writer) Rows(ctx context.Context, n int, progress func(share float64), cells func(w *Writer, i int)) error {
	type part struct {
		Writer
		lo, hi int
	}
	next := 0
	take := func(p *part) bool {
		p.lo, p.hi = next, min(n, next+1+8192/max(1, w.columns))
		next = p.hi
		return next < n
	}
	format := func(p *part) {
		p.row = p.row[:0]
		for i := p.lo; i < p.hi; i++ {
			start := len(p.row)
			cells(&p.Writer, i)
			p.endLine(start)
		}
	}
	return inOrder(ctx, take, format, func(p *part) error {
		if progress != nil {
			progress(float64(p.lo) / float64(n))
		}
		_, err := w.output.Write(p.row)
		return err
	})
}
