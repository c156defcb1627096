package simio

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/table"
)

func folderWith(t *testing.T, text string) *Folder {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "out"), []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return NewFolder(t.Context(), dir, 1<<30)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestRead(t *testing.T) {
	const (
		iterations = "r = 3\r\nr = 9\r\nr = 1.5D+00\r\n"
		series     = "time,stress\n0,50\n101,7\n102,9\n103,8\n"
		document   = `{"a": {"b.c": [1, "2.5"]}, "steps": [{"s": 4}, {"s": 6}], "bad": NaN}`
	)
	long := strings.Repeat("x1234567890123456789\n", 7000)
	anything, digits := must(Regex(`r = (\S+)`)), must(Regex(`r = ([\d.]+)`))
	for _, c := range []struct {
		text    string
		finder  Finder
		reduce  Reduction
		decimal string
		want    float64
		problem string
	}{
		{text: "\ufeff 2.5e-3 \r\n\r\n", finder: LastLine{}, want: 0.0025},
		{text: "iter 12\nresult NaN\n", finder: LastLine{}, problem: "give a regex"},
		{text: "1.5\nelapsed 0.3 s\n", finder: LastLine{}, problem: "give a regex"},
		{text: "inf\n", finder: LastLine{}, problem: "not one finite number"},
		{text: "\n", finder: LastLine{}, problem: "is empty"},
		{text: "1,5\n", finder: LastLine{}, problem: `decimal = ","`},
		{text: "1,5\n", finder: LastLine{}, decimal: ",", want: 1.5},

		{text: iterations, finder: anything, want: 1.5},
		{text: iterations, finder: anything, reduce: First, want: 3},
		{text: iterations, finder: anything, reduce: Max, want: 9},
		{text: iterations, finder: anything, reduce: Min, want: 1.5},
		{text: iterations, finder: anything, reduce: Mean, want: 4.5},
		{text: iterations, finder: must(Regex(`^r = (\d)$`)), want: 9},
		{text: "r = NaN\nr = 2\n", finder: anything, want: 2},
		{text: "r = 1\n" + long + "r = 2\n", finder: anything, want: 2},
		{text: "r = 1\nr = 2\n" + long, finder: anything, want: 2},
		{text: "5\n" + long, finder: must(Regex(`^(\d+)`)), want: 5},
		{text: "r = NaN\nr = 2\n", finder: anything, reduce: Max, problem: "not a finite number"},
		{text: "r = 12\nr = NaN\n", finder: digits, problem: "not a finite number"},
		{text: "r = 12\nr = ********\n", finder: digits, problem: "not a finite number"},
		{text: "12\n********\n", finder: must(Regex(`^(\d+)`)), want: 12},
		{text: "r = 1.5e-3\n", finder: digits, problem: "longer number"},
		{text: "r = 1,5\n", finder: digits, problem: "longer number"},
		{text: "r = 1,5\n", finder: digits, decimal: ".", want: 1},
		{text: "r = 1.5,2.5\n", finder: digits, want: 1.5},
		{text: "r = -1,5E+01\n", finder: anything, decimal: ",", want: -15},
		{text: "r = 1.5e-3\n", finder: must(Regex(`r = (\d{1,3}\.\d+)`)), problem: "longer number"},
		{text: "r = -1.5\n", finder: must(Regex(`r\D+([\d.]+)`)), problem: "longer number"},
		{text: "r = .5\n", finder: must(Regex(`r\D+(\d+)`)), problem: "longer number"},
		{text: "r = 125\n", finder: must(Regex(`r.*(\S+)`)), problem: "longer number"},
		{text: "r = 1e-5\n", finder: must(Regex(`(\d+)$`)), problem: "longer number"},
		{text: "r....15 step-3 ---4\n", finder: must(Regex(`\d+`)), reduce: Mean, want: 22.0 / 3},
		{text: "r:-3\n", finder: must(Regex(`r:-(\d+)`)), want: 3},
		{text: "1.50-2.50\n", finder: must(Regex(`-?\d\.\d+`)), want: -2.5},
		{text: "1.502.50\n", finder: must(Regex(`\d\.\d{2}`)), want: 2.5},
		{text: "r(])) 2\nr(])) nan\n", finder: must(Regex(`(?i)(?:R)[(][])]\)\Q)\E (?P<r>(?:\d|[[:digit:])])+)( s)?`)), problem: "not a finite number"},
		{text: "s = 1\n", finder: anything, problem: "matches nothing"},

		{text: document, finder: must(JSONPath(`$.a["b.c"][1]`)), want: 2.5},
		{text: document, finder: must(JSONPath("steps[*].s")), reduce: Mean, want: 5},
		{text: document, finder: must(JSONPath("bad")), problem: "not a finite number"},
		{text: document, finder: must(JSONPath("steps[2].s")), problem: "has nothing at"},
		{text: strings.Repeat("[", 1<<20), finder: must(JSONPath("a")), problem: "10,000 levels"},
		{text: `{"a": 1.2`, finder: must(JSONPath("a")), problem: "not one whole JSON"},

		{text: series, finder: must(Column("stress", 0, "")), want: 8},
		{text: series, finder: must(Column("STRESS", 0, "TIME > 1e2 and abs(stress) < 10 * pi")), reduce: Max, want: 9},
		{text: "0 50\n1 7\n", finder: must(Column("", 2, "x1 < 1")), want: 50},
		{text: "Results\n\ntime;stress\r\n0,5;1,25\r\n", finder: must(Column("stress", 0, "")), want: 1.25},
		{text: "time stress\ns MPa\n0 5\n1 6\n", finder: must(Column("stress", 0, "")), want: 6},
		{text: series + "104,nan\n", finder: must(Column("stress", 0, "")), problem: "line 6"},
		{text: series + "104", finder: must(Column("stress", 0, "")), problem: "line 6"},
		{text: series, finder: must(Column("stress", 0, "time > 200")), problem: "no rows where"},
		{text: series, finder: must(Column("strain", 0, "")), problem: "the columns are time, stress"},
	} {
		source := Source{File: "out", Finder: c.finder, Reduce: cmp.Or(c.reduce, Last), Layout: table.Options{Decimal: c.decimal}}
		got, err := read(source, folderWith(t, c.text))
		if c.problem == "" && (err != nil || got != c.want) || c.problem != "" && (err == nil || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%.80q by %T: got %v, %v; want %v, %q", c.text, c.finder, got, err, c.want, c.problem)
		}
	}
}

func TestJudge(t *testing.T) {
	folder := folderWith(t, "start\n  solver diverged at step 4\nend\n")
	pattern := func(text string) *Pattern { return must(NewPattern(text, "absent", "out")) }
	if err := folder.Judge(pattern("end"), pattern("panic")); err != nil {
		t.Error(err)
	}
	if err := folder.Judge(pattern("end"), pattern("diverged")); err == nil || !strings.Contains(err.Error(), `"solver diverged at step 4"`) {
		t.Errorf("the failure pattern gave %v", err)
	}
	if folder.Judge(pattern("converged"), nil) == nil {
		t.Error("a run without its success pattern passed")
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`y = (\S+)`, "y = 1\n")
	f.Add("a[*].b", `{"a": [{"b": 1e308}, {"b": -1e308}]}`)
	f.Add("y", "x,y\n1,2\n")
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, spec, text string) {
		if err := os.WriteFile(filepath.Join(dir, "out"), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		finders := []Finder{LastLine{}, must(Column(spec, 1, ""))}
		where := func(text string) (Finder, error) { return Column("", 1, text) }
		for _, parse := range []func(string) (Finder, error){Regex, JSONPath, where} {
			if finder, err := parse(spec); err == nil {
				finders = append(finders, finder)
			}
		}
		for _, finder := range finders {
			source := Source{File: "out", Finder: finder, Reduce: Mean}
			if value, err := read(source, NewFolder(t.Context(), dir, 1<<30)); err == nil && !num.Finite(value) {
				t.Errorf("%T gave %v", finder, value)
			}
		}
	})
}

func read(source Source, folder *Folder) (float64, error) {
	values := make([]float64, 1)
	_, err := folder.Read(values, []*Source{&source})
	return values[0], err
}

func TestOutputsOfOneTable(t *testing.T) {
	column := func(name, where string, reduce Reduction) *Source {
		return &Source{File: "out", Finder: must(Column(name, 0, where)), Reduce: reduce}
	}
	folder, values := folderWith(t, "t,a,b\n0,1,nan\n1,2,5\n2,4,7\n"), make([]float64, 6)
	sources := []*Source{column("a", "", Max), nil, column("b", "t > 0", Mean), {File: "out", Finder: must(Regex(`^(\d),`)), Reduce: Last}, column("a", "t < 2", Last)}
	if _, err := folder.Read(values, sources); err != nil || !slices.Equal(values[:5], []float64{4, 0, 6, 2, 2}) {
		t.Errorf("got %v, %v", values, err)
	}
	for _, bad := range []*Source{column("c", "", Last), column("b", "", Max), column("a", "t > 9", Last), column("a", "u > 9", Last)} {
		if i, err := folder.Read(values, append(sources, bad)); i != 5 || err == nil {
			t.Errorf("%+v: output %d has the error %v", bad.Finder, i, err)
		}
	}
}

// A pattern leaves the file in memory with plain line breaks, and so shorter than it is on the disk.
func TestLastLineAfterAPattern(t *testing.T) {
	folder := folderWith(t, "\ufeffconverged\r\n3.14159\r\n")
	if err := folder.Judge(must(NewPattern("converged", "out")), nil); err != nil {
		t.Fatal(err)
	}
	if got, err := read(Source{File: "out", Finder: LastLine{}, Reduce: Last}, folder); got != 3.14159 {
		t.Errorf("got %v, %v", got, err)
	}
}
