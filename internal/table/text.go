package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// chunkBytes is how much text is parsed as one piece, which then stays in a core's cache.
const chunkBytes = 1 << 18

// textSource is the body of a delimited table.
type textSource struct {
	dialect
	notation
	options Options
	kinds   []kind
	input   io.Reader
	// rest was read but not yet handed out, and ended says that input has no more.
	rest        []byte
	ended       bool
	linesBefore int
}

func (r *Reader) openText(buffered *bufio.Reader) error {
	s := &textSource{input: buffered, options: r.options, dialect: dialect{newline: '\n'}}
	if start, _ := buffered.Peek(1); len(start) == 1 && start[0] >= 0xef {
		s.input = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
	}
	l, err := s.readHead()
	if err != nil {
		return err
	}
	s.dialect = l.dialect
	if s.notation, err = l.notation(r.options); err != nil {
		return err
	}
	if r.Names, err = l.columnNames(r.options); err != nil {
		return err
	}
	if r.Named = r.Names != nil; !r.Named {
		width := l.width
		for width > 1 && l.kindOf(width-1).empty {
			width--
		}
		r.Names = numberedNames(width)
	}
	if len(r.Names) == 0 {
		return errEmpty
	}
	if err := checkWidth(len(r.Names)); err != nil {
		return err
	}
	for column := range r.Names {
		r.kinds = append(r.kinds, l.kindOf(column))
	}
	start := len(s.rest)
	if l.header != nil {
		start = l.header.end
	} else if len(l.rows) > 0 {
		start = l.rows[0].start
	}
	s.linesBefore = bytes.Count(s.rest[:start], []byte{s.newline})
	r.LikelyRows = estimateLines(r.plain, s.newline)
	s.rest, s.kinds, r.source = s.rest[start:], r.kinds, s
	return nil
}

func checkWidth(columns int) error {
	if columns > maxColumns {
		return fmt.Errorf("the table has %d columns, and the limit is %d; a sample goes in a column, one value a line", columns, maxColumns)
	}
	return nil
}

// readHead reads until it has enough rows to learn the layout from.
func (s *textSource) readHead() (*layout, error) {
	for size := 1 << 16; ; size *= 4 {
		var err error
		if s.rest, err = s.fill(s.rest, size); err != nil {
			return nil, err
		}
		if bytes.IndexByte(s.rest, 0) >= 0 {
			return nil, errors.New("this is not a table that Sonde reads: those are delimited text, .xlsx, .npy and Parquet, or any of them in gzip")
		}
		if bytes.Count(s.rest, []byte("\n")) <= 1 && bytes.Count(s.rest, []byte("\r")) > 1 {
			if s.newline = '\r'; s.ended {
				s.rest[len(s.rest)-1] = '\r'
			}
		}
		if hasLongLine(s.rest, s.newline) {
			return nil, errLongLine
		}
		l, err := sniff(s.rest, s.newline, s.options)
		switch {
		case err != nil:
			return nil, err
		case len(l.rows) == 0 && l.unread:
			return nil, errNoRows
		case !s.ended && !l.unread && len(l.rows) < 10 && size < 4*maxLineBytes:
			continue
		case len(l.rows) == 0 && !s.ended:
			return nil, errNoRows
		case s.options.HeaderLine != 0 && l.header == nil:
			return nil, fmt.Errorf("there is no line %d to be the header", s.options.HeaderLine)
		}
		return l, nil
	}
}

var errLongLine = fmt.Errorf("a line is longer than the limit of %d bytes, or a quote is never closed", maxLineBytes)

var errNoRows = fmt.Errorf("no row comes within the limit of %d lines or 4 MB, or a quote is never closed", maxLinesBefore)

func hasLongLine(text []byte, newline byte) bool {
	for len(text) > maxLineBytes {
		end := bytes.LastIndexByte(text[:maxLineBytes+1], newline)
		if end < 0 {
			return true
		}
		text = text[end+1:]
	}
	return false
}

// fill reads until data has size bytes, or else ends the text with a newline.
func (s *textSource) fill(data []byte, size int) ([]byte, error) {
	data = slices.Grow(data, max(0, size-len(data))+1+scanSlack)
	for len(data) < size && !s.ended {
		n, err := s.input.Read(data[len(data):size])
		data = data[:len(data)+n]
		if s.ended = err == io.EOF; s.ended {
			data = append(data, s.newline)
		} else if errors.Is(err, errExpansion) || errors.Is(err, errLongRow) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("cannot read to the end: %w", err)
		}
	}
	return data, nil
}

// chunk is some whole records and, once they are parsed, their rows.
type chunk struct {
	text  []byte
	block Block
	lines int
	err   error
}

// next puts the following records in c, and reports whether there may be more.
func (s *textSource) next(c *chunk) (more bool) {
	c.text = append(c.text[:0], s.rest...)
	for size := chunkBytes; ; size *= 2 {
		if c.text, c.err = s.fill(c.text, size); c.err != nil {
			return false
		}
		if s.ended {
			return false
		}
		if length := s.wholeRecords(c.text); length > 0 {
			s.rest, c.text = append(s.rest[:0], c.text[length:]...), c.text[:length]
			return true
		}
		if size > maxLineBytes {
			c.err = cellError{1, -1, errLongLine.Error()}
			return false
		}
	}
}

// blocks reads chunks in turn, parses them side by side, and emits them in order.
func (s *textSource) blocks(ctx context.Context, selection Selection, emit func(*Block) error) error {
	parser, lines := newParser(s, selection), s.linesBefore
	parse := func(c *chunk) {
		if c.err == nil {
			c.lines, c.err = parser.parse(c.text, &c.block)
		}
	}
	return inOrder(ctx, s.next, parse, func(c *chunk) error {
		if cell, ok := errors.AsType[cellError](c.err); ok {
			cell.line += lines
			return cell
		} else if c.err != nil {
			return c.err
		}
		c.block.linesBefore, lines = lines, lines+c.lines
		return emit(&c.block)
	})
}
