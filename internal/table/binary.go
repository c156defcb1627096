package table

import (
	"context"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/parquet"
	"example.com/sonde/internal/simd"
)

// vector is consecutive cells of a typed column: either numbers, with NaN for a missing one, or texts.
type vector = parquet.Values

// binarySource is the body of a table whose columns have types.
type binarySource struct {
	rows int
	// width is the size of a row in bytes, where a whole one must be read for any of its cells.
	width int
	// read fills each vector with the next n cells of its column. The columns are the same at every call.
	read func(n int, columns []int, vectors []vector) error
	// done is told the share of the rows that has been read.
	done func(share float64)
}

func (s *binarySource) blocks(_ context.Context, p Selection, emit func(*Block) error) error {
	columns := slices.Concat(p.Numbers, p.Texts)
	slices.Sort(columns)
	columns = slices.Compact(columns)
	vectors, b := make([]vector, len(columns)), newBlock(p)
	cells := func(column int) vector {
		i, _ := slices.BinarySearch(columns, column)
		return vectors[i]
	}
	batch := max(16, chunkBytes/max(8, s.width, 8*len(columns)))
	for b.linesBefore = 0; b.linesBefore < s.rows; b.linesBefore += batch {
		n := min(batch, s.rows-b.linesBefore)
		if err := s.read(n, columns, vectors); err != nil {
			return err
		}
		s.done(float64(b.linesBefore+n) / float64(s.rows))
		if !p.takePlain(b, n, cells) {
			if err := p.takeRows(b, n, cells); err != nil {
				return err
			}
		}
		if err := emit(b); err != nil {
			return err
		}
	}
	return nil
}

// takePlain fills b in bulk, if no cell needs care.
func (p Selection) takePlain(b *Block, n int, cells func(column int) vector) bool {
	for j, column := range p.Texts {
		if b.Texts[j] = append(b.Texts[j][:0], cells(column).Texts...); len(b.Texts[j]) != n {
			return false
		}
	}
	for j, column := range p.Numbers {
		numbers := cells(column).Numbers
		b.Numbers[j] = slices.Grow(b.Numbers[j][:0], n)[:n]
		// Only what is not finite reaches an infinite floor.
		if len(numbers) != n || simd.Reaching(b.Numbers[j], numbers, 1, math.Inf(1)) > 0 {
			return false
		}
		copy(b.Numbers[j], numbers)
	}
	if b.gaps = 0; b.Len() != n || b.lines[n-1] != int32(n) {
		b.lines = b.lines[:0]
		for i := range n {
			b.lines = append(b.lines, int32(i+1))
		}
	}
	return true
}

func (p Selection) takeRows(b *Block, n int, cells func(column int) vector) error {
	b.lines = b.lines[:0]
	b.reset()
	for i := range n {
		var gap *cellError
		for j, column := range p.Numbers {
			x, cause, missing := numberAt(cells(column), i)
			if cause != "" && !missing {
				return cellError{b.linesBefore + i + 1, column, cause}
			}
			if b.Numbers[j] = append(b.Numbers[j], x); missing && gap == nil {
				gap = &cellError{i + 1, column, cause}
			}
		}
		for j, column := range p.Texts {
			b.Texts[j] = append(b.Texts[j], textAt(cells(column), i))
		}
		p.endRow(b, i+1, gap)
	}
	return nil
}

// numberAt returns a cell as a finite number, or else NaN and why it is none.
func numberAt(v vector, i int) (x float64, cause string, missing bool) {
	if len(v.Texts) > 0 {
		if x, ok := ParseNumber(strings.TrimSpace(v.Texts[i])); ok {
			return x, "", false
		}
		cause, missing = notation{point: '.'}.whyNot(v.Texts[i], Options{})
		return math.NaN(), cause, missing
	}
	switch x = v.Numbers[i]; {
	case math.IsInf(x, 0):
		return math.NaN(), "the value is infinite", false
	case math.IsNaN(x):
		return x, "the value is missing", true
	}
	return x, "", false
}

func textAt(v vector, i int) string {
	switch {
	case len(v.Texts) > 0:
		return v.Texts[i]
	case math.IsNaN(v.Numbers[i]):
		return ""
	}
	return string(AppendNumber(nil, v.Numbers[i]))
}

func (r *Reader) openParquet(whole wholeFile) error {
	input, err := whole()
	if err != nil {
		return err
	}
	file, err := parquet.Open(input, input.Size())
	if err != nil {
		return err
	}
	for _, c := range file.Columns {
		r.Names = append(r.Names, strings.TrimSpace(c.Name))
		r.kinds = append(r.kinds, kind{text: c.Kind != parquet.Real && c.Kind != parquet.Integer, counting: c.Kind == parquet.Integer})
	}
	var cursors []*parquet.Cursor
	r.Named = true
	return r.useBinary(&binarySource{rows: file.Rows, read: func(n int, columns []int, vectors []vector) (err error) {
		for i := 0; i < len(columns) && err == nil; i++ {
			if i == len(cursors) {
				cursors = append(cursors, file.Cursor(columns[i]))
			}
			vectors[i], err = cursors[i].Read(n)
		}
		return err
	}})
}

func (r *Reader) useBinary(s *binarySource) error {
	if len(r.Names) == 0 {
		return errEmpty
	}
	s.done = func(share float64) { r.read.Store(int64(share * float64(r.size))) }
	r.source, r.Rows, r.hasRows = s, s.rows, true
	return checkWidth(len(r.Names))
}
