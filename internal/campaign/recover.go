package campaign

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// Rerun runs failed runs again, all of them unless ids are given, and returns
// the answer. It finishes the pending runs too, but chooses no new one.
func Rerun(ctx context.Context, file *studyfile.Study, options Options, ids []int) (Outcome, error) {
	if err := needSimulator(file, options); err != nil {
		return Outcome{}, err
	}
	return withDriver(ctx, file, options, func(d *driver) (Outcome, error) {
		d.closed = true
		return d.run(ctx, options, func(records []store.Record) error { return d.reopen(records, ids) })
	})
}

func needSimulator(file *studyfile.Study, options Options) error {
	if file.Simulator == nil {
		return InputError{fmt.Errorf("%s has no [simulator] with a command, so its runs have no jobs and no folders", file.Path)}
	}
	return stateOf(file, options.Dir).needStore(file)
}

// reopen makes failed runs pending.
func (d *driver) reopen(records []store.Record, ids []int) error {
	// A run whose formula has no value would fail again.
	failed := func(i int) bool {
		return i >= 0 && d.history.own[i].Status == study.Failed && d.file.Undefined(records[i].Inputs) == nil
	}
	for _, id := range ids {
		if !failed(position(records, id)) {
			return InputError{fmt.Errorf("run %d is not one whose simulator failed; 'sonde export' lists the runs", id)}
		}
	}
	reopened := 0
	for i := range records {
		if record := &records[i]; failed(i) && (len(ids) == 0 || slices.Contains(ids, record.ID)) {
			d.abandon(record, record.Reason)
			record.Status, record.Reason = study.Pending, ""
			reopened++
		}
	}
	d.observer.Note(fmt.Sprintf("failed runs to run again: %d", reopened))
	return nil
}

// Rereading counts what came of reading the outputs again.
type Rereading struct {
	// Read is the number of folders. Of their runs, Changed have other outputs,
	// Recovered had failed and are now done, and Spoilt were done and have now failed.
	Read      int `json:"read"`
	Changed   int `json:"changed"`
	Recovered int `json:"recovered"`
	Spoilt    int `json:"spoilt"`
	// Kept is the number of finished runs that have no files to read.
	Kept int          `json:"kept"`
	Runs study.Counts `json:"runs"`
}

// Reread reads the outputs of finished runs again from their folders, as the study file now says.
func Reread(ctx context.Context, file *studyfile.Study, options Options) (Rereading, error) {
	if err := needSimulator(file, options); err != nil {
		return Rereading{}, err
	}
	return withDriver(ctx, file, options, func(d *driver) (Rereading, error) { return d.reread(ctx, options) })
}

func (d *driver) reread(ctx context.Context, options Options) (r Rereading, err error) {
	h := d.history
	records, misfit := h.translate(ctx, h.own, h.present, h.number, func(t *translation, r store.Record) (store.Record, error) { return t.adaptInputs(r, d.file) })
	if misfit != nil || len(h.edits().running) > 0 && !options.KeepRuns {
		return r, h.refusal(misfit)
	}
	if err := d.begin(Options{}); err != nil {
		return r, err
	}
	defer d.observer.Busy("reading the runs' folders")()
	reports, err := d.poll(ctx, records, func(status study.Status) bool { return status != study.Pending })
	if err != nil {
		return r, err
	}
	records = slices.Clone(records)
	for i := range records {
		if records[i].Status == study.Pending {
			continue
		}
		if read := d.rereadOne(ctx, &records[i], reports[records[i].ID], &r); ctx.Err() != nil {
			return r, ctx.Err()
		} else if read {
			continue
		}
		if r.Kept++; records[i].Status == study.Done {
			if err := d.vouch(h.own[i], options.KeepRuns); err != nil {
				return r, err
			}
		}
	}
	if r.Runs = count(records); r.Runs.Done == 0 && r.Spoilt > 0 {
		first := &records[slices.IndexFunc(h.own, func(r store.Record) bool { return r.Status == study.Done })]
		return r, InputError{fmt.Errorf("no run would be left done, so nothing was changed\nRun %d: %s\nIts folder: %s", first.ID, first.Reason, d.state.folder(first))}
	}
	if records, err = h.withImports(ctx, records, &d.unsaved); err != nil {
		return r, err
	}
	if r.Runs = count(records); r.Runs.Done > 0 {
		d.set(allFailedSetting, "")
	}
	return r, d.save(ctx)
}

// rereadOne reports whether the run has the files to read.
func (d *driver) rereadOne(ctx context.Context, record *store.Record, report runner.Report, r *Rereading) bool {
	if report.State != runner.Ended {
		return false
	}
	outputs, failure := results(ctx, d.file, d.state.folder(record), record.Inputs, report)
	wasDone := record.Status == study.Done
	// A file that was cleared away since, or is too large to read, is no failure of the run.
	if wasDone && (errors.Is(failure, fs.ErrNotExist) || isExcess(failure)) {
		return false
	}
	switch r.Read++; {
	case wasDone && failure != nil:
		r.Spoilt++
	case !wasDone && failure == nil:
		r.Recovered++
	case wasDone && !slices.Equal(outputs, record.Outputs):
		r.Changed++
	}
	settle(record, outputs, failure)
	d.record(record)
	return true
}

// vouch refuses to let a run that cannot be read again keep outputs that the study now reads in another way.
func (d *driver) vouch(stored store.Record, keepRuns bool) error {
	h := d.history
	if len(h.edits().reading) == 0 {
		return nil
	}
	problem := fmt.Sprintf("run %d does not have the files to read its outputs from, so nothing was changed", stored.ID)
	if _, err := newTranslation(h.editions[stored.Edition], h.present).adapt(stored, d.file); err != nil {
		return InputError{fmt.Errorf("%s\nUndo the edit, or begin anew with 'sonde run --restart'", problem)}
	}
	if !keepRuns {
		return InputError{fmt.Errorf("%s\nWith --keep-runs, such runs keep the outputs that they have", problem)}
	}
	return nil
}
