package parquet

import (
	"bufio"
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// The pages that are open together may unpack to so many times the file's size, or
// else to a fixed size. Writers aim at a megabyte a page, but some put a whole column in one.
const maxExpansion, anyExpansion = 32, 128 << 20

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
	file   *File
	leaf   int
	groups []format.RowGroup

	// chunk is the column in the present row group, stored reads it, and left counts its rows not yet read.
	chunk  *format.ColumnMetaData
	stored *bufio.Reader
	left   int64
	// ahead starts with the page that was given last.
	ahead []*page
	// largest is the most bytes that a page has unpacked to.
	largest int64
}

// next returns a page that is valid until the next call.
func (r *pageReader) next() (*page, error) {
	spare := &page{}
	if len(r.ahead) > 0 {
		spare, r.ahead = r.ahead[0], r.ahead[1:]
	}
	for (len(r.ahead) == 0 || len(r.ahead) <= min(runtime.GOMAXPROCS(0), 4) && r.file.held < 32<<20) && r.hasMore() {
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
		r.stored.Reset(io.NewSectionReader(r.file.input, start, r.chunk.TotalCompressedSize))
	}
	return r.left > 0
}

func (r *pageReader) read(p *page) error {
	p.header, p.codec, p.unpacked = format.PageHeader{}, r.chunk.Codec, make(chan error, 1)
	if err := decodeThrift(r.stored, 1<<16, &p.header); err != nil {
		return err
	}
	if r.left -= int64(p.rows()); r.left < 0 || p.rows() < 0 || int64(p.header.CompressedPageSize) > r.file.size {
		return errDamaged
	}
	if err := r.hold(max(int64(p.header.UncompressedPageSize), 8*int64(p.rows()))); err != nil {
		return err
	}
	p.packed = resize(p.packed, int(p.header.CompressedPageSize))
	if _, err := io.ReadFull(r.stored, p.packed); err != nil {
		return errDamaged
	}
	go func() { p.unpacked <- p.unpack() }()
	return nil
}

// hold allows for a page of some size.
func (r *pageReader) hold(size int64) error {
	if size > r.largest {
		r.largest, r.file.held = size, r.file.held+size-r.largest
	}
	if r.file.held > max(anyExpansion, maxExpansion*r.file.size) {
		return fmt.Errorf("its pages unpack to more than the limit of %d MB, or %d times the file's size; write it with smaller row groups", anyExpansion>>20, maxExpansion)
	}
	return nil
}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderLowmem(false)) // the options are valid
	return decoder
})

// decompress fills dst, and never goes beyond it, as the codecs of parquet-go would on damaged data.
func decompress(codec format.CompressionCodec, dst, src []byte) (err error) {
	var length int
	switch codec {
	case format.Snappy:
		if length, err = snappy.DecodedLen(src); length == len(dst) {
			_, err = snappy.Decode(dst, src)
		}
	case format.Zstd:
		var unpacked []byte
		unpacked, err = zstdDecoder().DecodeAll(src, dst[:0])
		if length = len(unpacked); length > 0 && &unpacked[0] != &dst[0] {
			copy(dst, unpacked)
		}
	case format.Lz4Raw:
		length, err = lz4.UncompressBlock(src, dst)
	case format.Brotli:
		length, err = io.ReadFull(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Gzip:
		var stream io.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(src)); err == nil {
			length, err = io.ReadFull(stream, dst)
		}
	default:
		return fmt.Errorf("the file is compressed with %v; Sonde reads Snappy, Zstandard, gzip, Brotli and raw LZ4", codec)
	}
	if err != nil || length != len(dst) {
		return errDamaged
	}
	return nil
}

func (p *page) unpack() (err error) {
	defer damagedOnPanic(&err)
	if p.header.CRC != 0 && uint32(p.header.CRC) != crc32.ChecksumIEEE(p.packed) {
		return errDamaged
	}
	// In the second version of a data page, the levels come first and are not compressed.
	second := p.header.DataPageHeaderV2.V
	levels := int(second.RepetitionLevelsByteLength + second.DefinitionLevelsByteLength)
	if p.data = p.packed[levels:]; p.codec == format.Uncompressed || len(p.data) == 0 || second.IsCompressed.Valid && !second.IsCompressed.V {
		return nil
	}
	p.buffer = resize(p.buffer, int(p.header.UncompressedPageSize)-levels)
	p.data = p.buffer
	return decompress(p.codec, p.buffer, p.packed[levels:])
}
