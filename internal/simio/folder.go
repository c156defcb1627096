package simio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// windowBytes of a file are searched at a time. They fit in a core's cache.
	windowBytes = 256 << 10
	// maxHeldBytes bounds what is in memory of a run's files.
	maxHeldBytes = 256 << 20
	// maxLineBytes bounds the lines that a regex is given together.
	maxLineBytes = 32 << 20
)

// LimitError says that a run wrote more than Sonde takes.
type LimitError struct{ Reason string }

func (e LimitError) Error() string { return e.Reason }

// Folder is the folder of a finished run. It reads a small file once, and a large one in pieces.
type Folder struct {
	ctx  context.Context
	path string
	// limit is the size of the largest file that is read.
	limit int64
	files map[string]*heldFile
	held  int
}

// heldFile is a file in memory, with what a Finder has made of it.
type heldFile struct {
	text   []byte
	parsed []any
}

// NewFolder returns the folder at path. Reading it stops when ctx ends.
func NewFolder(ctx context.Context, path string, limit int64) *Folder {
	return &Folder{ctx: ctx, path: path, limit: limit, files: map[string]*heldFile{}}
}

// NewReply returns a folder that holds one file, in memory, for WorkerOutput.
func NewReply(file string, reply []byte) *Folder {
	return &Folder{files: map[string]*heldFile{file: {text: reply}}}
}

func (f *Folder) size(name string) (int64, error) {
	if file := f.files[name]; file != nil {
		return int64(len(file.text)), nil
	}
	switch info, err := os.Stat(filepath.Join(f.path, name)); {
	case errors.Is(err, fs.ErrNotExist):
		return 0, fmt.Errorf("the run wrote no %s: %w", name, fs.ErrNotExist)
	case err != nil:
		return 0, err
	case !info.Mode().IsRegular():
		return 0, fmt.Errorf("%s is a folder, a pipe or a device, not a file", name)
	case info.Size() > f.limit:
		return 0, LimitError{name + " is larger than the limit that max_output in [simulator] sets"}
	default:
		return info.Size(), nil
	}
}

func (f *Folder) open(name string) (*os.File, int64, error) {
	size, err := f.size(name)
	if err != nil {
		return nil, 0, err
	}
	file, err := os.Open(filepath.Join(f.path, name))
	return file, size, err
}

// end returns up to limit bytes from the end of a file, and whether they are all of it.
func (f *Folder) end(name string, limit int64) (text []byte, whole bool, err error) {
	if held := f.files[name]; held != nil {
		start := max(0, int64(len(held.text))-limit)
		return held.text[start:], start == 0, nil
	}
	file, size, err := f.open(name)
	if err != nil {
		return nil, false, err
	}
	defer file.Close()
	text = make([]byte, min(size, limit))
	_, err = file.ReadAt(text, size-int64(len(text)))
	return text, size <= limit, err
}

// hold reads a whole file, with plain line breaks.
func (f *Folder) hold(name string) (*heldFile, error) {
	if file := f.files[name]; file != nil {
		return file, nil
	}
	if size, _ := f.size(name); size > maxHeldBytes {
		return nil, tooLargeToHold(name)
	}
	text, _, err := f.end(name, maxHeldBytes)
	if err != nil {
		return nil, err
	}
	if f.held += len(text); f.held > maxHeldBytes {
		f.files, f.held = map[string]*heldFile{}, len(text)
	}
	f.files[name] = &heldFile{text: plainBreaks(bytes.TrimPrefix(text, []byte(byteOrderMark)))}
	return f.files[name], nil
}

func tooLargeToHold(name string) error {
	return LimitError{fmt.Sprintf("%s is larger than the limit of %d MB for JSON, and for a regex that can span any number of lines", name, maxHeldBytes>>20)}
}

const byteOrderMark = "\ufeff"

// plainBreaks turns each CRLF into LF, in place.
func plainBreaks(text []byte) []byte {
	kept := bytes.IndexByte(text, '\r')
	if kept < 0 {
		return text
	}
	for rest := text[kept:]; len(rest) > 0; {
		if bytes.HasPrefix(rest, []byte("\r\n")) {
			rest = rest[1:]
		}
		n := 1 + bytes.IndexByte(rest[1:], '\r')
		if n == 0 {
			n = len(rest)
		}
		kept, rest = kept+copy(text[kept:], rest[:n]), rest[n:]
	}
	return text[:kept]
}

// parsed returns what parse makes of a file, and calls it once for all the outputs that are read from there.
func parsed[T any](f *Folder, name string, parse func(text []byte) (T, error)) (result T, err error) {
	file, err := f.hold(name)
	if err != nil {
		return result, err
	}
	for _, earlier := range file.parsed {
		if result, ok := earlier.(T); ok {
			return result, nil
		}
	}
	if result, err = parse(file.text); err == nil {
		file.parsed = append(file.parsed, result)
	}
	return result, err
}

// windows gives visit a file from an offset on, as whole lines with plain line breaks, or all atOnce. visit returns how
// many bytes it is done with, and is given the others again with more, or −1 to stop.
func (f *Folder) windows(name string, from int64, atOnce bool, visit func(text []byte, last bool) int) error {
	if size, _ := f.size(name); size <= windowBytes || f.files[name] != nil {
		file, err := f.hold(name)
		if err == nil {
			visit(file.text[min(int(from), len(file.text)):], true)
		}
		return err
	}
	file, size, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for text := []byte(nil); f.ctx.Err() == nil; {
		// What is given again is searched again, so it gets as much more.
		want := int(min(size-from, int64(max(windowBytes, len(text)))))
		switch {
		case atOnce && size-from > maxHeldBytes:
			return tooLargeToHold(name)
		case atOnce:
			want = int(size - from)
		case len(text) >= maxLineBytes:
			return LimitError{fmt.Sprintf("%s has a line longer than the limit of %d MB", name, maxLineBytes>>20)}
		}
		old := len(text)
		text = slices.Grow(text, want)[:old+want]
		if _, err := io.ReadFull(io.NewSectionReader(file, from, int64(want)), text[old:]); err != nil {
			return err
		}
		if from == 0 {
			text = bytes.TrimPrefix(text, []byte(byteOrderMark))
		}
		old, from = max(0, old-1), from+int64(want)
		text = text[:old+len(plainBreaks(text[old:]))]
		if from == size {
			visit(text, true)
			return nil
		}
		used := 0
		if bytes.IndexByte(text[old:], '\n') >= 0 {
			used = visit(text[:bytes.LastIndexByte(text, '\n')+1], false)
		}
		if used < 0 {
			return nil
		} else if used > 0 {
			text = text[:copy(text, text[used:])]
		}
	}
	return f.ctx.Err()
}

// Tail returns up to the last n non-empty lines of a file.
func (f *Folder) Tail(name string, n int) (lines []string, err error) {
	text, whole, err := f.end(name, 64<<10)
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if _, rest, several := bytes.Cut(text, []byte("\n")); !whole && several {
		text = rest
	}
	for text = bytes.TrimSpace(text); len(text) > 0 && len(lines) < n; {
		start := bytes.LastIndexByte(text, '\n') + 1
		lines, text = append(lines, string(bytes.TrimSpace(text[start:]))), bytes.TrimSpace(text[:start])
	}
	slices.Reverse(lines)
	return lines, err
}

// Excerpt quotes a simulator's text for a message.
func Excerpt[T string | []byte](text T) string {
	const limit = 200
	if len(text) > limit {
		return fmt.Sprintf("%q...", strings.ToValidUTF8(string(text[:limit]), ""))
	}
	return fmt.Sprintf("%q", text)
}
