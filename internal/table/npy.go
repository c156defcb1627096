package table

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/sys/cpu"
)

const npyMagic = "\x93NUMPY"

var (
	errNpyHeader = errors.New("the header of the .npy file is damaged")
	errNpyShort  = errors.New("the .npy file is cut short")
)

// npyField is a column of an array, as the type '<f8' or '|S10' describes it.
type npyField struct {
	order        binary.ByteOrder
	kind         byte
	offset, size int
}

// npyArray is the header of a .npy file.
type npyArray struct {
	rows   int
	fields []npyField
	// names are those of a structured array's fields.
	names []string
	// start is where the data begin, width the size of a row, and byColumn says that each column is stored whole.
	start, width int
	byColumn     bool
}

// openNpy reads an array a batch at a time. The package npyio holds it whole, and takes seven times as long.
func (r *Reader) openNpy(input *bufio.Reader) error {
	a, err := peekNpyHeader(input)
	if err != nil {
		return err
	}
	if r.Names, r.Named = a.names, a.names != nil; !r.Named {
		r.Names = numberedNames(len(a.fields))
	}
	for _, f := range a.fields {
		r.kinds = append(r.kinds, kind{text: strings.ContainsRune("SUM", rune(f.kind)) || r.Named && f.kind == 'b', counting: f.kind == 'i' || f.kind == 'u'})
	}
	source := &binarySource{rows: a.rows, width: a.width, anywhere: true}
	file := r.plain
	if a.byColumn {
		if file, err = r.whole(input); err != nil {
			return err
		}
		source.width = 0
	}
	if file == nil {
		source.anywhere, source.read = false, a.reader(func(data []byte, _ int64) (int, error) { return io.ReadFull(input, data) })
		_, err = input.Discard(a.start)
	} else if source.read = a.reader(file.ReadAt); file.Size() < int64(a.start+a.rows*a.width) {
		err = errNpyShort
	}
	return cmp.Or(err, r.useBinary(source))
}

// reader returns the read of a binarySource, given that of the file's bytes.
func (a *npyArray) reader(readAt func(data []byte, offset int64) (int, error)) func(*batch) error {
	return func(b *batch) error {
		for i, column := range b.columns {
			f, v := a.fields[column], &b.vectors[i]
			offset, stride, inRow := b.first*a.width, a.width, f.offset
			if a.byColumn {
				offset, stride, inRow = f.offset*a.rows+b.first*f.size, f.size, 0
			}
			direct := f.isDouble() && stride == 8 && !cpu.IsBigEndian
			if direct {
				v.Numbers = slices.Grow(v.Numbers[:0], b.n)[:b.n]
				b.stored = unsafe.Slice((*byte)(unsafe.Pointer(&v.Numbers[0])), 8*b.n)
			}
			if i == 0 || a.byColumn {
				b.stored = slices.Grow(b.stored[:0], b.n*stride)[:b.n*stride]
				if got, err := readAt(b.stored, int64(a.start+offset)); errors.Is(err, errExpansion) {
					return err
				} else if got < len(b.stored) {
					return fmt.Errorf("%w: %w", errNpyShort, err)
				}
			}
			if !direct {
				f.decode(v, b.n, b.stored[inRow:], stride)
			}
		}
		return nil
	}
}

// peekNpyHeader reads the header, a Python dictionary, and leaves it in the input.
func peekNpyHeader(input *bufio.Reader) (*npyArray, error) {
	fixed, err := input.Peek(12)
	if err != nil {
		return nil, errNpyHeader
	}
	skip, length := 10, int(binary.LittleEndian.Uint16(fixed[8:]))
	if fixed[6] > 1 {
		skip, length = 12, int(binary.LittleEndian.Uint32(fixed[8:]))
	}
	header, err := input.Peek(skip + length)
	if err != nil {
		return nil, fmt.Errorf("%w, or longer than the limit of %d bytes", errNpyHeader, input.Size())
	}
	text := string(header[skip:])
	if !utf8.ValidString(text) {
		text = latin1(header[skip:])
	}
	find := func(pattern string) []string { return regexp.MustCompile(pattern).FindStringSubmatch(text) }
	types, shape, order := find(`'descr': *('[^']*'|\[.*\])`), find(`'shape': *\(([\d, L]*)\)`), find(`'fortran_order': *(True|False)`)
	if types == nil || shape == nil || order == nil {
		return nil, errNpyHeader
	}
	a := &npyArray{start: skip + length}
	columns, err := a.readShape(shape[1])
	if err != nil {
		return nil, err
	}
	if a.byColumn = order[1] == "True" && columns > 1; types[1][0] == '[' {
		return a, a.readFields(types[1], columns)
	}
	for range columns {
		err = cmp.Or(err, a.addField(strings.Trim(types[1], "'")))
	}
	return a, err
}

func latin1(text []byte) string {
	runes := make([]rune, len(text))
	for i, c := range text {
		runes[i] = rune(c)
	}
	return string(runes)
}

func (a *npyArray) readShape(shape string) (columns int, err error) {
	a.rows, columns = 1, 1
	for i, text := range strings.FieldsFunc(shape, func(c rune) bool { return c < '0' || c > '9' }) {
		switch size, err := strconv.Atoi(text); {
		case err != nil || size > 1<<40:
			return 0, errNpyHeader
		case i == 0:
			a.rows = size
		case columns == 1:
			columns = size
		case size != 1:
			return 0, fmt.Errorf("the array has the shape (%s), and a table has two dimensions", shape)
		}
	}
	return columns, checkWidth(columns)
}

// readFields reads the list of a structured array, such as [('x', '<f8'), ('y', '<i4')].
func (a *npyArray) readFields(list string, columns int) error {
	entry := regexp.MustCompile(`\((?:'([^']*)'|"([^"]*)"), '([^']*)'\),? ?`)
	if columns != 1 || entry.ReplaceAllString(list, "") != "[]" {
		return errors.New("the array's records are nested or not in one column; save one value to a field")
	}
	for _, match := range entry.FindAllStringSubmatch(list, -1) {
		if padding, ok := strings.CutPrefix(match[3], "|V"); ok {
			size, _ := strconv.ParseUint(padding, 10, 16)
			a.width += int(size)
			continue
		}
		if err := a.addField(match[3]); err != nil {
			return err
		}
		a.names = append(a.names, match[1]+match[2])
	}
	return nil
}

func (a *npyArray) addField(dtype string) error {
	if len(dtype) < 3 {
		return fmt.Errorf("the array has the type %q, which is neither numbers nor text; save it with astype(float)", dtype)
	}
	digits, _, _ := strings.Cut(dtype[2:], "[")
	size, _ := strconv.ParseUint(digits, 10, 16)
	f := npyField{order: binary.LittleEndian, kind: dtype[1], offset: a.width, size: int(size)}
	if dtype[0] == '>' {
		f.order = binary.BigEndian
	}
	isNumber := slices.Contains([]string{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "M8", "m8"}, dtype[1:2]+digits)
	if f.kind == 'U' {
		f.size *= 4
	}
	if !isNumber && (f.kind != 'U' && f.kind != 'S' || size == 0) {
		return fmt.Errorf("the array has the type %q, which Sonde does not read; save it with astype(float)", dtype)
	}
	if a.fields, a.width = append(a.fields, f), a.width+f.size; a.width > maxLineBytes {
		return fmt.Errorf("a row is longer than the limit of %d bytes", maxLineBytes)
	}
	return nil
}

func (f npyField) isDouble() bool {
	return f.kind == 'f' && f.size == 8 && f.order == binary.LittleEndian
}

// decode fills v with n cells that lie stride bytes apart.
func (f npyField) decode(v *vector, n int, data []byte, stride int) {
	if f.kind == 'S' || f.kind == 'U' {
		v.Texts = v.Texts[:0]
		for i := range n {
			v.Texts = append(v.Texts, f.text(data[i*stride:][:f.size]))
		}
		return
	}
	numbers := slices.Grow(v.Numbers[:0], n)[:n]
	if v.Numbers = numbers; f.isDouble() {
		for i := range numbers {
			numbers[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[i*stride:]))
		}
		return
	}
	for i := range numbers {
		numbers[i] = f.number(data[i*stride:])
	}
}

func (f npyField) text(cell []byte) string {
	if f.kind == 'S' {
		return string(bytes.TrimRight(cell, "\x00"))
	}
	var runes []rune
	for code := range slices.Chunk(cell, 4) {
		runes = append(runes, rune(f.order.Uint32(code)))
	}
	return strings.TrimRight(string(runes), "\x00")
}

func (f npyField) number(cell []byte) float64 {
	var word uint64
	switch f.size {
	case 1:
		word = uint64(cell[0])
	case 2:
		word = uint64(f.order.Uint16(cell))
	case 4:
		word = uint64(f.order.Uint32(cell))
	default:
		word = f.order.Uint64(cell)
	}
	switch unused := 64 - 8*f.size; {
	case f.kind == 'u' || f.kind == 'b':
		return float64(word)
	case (f.kind == 'M' || f.kind == 'm') && word == 1<<63:
		return math.NaN() // not a time
	case f.kind != 'f':
		return float64(int64(word) << unused >> unused)
	case f.size == 2:
		return halfFloat(word)
	case f.size == 4:
		return float64(math.Float32frombits(uint32(word)))
	}
	return math.Float64frombits(word)
}

// halfFloat moves the bits of a 16-bit float into those of a 32-bit one, and corrects the exponent's bias.
func halfFloat(word uint64) float64 {
	bits := uint32(word&0x8000<<16 | word&0x7fff<<13)
	if word&0x7c00 == 0x7c00 {
		bits |= 0x7f800000
	}
	return float64(math.Float32frombits(bits)) * 0x1p112
}
