package table

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parquet"
)

// vector is consecutive cells of a typed column: either numbers, with NaN for a missing one, or texts.
type vector = parquet.Values

// binarySource is the body of a table whose columns have types.
type binarySource struct {
	rows int
	// width is the size of a row in bytes, where a whole one must be read for any of its cells.
	width int
	// read fills a batch's vectors. Unless anywhere is set, batches are read one at a time, in order.
	read     func(b *batch) error
	anywhere bool
	// done is told the share of the rows that has been read.
	done func(share float64)
}

// A batch is n rows of some columns, from the row first on.
type batch struct {
	first, n int
	columns  []int
	vectors  []vector
	// stored is for the source.
	stored []byte
	block  Block
	err    error
}

func (s *binarySource) blocks(ctx context.Context, selection Selection, emit func(*Block) error) error {
	if s.rows == 0 {
		return nil
	}
	columns := slices.Compact(slices.Sorted(slices.Values(slices.Concat(selection.Numbers, selection.Texts))))
	size, next := max(4, 2*chunkBytes/max(8, s.width, 8*len(columns))), 0
	take := func(b *batch) bool {
		if b.vectors == nil {
			b.columns, b.vectors = columns, make([]vector, len(columns))
		}
		b.first, b.n = next, min(size, s.rows-next)
		if next += b.n; !s.anywhere {
			b.err = s.read(b)
		}
		return next < s.rows && b.err == nil
	}
	work := func(b *batch) {
		if s.anywhere {
			b.err = s.read(b)
		}
		if b.block.linesBefore = b.first; b.err == nil && !b.takePlain(selection) {
			b.err = b.takeRows(selection)
		}
	}
	return inOrder(ctx, take, work, func(b *batch) error {
		if b.err != nil {
			return b.err
		}
		s.done(float64(b.first+b.n) / float64(s.rows))
		return emit(&b.block)
	})
}

func (b *batch) cells(column int) vector {
	i, _ := slices.BinarySearch(b.columns, column)
	return b.vectors[i]
}

// takePlain makes the vectors the block's columns, if no cell needs care.
func (b *batch) takePlain(s Selection) bool {
	block := &b.block
	block.Numbers, block.Texts, block.gaps = block.Numbers[:0], block.Texts[:0], 0
	for _, column := range s.Texts {
		if block.Texts = append(block.Texts, b.cells(column).Texts); len(b.cells(column).Texts) != b.n {
			return false
		}
	}
	for _, column := range s.Numbers {
		numbers := b.cells(column).Numbers
		if block.Numbers = append(block.Numbers, numbers); len(numbers) != b.n || !num.Finite(floats.Sum(numbers)) {
			return false
		}
	}
	if block.Len() != b.n || block.lines[b.n-1] != int32(b.n) {
		block.lines = slices.Grow(block.lines[:0], b.n)
		for i := range b.n {
			block.lines = append(block.lines, int32(i+1))
		}
	}
	return true
}

func (b *batch) takeRows(s Selection) error {
	block := &b.block
	block.Numbers = nil // they may be the vectors
	block.reset(s)
	for i := range b.n {
		var gap cellError
		for j, column := range s.Numbers {
			x, cause, missing := numberAt(b.cells(column), i)
			if cause != "" && !missing {
				return cellError{b.first + i + 1, column, cause}
			}
			if block.Numbers[j] = append(block.Numbers[j], x); missing && gap.line == 0 {
				gap = cellError{i + 1, column, cause}
			}
		}
		for j, column := range s.Texts {
			block.Texts[j] = append(block.Texts[j], textAt(b.cells(column), i))
		}
		s.endRow(block, i+1, gap)
	}
	return nil
}

// numberAt returns a cell as a finite number, or else NaN and why it is none.
func numberAt(v vector, i int) (x float64, cause string, missing bool) {
	if len(v.Texts) > 0 {
		if x, ok := ParseNumber(strings.TrimSpace(v.Texts[i])); ok {
			return x, "", false
		}
		return math.NaN(), notation{point: '.'}.whyNot(v.Texts[i], Options{}), isMissing(v.Texts[i])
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

func (r *Reader) openParquet(start io.Reader) error {
	input, err := r.whole(start)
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
	return r.useBinary(&binarySource{rows: file.Rows, read: func(b *batch) (err error) {
		for i := 0; i < len(b.columns) && err == nil; i++ {
			if i == len(cursors) {
				cursors = append(cursors, file.Cursor(b.columns[i]))
			}
			err = cursors[i].Read(&b.vectors[i], b.n)
		}
		return err
	}})
}

func (r *Reader) useBinary(s *binarySource) error {
	if len(r.Names) == 0 {
		return errEmpty
	}
	s.done = func(share float64) { r.done = share }
	r.source, r.Rows, r.LikelyRows, r.hasRows = s, s.rows, s.rows, true
	return checkWidth(len(r.Names))
}
