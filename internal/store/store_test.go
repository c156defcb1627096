package store

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"example.com/sonde/study"
)

func open(t *testing.T, path string) *Store {
	t.Helper()
	s, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

func TestCommitsReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a b?#%20é.db")
	want := Contents{Settings: map[string]string{"seed": "1"}, Editions: map[int]string{1: "{}"}, Abandoned: []Attempt{{Run: 2, Number: 1, Reason: "lost"}}}
	for id := 1; id <= 41; id++ {
		run := study.Run{ID: id, Status: study.Pending, Origin: study.Sampled, Inputs: []float64{1 / float64(id), math.SmallestNonzeroFloat64}, Seed: 1<<31 - 1}
		want.Records = append(want.Records, Record{Run: run, Edition: 1, Attempt: 2})
	}
	s := open(t, path)
	if err := s.Commit(t.Context(), Change{Contents: want}); err != nil {
		t.Fatal(err)
	}
	want.Records[0].Status, want.Records[0].Outputs = study.Done, []float64{math.MaxFloat64}
	want.Records[1].Status, want.Records[1].Reason = study.Failed, "'); DROP TABLE runs; --"
	want.Records = want.Records[:40]
	if err := s.Commit(t.Context(), Change{Contents: Contents{Records: want.Records[:2]}, Withdrawn: []int{41}}); err != nil {
		t.Fatal(err)
	}
	got, err := Read(t.Context(), path)
	if diff := cmp.Diff(&want, got, cmpopts.IgnoreFields(Attempt{}, "Ended")); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestCommitsAreSyncedThroughARollbackJournal(t *testing.T) {
	var (
		journal string
		sync    int
	)
	err := open(t, filepath.Join(t.TempDir(), "s.db")).db.QueryRow(`SELECT * FROM pragma_journal_mode, pragma_synchronous`).Scan(&journal, &sync)
	if err != nil || journal != "truncate" || sync != 2 {
		t.Errorf("journal %q, synchronous %d, %v", journal, sync, err)
	}
}

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	for change, want := range map[string]string{"PRAGMA user_version = 99": "a later Sonde wrote it in format 99", "PRAGMA application_id = 0": "not a Sonde store"} {
		path := filepath.Join(t.TempDir(), "s.db")
		s := open(t, path)
		if err := s.Commit(t.Context(), Change{}); err != nil {
			t.Fatal(err)
		}
		if _, err := s.db.Exec(change); err != nil {
			t.Fatal(err)
		}
		before, _ := os.ReadFile(path)
		_, reading := Read(t.Context(), path)
		writing := open(t, path).Commit(t.Context(), Change{})
		for _, err := range []error{reading, writing} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("after %s: %v", change, err)
			}
		}
		if after, _ := os.ReadFile(path); string(after) != string(before) {
			t.Errorf("after %s, the file was changed", change)
		}
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	contents, err := Read(t.Context(), filepath.Join(dir, "s.db"))
	if files, _ := os.ReadDir(dir); err != nil || len(contents.Records) > 0 || len(files) > 0 {
		t.Errorf("got %v, %v and the files %v", contents, err, files)
	}
}
