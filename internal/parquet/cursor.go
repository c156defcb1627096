package parquet

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// Values are consecutive cells of a column: Texts for a Text column, and else
// Numbers. A null is "" or NaN.
type Values struct {
	Numbers []float64
	Texts   []string
}

func (v *Values) count() int { return len(v.Numbers) + len(v.Texts) }
func (v *Values) reset()     { v.Numbers, v.Texts = v.Numbers[:0], v.Texts[:0] }

// Cursor reads a column from its first row on.
type Cursor struct {
	Column
	pages pageReader

	dictionary, page Values
	// used counts the page's values that were handed out.
	used            int
	levels, indexes []uint32
}

// Cursor starts reading a column.
func (f *File) Cursor(column int) *Cursor {
	c := f.Columns[column]
	return &Cursor{Column: c, pages: pageReader{file: f, leaf: c.leaf, groups: f.groups, stored: bufio.NewReader(nil)}}
}

// Read puts the next n cells in out.
func (c *Cursor) Read(out *Values, n int) (err error) {
	defer damagedOnPanic(&err)
	if c.Kind == Unreadable {
		return fmt.Errorf("the column %q is nested, or of a type that is neither numbers nor text", c.Name)
	}
	for out.reset(); out.count() < n && err == nil; {
		end := min(c.page.count(), c.used+n-out.count())
		if c.Kind == Text {
			out.Texts = append(out.Texts, c.page.Texts[c.used:end]...)
		} else {
			out.Numbers = append(out.Numbers, c.page.Numbers[c.used:end]...)
		}
		if c.used = end; out.count() < n {
			err = c.nextPage()
		}
	}
	return err
}

func (c *Cursor) nextPage() error {
	c.page.reset()
	c.used = 0
	p, err := c.pages.next()
	if err != nil {
		return err
	}
	if h, ok := p.header.DictionaryPageHeader.Get(); ok {
		return c.decode(&c.dictionary, int(h.NumValues), format.Plain, p.data)
	}
	if h, ok := p.header.DataPageHeaderV2.Get(); ok {
		return c.decodePage(p.rows(), h.Encoding, p.packed[h.RepetitionLevelsByteLength:][:h.DefinitionLevelsByteLength], p.data)
	}
	h, ok := p.header.DataPageHeader.Get()
	if !ok {
		return nil
	}
	length, data := uint32(0), p.data
	if c.optional() {
		length, data = binary.LittleEndian.Uint32(data), data[4:]
	}
	return c.decodePage(p.rows(), h.Encoding, data[:length], data[length:])
}

func (c *Cursor) optional() bool { return c.element.RepetitionType.V == format.Optional }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// decodePage fills the page with n rows. Its data has only the values that are not null.
func (c *Cursor) decodePage(n int, encoding format.Encoding, levels, data []byte) error {
	present := n
	if c.optional() && !isOneRun(levels, n) {
		c.levels, present = unpackRuns(c.levels, n, levels, 1), 0
		for _, level := range c.levels {
			present += int(level)
		}
	}
	if err := c.decode(&c.page, present, encoding, data); err != nil || present == n {
		return err
	}
	if c.Kind == Text {
		c.page.Texts = withNulls(c.page.Texts, c.levels, "")
	} else {
		c.page.Numbers = withNulls(c.page.Numbers, c.levels, math.NaN())
	}
	return nil
}

// isOneRun reports whether levels say in one run that all of n values are present.
func isOneRun(levels []byte, n int) bool {
	header, length := binary.Uvarint(levels)
	return header == uint64(2*n) && length > 0 && length < len(levels) && levels[length] == 1
}

func withNulls[T any](values []T, levels []uint32, null T) []T {
	next := len(values)
	values = slices.Grow(values, len(levels)-next)[:len(levels)]
	for i, level := range slices.Backward(levels) {
		value := null
		if level == 1 {
			next--
			value = values[next]
		}
		values[i] = value
	}
	return values
}
