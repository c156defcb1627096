package table

import "example.com/sonde/internal/parallel"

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
			part.row, part.cells = append(part.row, w.rowEnd...), 0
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
