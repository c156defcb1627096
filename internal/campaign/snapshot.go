package campaign

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// Snapshot is a study at one instant, opened for reading. A driver may be at work on it.
type Snapshot struct {
	File *studyfile.Study
	// Budget is that of the last driver, or else the file's.
	Budget int
	// Running says that a driver is at work.
	Running bool
	// Inputs and Outputs name the values of the Records. They are the file's,
	// unless its simulator was edited after the runs were made.
	Inputs, Outputs []Column
	Records         []store.Record

	state   stateDir
	history *history
	edited  error
}

// IsStudy reports whether an argument that could be a table or a model names a study.
func IsStudy(path string) bool {
	info, err := os.Stat(path)
	return strings.EqualFold(filepath.Ext(path), ".toml") || err == nil && info.IsDir()
}

// Open reads the study file at path and its runs, which are in dir or, if that is empty, beside it.
func Open(ctx context.Context, path, dir string) (*Snapshot, error) {
	file, err := studyfile.Load(path)
	if err != nil {
		return nil, InputError{err}
	}
	state := stateOf(file, dir)
	if dir != "" && !state.has(studyfile.StoreName) {
		return nil, InputError{fmt.Errorf("%s holds no study", dir)}
	}
	contents, err := store.Read(ctx, state.path(studyfile.StoreName))
	if err != nil {
		return nil, err
	}
	h, err := newHistory(file, contents)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{File: file, Budget: int(h.setting("budget", uint64(file.Budget))), Running: state.driven(), state: state, history: h}
	shown := h.present
	if s.Records, s.edited = h.accepted(false); s.edited != nil {
		shown = h.editions[h.latest]
		s.Records, err = h.translate(shown, h.latest, func(t *translation, r store.Record) (store.Record, error) { return t.carry(r), nil })
	}
	s.Inputs, s.Outputs = shown.Inputs, shown.Outputs
	return s, err
}

// Edited is nil unless the runs are those of another simulator than the file's. It says how to go on.
func (s *Snapshot) Edited() error { return s.edited }

// Study returns the sequential loop with the runs so far, in the space of the file. It fails if Edited does.
func (s *Snapshot) Study() (*study.Study, error) {
	if s.edited != nil {
		return nil, s.edited
	}
	return s.history.resume(s.Records, s.Budget, s.history.setting("seed", s.File.Seed))
}

// Answer is the answer so far. Runs of another simulator are counted, and give no results.
func (s *Snapshot) Answer(ctx context.Context) (study.Answer, error) {
	records := s.Records
	if s.edited != nil {
		records = nil
	}
	loop, err := s.history.resume(records, s.Budget, s.history.setting("seed", s.File.Seed))
	if err != nil {
		return study.Answer{}, err
	}
	answer, err := loop.Assess(ctx)
	if s.edited != nil {
		answer.Runs = study.Counts{Done: count(s.Records, study.Done), Failed: count(s.Records, study.Failed), Pending: count(s.Records, study.Pending)}
		answer.Warnings = []string{s.edited.Error()}
	}
	return answer, err
}

// Folder returns that of a run, or "" if it has none.
func (s *Snapshot) Folder(record *store.Record) string { return s.state.folder(record) }

// accepted returns the adapted records, unless the simulator was edited and the user has not vouched for them.
func (h *history) accepted(keepRuns bool) ([]store.Record, error) {
	edits := h.edits()
	records, misfit := h.adapted()
	if misfit == nil && (keepRuns || len(edits) == 0) {
		return records, nil
	}
	const shown = 8
	if len(edits) > shown {
		edits = append(edits[:shown], fmt.Sprintf("%d more", len(edits)-shown))
	}
	message := fmt.Sprintf("%s: the study has changed since its runs were made", h.file.Path)
	if len(edits) > 0 {
		message = fmt.Sprintf("%s: the simulator has changed since its runs were made: %s", h.file.Path, strings.Join(edits, ", "))
	}
	const (
		restart = "\n  --restart    to set the runs aside, where they can still be exported, and begin anew"
		keep    = "\n  --keep-runs  if the simulator would still give the same results; formulas are computed anew"
	)
	if misfit != nil {
		return nil, InputError{fmt.Errorf("%s\nThe runs cannot be kept: %w.\nNothing is lost. Undo the edit, or give 'sonde run'%s", message, misfit, restart)}
	}
	return nil, InputError{fmt.Errorf("%s\nNothing is lost. Undo the edit, or give 'sonde run' one of%s%s", message, restart, keep)}
}
