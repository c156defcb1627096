package campaign

import (
	"context"
	"encoding/json"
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
	// Abandoned are the attempts that were given up for another.
	Abandoned []store.Attempt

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
	h, err := newHistory(ctx, file, contents)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{File: file, Budget: h.budget(), Running: state.driven(), Abandoned: h.Abandoned, state: state, history: h}
	if s.Records, s.edited = h.accepted(ctx, false); s.edited != nil {
		return s, s.showStored(ctx)
	}
	s.Inputs, s.Outputs = h.present.Inputs, h.present.Outputs
	s.Records, err = h.withImports(ctx, s.Records, nil)
	return s, err
}

// Salvage reads a study's runs from its store alone, for when its file cannot
// be read. path may also be the state's folder. The snapshot has no File.
func Salvage(ctx context.Context, path, dir string) (*Snapshot, error) {
	state := stateOf(&studyfile.Study{Path: studyfile.FileOf(path)}, dir)
	if dir == "" && stateDir(path).has(studyfile.StoreName) {
		state = stateDir(path)
	}
	contents, err := store.Read(ctx, state.path(studyfile.StoreName))
	if err != nil {
		return nil, err
	}
	if len(contents.Records) == 0 {
		return nil, InputError{fmt.Errorf("%s holds no runs", state)}
	}
	h, err := readHistory(contents)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{Abandoned: h.Abandoned, state: state, history: h}
	return s, s.showStored(ctx)
}

// showStored takes the runs as the last writer left them.
func (s *Snapshot) showStored(ctx context.Context) (err error) {
	h := s.history
	last := h.editions[h.latest]
	s.Inputs, s.Outputs = last.Inputs, last.Outputs
	s.Records, err = h.translate(ctx, h.Records, last, h.latest, func(t *translation, r store.Record) (store.Record, error) { return t.carry(r), nil })
	return err
}

// Edited is nil unless the runs are those of another simulator than the file's. It says how to go on.
func (s *Snapshot) Edited() error { return s.edited }

// Study returns the sequential loop with the runs so far, in the space of the file. It fails if Edited does.
func (s *Snapshot) Study() (*study.Study, error) {
	if s.edited != nil {
		return nil, s.edited
	}
	return s.history.resume(context.Background(), s.Records, s.Budget, s.history.seed())
}

// Answer is the answer so far, which the store has if it is current. Runs of another simulator are counted, and give no results.
func (s *Snapshot) Answer(ctx context.Context) (study.Answer, error) {
	records := s.Records
	if s.edited != nil {
		records = nil
	}
	loop, err := s.history.resume(ctx, records, s.Budget, s.history.seed())
	if err != nil {
		return study.Answer{}, err
	}
	answer, _, err := s.history.assess(ctx, loop, s.Budget, s.history.seed())
	if s.edited != nil {
		answer.Runs = count(s.Records)
		answer.Warnings = []string{s.edited.Error()}
	}
	return answer, err
}

// Latest is Answer, but takes the last answer of a driver that is at work, though more runs may have finished since.
func (s *Snapshot) Latest(ctx context.Context) (answer study.Answer, err error) {
	text, ok := strings.CutPrefix(s.history.Settings[interimSetting], s.File.Digest)
	if !s.Running || s.edited != nil || !ok || json.Unmarshal([]byte(text), &answer) != nil {
		return s.Answer(ctx)
	}
	then, now := answer.Runs, count(s.Records)
	if answer.Runs = now; now.Done+now.Failed != then.Done+then.Failed {
		answer.Notes = append(answer.Notes, fmt.Sprintf("the answer is from when %d runs were done", then.Done))
	}
	return answer, nil
}

// Folder returns that of a run, or "" if it has none.
func (s *Snapshot) Folder(record *store.Record) string { return s.state.keptFolder(record) }
