package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"example.com/sonde/internal/simd"
)

// parser turns chunks of delimited text into blocks.
type parser struct {
	dialect
	notation
	Selection
	options Options
	kinds   []kind
	powers  *simd.Powers
	// slots and textSlots give each column's place among the selected numbers and texts, or -1.
	// slots is nil if the selection is one that the quick paths do not serve.
	slots, textSlots []int
	format           simd.RowFormat
}

func newParser(s *textSource, selection Selection) *parser {
	p := &parser{dialect: s.dialect, notation: s.notation, Selection: selection, options: s.options, kinds: s.kinds, powers: simd.PowersOfTen()}
	slots, textSlots := placesOf(p.Numbers, len(s.kinds)), placesOf(p.Texts, len(s.kinds))
	if slots == nil || textSlots == nil || len(p.Numbers) == 0 || s.point == s.separator {
		return p
	}
	p.slots, p.textSlots, p.format = slots, textSlots, simd.RowFormat{Separator: s.separator, Newline: s.newline, Point: s.point}
	// The first cell may start a comment, the last has no separator, and blanks come in runs.
	p.format.Skips = make([]uint16, len(slots))
	for column, run := len(slots)-1, uint16(0); column >= 0; column-- {
		if run++; slots[column] >= 0 || column == len(slots)-1 {
			run = 0
		}
		if slots[column] < 0 {
			if p.format.Skips[column] = max(1, run); column == 0 || s.separator == blanks {
				p.format.Skips[column] = 1
			}
		}
	}
	for i := range p.format.Alarms {
		copy(p.format.Alarms[i][:], totalLabels[i])
	}
	return p
}

// placesOf gives each of a table's columns its place in a list, or -1. It returns nil if one is listed twice.
func placesOf(columns []int, width int) []int {
	places := slices.Repeat([]int{-1}, width)
	for j, column := range columns {
		if places[column] >= 0 {
			return nil
		}
		places[column] = j
	}
	return places
}

// parse fills b from whole records, and returns the number of their lines.
// The text must have scanSlack bytes of spare capacity.
func (p *parser) parse(text []byte, b *Block) (lines int, err error) {
	b.reset(p.Selection)
	cells := make([]string, 0, len(p.kinds))
	// The cells of text share one string.
	var shared string
	if len(p.Texts) > 0 {
		shared = string(text)
	}
	for at := 0; at < len(text); {
		if text[at] == p.newline {
			at, lines = at+1, lines+1
			continue
		}
		if p.slots != nil {
			end := len(text)
			if len(p.Texts) == 0 {
				at, lines, end = p.vectorRows(text, at, lines, b)
			}
			if at, lines = p.plainRows(text, shared, at, end, lines, b); at >= end {
				continue
			}
		}
		length := p.recordEnd(text[at:])
		if length < 0 {
			return 0, cellError{lines + 1, -1, "a quote is never closed"}
		}
		if length > maxLineBytes {
			return 0, cellError{lines + 1, -1, errLongLine.Error()}
		}
		record := string(text[at : at+length])
		cells = p.split(cells[:0], record)
		if err := p.addRow(b, lines+1, strings.TrimSpace(record), cells); err != nil {
			return 0, err
		}
		lines += 1 + bytes.Count(text[at:at+length], []byte{p.newline})
		at += length + 1
	}
	return lines, nil
}

// vectorRows reads rows for as long as the vector kernel takes them. It returns the
// start of the next, and how far plainRows should go before the kernel is tried again.
func (p *parser) vectorRows(text []byte, at, lines int, b *Block) (next, linesRead, end int) {
	b.scratch = slices.Grow(b.scratch[:0], 2048+len(p.slots))
	count, next := simd.ScanRows(b.scratch[:cap(b.scratch)], text, at, &p.format)
	if count == 0 {
		return at, lines, min(len(text), at+1024)
	}
	width := len(p.Numbers)
	cells, rows := b.scratch[:count], count/width
	for _, slot := range p.slots {
		if slot < 0 {
			continue
		}
		if width == 1 {
			b.Numbers[slot] = append(b.Numbers[slot], cells...)
			break
		}
		numbers := extend(&b.Numbers[slot], rows)
		for i := range numbers {
			numbers[i] = cells[i*width]
		}
		cells = cells[1:]
	}
	added := extend(&b.lines, rows)
	for i := range added {
		added[i] = int32(lines + 1 + i)
	}
	return next, lines + rows, min(len(text), next+1)
}

// extend lengthens a slice by n, and returns the new part.
func extend[T any](s *[]T, n int) []T {
	*s = slices.Grow(*s, n)[:len(*s)+n]
	return (*s)[len(*s)-n:]
}

// plainRows reads the rows that start before end for as long as they hold nothing unusual,
// without cutting them into cells. It returns the start of the first row that it leaves.
func (p *parser) plainRows(text []byte, shared string, at, end, lines int, b *Block) (next, linesRead int) {
	data := text[:len(text)+scanSlack]
	last := len(p.slots) - 1
	for at < end {
		i := at
		for column, slot := range p.slots {
			for data[i] == ' ' {
				i++
			}
			start := i
			if slot >= 0 {
				var x float64
				x, i = scanFloat(data, i, p.point, p.powers)
				b.Numbers[slot] = append(b.Numbers[slot], x)
			} else if i = p.skipCell(data, i); column == 0 && i > start && isTotal(data[start:i]) {
				i = -1
			}
			if i >= 0 {
				if slot := p.textSlots[column]; slot >= 0 {
					b.Texts[slot] = append(b.Texts[slot], cellText(shared[start:i]))
				}
				switch c := data[i]; {
				case column == last && c == p.newline, column < last && c == p.separator:
					i++
				default:
					i = p.skipPadding(data, i, column == last)
				}
			}
			if i < 0 {
				b.truncate(b.Len())
				return at, lines
			}
		}
		lines++
		b.lines = append(b.lines, int32(lines))
		at = i
	}
	return at, lines
}

// cellText returns the text of a cell that has no quote inside its quotes.
func cellText(cell string) string {
	if strings.HasPrefix(cell, `"`) {
		return plainText(cell[1 : len(cell)-1])
	}
	return plainText(strings.TrimSpace(cell))
}

// isTotal reports whether the first cell of a row, which may still have its quotes, labels it as a sum.
func isTotal(cell []byte) bool {
	if len(cell) < 3 || cell[1] <= '9' {
		return false
	}
	cell = bytes.TrimRight(bytes.TrimPrefix(cell, []byte(`"`)), `": `)
	return slices.ContainsFunc(totalLabels, func(label string) bool { return len(label) == len(cell) && bytes.EqualFold([]byte(label), cell) })
}

const totalCause = " marks a sum of other rows"

// The first four of totalLabels have all their beginnings.
var totalLabels = []string{"total", "subtotal", "grand total", "sum", "totals"}

// skipCell returns the end of the cell at data[i:], or -1 if it needs care.
func (p *parser) skipCell(data []byte, i int) int {
	start, closing := i, p.separator
	switch data[i] {
	case '#':
		return -1
	case '"':
		i, closing = i+1, '"'
	}
	// Eight bytes at a time, to the first that is the closing one or a control character up to a carriage return.
	for step := 8; step == 8; i += step {
		const ones = 0x0101010101010101
		word := binary.LittleEndian.Uint64(data[i:])
		others := word ^ ones*uint64(closing)
		step = bits.TrailingZeros64(((others-ones)&^others|(word-ones*('\r'+1))&^word)&(ones<<7)) >> 3
	}
	switch {
	case data[start] != '"' && (i > start || p.separator != blanks):
		return i
	case data[i] == '"':
		return i + 1
	}
	return -1
}

// skipPadding returns the start of the next cell or, after the last, of the next row; or -1.
func (p *parser) skipPadding(data []byte, i int, last bool) int {
	start := i
	for p.isPadding(data[i]) || last && data[i] == p.separator {
		i++
	}
	switch {
	case last && data[i] == p.newline, !last && data[i] == p.separator:
		return i + 1
	case !last && p.separator == blanks && i > start:
		return i
	}
	return -1
}

// addRow is the full rule for one record.
func (p *parser) addRow(b *Block, line int, text string, cells []string) error {
	width := len(p.kinds)
	if isBlank(text, cells) || text == "\x1a" {
		return nil
	}
	if isComment(text, cells) {
		// A label such as #3 starts a row, not a comment.
		if !p.kinds[0].text || len(cells) != width || strings.HasPrefix(text, "# ") {
			return nil
		}
	}
	// Between blanks, a short row does not show which cell it lacks. Elsewhere it lacks the last ones.
	if n := len(filled(cells)); n > width || len(cells) < width && p.separator == blanks {
		return cellError{line, -1, fmt.Sprintf("the row has %d cells, but the table has %d columns", n, width)}
	}
	// Only the cause of a block's first gap is ever shown.
	var gap cellError
	explain := b.gaps == 0 && !p.KeepMissing
	if isTotal([]byte(cells[0])) && !p.kinds[0].totals && !slices.Contains(p.Texts, 0) {
		gap = cellError{line, 0, strconv.Quote(cells[0]) + totalCause}
	}
	if len(cells) < width {
		// Filling in a wide table's short rows could take any amount of memory.
		b.filledIn += width - len(cells)
		tooMany := b.filledIn > 4*maxLineBytes
		if gap = (cellError{line, len(cells), ""}); explain || tooMany {
			gap.cause = fmt.Sprintf("the row ends after %d of %d cells", len(cells), width)
		}
		if tooMany {
			return gap
		}
		cells = append(cells, make([]string, width-len(cells))...)
	}
	for j, column := range p.Numbers {
		x, ok := p.notation.parse(cells[column])
		if !ok {
			if !isMissing(cells[column]) {
				return cellError{line, column, p.whyNot(cells[column], p.options)}
			}
			if x = math.NaN(); gap.line == 0 {
				if gap = (cellError{line, column, ""}); explain {
					gap.cause = p.whyNot(cells[column], p.options)
				}
			}
		}
		b.Numbers[j] = append(b.Numbers[j], x)
	}
	for j, column := range p.Texts {
		b.Texts[j] = append(b.Texts[j], plainText(cells[column]))
	}
	p.endRow(b, line, gap)
	return nil
}
