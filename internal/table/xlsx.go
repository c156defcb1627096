package table

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

// Limits on the parts of a workbook that are held in memory, unpacked.
const (
	maxSharedTexts = 100 << 20
	maxOtherPart   = 16 << 20
	maxSheets      = 1000
)

// workbook is what an .xlsx file says about all of its sheets.
type workbook struct {
	archive *zip.Reader
	// allowance is how many more bytes its parts may unpack to.
	allowance int64
	// sheets are in their order, and parts gives the file of each.
	sheets  []sheetEntry
	parts   map[string]string
	strings []string
	// dates says for each style whether it shows a number as a date.
	dates []bool
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	ID    string `xml:"id,attr"`
	State string `xml:"state,attr"`
}

// openWorkbook reads a sheet as tab-separated text, so that titles, headers and
// missing values follow the rules of text, and a row's number is that of its line.
//
// Excelize takes five times as long, and would add megabytes to the binary.
func (r *Reader) openWorkbook(start io.Reader) error {
	input, err := r.whole(start)
	if err != nil {
		return err
	}
	w, err := r.readWorkbook(input)
	if err != nil {
		return err
	}
	candidates, err := w.pick(r.options.Sheet)
	if err != nil {
		return err
	}
	var used []sheetEntry
	for _, sheet := range candidates {
		text, err := w.open(sheet)
		if err != nil {
			return err
		}
		if _, err := text.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			used, w.allowance = append(used, sheet), w.allowance+text.size // only its start was read
		}
		text.Close()
	}
	switch {
	case len(used) == 0:
		return errEmpty
	case len(used) > 1 && r.options.Flags:
		return fmt.Errorf("the workbook has several sheets with data (%s); choose one with --sheet", sheetNames(used))
	case len(used) > 1:
		return fmt.Errorf("the workbook has several sheets with data (%s); name one with the key sheet, or save it by itself", sheetNames(used))
	}
	text, err := w.open(used[0])
	if err != nil {
		return err
	}
	r.closers, r.hasRows = append(r.closers, text), true
	r.size, r.plain, text.read = text.size, nil, &r.read
	r.read.Store(0)
	r.options.Separator = "tab"
	return r.openText(bufio.NewReader(&unpacked{Reader: text, packed: input.Size}))
}

func sheetNames(sheets []sheetEntry) string {
	names := make([]string, len(sheets))
	for i, sheet := range sheets {
		names[i] = sheet.Name
	}
	return strings.Join(names, ", ")
}

// pick returns the sheet with a name or, without one, those that are visible.
func (w *workbook) pick(name string) ([]sheetEntry, error) {
	picked := slices.DeleteFunc(slices.Clone(w.sheets), func(s sheetEntry) bool {
		return name == "" && s.State != "" && s.State != "visible" || name != "" && !strings.EqualFold(s.Name, name)
	})
	if len(picked) == 0 && name != "" {
		return nil, fmt.Errorf("no sheet is named %q; the sheets are %s", name, sheetNames(w.sheets))
	}
	return picked, nil
}

func (r *Reader) readWorkbook(input *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(input, input.Size())
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	w := &workbook{archive: archive, parts: map[string]string{}, allowance: max(anyExpansion/2, maxExpansion/2*input.Size())}
	var (
		book struct {
			Sheets []sheetEntry `xml:"sheets>sheet"`
		}
		links struct {
			All []struct {
				ID     string `xml:"Id,attr"`
				Type   string `xml:"Type,attr"`
				Target string `xml:"Target,attr"`
			} `xml:"Relationship"`
		}
	)
	if err := w.decode("xl/workbook.xml", &book); errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("this zip archive is no .xlsx workbook; unpack it or save it as .xlsx, CSV or .npy")
	} else if err = cmp.Or(err, w.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return nil, err
	}
	if w.sheets = book.Sheets; len(w.sheets) > maxSheets {
		return nil, fmt.Errorf("the workbook has more than the limit of %d sheets", maxSheets)
	}
	for _, link := range links.All {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch w.parts[link.ID] = part; path.Base(link.Type) {
		case "sharedStrings":
			err = w.readStrings(part, r.options.Progress)
		case "styles":
			err = w.readStyles(part)
		}
		if err != nil {
			return nil, err
		}
	}
	return w, nil
}

func damagedWorkbook(cause error) error { return fmt.Errorf("the workbook is damaged: %w", cause) }

// openPart returns a file of the archive, and its size. Package zip holds it to that size.
func (w *workbook) openPart(part string, limit int64) (fs.File, int64, error) {
	file, err := w.archive.Open(part)
	if err != nil {
		return nil, 0, damagedWorkbook(err)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, 0, damagedWorkbook(err)
	}
	if w.allowance -= info.Size(); w.allowance < 0 || info.Size() < 0 {
		return nil, 0, fmt.Errorf("the workbook unpacks to more than the limit of %d times its size; if it is sound, save it as CSV", maxExpansion/2)
	}
	if info.Size() > limit {
		return nil, 0, fmt.Errorf("the workbook's part %s is larger than the limit of %d MB; save the sheet as CSV", part, limit>>20)
	}
	return file, info.Size(), nil
}

func (w *workbook) decode(part string, value any) error {
	file, _, err := w.openPart(part, maxOtherPart)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := xml.NewDecoder(file).Decode(value); err != nil {
		return damagedWorkbook(err)
	}
	return nil
}

func (w *workbook) readStrings(part string, progress Progress) error {
	file, size, err := w.openPart(part, maxSharedTexts)
	if err != nil {
		return err
	}
	defer file.Close()
	for m := newMarkup(file); ; {
		t, err := m.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return damagedWorkbook(err)
		}
		if t.closes && string(t.name) == "si" {
			if w.strings, m.value = append(w.strings, string(m.value)), m.value[:0]; progress != nil && len(w.strings)%4096 == 0 {
				progress.Show(float64(m.offset) / float64(size))
			}
		}
	}
}

func (w *workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Formats []format `xml:"numFmts>numFmt"`
		Cells   []format `xml:"cellXfs>xf"`
	}
	err := w.decode(part, &styles)
	// A date's format shows a day or a year, outside its literal text. A mere time counts as a duration.
	literal, isDate := regexp.MustCompile(`"[^"]*"|\[[^]]*]|[\\_*].`), map[int]bool{14: true, 15: true, 16: true, 17: true, 22: true}
	for _, f := range styles.Formats {
		isDate[f.ID] = strings.ContainsAny(literal.ReplaceAllString(f.Code, ""), "dDyY")
	}
	for _, style := range styles.Cells {
		w.dates = append(w.dates, isDate[style.ID])
	}
	return err
}
