package campaign

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// Options adjust one call on a study. Their zero values leave the study file's.
type Options struct {
	Dir      string
	Budget   *int
	Seed     *uint64
	Parallel int
	// After an edit of the simulator, Restart sets the runs aside and KeepRuns goes on with them.
	Restart, KeepRuns bool
	Observer          Observer
}

// Observer hears how a study goes, on the goroutine of the call.
type Observer interface {
	// Note tells of something that was done.
	Note(message string)
	// Failed tells of a failed run. Its folder may be empty.
	Failed(id int, reason, folder string)
	// Progress comes after each change, and each second. The observer may read the study during the call.
	Progress(ctx context.Context, s *study.Study)
	// Busy tells of work that may take long, and is cheap. It may come within other such work.
	Busy(work string) (done func())
}

// writer is the one process that may change a study's state.
type writer struct {
	file     *studyfile.Study
	state    stateDir
	observer Observer
	lock     *flock.Flock
	store    *store.Store
	history  *history
	// budget and seed are those in use.
	budget int
	seed   uint64

	unsaved store.Change
	// spent are the folders to remove once their results are stored.
	spent []string
	// saving receives the outcome of the save that is under way, of the records in spare. It began at the time saved.
	saving chan error
	spare  []store.Record
	saved  time.Time
	broken error
}

func openWriter(ctx context.Context, file *studyfile.Study, options Options) (w *writer, err error) {
	w = &writer{file: file, state: stateOf(file, options.Dir), observer: options.Observer}
	if w.lock, err = w.state.seize(ctx, driverLock, "run"); err != nil {
		return nil, err
	}
	if err := w.load(ctx); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *writer) close() {
	_ = w.finishSaving() // Whoever needs the save has waited for it.
	if w.store != nil {
		w.store.Close()
	}
	w.lock.Close()
}

func (w *writer) load(ctx context.Context) (err error) {
	defer w.observer.Busy("reading the stored runs")()
	if !w.state.has(studyfile.StoreName) && w.state.has(runsFolder) {
		return InputError{fmt.Errorf("%s has a folder %q but no %s: move that folder away, or choose another --dir", w.state, runsFolder, studyfile.StoreName)}
	}
	if w.store, err = store.Open(w.state.path(studyfile.StoreName)); err != nil {
		return err
	}
	contents, err := w.store.Contents(ctx)
	if err != nil {
		return err
	}
	w.history, err = newHistory(ctx, w.file, contents)
	return err
}

// begin settles the budget and the seed, and makes the study file the present edition at the next save.
func (w *writer) begin(options Options) (err error) {
	h := w.history
	w.budget, w.seed = *cmp.Or(options.Budget, new(h.budget())), *cmp.Or(options.Seed, new(h.seed()))
	if before := h.Settings["seed"]; len(h.own) > 0 && before != fmt.Sprint(w.seed) {
		w.observer.Note(fmt.Sprintf("the runs made with seed %s are kept; for a separate study with seed %d, add --dir or --restart", before, w.seed))
	}
	w.unsaved, err = h.opening(w.budget, w.seed)
	return err
}

// setAside archives the runs, and leaves an empty store.
func (w *writer) setAside(ctx context.Context) error {
	if err := w.store.Close(); err != nil {
		return err
	}
	archive, err := w.state.archive()
	if err != nil {
		return err
	}
	w.observer.Note(fmt.Sprintf("beginning anew; the %d earlier runs are kept in %s, which 'sonde export' takes as --dir", len(w.history.Records), archive))
	return w.load(ctx)
}

// save stores all that is unsaved or, if ctx ends first, none of it.
func (w *writer) save(ctx context.Context) error {
	if err := w.startSaving(ctx); err != nil {
		return err
	}
	return w.finishSaving()
}

// startSaving is save without the wait. It waits for the save before it, and gives that one's error.
func (w *writer) startSaving(ctx context.Context) error {
	if err := w.finishSaving(); err != nil || w.unsaved.Empty() {
		return err
	}
	change, spent, saving := w.unsaved, w.spent, make(chan error, 1)
	w.unsaved = store.Change{Contents: store.Contents{Records: w.spare[:0]}}
	w.spare, w.spent, w.saved, w.saving = change.Records, nil, time.Now(), saving
	go func() {
		if err := w.store.Commit(ctx, change); err != nil {
			saving <- fmt.Errorf("%w\nThe store is as it was before this write. Once it can be written, the same command goes on", err)
			return
		}
		for _, folder := range spent {
			_ = os.RemoveAll(folder) // One that stays does no harm.
		}
		saving <- nil
	}()
	return nil
}

// finishSaving keeps an error for good: a later change must not be stored without an earlier one.
func (w *writer) finishSaving() error {
	if w.saving != nil {
		defer w.observer.Busy("storing runs")()
		w.broken, w.saving = <-w.saving, nil
		if cap(w.spare) > 2*mostAhead {
			w.spare = nil
		}
	}
	return w.broken
}

func (w *writer) set(name, value string) {
	if w.unsaved.Settings == nil {
		w.unsaved.Settings = map[string]string{}
	}
	w.unsaved.Settings[name] = value
}

func (w *writer) record(record *store.Record) {
	record.Edition = w.history.number
	w.unsaved.Records = append(w.unsaved.Records, *record)
}

// abandon gives up a run's job, so that it can have another.
func (w *writer) abandon(record *store.Record, reason string) {
	if record.Attempt > 0 {
		w.unsaved.Abandoned = append(w.unsaved.Abandoned, store.Attempt{Run: record.ID, Number: record.Attempt, Reason: reason})
	}
	record.Attempt++
}

// newRecord gives a run that the goal has just chosen the value of every input.
func (w *writer) newRecord(run study.Run) (record store.Record, err error) {
	record.Run = run
	if record.Inputs, err = w.file.Expand(run.Inputs); err != nil {
		return record, InputError{fmt.Errorf("%s: run %d cannot be written: %w", w.file.Path, run.ID, err)}
	}
	// The study shares the point's memory, and so learns the values really written.
	copy(run.Inputs, w.file.Point(record.Inputs))
	return record, nil
}

// settle gives a record its outputs, or its failure.
func settle(record *store.Record, outputs []float64, failure error) {
	if failure == nil {
		record.Status, record.Outputs, record.Reason = study.Done, outputs, ""
	} else {
		record.Status, record.Outputs, record.Reason = study.Failed, nil, failure.Error()
	}
}
