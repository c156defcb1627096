// Package parquet reads the flat columns of a Parquet file, a page at a time.
//
// It builds on the format and encoding packages of parquet-go. That library's own reader is as
// fast, but allocates whatever a file claims, and would add Protocol Buffers and geometry to every build.
package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Magic starts and ends a Parquet file.
const Magic = "PAR1"

// Limits on a file.
const (
	maxFooter             = 64 << 20
	anyRows, maxRowsAByte = 100_000_000, 200
)

var errDamaged = errors.New("the Parquet file is damaged or cut short")

// Kind is what a column holds.
type Kind int

// The kinds of column. Coded ones, such as times and booleans, read as the
// integers that stand for them. Unreadable ones are nested or of a rare type.
const (
	Real Kind = iota
	Integer
	Text
	Coded
	Unreadable
)

// Column is one of the fields at the top of the schema.
type Column struct {
	Name string
	Kind Kind

	// leaf is the column's place in a row group.
	leaf     int
	element  *format.SchemaElement
	unsigned bool
	// scale is the number of decimals of a decimal column.
	scale int
}

// File is an open Parquet file.
type File struct {
	Columns []Column
	Rows    int

	input  io.ReaderAt
	groups []format.RowGroup
	// size is the file's, and held the sum of each cursor's largest page.
	size, held int64
}

// Open reads a file's footer.
func Open(input io.ReaderAt, size int64) (_ *File, err error) {
	defer damagedOnPanic(&err)
	var end [8]byte
	if _, err := input.ReadAt(end[:], size-8); err != nil || string(end[4:]) != Magic {
		return nil, errDamaged
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if length > size-12 {
		return nil, errDamaged
	} else if length > maxFooter {
		return nil, fmt.Errorf("its footer is larger than the limit of %d MB; write it with fewer row groups", maxFooter>>20)
	}
	footer := make([]byte, length)
	if _, err := input.ReadAt(footer, size-8-length); err != nil {
		return nil, err
	}
	var meta format.FileMetaData
	if err := decodeThrift(bytes.NewReader(footer), length, &meta); err != nil {
		return nil, err
	}
	f := &File{input: input, groups: meta.RowGroups, size: size}
	for _, group := range f.groups {
		if f.Rows += int(group.NumRows); group.NumRows < 0 || f.Rows < 0 {
			return nil, errDamaged
		}
	}
	if int64(f.Rows) > max(anyRows, maxRowsAByte*size) {
		return nil, fmt.Errorf("it unpacks to %d rows, and the limit is %d, or %d for each of its bytes", f.Rows, anyRows, maxRowsAByte)
	}
	// The schema is a tree, listed depth first.
	for at, leaves := 1, 0; at < len(meta.Schema); {
		f.Columns = append(f.Columns, newColumn(&meta.Schema[at], leaves))
		for open := 1; open > 0; at++ {
			children := int(meta.Schema[at].NumChildren.V)
			if open += children - 1; children == 0 {
				leaves++
			}
		}
	}
	return f, nil
}

func newColumn(e *format.SchemaElement, leaf int) Column {
	c := Column{Name: e.Name, Kind: Unreadable, leaf: leaf, element: e}
	if e.NumChildren.V > 0 || e.RepetitionType.V == format.Repeated {
		return c
	}
	converted, isConverted := e.ConvertedType.Get()
	integer, isInteger := e.LogicalType.Value.(*format.IntType)
	decimal, isDecimal := e.LogicalType.Value.(*format.DecimalType)
	switch stored := e.Type.V; {
	case isDecimal:
		c.Kind, c.scale = Real, int(decimal.Scale)
	case isConverted && converted == deprecated.Decimal:
		c.Kind, c.scale = Real, int(e.Scale.V)
	case stored == format.Float || stored == format.Double:
		c.Kind = Real
	case stored == format.ByteArray:
		c.Kind = Text
	case stored == format.Boolean:
		c.Kind = Coded
	case stored != format.Int32 && stored != format.Int64:
	case isInteger:
		c.Kind, c.unsigned = Integer, !integer.IsSigned
	case isConverted && converted >= deprecated.Uint8 && converted <= deprecated.Int64:
		c.Kind, c.unsigned = Integer, converted <= deprecated.Uint64
	case isConverted || e.LogicalType.Value != nil:
		c.Kind = Coded
	default:
		c.Kind = Integer
	}
	return c
}

// damagedOnPanic turns an index that a damaged file put out of range, here or in a decoder, into an error.
func damagedOnPanic(err *error) {
	if recover() != nil {
		*err = errDamaged
	}
}

// decodeThrift reads a structure that has at most size bytes.
func decodeThrift(input io.Reader, size int64, value any) error {
	var protocol thrift.CompactProtocol
	if err := thrift.NewDecoder(boundedLengths{protocol.NewReader(input), size}).Decode(value); err != nil {
		return fmt.Errorf("%w: %w", errDamaged, err)
	}
	return nil
}

// boundedLengths keeps a damaged length from becoming an allocation.
type boundedLengths struct {
	thriftReader
	most int64
}

type thriftReader = thrift.Reader

func (r boundedLengths) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if int64(list.Size) > min(r.most, 1<<18) {
		return list, io.ErrUnexpectedEOF
	}
	return list, err
}

func (r boundedLengths) ReadBytes() ([]byte, error) {
	length, err := r.ReadLength()
	if err != nil || int64(length) > r.most {
		return nil, io.ErrUnexpectedEOF
	}
	data := make([]byte, length)
	_, err = io.ReadFull(r.Reader(), data)
	return data, err
}

func (r boundedLengths) ReadString() (string, error) {
	data, err := r.ReadBytes()
	return string(data), err
}
