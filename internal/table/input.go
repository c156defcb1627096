package table

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// Data may unpack to so many times its packed size, or else to a size that is soon read.
// Real tables reach about 30 times, and only a file of one repeated line comes near.
const (
	maxExpansion = 200
	anyExpansion = 8 << 20
)

// maxSpooled bounds the formats that cannot be read in order, where they are not a plain file.
const maxSpooled = 500 << 20

var errExpansion = fmt.Errorf("it unpacks to more than the limit of %d times its size; if it is sound, unpack it or save it as CSV", maxExpansion)

// unpacked reads data until it has outgrown the packed bytes that it came from.
type unpacked struct {
	io.Reader
	packed func() int64
	count  int64
}

func (u *unpacked) Read(p []byte) (int, error) {
	if u.count > max(anyExpansion, maxExpansion*u.packed()) {
		return 0, errExpansion
	}
	n, err := u.Reader.Read(p)
	u.count += int64(n)
	return n, err
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// whole gives access to any part of a table. Unless that is a plain file, it copies input to a temporary one.
func (r *Reader) whole(input io.Reader) (*io.SectionReader, error) {
	if r.plain != nil {
		return r.plain, nil
	}
	file, err := os.CreateTemp("", "sonde-table")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // only Windows has to wait for Close
	r.closers = append(r.closers, temporary{file})
	size, err := io.Copy(struct{ io.Writer }{file}, io.LimitReader(input, maxSpooled+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read to the end: %w", err)
	case size > maxSpooled:
		return nil, fmt.Errorf("in gzip or through a pipe, this format has a limit of %d MB; give it as a plain file", maxSpooled>>20)
	}
	return io.NewSectionReader(file, 0, size), nil
}

type temporary struct{ *os.File }

func (t temporary) Close() error {
	defer os.Remove(t.Name())
	return t.File.Close()
}

// estimateLines counts those of a few stretches of a large file. It returns 0 for a small one.
func estimateLines(file *io.SectionReader, newline byte) int {
	const stretches, length = 16, 1 << 14
	if file == nil || file.Size() < 4*stretches*length {
		return 0
	}
	text, lines := make([]byte, length), 0
	for i := range int64(stretches) {
		n, _ := file.ReadAt(text, file.Size()*(2*i+1)/(2*stretches))
		lines += bytes.Count(text[:n], []byte{newline})
	}
	return int(float64(lines) * float64(file.Size()) / (stretches * length))
}
