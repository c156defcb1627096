package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"html"
	"io"
)

var errLongRow = fmt.Errorf("a row of the workbook is longer than the limit of %d bytes", maxLineBytes)

// markup gives the tags of a sheet or of the shared texts, and gathers the text of their values. It is
// several times as fast as encoding/xml, since it checks nothing: the archive's checksum finds damage.
type markup struct {
	input *bufio.Reader
	// offset counts the bytes read, and value holds the text since the caller last emptied it.
	offset int64
	value  []byte
	// inValue is set within a value, and inGuide within a guide to its pronunciation.
	inValue, inGuide bool
}

// A tag is valid until the next. One such as <c/> both opens and closes its element.
type tag struct {
	name, attributes []byte
	opens, closes    bool
}

func newMarkup(input io.Reader) *markup {
	return &markup{input: bufio.NewReaderSize(smallReads{input}, maxLineBytes)}
}

// smallReads keeps a large buffer from being filled when its start would do.
type smallReads struct{ io.Reader }

func (s smallReads) Read(p []byte) (int, error) { return s.Reader.Read(p[:min(len(p), 1<<15)]) }

func (m *markup) readTo(end byte) ([]byte, error) {
	text, err := m.input.ReadSlice(end)
	if m.offset += int64(len(text)); errors.Is(err, bufio.ErrBufferFull) || len(m.value) > maxLineBytes {
		return nil, errLongRow
	} else if err != nil {
		return nil, err
	}
	return text[:len(text)-1], nil
}

func (m *markup) next() (t tag, err error) {
	text, err := m.readTo('<')
	if m.inValue && bytes.IndexByte(text, '&') >= 0 {
		m.value = append(m.value, html.UnescapeString(string(text))...)
	} else if m.inValue {
		m.value = append(m.value, text...)
	}
	if err == nil {
		text, err = m.readTo('>')
	}
	switch {
	case err != nil || len(text) == 0:
		return t, err
	case text[0] == '!':
		return t, m.passLiteral(text)
	case text[0] == '/':
		t.closes, text = true, text[1:]
	case text[len(text)-1] == '/':
		t.opens, t.closes, text = true, true, text[:len(text)-1]
	default:
		t.opens = true
	}
	start, end := 0, 0
	for ; end < len(text) && text[end] > ' '; end++ {
		if text[end] == ':' {
			start = end + 1
		}
	}
	if t.name, t.attributes = text[start:end], text[end:]; string(t.name) == "rPh" {
		m.inGuide = !t.closes
	}
	m.inValue = !t.closes && !m.inGuide && (string(t.name) == "v" || string(t.name) == "t")
	return t, nil
}

// passLiteral reads the rest of a comment or of a CDATA section.
func (m *markup) passLiteral(start []byte) error {
	text, isData := bytes.CutPrefix(bytes.Clone(start), []byte("![CDATA["))
	end := []byte("--")
	if isData {
		end = []byte("]]")
	}
	for !bytes.HasSuffix(text, end) {
		more, err := m.readTo('>')
		if text = append(append(text, '>'), more...); err != nil {
			return err
		} else if len(text) > maxLineBytes {
			return errLongRow
		}
	}
	if isData && m.inValue {
		m.value = append(m.value, text[:len(text)-2]...)
	}
	return nil
}

// attribute returns the value of the one whose name is a single letter.
func (t tag) attribute(name byte) []byte {
	for i, text := 1, t.attributes; i+2 < len(text); i++ {
		if text[i] == name && text[i+1] == '=' && text[i-1] <= ' ' {
			return text[i+3:][:max(0, bytes.IndexByte(text[i+3:], text[i+2]))]
		}
	}
	return nil
}
