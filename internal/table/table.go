// Package table is the one reader and the one writer of users' tables.
//
// Open reads a table's head and learns its columns. The caller picks columns
// with Columns, Match or Roles, and then reads the rows once: as cells with Each,
// as inputs and outputs with Runs, or all together with ReadAll.
package table

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"example.com/sonde/internal/parquet"
)

// Limits on a table. The number of rows has none.
const (
	maxColumns   = 16384
	maxLineBytes = 1 << 20
	maxReadAll   = 10_000_000
)

// Options settle what a file leaves open. The zero Options suit most files.
type Options struct {
	// SkipMissing leaves out the rows that lack a number in a column in use.
	SkipMissing bool
	// Separator is "," ";" "|" "tab" or "space", and Decimal is "." or ",".
	Separator, Decimal string
	// HeaderLine is the number of the line that names the columns.
	HeaderLine int
	// Sheet names the sheet of a workbook.
	Sheet string
	// Flags says that the user can set these options, so messages name their flags.
	Flags bool
	// Progress, unless it is nil, is told how far the reading is.
	Progress Progress
}

// Progress shows the share of a table that has been read or, if its size is unknown, the rows.
type Progress interface {
	Show(share float64)
	Count(rows int)
	Clear()
}

// advice returns a clause that names a flag, if the user has flags.
func (o Options) advice(clause string) string {
	if !o.Flags {
		return ""
	}
	return "; " + clause
}

// Reader reads one table once.
type Reader struct {
	// Name is what messages call the table.
	Name string
	// Names are the columns' names. Without a header they are x1, x2 and so on.
	Names []string
	// Named says that the names come from the table.
	Named bool
	// Skipped counts the rows that SkipMissing left out.
	Skipped int
	// Runs counts an export's failed and pending runs, and those of another origin than it was asked for.
	Failed, Pending, Foreign int
	// Rows is the number of rows if the format states it, and else 0. LikelyRows
	// is the same or, for a large plain file of text, an estimate.
	Rows, LikelyRows int

	options Options
	kinds   []kind
	source  source
	closers []io.Closer
	isFile  bool
	// hasRows says that messages count rows, not lines.
	hasRows bool
	// plain is the table if it is a file that is not compressed, and else nil.
	plain *io.SectionReader
	size  int64
	read  atomic.Int64
	// done is the share of Rows that has been read.
	done float64
}

// kind is what the head of a table shows of a column.
type kind struct {
	text bool
	// empty columns have nothing in them, and counting ones have rising integers.
	empty, counting bool
	// totals says that "total" or the like is so frequent that it must be an ordinary label.
	totals bool
}

// source is the body of a table in one format.
type source interface {
	// blocks calls emit on the rows, in order.
	blocks(ctx context.Context, s Selection, emit func(*Block) error) error
}

// Open opens the table at path, or standard input for "-".
func Open(path string, options Options) (*Reader, error) {
	if path == "-" {
		return NewReader("standard input", os.Stdin, options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(path, file, options)
	if err != nil {
		file.Close()
		return nil, err
	}
	r.closers, r.isFile = append(r.closers, file), r.size > 0
	return r, nil
}

// NewReader reads the head of a table. It tells the format from the content.
func NewReader(name string, input io.Reader, options Options) (*Reader, error) {
	r := &Reader{Name: name, options: options}
	if err := r.open(input); err != nil {
		r.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return r, nil
}

func (r *Reader) open(input io.Reader) error {
	if file, ok := input.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			// A shell may have read the start of standard input.
			start, _ := file.Seek(0, io.SeekCurrent)
			r.size = info.Size() - start
			r.plain = io.NewSectionReader(file, start, r.size)
		}
	}
	// The buffer holds the header of a .npy file.
	const bufferBytes = 1 << 16
	buffered := bufio.NewReaderSize(countingReader{input, &r.read}, bufferBytes)
	if hasMagic(buffered, "\x1f\x8b") {
		packed := buffered
		unzipped, err := gzip.NewReader(packed)
		if err != nil {
			return fmt.Errorf("the gzip file is damaged: %w", err)
		}
		used := func() int64 { return max(0, r.read.Load()-int64(packed.Buffered())) }
		buffered, r.plain = bufio.NewReaderSize(&unpacked{Reader: unzipped, packed: used}, bufferBytes), nil
	}
	switch {
	case hasMagic(buffered, npyMagic):
		return r.openNpy(buffered)
	case hasMagic(buffered, "PK\x03\x04"):
		return r.openWorkbook(buffered)
	case hasMagic(buffered, parquet.Magic+"\x15"):
		// The first byte of a page or a footer tells the format from a column named PAR1.
		return r.openParquet(buffered)
	case hasMagic(buffered, "\xd0\xcf\x11\xe0"):
		return errors.New("this is an old .xls workbook or one with a password; save it as a plain .xlsx or as CSV")
	}
	return r.openText(buffered)
}

func hasMagic(input *bufio.Reader, magic string) bool {
	start, _ := input.Peek(len(magic))
	return bytes.Equal(start, []byte(magic))
}

// Close releases the table's file.
func (r *Reader) Close() error {
	var err error
	for _, closer := range r.closers {
		err = errors.Join(err, closer.Close())
	}
	r.closers = nil
	return err
}

// Exceeds reports whether the table has more rows than a limit, once some have been read. It
// says so early where the table's size shows it beyond doubt.
func (r *Reader) Exceeds(read, limit int) bool { return read > limit || r.LikelyRows > limit+limit/8 }

// IsFile reports whether opening the table again would give the same rows.
func (r *Reader) IsFile() bool { return r.isFile }

func (r *Reader) showProgress(rows int) {
	switch {
	case r.options.Progress == nil:
	case r.Rows > 0:
		r.options.Progress.Show(r.done)
	case r.size > 0:
		r.options.Progress.Show(min(1, float64(r.read.Load())/float64(r.size)))
	default:
		r.options.Progress.Count(rows)
	}
}
