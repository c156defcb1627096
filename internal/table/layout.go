package table

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// headRows is how many records are examined to learn a table's layout.
const headRows = 200

// maxLinesBefore bounds the blank lines and comments among them.
const maxLinesBefore = 50_000

// record is one line of a table's head, as one separator cuts it.
type record struct {
	text  string
	cells []string
	// line is the number of its first line, and start and end are its place in the text.
	line, start, end int
	numbers, words   int
}

// layout is one reading of a table's head.
type layout struct {
	dialect
	comments []record
	// header is nil if the table has none. rows are those after it.
	header *record
	rows   []record
	names  []string
	// width is the usual number of cells in a row of numbers, and agreement the share of them that have it.
	width     int
	agreement float64
	numeric   []bool
	// unread says that the head has more lines than were examined in search of rows.
	unread bool
}

func newLayout(head []byte, d dialect, headerLine int) *layout {
	l := &layout{dialect: d}
	l.cut(head, headerLine)
	l.measure()
	switch {
	case l.header != nil:
	case l.width > 0:
		l.findHeader()
	case len(l.rows) > 0:
		// Without numbers, nothing tells a title from a header.
		l.takeHeader(0)
	}
	if l.header == nil {
		l.findCommentedHeader()
	} else {
		l.names = l.header.cells
	}
	if l.width == 0 {
		l.width = len(l.names)
		l.numeric = make([]bool, l.width)
	}
	return l
}

func (l *layout) cut(head []byte, headerLine int) {
	cells := 0
	for start, line := 0, 1; len(l.rows) < headRows && (cells < 4000 || len(l.rows) < 10); {
		length := l.recordEnd(head[start:])
		if l.unread = length >= 0 && line > maxLinesBefore; length < 0 || l.unread {
			return
		}
		r := record{text: strings.TrimSpace(string(head[start : start+length])), line: line, start: start, end: start + length + 1}
		r.cells = l.split(nil, string(head[start:start+length]))
		start, line = r.end, line+bytes.Count(head[start:r.end], []byte{l.newline})
		switch {
		case r.line == headerLine:
			r.cells = l.split(nil, strings.TrimLeft(r.text, "#%"))
			l.header = &r
		case r.line < headerLine || isBlank(r.text, r.cells) || strings.HasPrefix(r.text, "sep="):
		case isComment(r.text, r.cells) || r.text[0] == '%':
			r.cells = nil
			l.comments = append(l.comments, r)
		default:
			r.numbers, r.words = count(r.cells, isNumber), count(r.cells, isWord)
			l.rows = append(l.rows, r)
			cells += len(r.cells)
		}
	}
}

// isBlank reports whether a record is no row. A lone pair of quotes is a row with an empty cell.
func isBlank(text string, cells []string) bool { return len(filled(cells)) == 0 && text != `""` }

func isComment(text string, cells []string) bool {
	return strings.HasPrefix(text, "#") && (!isPlaceholder(cells[0]) || len(cells[0]) > 16)
}

func count[T any](items []T, test func(T) bool) (n int) {
	for _, item := range items {
		if test(item) {
			n++
		}
	}
	return n
}

// measure finds the usual width of the rows, and the columns that hold numbers.
func (l *layout) measure() {
	widths, total := map[int]int{}, 0
	for _, r := range l.rows {
		if r.numbers > 0 {
			total++
			if widths[len(r.cells)]++; widths[len(r.cells)] >= widths[l.width] {
				l.width = len(r.cells)
			}
		}
	}
	l.agreement = float64(widths[l.width]) / float64(max(1, total))
	votes := make([]int, l.width)
	for _, r := range l.rows {
		if r.numbers == 0 || len(r.cells) != l.width {
			continue
		}
		for j, cell := range r.cells {
			if isWord(cell) {
				votes[j]--
			} else if isNumber(cell) {
				votes[j] += 2
			}
		}
	}
	l.numeric = make([]bool, l.width)
	for j, vote := range votes {
		l.numeric[j] = vote > 0
	}
}

// isData reports whether a row has numbers where the others do, and no words there.
func (l *layout) isData(r record) bool {
	if r.words == 0 {
		return r.numbers > 0
	}
	if len(r.cells) != l.width || r.numbers == 0 {
		return false
	}
	for j, cell := range r.cells {
		if l.numeric[j] && isWord(cell) {
			return false
		}
	}
	return true
}

// fits reports whether names could head the rows, and leave no column of data unnamed.
func (l *layout) fits(names []string) bool {
	used := 0
	for _, r := range l.rows {
		if r.numbers > 0 && len(r.cells) == l.width {
			used = max(used, len(filled(r.cells)))
		}
	}
	n := len(filled(names))
	return n > 0 && n <= l.width && (n >= used || len(names) == l.width && n > 1 && n+1 >= used)
}

func (l *layout) findHeader() {
	first := slices.IndexFunc(l.rows, l.isData)
	if first < 0 {
		first = slices.IndexFunc(l.rows, func(r record) bool { return r.numbers > 0 })
	}
	if first == 0 && l.isPositions(l.rows[0].cells) {
		l.takeHeader(0)
		return
	}
	isHeader := func(r record) bool { return r.numbers == 0 && r.words > 0 && l.fits(r.cells) }
	for i := first - 1; i >= 0; i-- {
		if !isHeader(l.rows[i]) {
			continue
		}
		// Of two full lines of words the second is units, or a bad row to report.
		if i > 0 && l.width > 1 && l.rows[i-1].end == l.rows[i].start && isHeader(l.rows[i-1]) && (l.separator != blanks || l.areUnits(l.rows[i].cells)) {
			i--
		}
		l.takeHeader(i)
		return
	}
	// What is left is a header with numbers among its names, or with too few or too many names.
	for i := first - 1; i >= 0; i-- {
		if r := l.rows[i]; r.words > 0 && !isNumber(r.cells[0]) {
			l.takeHeader(i)
			return
		}
	}
}

func (l *layout) takeHeader(i int) {
	l.header, l.rows = &l.rows[i], l.rows[i+1:]
	if len(l.rows) > 0 && l.areUnits(l.rows[0].cells) {
		l.header.end, l.rows = l.rows[0].end, l.rows[1:]
	}
}

// areUnits reports whether cells are units, or a rule drawn under the header. Other words would be a bad row.
func (l *layout) areUnits(cells []string) bool {
	units := 0
	for j, cell := range cells {
		bracketed := len(cell) > 1 && slices.Contains([]string{"[]", "()"}, cell[:1]+cell[len(cell)-1:]) && !isNumber(cell[1:len(cell)-1])
		switch {
		case bracketed || len(cell) >= 3 && strings.Trim(cell, "-=:") == "":
			units++
		case cell == "" || cell == "-":
		case j >= len(l.numeric) || !l.numeric[j] || cell == "NA" || !unitPattern().MatchString(cell):
			return false
		default:
			units++
		}
	}
	return units > 0
}

// unitPattern matches products and ratios of the usual units, such as kg/m3, N·mm and W/(m K).
var unitPattern = sync.OnceValue(func() *regexp.Regexp {
	const unit = `([pnuµμmcdhkMGT]?(m|g|s|A|K|N|Pa|J|W|V|C|F|H|T|S|Ω|[Oo]hm|Hz|mol|[lL]|bar|eV|Wh|Ah|Sv|Gy|Bq|rad|t|B)|` +
		`%|°[CF]?|deg[CF]?|(sec|min|hour|hr|day|year|cycle)s?|h|d|yr|rpm|ppm|dB|atm|psi|ksi|in|ft|lbf?|mph|EUR|USD|[€$£])`
	const power = unit + `(\^?-?\d|[²³])?`
	return regexp.MustCompile(`^(1/)?` + power + `([/*·. ]?\(?` + power + `\)?){0,3}$`)
})

// isPositions reports whether cells are the names 0, 1, 2… that pandas gives to unnamed columns.
func (l *layout) isPositions(cells []string) bool {
	indexed := len(cells) > 1 && cells[0] == ""
	if indexed {
		cells = cells[1:]
	}
	for j, cell := range cells {
		if cell != strconv.Itoa(j) {
			return false
		}
	}
	return len(l.rows) > 1 && (indexed && l.rows[1].cells[0] == "0" || len(cells) > 2 && count(l.rows[1].cells, func(cell string) bool { return len(cell) > 8 }) == len(cells))
}

// findCommentedHeader takes names from a comment above the rows, as Dakota, URANIE and NumPy write them.
func (l *layout) findCommentedHeader() {
	for _, r := range slices.Backward(l.comments) {
		if len(l.rows) > 0 && r.start > l.rows[0].start {
			continue
		}
		if list, ok := strings.CutPrefix(r.text, "#COLUMN_NAMES:"); ok {
			l.names = dialect{'|', l.newline}.split(nil, list)
			return
		}
		names := l.split(nil, strings.TrimLeft(r.text, "#%"))
		if len(names) > 0 && names[0] == "" {
			names[0] = r.text[:1]
		}
		plausible := l.width == 0 || l.fits(names) || len(names) > 0 && names[0] == "eval_id"
		if l.names == nil && plausible && count(names, isNumber) == 0 && count(names, isWord) > 0 {
			l.names = names
		}
	}
}

// hasRowNames reports whether the header lacks a name for a first column of row names, as R writes it.
func (l *layout) hasRowNames() bool {
	if l.header == nil || len(l.names) != l.width-1 || l.fits(l.names) {
		return false
	}
	quoted := count(l.rows, func(r record) bool { return r.text[0] == '"' }) == len(l.rows)
	return quoted || !l.numeric[0] || l.kindOf(0).counting
}

func (l *layout) kindOf(column int) kind {
	k := kind{empty: len(l.rows) > 0, counting: true}
	numbers, words, last := 0, 0, -1
	for _, r := range l.rows {
		if column >= len(r.cells) || r.cells[column] == "" {
			continue
		}
		cell := r.cells[column]
		k.empty = false
		n, err := strconv.Atoi(strings.TrimSuffix(cell, ".0"))
		k.counting, last = k.counting && err == nil && n > last, n
		if isNumber(cell) {
			numbers++
		} else if !isPlaceholder(cell) && !isInfinite(cell) && !isSpoiltNumber(cell) {
			words++
		}
	}
	k.text = words > numbers
	k.totals = column == 0 && count(l.rows, func(r record) bool { return isTotal([]byte(r.cells[0])) }) > max(1, len(l.rows)/10)
	return k
}

// isSpoiltNumber reports whether a cell is a number with a sign of currency or a
// unit. Its column is refused, where one of text would be passed over.
func isSpoiltNumber(cell string) bool {
	number, _, _ := strings.Cut(cell, " ")
	return isNumber(strings.Trim(number, "$€£¥%()<>\u00a0"))
}
