package table

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
)

// read returns a table's variables as "name=[values]", joined by spaces.
func read(t testing.TB, content string, options Options) (string, error) {
	t.Helper()
	options.Flags = true
	r, err := NewReader("t", strings.NewReader(content), options)
	if err != nil {
		return "", err
	}
	defer r.Close()
	var s Selection
	for _, column := range r.Variables() {
		if r.isText(column) {
			s.Texts = append(s.Texts, column)
		} else {
			s.Numbers = append(s.Numbers, column)
		}
	}
	b, err := r.ReadAll(t.Context(), s)
	if err != nil {
		return "", err
	}
	var parts []string
	for j, column := range s.Texts {
		parts = append(parts, fmt.Sprintf("%s=%q", r.Names[column], b.Texts[j]))
	}
	for j, column := range s.Numbers {
		parts = append(parts, fmt.Sprintf("%s=%v", r.Names[column], b.Numbers[j]))
	}
	return strings.Join(parts, " "), nil
}

var sameTable = map[string]string{
	"clean":                 "x,y\n1.5,2.5\n3,-4\n",
	"no last newline":       "x,y\n1.5,2.5\n3,-4",
	"decimal commas":        "x;y\n1,5;2,5\n3;-4\n",
	"quoted commas":         "x,y\n\"1,5\",\"2,5\"\n3,-4\n",
	"blanks and commas":     "x y\n1,5 2,5\n3 -4\n",
	"quoted header":         "\"x\",\"y\"\n1.5,2.5\n3,-4\n",
	"byte-order mark":       "\ufeffx,y\r\n1.5,2.5\r\n3,-4\r\n",
	"carriage returns":      "x,y\r1.5,2.5\r3,-4",
	"trailing tabs":         "x\ty\t\n1.5\t2.5\t\n3\t-4\t\n",
	"tabs on rows only":     "x\ty\n1.5\t2.5\t\n3\t-4\t\n",
	"tabs and spaces":       "x y\n\t1.5 \t2.5\n  3\t-4\n",
	"blank lines":           "\nx,y\n\n1.5,2.5\n,\n3,-4\n\n\n",
	"title":                 "Results of 3 May\nx,y\n1.5,2.5\n3,-4\n",
	"padded title":          "Results;\n;\nx;y\n1.5;2.5\n3;-4\n",
	"title over blanks":     "My results\nx y\n1.5 2.5\n3 -4\n",
	"separator line":        "sep=;\nx;y\n1.5;2.5\n3;-4\n",
	"padding":               "x , y\n 1.5 , 2.5 \n3, \u22124\n",
	"units":                 "x,y\n[m],[kg]\n1.5,2.5\n3,-4\n",
	"bare units":            "x,y\ns,kg/m3\n1.5,2.5\n3,-4\n",
	"units and blanks":      "x y\n-  N/mm2\n1.5 2.5\n3 -4\n",
	"comments":              "# by \"me\nx,y\n1.5,2.5\n# 7,8\n3,-4\n",
	"NumPy":                 "# x y\n1.5e+00 2.5e+00\n3 -4\n",
	"Dakota":                "%eval_id interface x y\n   1 NO_ID 1.5 2.5 \n   2 NO_ID 3 -4 \n",
	"URANIE":                "#NAME: a\n#COLUMN_NAMES: x| y| a__n__iter__\n#COLUMN_TYPES: D|D|D\n\n1.5 2.5 1 \n3 -4 2 \n",
	"R write.csv2":          "\"\";\"x\";\"y\"\n\"1\";1,5;2,5\n\"2\";3;-4\n",
	"R write.table":         "\"x\" \"y\"\n\"1\" 1.5 2.5\n\"2\" 3 -4\n",
	"R with commas":         "x,y\na,1.5,2.5\nb,3,-4\n",
	"run numbers as floats": "run,x,y\n1.0,1.5,2.5\n2.0,3,-4\n",
	"run numbers":           "run,x,y\n1,1.5,2.5\n2,3,-4\n",
	"empty first column":    ",x,y\n,1.5,2.5\n,3,-4\n",
	"bars":                  "| x | y |\n|---|---|\n| 1.5 | 2.5 |\n| 3 | -4 |\n",
}

func TestDialectsReadAsTheCleanFile(t *testing.T) {
	for name, content := range sameTable {
		if got, err := read(t, content, Options{}); got != "x=[1.5 3] y=[2.5 -4]" {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestReadings(t *testing.T) {
	for _, c := range []struct {
		content, want string
		options       Options
	}{
		{content: "y\n1.5D+02\n2.5-101\n.25E-02\n+1\n", want: "y=[150 2.5e-101 0.0025 1]"},
		{content: "1\n2\n", want: "x1=[1 2]"},
		{content: "0.5,1\n2,3\n", want: "x1=[0.5 2] x2=[1 3]"},
		{content: "wave height\n1,5\n2,5\n", want: "wave height=[1.5 2.5]"},
		{content: "a,b\n1,5\n2,5\n", want: "a=[1 2] b=[5 5]"},
		{content: "1,5\n2\n", want: "x1=[1.5 2]"},
		{content: "1,5\n2,5\n", options: Options{Decimal: ","}, want: "x1=[1.5 2.5]"},
		{content: "a;b\n1.234,5;1\n2.000;1 000,5\n", want: "a=[1234.5 2000] b=[1 1000.5]"},
		{content: "a,b\n\"1,234.5\",1\n\"2,000\",2\n", want: "a=[1234.5 2000] b=[1 2]"},
		{content: "a,b\n\"x,\n\"\"y\",1\n5\" pipe,2\n#3,3\n", want: `a=["x,\n\"y" "5\" pipe" "#3"] b=[1 2 3]`},
		{content: "a,b\nsteel,red\n", want: `a=["steel"] b=["red"]`},
		{content: "a,b\ntotal,1\nnet,2\ntotal,3\n", want: `a=["total" "net" "total"] b=[1 2 3]`},
		{content: "run,y\n1,2\n2,3\nTotal,5\n", options: Options{SkipMissing: true, HeaderLine: 1}, want: "run=[1 2] y=[2 3]"},
		{content: "a,b\n", want: "a=[] b=[]"},
		{content: "t,0.5,0.9\n1,2,3\n", want: "t=[1] 0.5=[2] 0.9=[3]"},
		{content: ",0,1\n0,5,6\n", want: "0=[5] 1=[6]"},
		{content: "id,y\n0.3,1\n0.2,2\n", want: "id=[0.3 0.2] y=[1 2]"},
		{content: "a,b\nNA,1\n2,\n3,4\n", options: Options{SkipMissing: true}, want: "a=[3] b=[4]"},
		{content: "n,2\nt,1\n3,4\n", options: Options{HeaderLine: 2}, want: "t=[3] 1=[4]"},
		{content: "\xff\xfey\x00\n\x001\x00\n\x00", want: "y=[1]"},
	} {
		if got, err := read(t, c.content, c.options); got != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.content, got, err, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for content, want := range map[string]string{
		"": "t: the table is empty",
		"x,y\n1,\n2,NA\n3,nan\n4,********\n5,6\n": "line 2, column 2 (y): the cell is empty (4 rows lack a number); --skip-missing",
		"y\nNA\n1\n":                         `line 2, column 1 (y): "NA"`,
		"y\n1\n\"\"\n2\n":                    "line 3, column 1 (y): the cell is empty",
		"y\n1\n#N/A\n2\n":                    `line 3, column 1 (y): "#N/A"`,
		"x,y\n1,abc\n2,3\n":                  `line 2, column 2 (y): "abc"`,
		"x,y\nabc,def\n2,3\n4,5\n":           `line 2, column 1 (x): "abc"`,
		"y\n1\n-inf\n":                       "not a finite number",
		"y\n1\n1e999\n":                      `line 3, column 1 (y): "1e999"`,
		"x,y\n1,2\n3,4,5\n6,7\n":             "line 3: the row has 3 cells",
		"x y\n1 2\n3\n6 7\n":                 "line 3: the row has 1 cells",
		"x,y\n1,2\n3\n6,7\n":                 "line 3, column 2 (y): the row ends",
		"x,y\n1,2\n\"3,4\n":                  "line 3: a quote is never closed",
		"1,5\n2,5\n":                         "decimal comma, or two columns",
		"x\ty\n1,234\t5\n":                   "decimals or thousands",
		"x;y\n1,5;2,5\n1.234;1\n":            "does not fit the decimal mark",
		"x,y\n1.5,2,3\n0.5,5,6\n":            "names 2 columns",
		",y\na,2\nb,3\n\"TOTAL:\",5\n":       `line 4, column 1 (): "TOTAL:" marks a sum`,
		"x,y\n1,$5\n2,$6\n":                  `"$5" is not a number`,
		"a\x00b":                             "not a table",
		strings.Repeat("1.5,", maxColumns+1): "the limit is 16384",
		"y\n" + strings.Repeat("1\n", 200_000) + "x1\n":                "line 200002,",
		"y\n" + strings.Repeat("1\n", 20) + strings.Repeat("1", 3<<20): "line 22: a line is longer",
	} {
		if got, err := read(t, content, Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %.40s, %v; want an error with %s", content, got, err, want)
		}
	}
}

func TestExportKeepsItsRoles(t *testing.T) {
	number := func(name string, values ...float64) Column {
		return Column{Name: name, Number: func(row int) float64 { return values[row%len(values)] }}
	}
	text := func(name string, texts ...string) Column {
		return Column{Name: name, Text: func(row int) string { return texts[row%len(texts)] }}
	}
	export := Export{
		Rows: 4, Run: number("", 1, 2, 3, 4).Number, Status: text("", "done", "failed", "pending", "done").Text, Origin: text("", "sample", "sample", "sample", "adaptive").Text,
		Inputs: []Column{number("a+b", 1e8), text("kind", "=cmd()", "oak")}, Derived: []Column{number("d", 1e-7)},
		Outputs: []Column{number("y", 0.1, math.NaN(), math.NaN()), number("z", 2)}, Others: []Column{number("seed", 77)},
	}
	var file bytes.Buffer
	const want = "run,status,origin,a+b,kind,d,y,z,seed,sonde:y+z~a%2Bb+kind\n1,done,sample,100000000,'=cmd(),1e-07,0.1,2,77,1\n"
	if err := export.Write(t.Context(), &file, func(float64) {}); err != nil || !strings.HasPrefix(file.String(), want) {
		t.Fatalf("wrote %s, %v", &file, err)
	}
	written, err := NewReader("t", &file, Options{})
	direct, otherErr := export.Open("t", Options{})
	if err != nil || otherErr != nil {
		t.Fatal(err, otherErr)
	}
	for _, r := range []*Reader{written, direct} {
		inputs, outputs, err := r.Roles(nil, nil)
		got := fmt.Sprint(r.NamesOf(inputs), r.NamesOf(outputs), err)
		columns := RunColumns{Inputs: inputs, Labels: r.TextLabels(inputs, 2), Outputs: outputs, Origin: "sample", KeepFailed: true}
		err = r.Runs(t.Context(), columns, func(points [][]float64, b *Block) error {
			got += fmt.Sprint(points, b.Numbers)
			return nil
		})
		got += fmt.Sprint(columns.Labels[1].Texts, r.Failed, r.Pending, r.Foreign, err)
		if got != "[a+b kind] [y z] <nil>[[1e+08 0] [1e+08 1]] [[0.1 NaN] [2 NaN]][=cmd() oak] 1 1 1 <nil>" {
			t.Error(got)
		}
	}
}

func TestLabels(t *testing.T) {
	l, got := &Labels{Most: 4}, ""
	for _, text := range []string{"Co", "CO", "b\u00e9ton", " BE\u0301TON ", "oak", "Co", "pine"} {
		number, err := l.number(text)
		got += fmt.Sprint(number, err != nil, ";")
	}
	if got += fmt.Sprint(l.Counts); got != "0 false;1 false;2 false;2 false;3 false;0 false;0 true;[2 1 2 1]" {
		t.Error(got)
	}
}
