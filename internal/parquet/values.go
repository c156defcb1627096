package parquet

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"
)

var decoders = map[format.Encoding]encoding.Encoding{
	format.Plain:                &plain.Encoding{},
	format.ByteStreamSplit:      &bytestreamsplit.Encoding{},
	format.DeltaBinaryPacked:    &delta.BinaryPackedEncoding{},
	format.DeltaLengthByteArray: &delta.LengthByteArrayEncoding{},
	format.DeltaByteArray:       &delta.ByteArrayEncoding{},
}

// decode puts in v the n values that data holds.
func (c *Cursor) decode(v *Values, n int, kind format.Encoding, data []byte) error {
	decoder, known := decoders[kind]
	switch v.reset(); {
	case n == 0:
		return nil
	case kind == format.RLEDictionary || kind == format.PlainDictionary: //nolint:staticcheck // older files have it
		if c.indexes = unpackRuns(c.indexes, n, data[1:], int(data[0])); c.Kind == Text {
			v.Texts = convert(v.Texts, c.indexes, func(i uint32) string { return c.dictionary.Texts[i] })
		} else {
			v.Numbers = convert(v.Numbers, c.indexes, func(i uint32) float64 { return c.dictionary.Numbers[i] })
		}
	case c.element.Type.V == format.Boolean && kind == format.RLE:
		v.Numbers = convert(v.Numbers, unpackRuns(nil, n, data[4:], 1), toFloat)
	case c.element.Type.V == format.Boolean:
		v.Numbers = convert(v.Numbers, unpackBits(nil, min(n, 8*len(data)), data, 1), toFloat)
	case !known:
		return fmt.Errorf("the column %q has the encoding %v, which Sonde does not read", c.Name, kind)
	default:
		if kind != format.Plain && kind != format.ByteStreamSplit {
			if err := c.checkDelta(n, kind, data); err != nil {
				return err
			}
		}
		if err := c.decodeWith(decoder, v, data); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
	}
	// Some writers pad a page.
	if v.count() < n {
		return errDamaged
	}
	v.Numbers, v.Texts = v.Numbers[:min(n, len(v.Numbers))], v.Texts[:min(n, len(v.Texts))]
	return nil
}

// checkDelta refuses a page in a delta encoding whose decoder would allocate more than n values need.
func (c *Cursor) checkDelta(n int, kind format.Encoding, data []byte) error {
	rest, ok := skipDeltas(n, data)
	if !ok {
		return errDamaged
	} else if kind != format.DeltaByteArray {
		return nil
	}
	// Each value repeats the start of the one before, and so they may hold far more than the page.
	repeated, err := decoders[format.DeltaBinaryPacked].DecodeInt32(nil, data)
	if _, ok := skipDeltas(n, rest); err != nil || !ok {
		return errDamaged
	}
	total := int64(0)
	for _, length := range repeated {
		total += int64(max(0, length))
	}
	return c.pages.hold(total)
}

// skipDeltas returns what follows a list of packed differences, and whether that announces n values.
func skipDeltas(n int, data []byte) (rest []byte, ok bool) {
	next := func() int {
		value, length := binary.Uvarint(data)
		data = data[length:]
		return int(min(value, math.MaxInt32))
	}
	blockSize, parts, count, _ := next(), next(), next(), next()
	if count != n || parts == 0 || blockSize < parts {
		return nil, false
	}
	// The first value is in the header. A block has its least difference, the width of each part, and the parts in use.
	for left, size := n-1, blockSize/parts; left > 0; {
		next()
		widths := data[:parts]
		for data = data[parts:]; len(widths) > 0 && left > 0; widths, left = widths[1:], left-size {
			data = data[min(size*int(widths[0])/8, len(data)):]
		}
	}
	return data, true
}

func (c *Cursor) decodeWith(decoder encoding.Encoding, v *Values, data []byte) (err error) {
	var cells [][]byte
	switch c.element.Type.V {
	case format.Double:
		v.Numbers, err = decoder.DecodeDouble(v.Numbers, data)
		return err
	case format.Float:
		stored, err := decoder.DecodeFloat(nil, data)
		v.Numbers = convert(v.Numbers, stored, toFloat)
		return err
	case format.Int32:
		stored, err := decoder.DecodeInt32(nil, data)
		v.Numbers = convert(v.Numbers, stored, func(i int32) float64 { return c.integer(int64(i), uint64(uint32(i))) })
		return err
	case format.Int64:
		stored, err := decoder.DecodeInt64(nil, data)
		v.Numbers = convert(v.Numbers, stored, func(i int64) float64 { return c.integer(i, uint64(i)) })
		return err
	case format.FixedLenByteArray:
		data, err = decoder.DecodeFixedLenByteArray(nil, data, int(c.element.TypeLength.V))
		cells = slices.Collect(slices.Chunk(data, int(c.element.TypeLength.V)))
	default:
		var offsets []uint32
		data, offsets, err = decoder.DecodeByteArray(nil, data, nil)
		for i := 1; i < len(offsets); i++ {
			cells = append(cells, data[offsets[i-1]:offsets[i]])
		}
	}
	if c.Kind == Text {
		v.Texts = convert(v.Texts, cells, func(cell []byte) string { return string(cell) })
	} else {
		v.Numbers = convert(v.Numbers, cells, c.decimal)
	}
	return err
}

func (c *Cursor) integer(signed int64, unsigned uint64) float64 {
	switch {
	case c.unsigned:
		return float64(unsigned)
	case c.scale == 0:
		return float64(signed)
	}
	return float64(signed) / math.Pow10(c.scale)
}

// decimal reads a big-endian integer in two's complement.
func (c *Cursor) decimal(cell []byte) float64 {
	whole := new(big.Int).SetBytes(cell)
	if cell[0] >= 0x80 {
		whole.Sub(whole, new(big.Int).Lsh(big.NewInt(1), uint(8*len(cell))))
	}
	x, _ := strconv.ParseFloat(whole.String()+"e"+strconv.Itoa(-c.scale), 64)
	return x
}

func toFloat[T float32 | uint32](x T) float64 { return float64(x) }

func convert[From, To any](dst []To, values []From, f func(From) To) []To {
	dst = resize(dst, len(values))
	for i, value := range values {
		dst[i] = f(value)
	}
	return dst
}

// unpackRuns returns n integers of some width in bits, stored as runs of one
// value and runs of packed ones. Unlike parquet-go's, it stops at n whatever a run claims.
func unpackRuns(dst []uint32, n int, data []byte, width int) []uint32 {
	for dst = slices.Grow(dst[:0], n); len(dst) < n; {
		header, length := binary.Uvarint(data)
		if length <= 0 {
			panic(errDamaged)
		}
		count, left := int(min(header>>1, uint64(n))), n-len(dst)
		if data = data[length:]; header&1 == 1 {
			dst, data = unpackBits(dst, min(8*count, left), data, width), data[min(count*width, len(data)):]
			continue
		}
		var value [4]byte
		data = data[copy(value[:(width+7)/8], data):]
		for range min(count, left) {
			dst = append(dst, binary.LittleEndian.Uint32(value[:]))
		}
	}
	return dst
}

// unpackBits appends n integers that are packed from the lowest bit up.
func unpackBits(dst []uint32, n int, data []byte, width int) []uint32 {
	var word uint64
	for held, next := 0, 0; n > 0; n-- {
		for ; held < width; held, next = held+8, next+1 {
			word |= uint64(data[next]) << held
		}
		dst, word, held = append(dst, uint32(word&(1<<width-1))), word>>width, held-width
	}
	return dst
}
