package table

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// maxWorkbookPart bounds the unpacked parts of a workbook that are held in memory.
const maxWorkbookPart = 1 << 30

// workbook is what an .xlsx file says about all of its sheets.
type workbook struct {
	archive *zip.Reader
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

// richText is a string, which may come in runs of different fonts.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

func (t richText) String() string { return t.Text + strings.Join(t.Runs, "") }

// openWorkbook reads a sheet as tab-separated text, so that titles, headers and
// missing values follow the rules of text, and a row's number is that of its line.
func (r *Reader) openWorkbook(whole wholeFile) error {
	input, err := whole()
	if err != nil {
		return err
	}
	w, err := readWorkbook(input)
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
		r.closers = append(r.closers, text)
		if _, err := text.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			used = append(used, sheet)
		}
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
	r.size, text.read = text.size, &r.read
	r.read.Store(0)
	r.options.Separator = "tab"
	return r.openText(bufio.NewReader(text))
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

func readWorkbook(input *io.SectionReader) (*workbook, error) {
	archive, err := zip.NewReader(input, input.Size())
	if err != nil {
		return nil, damagedWorkbook(err)
	}
	w := &workbook{archive: archive, parts: map[string]string{}}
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
	} else if err = errors.Join(err, w.decode("xl/_rels/workbook.xml.rels", &links)); err != nil {
		return nil, err
	}
	w.sheets = book.Sheets
	for _, link := range links.All {
		part, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			part = path.Join("xl", part)
		}
		switch w.parts[link.ID] = part; path.Base(link.Type) {
		case "sharedStrings":
			err = errors.Join(err, w.readStrings(part))
		case "styles":
			err = errors.Join(err, w.readStyles(part))
		}
	}
	return w, err
}

func damagedWorkbook(cause error) error { return fmt.Errorf("the workbook is damaged: %w", cause) }

func (w *workbook) decode(part string, value any) error {
	file, err := w.archive.Open(part)
	if err != nil {
		return damagedWorkbook(err)
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxWorkbookPart {
		return fmt.Errorf("the workbook's part %s is larger than the limit of %d bytes", part, maxWorkbookPart)
	}
	if err := xml.NewDecoder(file).Decode(value); err != nil {
		return damagedWorkbook(err)
	}
	return nil
}

func (w *workbook) readStrings(part string) error {
	var shared struct {
		Items []richText `xml:"si"`
	}
	err := w.decode(part, &shared)
	for _, item := range shared.Items {
		w.strings = append(w.strings, item.String())
	}
	return err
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
