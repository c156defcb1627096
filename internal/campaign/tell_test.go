package campaign

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

type quiet struct{}

func (quiet) Note(string)                            {}
func (quiet) Failed(int, string, string)             {}
func (quiet) Progress(context.Context, *study.Study) {}
func (quiet) Busy(string) func()                     { return func() {} }

var quietly = Options{Observer: quiet{}}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeStudy(t *testing.T, path, text string) *studyfile.Study {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return must(studyfile.Load(path))
}

// asked returns a study without a simulator, and n pending runs of it.
func asked(t *testing.T, n int) (*studyfile.Study, []store.Record) {
	file := writeStudy(t, filepath.Join(t.TempDir(), "s.toml"), `budget = 100
inputs.r = { law = "normal", mean = 1000, sd = 50 }
inputs.c = { law = "lognormal", mean = 1e-6, sd = 1e-7 }
inputs.n = { type = "integer", min = 11, max = 19 }
outputs.y = {}
goal = { type = "sample", level = 0.9 }`)
	return file, must(Ask(t.Context(), file, quietly, n)).Runs
}

func tell(t *testing.T, file *studyfile.Study, text string) (Told, error) {
	telling, err := Tell(t.Context(), file, quietly, must(table.NewReader("told.csv", strings.NewReader(text), table.Options{})), false)
	return telling.Told, err
}

func TestRoundedRowsFindTheirRuns(t *testing.T) {
	for _, c := range []struct{ header, format string }{
		{"run,r,c,n,y", "%[1]d,%.2[2]f,%.2[3]E,%[4]v,%[1]d\n"},
		{"y,n,c,r", "%[1]d,%[4]v,%.4[3]g,%.5[2]g\n"},
	} {
		file, runs := asked(t, 40)
		text := c.header + "\n"
		for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(runs)) {
			text += fmt.Sprintf(c.format, runs[i].ID, runs[i].Inputs[0], runs[i].Inputs[1], runs[i].Inputs[2])
		}
		for _, want := range []Told{{Done: 40}, {Known: 40}} {
			if told, err := tell(t, file, text); err != nil || told != want {
				t.Fatalf("%s: %+v, %v", c.header, told, err)
			}
		}
		for i, record := range must(Open(t.Context(), file.Path, "")).Records {
			if record.Outputs[0] != float64(record.ID) || record.Inputs[0] != runs[i].Inputs[0] {
				t.Errorf("%s: stored %+v", c.header, record)
			}
		}
	}
}

func TestRowsAtOtherInputsAreRefused(t *testing.T) {
	file, runs := asked(t, 2)
	x := runs[0].Inputs
	for text, want := range map[string]string{
		fmt.Sprintf("run,r,y\n2,%v,0\n", x[0]):                     "run 2 was asked for with",
		fmt.Sprintf("run,r,y\n1,%v,0\n", x[0]+0.1):                 "run 1 was asked for with",
		"run,c,y\n1,0.00,0\n":                                      "coarse rounding",
		fmt.Sprintf("run,n,y\n1,%v,0\n", x[2]+0.25):                "run 1 was asked for with",
		fmt.Sprintf("r,c,n,y\n%v,%v,%v,0\n", x[0], 1.1*x[1], x[2]): "no run was asked for",
		"r,y\n1000,0\n":       "column named run",
		"run,y\n1,1\n3,1\n":   "line 3: the study has no run 3",
		"run,y\n1.5,1\n":      "number of a run",
		"run,y\n1,2\n2,tbd\n": "write failed",
	} {
		if _, err := tell(t, file, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
	if counts := count(must(Open(t.Context(), file.Path, "")).Records); counts != (study.Counts{Pending: 2}) {
		t.Errorf("the refused tables left %+v", counts)
	}
}

func TestSameOutput(t *testing.T) {
	for _, scale := range []string{"e-13", "", "e9"} {
		for pair, want := range map[[2]string]bool{
			{"1.23", "1.23456"}: true, {"1.23456", "1.235"}: true, {"0", "0"}: true,
			{"1", "1.23456"}: false, {"2.3", "2"}: false, {"2.001", "2"}: false, {"1.24", "1.23456"}: false, {"0", "0.001"}: false, {"-1", "1"}: false,
		} {
			told, _ := table.ParseNumber(pair[0] + scale)
			had, _ := table.ParseNumber(pair[1] + scale)
			if sameOutput(told, had) != want {
				t.Errorf("%v told after %v: want %v", told, had, want)
			}
		}
	}
}

func TestTellsTakeTurns(t *testing.T) {
	file, runs := asked(t, 6)
	var tellers sync.WaitGroup
	for _, run := range runs {
		tellers.Go(func() {
			if _, err := tell(t, file, fmt.Sprintf("run,y\n%d,1\n", run.ID)); err != nil {
				t.Error(err)
			}
		})
	}
	tellers.Wait()
	if counts := count(must(Open(t.Context(), file.Path, "")).Records); counts.Done != 6 {
		t.Errorf("got %+v", counts)
	}
}
