package parquet

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"slices"

	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/snappy"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// mostInPage bounds the values of a page. Writers aim at a megabyte.
const mostInPage = 1 << 27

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
	input  io.ReaderAt
	groups []format.RowGroup

	// chunk is the column in the present row group, and left the number of its rows that are not yet decoded.
	chunk *format.ColumnMetaData
	pages *bufio.Reader
	left  int64

	dictionary, page, out Values
	// used counts the page's values that were handed out.
	used             int
	packed, unpacked []byte
	levels, indexes  []uint32
}

// Cursor starts reading a column.
func (f *File) Cursor(column int) *Cursor {
	return &Cursor{Column: f.Columns[column], input: f.input, groups: f.groups, pages: bufio.NewReader(nil)}
}

// Read returns the next n cells, which are valid until the next call.
func (c *Cursor) Read(n int) (_ Values, err error) {
	defer damagedOnPanic(&err)
	if c.Kind == Unreadable {
		return Values{}, fmt.Errorf("the column %q is nested, or of a type that is neither numbers nor text", c.Name)
	}
	for c.out.reset(); c.out.count() < n; {
		end := min(c.page.count(), c.used+n-c.out.count())
		if c.Kind == Text {
			c.out.Texts = append(c.out.Texts, c.page.Texts[c.used:end]...)
		} else {
			c.out.Numbers = append(c.out.Numbers, c.page.Numbers[c.used:end]...)
		}
		if c.used = end; c.out.count() < n {
			if err := c.nextPage(); err != nil {
				return Values{}, err
			}
		}
	}
	return c.out, nil
}

func (c *Cursor) nextChunk() {
	c.chunk, c.left, c.groups = &c.groups[0].Columns[c.leaf].MetaData, c.groups[0].NumRows, c.groups[1:]
	start := c.chunk.DataPageOffset
	if offset := c.chunk.DictionaryPageOffset; offset > 0 {
		start = min(start, offset)
	}
	c.pages.Reset(io.NewSectionReader(c.input, start, c.chunk.TotalCompressedSize))
	c.dictionary.reset()
}

func (c *Cursor) nextPage() error {
	for c.left == 0 {
		c.nextChunk()
	}
	c.page.reset()
	c.used = 0
	var header format.PageHeader
	if err := decodeThrift(c.pages, 1<<16, &header); err != nil {
		return err
	}
	if int64(header.CompressedPageSize) > c.chunk.TotalCompressedSize {
		return errDamaged
	}
	c.packed = resize(c.packed, int(header.CompressedPageSize))
	if _, err := io.ReadFull(c.pages, c.packed); err != nil || header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(c.packed) {
		return errDamaged
	}
	size := int(header.UncompressedPageSize)
	if h, ok := header.DataPageHeaderV2.Get(); ok {
		// Here the levels are not compressed.
		levels, data := c.packed[h.RepetitionLevelsByteLength:][:h.DefinitionLevelsByteLength], c.packed[h.RepetitionLevelsByteLength+h.DefinitionLevelsByteLength:]
		if compressed, stated := h.IsCompressed.Get(); (compressed || !stated) && len(data) > 0 {
			var err error
			if data, err = c.decompress(data, size-len(c.packed)+len(data)); err != nil {
				return err
			}
		}
		return c.decodePage(int(h.NumValues), h.Encoding, levels, data)
	}
	data, err := c.decompress(c.packed, size)
	if err != nil {
		return err
	}
	if h, ok := header.DictionaryPageHeader.Get(); ok {
		return c.decode(&c.dictionary, int(h.NumValues), format.Plain, data)
	}
	h, ok := header.DataPageHeader.Get()
	if !ok {
		return nil
	}
	var levels []byte
	if c.optional() {
		length := binary.LittleEndian.Uint32(data)
		levels, data = data[4:][:length], data[4:][length:]
	}
	return c.decodePage(int(h.NumValues), h.Encoding, levels, data)
}

func (c *Cursor) optional() bool { return c.element.RepetitionType.V == format.Optional }

func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

var codecs = map[format.CompressionCodec]compress.Codec{
	format.Snappy: &snappy.Codec{}, format.Gzip: &gzip.Codec{}, format.Zstd: &zstd.Codec{}, format.Brotli: &brotli.Codec{},
}

func (c *Cursor) decompress(data []byte, size int) (_ []byte, err error) {
	switch codec, known := codecs[c.chunk.Codec]; {
	case c.chunk.Codec == format.Uncompressed:
		return data, nil
	case c.chunk.Codec == format.Lz4Raw:
		// The codec of parquet-go answers damaged data by doubling its buffer without end.
		var length int
		c.unpacked = resize(c.unpacked, size)
		length, err = lz4.UncompressBlock(data, c.unpacked)
		c.unpacked = c.unpacked[:length]
	case known:
		c.unpacked, err = codec.Decode(c.unpacked[:0], data)
	default:
		return nil, fmt.Errorf("the column %q is compressed with %v; Sonde reads Snappy, Zstandard, gzip, Brotli and raw LZ4", c.Name, c.chunk.Codec)
	}
	if err != nil || len(c.unpacked) != size {
		return nil, errDamaged
	}
	return c.unpacked, nil
}

// decodePage fills the page with n rows. Its data has only the values that are not null.
func (c *Cursor) decodePage(n int, encoding format.Encoding, levels, data []byte) error {
	if c.left -= int64(n); c.left < 0 || n < 0 || n > mostInPage {
		return errDamaged
	}
	present := n
	if c.optional() {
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
