package table

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"example.com/sonde/internal/num"
)

// Selection says which columns to read, by position.
type Selection struct {
	// Numbers are read as finite numbers, and Texts as they are written.
	Numbers, Texts []int
	// KeepMissing gives NaN for a missing number, in place of refusing or skipping its row.
	KeepMissing bool
}

// Block holds consecutive rows, one slice a column, in the order of the Selection.
type Block struct {
	Numbers [][]float64
	Texts   [][]string

	// Row i is on line linesBefore + lines[i].
	lines       []int32
	linesBefore int
	// gaps counts the rows that lack a number, and firstGap is the first such cell.
	gaps     int
	firstGap cellError
	// filledIn counts the cells that short rows lack.
	filledIn int
	// scratch is for the parser that fills the block.
	scratch []float64
}

// Len is the number of rows.
func (b *Block) Len() int { return len(b.lines) }

// Line returns the line of the file that holds a row, for messages.
func (b *Block) Line(row int) int { return b.linesBefore + int(b.lines[row]) }

// Points returns the columns Numbers[from:to] as one slice a row.
func (b *Block) Points(from, to int) [][]float64 { return num.Transpose(b.Numbers[from:to]) }

// move copies one row over another.
func (b *Block) move(to, from int) {
	if to == from {
		return
	}
	for _, numbers := range b.Numbers {
		numbers[to] = numbers[from]
	}
	for _, texts := range b.Texts {
		texts[to] = texts[from]
	}
	b.lines[to] = b.lines[from]
}

// truncate keeps the first n rows.
func (b *Block) truncate(n int) {
	for j := range b.Numbers {
		b.Numbers[j] = b.Numbers[j][:n]
	}
	for j := range b.Texts {
		b.Texts[j] = b.Texts[j][:n]
	}
	b.lines = b.lines[:n]
}

// reset empties the block, for the columns of a selection.
func (b *Block) reset(s Selection) {
	if b.Numbers == nil {
		b.Numbers, b.Texts = make([][]float64, len(s.Numbers)), make([][]string, len(s.Texts))
	}
	b.truncate(0)
	b.gaps, b.filledIn = 0, 0
}

// cellError is a fault in one cell or, with column -1, in a whole line.
type cellError struct {
	line, column int
	cause        string
}

func (e cellError) Error() string { return e.cause }

// endRow completes the row whose cells were just appended. If it lacks a number, gap is that cell, and else has no line.
func (s Selection) endRow(b *Block, line int, gap cellError) {
	if gap.line == 0 || s.KeepMissing {
		b.lines = append(b.lines, int32(line))
		return
	}
	b.truncate(b.Len())
	if b.gaps++; b.gaps == 1 {
		b.firstGap = gap
	}
}

const countedGaps = 100_000

var errEnough = errors.New("enough gaps were counted")

const skipAdvice = "--skip-missing leaves such rows out"

// Each calls use on the rows in order, a block at a time, in constant memory.
// A block is valid only during the call. An error from use comes back as it is.
func (r *Reader) Each(ctx context.Context, s Selection, use func(*Block) error) error {
	var firstGap cellError
	var stopped error
	gaps, rows := 0, 0
	if r.options.Progress != nil {
		defer r.options.Progress.Clear()
	}
	err := r.source.blocks(ctx, s, func(b *Block) error {
		if gaps == 0 && b.gaps > 0 {
			firstGap = b.firstGap
			firstGap.line += b.linesBefore
		}
		gaps += b.gaps
		rows += b.Len()
		r.showProgress(rows)
		// After a gap that will be refused, reading goes on only to count the others, up to a point.
		if gaps >= countedGaps && !r.options.SkipMissing {
			return errEnough
		}
		if stopped = ctx.Err(); stopped == nil && b.Len() > 0 && (gaps == 0 || r.options.SkipMissing) {
			stopped = use(b)
		}
		return stopped
	})
	if stopped == nil && !r.isFile {
		stopped = cutShort(ctx)
	}
	var cell cellError
	switch {
	case stopped != nil:
		return stopped
	case errors.As(err, &cell):
		return r.ErrorAt(cell.line, cell.column, cell.cause)
	case err != nil && !errors.Is(err, errEnough):
		return fmt.Errorf("%s: %w", r.Name, err)
	case gaps > 0 && !r.options.SkipMissing:
		count := "1 row lacks a number"
		if gaps > 1 {
			count = fmt.Sprint(gaps, " rows lack a number")
		}
		if err != nil {
			count = "at least " + count
		}
		if firstGap.column == 0 && strings.HasSuffix(firstGap.cause, totalCause) {
			count = fmt.Sprint("rows that are sums or lack a number: ", gaps)
		}
		return r.ErrorAt(firstGap.line, firstGap.column,
			fmt.Sprintf("%s (%s)%s", firstGap.cause, count, r.options.advice(skipAdvice)))
	}
	r.Skipped += gaps
	return nil
}

// cutShort waits a moment for the end of ctx. Ctrl-C also stops a pipe's writer, and the end of its rows can arrive first.
func cutShort(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-time.After(5 * time.Millisecond):
	}
	return ctx.Err()
}

// ErrorAt returns an error that names the table, a line and, unless it is -1, a column.
func (r *Reader) ErrorAt(line, column int, cause string) error {
	place := "line"
	if r.hasRows {
		place = "row"
	}
	if column < 0 {
		return fmt.Errorf("%s: %s %d: %s", r.Name, place, line, cause)
	}
	return fmt.Errorf("%s: %s %d, column %d (%s): %s", r.Name, place, line, column+1, brief(r.Names[column]), cause)
}
