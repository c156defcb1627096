package table

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/sonde/internal/simd"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func zipped(content string) string {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write([]byte(content))
	w.Close()
	return file.String()
}

const named, numbered = "x=[1.5 3] y=[2.5 -4]", "x1=[1.5 3] x2=[2.5 -4]"

var binaryTables = map[string]string{
	"rows.npy": numbered, "columns.npy": numbered, "half.npy": numbered,
	"integers.npy": "x1=[-2 300]",
	"records.npy":  `steel=["mild" "é"] x=[1.5 3] é=[-7 8]`,
	"none.parquet": named, "snappy.parquet": named, "gzip.parquet": named, "zstd.parquet": named, "brotli.parquet": named, "lz4.parquet": named,
	"titled.xlsx": `when=["2024-05-03" "2024-05-03"] note=["" "a \"b\" c"] x=[1.234 3] y2=[2.5 -4]`,
}

func TestBinaryFormats(t *testing.T) {
	for name, want := range binaryTables {
		for _, content := range []string{fixture(t, name), zipped(fixture(t, name))} {
			if got, err := read(t, content, Options{}); got != want {
				t.Errorf("%s: got %s, %v; want %s", name, got, err, want)
			}
		}
	}
	if got, err := read(t, fixture(t, "sheets.xlsx"), Options{Sheet: "clean"}); got != named {
		t.Errorf("got %s, %v", got, err)
	}
	if got, err := read(t, zipped("x,y\n1.5,2.5\n")+zipped("3,-4\n"), Options{}); got != named {
		t.Errorf("got %s, %v", got, err)
	}
}

func readFile(t *testing.T, name string, options Options, s Selection) (*Reader, *Block, error) {
	t.Helper()
	r, err := Open(filepath.Join("testdata", name), options)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	b, err := r.ReadAll(t.Context(), s)
	return r, b, err
}

func TestParquetTypes(t *testing.T) {
	r, b, err := readFile(t, "types.parquet", Options{}, Selection{Numbers: []int{2, 3, 4, 5}, Texts: []int{1}})
	if err != nil {
		t.Fatal(err)
	}
	_, outputs, _ := r.Roles(nil, nil)
	if got := fmt.Sprint(b.Numbers, b.Texts, r.NamesOf(outputs)); got != "[[1.5 3] [4e+09 1] [-12.34 0.1] [1 0]] [[mild é]] [price]" {
		t.Error(got)
	}
	if _, _, err := readFile(t, "types.parquet", Options{}, Selection{Numbers: []int{0}}); err == nil || !strings.Contains(err.Error(), `"nested" is nested`) {
		t.Error(err)
	}
}

func TestParquetPagesAndNulls(t *testing.T) {
	for _, name := range []string{"pages1.parquet", "pages2.parquet"} {
		all := Selection{Numbers: []int{0, 1, 2}}
		r, b, err := readFile(t, name, Options{SkipMissing: true}, all)
		if err != nil || b.Len() != 334 || r.Skipped != 666 || r.Rows != 1000 {
			t.Fatalf("%s: %v, %d skipped", name, err, r.Skipped)
		}
		for i, row := range b.Points(0, 3) {
			if k := 3 * i; row[0] != float64(k) || row[1] != float64(k)/2 || row[2] != float64(k%7) || b.Line(i) != k+1 {
				t.Fatalf("%s: row %d is %v", name, b.Line(i), row)
			}
		}
		if _, _, err := readFile(t, name, Options{}, all); err == nil || !strings.Contains(err.Error(), "row 2, column 2 (third): the value is missing (666 rows") {
			t.Error(err)
		}
	}
}

func TestBinaryRefusals(t *testing.T) {
	cut := func(content string) string { return content[:len(content)-5] }
	for _, c := range []struct{ content, sheet, want string }{
		{fixture(t, "objects.npy"), "", "astype(float)"},
		{fixture(t, "cube.npy"), "", "shape (2, 2, 2)"},
		{fixture(t, "bundle.npz"), "", "no .xlsx workbook"},
		{fixture(t, "sheets.xlsx"), "", "(Clean, Gap, Formula); choose one with --sheet"},
		{fixture(t, "sheets.xlsx"), "Other", `no sheet is named "Other"`},
		{fixture(t, "sheets.xlsx"), "Gap", "row 4, column 2 (y): the cell is empty"},
		{fixture(t, "sheets.xlsx"), "Formula", "row 2, column 2 (y): the formula has never been calculated"},
		{cut(fixture(t, "rows.npy")), "", "cut short"},
		{cut(fixture(t, "columns.npy")), "", "cut short"},
		{cut(fixture(t, "zstd.parquet")), "", "cut short"},
		{cut(fixture(t, "titled.xlsx")), "", "damaged"},
		{cut(zipped("y\n1\n2\n")), "", "cannot read to the end"},
		{strings.Replace(fixture(t, "none.parquet"), "\xf8\x3f", "\xf9\x3f", 1), "", "damaged"},
		{strings.Replace(fixture(t, "rows.npy"), "\x10\xc0", "\xf0\x7f", 1), "", "row 2, column 2 (x2): the value is infinite"},
		{"\xd0\xcf\x11\xe0....", "", "old .xls"},
	} {
		if got, err := read(t, c.content, Options{Sheet: c.sheet}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %.40s, %v; want an error with %s", got, err, c.want)
		}
	}
}

// FuzzRead requires that no content causes a panic, or a block with holes.
func FuzzRead(f *testing.F) {
	for _, content := range sameTable {
		f.Add(content)
	}
	// The vector kernel starts some way into the text, and leaves a stretch to the scalar code after each stop.
	for _, row := range []string{"a,1,2", `"a,b",1,-2e-3`, `"a""b",1,2`, "#a,1,2", ",,2\r", "Total,1,2", `"Sum",1,2`, "a\t,1,2", "a,1", "\"a\n\",1,2", strings.Repeat("é", 40) + ", 1, 2"} {
		f.Add("name,x,y\n" + strings.Repeat("steel,1.5,2.5\n", 90) + row + "\nb,3,4\n")
	}
	for name := range binaryTables {
		f.Add(fixture(f, name))
	}
	f.Add(fixture(f, "pages2.parquet"))
	f.Add(fixture(f, "types.parquet"))
	f.Fuzz(func(t *testing.T, content string) {
		r, err := NewReader("t", strings.NewReader(content), Options{SkipMissing: true})
		if err != nil || r.Rows > 1e6 {
			return
		}
		_, outputs, err := r.Roles(nil, nil)
		if err != nil {
			return
		}
		quick, err := r.ReadAll(t.Context(), Selection{Numbers: outputs})
		if err != nil {
			return
		}
		// Asking for a text rules out the vector path, and asking for it twice the plain one. All must agree.
		read := func(texts ...int) *Block {
			r, _ := NewReader("t", strings.NewReader(content), Options{SkipMissing: true})
			b, _ := r.ReadAll(t.Context(), Selection{Numbers: outputs, Texts: texts})
			return b
		}
		if slow := read(outputs[0], outputs[0]); fmt.Sprint(slow.Numbers, slow.lines) != fmt.Sprint(quick.Numbers, quick.lines) {
			t.Fatalf("the quick path gives %v, and the slow one %v", quick.Numbers, slow)
		}
		if plain, slow := read(0), read(0, 0); !slices.Equal(plain.Texts[0], slow.Texts[0]) {
			t.Fatalf("the plain path gives %q, and the slow one %q", plain.Texts[0], slow.Texts[0])
		}
		for _, column := range quick.Numbers {
			if len(column) != quick.Len() || strings.ContainsAny(fmt.Sprint(column), "NI") {
				t.Fatalf("%d rows, with the column %v", quick.Len(), column)
			}
		}
	})
}

// FuzzSheet feeds the XML of a sheet, which a change to a whole workbook seldom reaches.
func FuzzSheet(f *testing.F) {
	f.Add(`<sheetData><row r="2"><c r="B2" t="s"><v>0</v></c><c s="0"><f>1</f><v>1.5</v></c><c t="inlineStr"><is><t>a</t></is></c></row></sheetData>`)
	f.Fuzz(func(t *testing.T, content string) {
		s := newSheetText(&workbook{strings: []string{"a\n"}, dates: []bool{true}}, strings.NewReader(content))
		var text bytes.Buffer
		_, _ = text.ReadFrom(s)
		if lines := strings.Count(text.String(), "\n"); lines != s.lines {
			t.Fatalf("%d lines for %d rows", lines, s.lines)
		}
	})
}

func TestSheetMarkup(t *testing.T) {
	s := newSheetText(&workbook{}, strings.NewReader(`<?xml version="1.0"?><x:row r='2'><!-- <c><v>9</v></c> --><x:c r="B2"><x:v>1.5</x:v></x:c><c/>`+
		`<c t="inlineStr"><is><r><t xml:space="preserve">a &lt;&#233; </t></r><t><![CDATA[<b>&amp;]]></t><rPh><t>no</t></rPh></is></c></x:row><row/>`))
	if got, err := io.ReadAll(s); err != nil || string(got) != "\n\t1.5\t\ta <é <b>&amp;\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func checkScan(t *testing.T, text string) (scanned bool) {
	t.Helper()
	got, end := scanFloat([]byte(text+"\n"+strings.Repeat(" ", scanSlack)), 0, '.', simd.PowersOfTen())
	if end < 0 {
		return false
	}
	want, err := strconv.ParseFloat(strings.NewReplacer("d", "e", "D", "e").Replace(text[:end]), 64)
	if err != nil || math.Float64bits(got) != math.Float64bits(want) {
		t.Fatalf("%q: got %v, want %v, %v", text, got, want, err)
	}
	return true
}

func FuzzScanFloat(f *testing.F) {
	for _, text := range []string{"-0.0", "9007199254740993", "1.7976931348623157e308", "0.000000000000000000001234567890123456789", "1.5D+02"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { checkScan(t, text) })
}

func TestScanFloatRoundsAsStrconv(t *testing.T) {
	random, scanned := rand.New(rand.NewPCG(1, 2)), 0
	const trials = 30_000
	for i := range trials {
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(40)-20))
		if checkScan(t, strconv.FormatFloat(x, "eg"[i%2], random.IntN(20)-1, 64)) {
			scanned++
		}
	}
	if scanned < trials*98/100 {
		t.Errorf("only %d of %d numbers took the quick path", scanned, trials)
	}
}

func checkNumber(t *testing.T, x float64) {
	t.Helper()
	format := byte('e')
	if size := math.Abs(x); size == 0 || size >= 1e-5 && size < 1e21 {
		format = 'f'
	}
	if got, want := string(AppendNumber([]byte("a"), x)), "a"+strconv.FormatFloat(x, format, -1, 64); got != want {
		t.Fatalf("wrote %s, want %s", got, want)
	}
}

func TestAppendNumberWritesAsStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, x := range []float64{0, math.Copysign(0, -1), 0.5, 1e-5, 1e15, 1e21, 1e23, 5e-324, math.MaxFloat64, math.Inf(1), math.NaN(), 123456789012345.6} {
		checkNumber(t, x)
	}
	for range 20_000 {
		checkNumber(t, math.Float64frombits(random.Uint64()))
		x := random.NormFloat64() * math.Pow(10, float64(random.IntN(30)-10))
		short, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', random.IntN(16), 64), 64)
		for _, y := range []float64{x, short, math.Nextafter(short, 0), float64(float32(x))} {
			checkNumber(t, y)
		}
	}
}

// TestWideRowsAgree sets the vector kernel, which passes over many cells at once, against the slow path.
func TestWideRowsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	odd := []string{`"a,b"`, ` "c,d"`, "", "5\" pipe", "#", "x\ty", `"e""f"`, strings.Repeat("long", 20)}
	for _, separator := range []string{",", ";"} {
		var file strings.Builder
		const width = 24
		file.WriteString(strings.Join(numberedNames(width), separator) + "\n")
		for range 1500 {
			cells := make([]string, width)
			for j := range cells {
				if cells[j] = strconv.FormatFloat(random.Float64(), 'f', 1+random.IntN(16), 64); j%11 != 0 && random.IntN(60) == 0 {
					cells[j] = strings.ReplaceAll(odd[random.IntN(len(odd))], ",", separator)
				}
			}
			file.WriteString(strings.Join(cells, separator) + "\n")
		}
		var got [2]string
		for i, texts := range [][]int{nil, {1, 1}} {
			r, err := NewReader("t", strings.NewReader(file.String()), Options{})
			if err != nil {
				t.Fatal(err)
			}
			b, err := r.ReadAll(t.Context(), Selection{Numbers: []int{11, 22}, Texts: texts})
			if got[i] = fmt.Sprint(b.Numbers); err != nil || b.Len() != 1500 {
				t.Fatal(b.Len(), err)
			}
		}
		if got[0] != got[1] {
			t.Error("the paths differ")
		}
	}
}

// FuzzWriter requires that text comes back as it was, and is never written as a formula.
func FuzzWriter(f *testing.F) {
	for _, text := range []string{"=1+1", "+a", "-a", "@SUM(A1)", "\t=1", " =1", "'=1", "a,\"b\"\n", "-1.5", "#3"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var file strings.Builder
		w := NewWriter(&file, []string{"n", "text"})
		w.Number(1)
		w.Text(text)
		if w.EndRow() != nil || w.Flush() != nil || strings.Contains(text, "\x00") {
			return
		}
		cell := strings.TrimLeft(strings.TrimPrefix(strings.TrimPrefix(file.String(), "n,text\n1,"), `"`), " ")
		if _, isNumber := ParseNumber(text); !isNumber && strings.ContainsRune("=+-@\t\r", rune(cell[0])) {
			t.Fatalf("wrote %q", cell)
		}
		r, err := NewReader("t", strings.NewReader(file.String()), Options{Separator: ",", HeaderLine: 1, Decimal: "."})
		if err != nil {
			t.Fatal(err)
		}
		if b, err := r.ReadAll(t.Context(), Selection{Texts: []int{1}}); err != nil || b.Len() != 1 || b.Texts[0][0] != text {
			t.Fatalf("%q came back as %v, %v", text, b, err)
		}
	})
}
