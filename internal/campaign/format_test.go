package campaign

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/testenv"
	"example.com/sonde/study"
)

// If this fails, users' studies will not resume. Mend the code, and never the saved store.
func TestFormat1Resumes(t *testing.T) {
	testenv.Need(t, "sh")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", "format1"))); err != nil {
		t.Fatal(err)
	}
	snapshot := must(Open(t.Context(), dir, dir))
	if err := snapshot.Edited(); err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, r := range snapshot.Records {
		if got += fmt.Sprintf("%d %s %s %d; ", r.ID, r.Status, r.Origin, r.Attempt); r.Status == study.Done && r.Outputs[0] != 2*r.Inputs[0] {
			t.Errorf("run %d has the inputs %v and the outputs %v", r.ID, r.Inputs, r.Outputs)
		}
	}
	if want := "1 done import 0; 2 done stale 2; 3 failed sample 1; 4 done sample 1; 5 pending sample 0; "; got != want || len(snapshot.Abandoned) != 1 {
		t.Errorf("got %s\nwant %s\nabandoned: %v", got, want, snapshot.Abandoned)
	}
	outcome := must(Run(t.Context(), must(studyfile.Load(dir)), Options{Dir: dir, Observer: quiet{}}))
	if jobs := must(os.ReadDir(filepath.Join(dir, runsFolder))); outcome.Runs != (study.Counts{Done: 5, Failed: 1}) || len(jobs) != 2 {
		t.Errorf("resuming made the jobs %v, and ended with %+v", jobs, outcome.Runs)
	}
}
