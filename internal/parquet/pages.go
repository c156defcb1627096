package parquet

import (
	"bufio"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"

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

// A page is a piece of a column, or its dictionary.
type page struct {
	header format.PageHeader
	codec  format.CompressionCodec
	// packed is the page as it is stored, and data its values once unpacked has given a nil error.
	packed, data, buffer []byte
	unpacked             chan error
}

func (p *page) rows() int {
	return int(p.header.DataPageHeader.V.NumValues) + int(p.header.DataPageHeaderV2.V.NumValues)
}

// pageReader gives a column's pages in order, and unpacks the next few meanwhile.
type pageReader struct {
	input  io.ReaderAt
	leaf   int
	groups []format.RowGroup

	// chunk is the column in the present row group, stored reads it, and left counts its rows not yet read.
	chunk  *format.ColumnMetaData
	stored *bufio.Reader
	left   int64
	// ahead starts with the page that was given last.
	ahead []*page
}

// next returns a page that is valid until the next call.
func (r *pageReader) next() (*page, error) {
	spare := &page{}
	if len(r.ahead) > 0 {
		spare, r.ahead = r.ahead[0], r.ahead[1:]
	}
	for len(r.ahead) <= min(runtime.GOMAXPROCS(0), 4) && r.hasMore() {
		if err := r.read(spare); err != nil {
			return nil, err
		}
		r.ahead, spare = append(r.ahead, spare), &page{}
	}
	return r.ahead[0], <-r.ahead[0].unpacked
}

func (r *pageReader) hasMore() bool {
	for r.left == 0 && len(r.groups) > 0 {
		r.chunk, r.left, r.groups = &r.groups[0].Columns[r.leaf].MetaData, r.groups[0].NumRows, r.groups[1:]
		start := r.chunk.DataPageOffset
		if offset := r.chunk.DictionaryPageOffset; offset > 0 {
			start = min(start, offset)
		}
		r.stored.Reset(io.NewSectionReader(r.input, start, r.chunk.TotalCompressedSize))
	}
	return r.left > 0
}

func (r *pageReader) read(p *page) error {
	p.header, p.codec, p.unpacked = format.PageHeader{}, r.chunk.Codec, make(chan error, 1)
	if err := decodeThrift(r.stored, 1<<16, &p.header); err != nil {
		return err
	}
	if r.left -= int64(p.rows()); r.left < 0 || p.rows() < 0 || p.rows() > mostInPage || int64(p.header.CompressedPageSize) > r.chunk.TotalCompressedSize {
		return errDamaged
	}
	p.packed = resize(p.packed, int(p.header.CompressedPageSize))
	if _, err := io.ReadFull(r.stored, p.packed); err != nil {
		return errDamaged
	}
	go func() { p.unpacked <- p.unpack() }()
	return nil
}

var codecs = map[format.CompressionCodec]compress.Codec{
	format.Snappy: &snappy.Codec{}, format.Gzip: &gzip.Codec{}, format.Zstd: &zstd.Codec{}, format.Brotli: &brotli.Codec{},
}

func (p *page) unpack() (err error) {
	defer damagedOnPanic(&err)
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(p.packed) {
		return errDamaged
	}
	// In the second version of a data page, the levels come first and are not compressed.
	second := p.header.DataPageHeaderV2.V
	levels := int(second.RepetitionLevelsByteLength + second.DefinitionLevelsByteLength)
	size := int(p.header.UncompressedPageSize) - levels
	p.data = p.packed[levels:]
	switch codec, known := codecs[p.codec]; {
	case p.codec == format.Uncompressed || len(p.data) == 0 || second.IsCompressed.Valid && !second.IsCompressed.V:
		return nil
	case p.codec == format.Lz4Raw:
		// The codec of parquet-go answers damaged data by doubling its buffer without end.
		var length int
		p.buffer = resize(p.buffer, size)
		length, err = lz4.UncompressBlock(p.data, p.buffer)
		p.buffer = p.buffer[:length]
	case known:
		p.buffer, err = codec.Decode(p.buffer[:0], p.data)
	default:
		return fmt.Errorf("the file is compressed with %v; Sonde reads Snappy, Zstandard, gzip, Brotli and raw LZ4", p.codec)
	}
	if p.data = p.buffer; err != nil || len(p.data) != size {
		return errDamaged
	}
	return nil
}
