package studyfile

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"example.com/sonde/examples"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

// plain is a study whose lines the tests replace.
const plain = `budget = 10
[inputs]
a = { min = 0, max = 1 }
b = { law = "normal", mean = 1, sd = 2 }
c = { min = 0, max = 1 }
[simulator]
command = "echo {{a}} {{b}} {{c}}"
[outputs]
y = {}
[goal]
type = "quantile"
level = 0.9
`

// loadText reads a study in a folder that also has the files given as names and texts.
func loadText(t *testing.T, text string, files ...string) (*Study, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	for file := range slices.Chunk(append(files, DefaultName, text), 2) {
		if err := os.MkdirAll(filepath.Dir(file[0]), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file[0], []byte(file[1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return Load(DefaultName)
}

func mustLoad(t *testing.T, text string, files ...string) *Study {
	t.Helper()
	s, err := loadText(t, text, files...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// withLine is the plain study with another text at a line.
func withLine(line int, text string) string {
	lines := strings.Split(plain, "\n")
	lines[line-1] = text
	return strings.Join(lines, "\n")
}

func correlation(a, b string, value any) string {
	return fmt.Sprintf("[[correlation]]\ninputs = [%q, %q]\nvalue = %v\n", a, b, value)
}

func TestRefusals(t *testing.T) {
	const command = "command = \"true\"\n"
	for _, c := range []struct {
		line       int
		text, want string
	}{
		{1, "budjet = 10", `:1: budjet: unknown key "budjet"; did you mean "budget"?`},
		{1, "Budget = 10", `:1: Budget: unknown key "Budget"; did you mean "budget"?`},
		{1, "", `"budget" is missing`},
		{1, `budget = "10"`, `:1: budget: must be a whole number from 0 up, not the text "10"`},
		{1, "budget = 1e9", ":1: budget: must be from 0 to 10000000"},
		{1, "budget = 1\nparallel = 0", ":2: parallel: must be from 1 to 4096"},
		{3, "a = { min = 1, max = 0 }", ":3: inputs.a"},
		{3, "a = { min = 0 }", ":3: inputs.a: a uniform input needs min and max"},
		{3, "a = { min = 0, max = 1,5 }", "write numbers as 0.5"},
		{3, "a = { mean = 0, sd = 1 }", `:3: inputs.a: "mean" needs a law`},
		{3, "a = 3", ":3: inputs.a: must be a table"},
		{3, `a = { law = "nromal", mean = 0, sd = 1 }`, `:3: inputs.a.law: "nromal" is unknown; did you mean "normal"?`},
		{3, `a = { law = “normal”, mean = 0, sd = 1 }`, `write quotes as "`},
		{3, `a = { law = "normal", mean = 0, sd = -1 }`, ":3: inputs.a.sd: "},
		{3, `a = { law = "normal", mean = nan, sd = 1 }`, ":3: inputs.a.mean: must be a number"},
		{3, `a = { law = "normal", mean = 0, std = 1 }`, `did you mean "sd"?`},
		{3, `a = { law = "lognormal", mean = 1, log_sd = 1 }`, ":3: inputs.a: a lognormal law takes either"},
		{3, `a = { law = "triangular", min = 0, mode = 2, max = 1 }`, ":3: inputs.a.mode: "},
		{3, `a = { law = "exponential", mean = 1, max = -1 }`, ":3: inputs.a"},
		{3, `a = { values = [1, "two"] }`, ":3: inputs.a.values: must be a finite number"},
		{3, `a = { values = [] }`, ":3: inputs.a"},
		{3, `a = { values = [1, 2], weights = [1] }`, ":3: inputs.a.weights: "},
		{3, `a = { formula = "b + d" }`, ":3: inputs.a.formula: "},
		{3, `a = { formula = "a + 1" }`, "not computed yet"},
		{3, `a = { law = "empirical", file = "dek.tmpl" }`, `:3: inputs.a.file: dek.tmpl does not exist; did you mean "deck.tmpl"?`},
		{3, "run = { min = 0, max = 1 }", ":3: inputs.run: choose another name"},
		{7, `command = "echo {{d}}"`, ":7: simulator.command: {{d}}: no input is named"},
		{7, `command = "echo 'open"`, ":7: simulator.command: the shell cannot read it"},
		{7, command + `templates = ["deck.tmpl"]`, `deck.tmpl:2: {{bb}}: no input is named "bb"; did you mean "b"?`},
		{7, command + `timeout = "soon"`, ":8: simulator.timeout: must be a length of time"},
		{7, command + `failure = { regex = "(" }`, ":8: simulator.failure.regex: "},
		{7, command + `retry = { exit_codes = [0] }`, ":8: simulator.retry.exit_codes: must be from 1 to 255"},
		{7, command + `retry = { times = 10001 }`, ":8: simulator.retry.times: must be from 0 to 10000"},
		{7, command + `stochastic = "yes"`, ":8: simulator.stochastic: must be true or false"},
		{9, `y = { regex = "\d+" }`, "in 'single quotes'"},
		{9, `y = { regex = 'a', json = "b" }`, ":9: outputs.y: it has both"},
		{9, `y = { regex = 'a', reduce = "maxi" }`, `did you mean "max"?`},
		{9, `y = { column = "s", where = "time >" }`, ":9: outputs.y.where: "},
		{9, `y = { file = "../shared.txt" }`, "within the run's folder"},
		{9, `a = {}`, ":9: outputs.a: an input has this name too"},
		{11, `type = "quantle"`, `:11: goal.type: "quantle" is unknown; did you mean "quantile"?`},
		{12, "level = 95", ":12: goal.level: must lie between 0 and 1: for 95%, write 0.95"},
		{12, "level = 0.9\noutput = \"yy\"", `:13: goal.output: "yy" is unknown; did you mean "y"?`},
		{13, correlation("a", "bb", 0.5) + correlation("a", "c", 0.5), `:14: correlation.inputs: "bb" is unknown`},
		{13, correlation("a", "b", `"high"`) + correlation("a", "c", 0.5), ":15: correlation.value: must be a number"},
		{13, correlation("a", "b", 1.5) + correlation("a", "c", 0.5), ":13: correlation: the correlation of a and b must lie"},
		{13, correlation("a", "b", 0.9) + correlation("a", "c", 0.9) + correlation("b", "c", -0.9), ":19: correlation: the correlations among a, b, c cannot all hold"},
		{13, "# " + strings.Repeat("x", maxBytes), "larger than the limit of 4 MB"},
	} {
		_, err := loadText(t, withLine(c.line, c.text), "deck.tmpl", "{{a}}\n{{bb}}\n")
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.80s\n got %v\nwant %s", c.text, err, c.want)
		}
	}
}

func TestLaws(t *testing.T) {
	for keys, median := range map[string]float64{
		`min = 1, max = 3`:                                             2,
		`law = "LogUniform", min = 1, max = 100`:                       10,
		`law = "normal", mean = 0, sd = 1, min = 0`:                    0.6744897501960817,
		`law = "lognormal", mean = 2, sd = 2`:                          math.Sqrt2,
		`law = "lognormal", log_mean = 1, log_sd = 3`:                  math.E,
		`law = "triangular", min = 0, mode = 1, max = 1`:               1 / math.Sqrt2,
		`law = "beta", alpha = 2, beta = 1, min = 0, max = 2`:          math.Sqrt2,
		`law = "gamma", shape = 1, scale = 2, location = 1`:            1 + 2*math.Ln2,
		`law = "exponential", rate = 2`:                                math.Ln2 / 2,
		`law = "weibull", shape = 2, scale = 3`:                        3 * math.Sqrt(math.Ln2),
		`law = "gumbel", location = 1, scale = 2`:                      1 - 2*math.Log(math.Ln2),
		`law = "gev", location = 0, scale = 1, shape = 1`:              1/math.Ln2 - 1,
		`law = "pareto", shape = 2, scale = 3`:                         3 * math.Sqrt2,
		`law = "student", df = 1, min = 0`:                             1,
		`law = "histogram", edges = [0, 1, 4], weights = [1, 3]`:       2,
		`law = "empirical", file = "seen.csv", column = "v"`:           2.5,
		`type = "integer", min = 1, max = 5`:                           3,
		`type = "integer", law = "normal", mean = 7.2, sd = 2`:         7,
		`values = [10, 20, 30], weights = [5, 1, 1]`:                   10,
		`values = ["oak", "ash", "elm"], weights = [0.25, 0.05, 0.70]`: 2,
	} {
		s := mustLoad(t, withLine(3, "a = { "+keys+" }"), "seen.csv", "u;v\n0;1\n0;2,5\n0;9\n")
		if got := s.Space.Inputs()[0].Law.Quantile(0.5); math.Abs(got-median) > 1e-9 {
			t.Errorf("%s has the median %v, want %v", keys, got, median)
		}
	}
}

func TestFileAsItIsSaved(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	want := mustLoad(t, plain)
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + plain,
		"CRLF":            strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":          wide,
		"letter case":     strings.NewReplacer("normal", "Normal", "quantile", "QUANTILE").Replace(plain),
		"numbers":         strings.NewReplacer("mean = 1, sd = 2", "sd = 2.0, mean = 1e0", "10", "1e1").Replace(plain),
	} {
		if got := mustLoad(t, text); got.Budget != want.Budget || got.Inputs[1].Definition != want.Inputs[1].Definition {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestComputedInputsUseTheValuesWritten(t *testing.T) {
	s := mustLoad(t, strings.NewReplacer(`c = { min = 0, max = 1 }`, "c = { formula = \"a * d\" }\nd = { value = 10 }", "{{a}}", "{{a:%.1f}}").Replace(plain))
	if got, err := s.Expand([]float64{0.26, 5}); err != nil || !slices.Equal(got, []float64{0.3, 5, 3, 10}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestCorrelationReachesTheSpace(t *testing.T) {
	s := mustLoad(t, plain+correlation("a", "b", 0.6))
	// One deviation up in a's normal score moves that of b by 0.6.
	if b := s.Space.FromNormal(nil, []float64{1, 0, 0})[1]; math.Abs(b-(1+0.6*2)) > 1e-12 {
		t.Errorf("b = %v", b)
	}
}

func TestUnusedInputWarns(t *testing.T) {
	if s := mustLoad(t, withLine(7, `command = "echo {a} {{b}} {{c}}"`)); len(s.Warnings) != 1 || !strings.Contains(s.Warnings[0], ":3: inputs.a: no template") {
		t.Errorf("got %q", s.Warnings)
	}
}

func TestFingerprint(t *testing.T) {
	s := mustLoad(t, withLine(7, "command = \"sh {{study_dir}}/sim.sh > {{study_dir}}/log.sh\"\nfiles = [\"models\"]"), "sim.sh", "", "log.sh", "", "models/diode", "")
	watcher, err := s.Watch()
	if err != nil {
		t.Fatal(err)
	}
	before, _ := watcher.Fingerprint(t.Context())
	for _, name := range []string{"sim.sh", "log.sh", "models/diode"} {
		if err := os.WriteFile(name, []byte("edited"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	after, _ := watcher.Fingerprint(t.Context())
	if got := after.Changes(before); !slices.Equal(got, []string{"the file models/diode", "the script sim.sh"}) {
		t.Errorf("the changes are %q", got)
	}
}

func TestFingerprintHasModulesAndSetUp(t *testing.T) {
	take := func(slurm string, edits ...string) Fingerprint {
		files := []string{"sim.py", "import os, model as m\n# plot", "model.py", "from laws.steel import E", "laws/steel.py", "E = 1", "plot.py", ""}
		watcher, err := mustLoad(t, withLine(7, `command = "python3 {{study_dir}}/sim.py"`)+slurm, append(files, edits...)...).Watch()
		if err != nil {
			t.Fatal(err)
		}
		fingerprint, err := watcher.Fingerprint(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return fingerprint
	}
	const setup = "[slurm]\nsetup = 'module load solver/1'"
	first := take(setup)
	for want, other := range map[string]Fingerprint{
		"":                         take("", "plot.py", "edited"),
		"the script laws/steel.py": take(setup, "laws/steel.py", "E = 2"),
		"the set-up of [slurm]":    take(strings.Replace(setup, "/1", "/2", 1)),
	} {
		if got := strings.Join(other.Changes(first), ", "); got != want {
			t.Errorf("the changes are %q, want %q", got, want)
		}
	}
}

func TestImport(t *testing.T) {
	const (
		head = "budget = 0\nimport = %s\n[inputs]\nx = { min = 0, max = 1 }\nk = { values = [\"oak\", \"ash\"] }\nc = { value = 2 }\n"
		rest = "[outputs]\ny = {}\nz = { formula = \"c * y\" }\n[goal]\ntype = \"quantile\"\noutput = \"z\"\nlevel = 0.9\n"
		skip = `{ file = "old.csv", missing = "skip" }`
		fail = `{ file = "old.csv", missing = "failed" }`
		one  = "done [3 1 2] [4 8];"
	)
	for _, c := range []struct{ key, table, want string }{
		{`"old.csv"`, "Y,K,note,X\n4,Ash,hello,3\n", one},
		{`"old.csv"`, "x,k,y,status\n3,ash,4,OK\n1,oak,,pending\n0,oak,0,failed\n", one + "failed [0 0 2] [];"},
		{`"old.csv"`, "x,k,y,failed\n3,ash,4,0\n0,oak,0,TRUE\n", one + "failed [0 0 2] [];"},
		{`"old.csv"`, "x,k,y\n3,ash,4\n0,oak,nan\n0,oak,\n", "line 3, column 3 (y): the cell has no number (rows that lack one: 2)"},
		{skip, "x,k,y\n3,ash,4\n0,oak,nan\n,oak,1\n", one},
		{fail, "x,k,y\n3,ash,4\n0,oak,\n", one + "failed [0 0 2] [];"},
		{`"old.csv"`, "x,y\n3,4\n", "no column for the input k"},
		{`"old.csv"`, "x,k\n3,ash\n", "no column for the output y"},
		{`"old.csv"`, "x,k,y\n3,elm,4\n", `line 2, column 2 (k): "elm" is not one of`},
		{`"old.csv"`, "x,k,c,y\n3,ash,5,4\n", "holds this input at 2"},
		{`"old.csv"`, "x,k,y\n", "has no finished runs"},
	} {
		s, err := loadText(t, fmt.Sprintf(head, c.key)+rest, "old.csv", c.table)
		if err != nil {
			if !strings.Contains(err.Error(), c.want) {
				t.Errorf("%q: %v, want %s", c.table, err, c.want)
			}
			continue
		}
		got := ""
		for _, run := range s.Imported {
			if got += fmt.Sprintf("%s %v %v;", run.Status, run.Inputs, run.Outputs); run.Origin != study.Imported {
				t.Errorf("%q: a run has the origin %q", c.table, run.Origin)
			}
		}
		if got != c.want {
			t.Errorf("%q: got %s, want %s", c.table, got, c.want)
		}
	}
}

func TestExamples(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, examples.Files); err != nil {
		t.Fatal(err)
	}
	paths, _ := fs.Glob(examples.Files, "*/"+DefaultName)
	if len(paths) < 2 {
		t.Fatalf("the examples are %q", paths)
	}
	for _, path := range paths {
		if s, err := Load(filepath.Join(dir, path)); err != nil {
			t.Error(err)
		} else if len(s.Warnings) > 0 {
			t.Error(s.Warnings)
		}
	}
}

func FuzzParse(f *testing.F) {
	flood, _ := examples.Files.ReadFile("flood/" + DefaultName)
	f.Add(string(flood))
	f.Add(plain + correlation("a", "b", 0.5))
	f.Add(withLine(3, `a = { values = ["u", "v"], weights = [1, 2] }`))
	f.Add(withLine(9, `y = { column = 2, where = "t > 1", reduce = "max", file = "o" }`))
	path := filepath.Join(f.TempDir(), DefaultName)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.ContainsAny(text, `\`) || strings.Contains(text, `"/`) || strings.Contains(text, "'/") || strings.Contains(text, "..") {
			t.Skip("it could name a file outside its folder")
		}
		s, err := parse(path, []byte(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), path) {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		if point := s.Space.FromUnit(nil, make([]float64, s.Space.Dim())); !num.AllFinite(point) {
			t.Errorf("the corner of the space is %v", point)
		}
	})
}

func TestManualHasEveryKey(t *testing.T) {
	page, err := os.ReadFile("../../docs/study-file.md")
	if err != nil {
		t.Fatal(err)
	}
	tables := []any{&studyKeys{}, &commonLawKeys{}, &listKeys{}, &correlationKeys{}, &importKeys{}, &outputKeys{}, &runKeys{}, &retryKeys{}}
	var words []string
	for name, keys := range laws() {
		tables, words = append(tables, keys), append(words, name)
	}
	for _, keys := range tables {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(keys).Elem()) {
			name, _, _ := strings.Cut(field.Tag.Get("key"), ",")
			words = append(words, name)
		}
	}
	for _, word := range words {
		if !strings.Contains(string(page), word) {
			t.Errorf("the manual lacks %s", word)
		}
	}
}

func FuzzRows(f *testing.F) {
	f.Add("run,a,b,c,y,status\n1,0.5,oak,2,3,done\n2,,ASH,,nan,\n")
	f.Add("Y;RUN;failed\n1,5;2;x\n")
	s, err := parse(DefaultName, []byte(withLine(4, `b = { values = ["oak", "ash"] }`)))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		reader, err := table.NewReader("told", strings.NewReader(text), table.Options{})
		if err != nil {
			return
		}
		defer reader.Close()
		if rows, err := s.NewRows(reader, true); err == nil {
			_ = rows.Each(t.Context(), func(row Row) error {
				if row.Status == study.Done && !num.Finite(row.Outputs[0]) {
					t.Errorf("line %d is done with the outputs %v", row.Line, row.Outputs)
				}
				return nil
			})
		}
	})
}
