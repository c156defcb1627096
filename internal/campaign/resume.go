package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// Outcome is a study's answer, and the budget that it had.
type Outcome struct {
	study.Answer
	Budget int
}

// Run runs a study, or resumes it, and returns its answer. If ctx ends first,
// the runs under way stay pending.
func Run(ctx context.Context, file *studyfile.Study, options Options) (Outcome, error) {
	options.Budget = cmp.Or(options.Budget, &file.Budget)
	return withDriver(ctx, file, options, func(d *driver) (Outcome, error) {
		if err := d.startOverIfDue(ctx, options); err != nil {
			return Outcome{}, err
		}
		return d.run(ctx, options, nil)
	})
}

func withDriver[T any](ctx context.Context, file *studyfile.Study, options Options, use func(*driver) (T, error)) (result T, err error) {
	w, err := openWriter(ctx, file, options)
	if err != nil {
		return result, err
	}
	defer w.close()
	d := &driver{writer: w, parallel: cmp.Or(options.Parallel, file.Parallel), retries: retries{setbacks: map[int]int{}}}
	if err := d.openRunner(ctx); err != nil {
		return result, err
	}
	defer d.closeRunner()
	return use(d)
}

func (d *driver) openRunner(ctx context.Context) (err error) {
	d.runner, err = d.file.OpenRunner(ctx, d.state.path(runsFolder), d.observer.Note)
	return err
}

func (d *driver) closeRunner() {
	if d.runner != nil {
		d.runner.Close()
	}
	d.runner = nil
}

// run resumes the study and drives it to its end. amend, unless nil, may first change its runs.
func (d *driver) run(ctx context.Context, options Options, amend func([]store.Record) error) (Outcome, error) {
	if err := d.resume(ctx, options, amend); err != nil {
		return Outcome{}, err
	}
	if err := d.drive(ctx); err != nil {
		return Outcome{}, err
	}
	answer, err := d.answer(ctx)
	return Outcome{answer, d.budget}, err
}

func (d *driver) resume(ctx context.Context, options Options, amend func([]store.Record) error) error {
	defer d.observer.Busy("taking up the earlier runs")()
	records, err := d.history.accepted(ctx, options.KeepRuns)
	if err != nil {
		return err
	}
	if err := d.begin(options); err != nil {
		return err
	}
	if amend != nil {
		if err := amend(records); err != nil {
			return err
		}
	}
	if d.file.ByHand() && (len(records) < d.budget || count(records).Pending > 0) {
		return InputError{fmt.Errorf("%s has no [simulator] with a command, so it cannot make runs.\n"+
			"Add one, or make the runs yourself with 'sonde ask' and 'sonde tell'. With import and budget = 0 it answers from a table alone", d.file.Path)}
	}
	if records, err = d.takeUp(ctx, records); err != nil {
		return err
	}
	if d.own = count(records); len(records) > 0 {
		d.observer.Note(fmt.Sprintf("resuming with %d runs done, %d failed and %d pending", d.own.Done, d.own.Failed, d.own.Pending))
	}
	if slices.ContainsFunc(records, func(r store.Record) bool { return r.Origin == study.Stale }) {
		d.observer.Note("runs drawn under other laws are no sample of the present ones, but count in the budget")
	}
	if i := slices.IndexFunc(records, func(r store.Record) bool { return r.Status == study.Failed }); i >= 0 {
		d.firstFailed = records[i]
	}
	if records, err = d.history.withImports(ctx, records, &d.unsaved); err != nil {
		return err
	}
	if d.study, err = d.history.resume(ctx, records, d.budget, d.seed); err != nil {
		return err
	}
	d.history.Records, d.history.own = nil, nil
	if len(d.study.Runs()) == 0 {
		// A new study's settings share the commit of its first runs.
		d.saved = time.Now()
		return nil
	}
	return d.save(ctx)
}

// answer takes the stored answer if it is current, and else stores a new one. The last results wait for it only briefly.
func (d *driver) answer(ctx context.Context) (answer study.Answer, err error) {
	defer d.observer.Busy("computing the answer")()
	text, assessed := "", make(chan struct{})
	go func() {
		defer close(assessed)
		answer, text, err = d.history.assess(ctx, d.study, d.budget, d.seed)
	}()
	select {
	case <-assessed:
	case <-time.After(commitInterval):
		_ = d.commit(ctx) // The next gives its error.
		<-assessed
	}
	hasResults := !d.unsaved.Empty() || d.finishSaving() != nil
	if err == nil && text != "" {
		d.set(answerSetting, text)
	}
	// An answer alone can be computed again, as when the store is read-only.
	if unstored := d.commit(ctx); hasResults {
		err = cmp.Or(unstored, err)
	}
	return answer, err
}

// poll reports on the job of each run that has one and is wanted, by the run's ID.
func (d *driver) poll(ctx context.Context, records []store.Record, wanted func(study.Status) bool) (map[int]runner.Report, error) {
	reports := map[int]runner.Report{}
	var jobs []*store.Record
	for i := range records {
		if record := &records[i]; wanted(record.Status) && record.Attempt > 0 && d.runner != nil {
			jobs = append(jobs, record)
		}
	}
	for some := range slices.Chunk(jobs, studyfile.MaxParallel) {
		polled, err := d.runner.Poll(ctx, jobKeys(some))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		for i, report := range polled {
			reports[some[i].ID] = report
		}
	}
	return reports, nil
}

func isPending(status study.Status) bool { return status == study.Pending }

// startOverIfDue sets the runs aside if the user says so, or is trying again after none of them worked.
func (d *driver) startOverIfDue(ctx context.Context, options Options) error {
	own := d.history.own
	if len(own) == 0 || !options.Restart && (count(own).Done > 0 || d.file.ByHand()) {
		return nil
	}
	reports, err := d.poll(ctx, own, isPending)
	if err != nil {
		return err
	}
	if !options.Restart {
		// Their folders may hold good results, which the study only failed to find.
		if edits := d.history.edits(); len(edits.running) == 0 && len(edits.reading) > 0 {
			d.observer.Note("reading the outputs of the failed runs again, as the study now says")
			if _, err := d.reread(ctx, options); err != nil {
				return err
			}
			return d.reload(ctx)
		}
		if !d.barren(reports, *options.Budget) {
			return nil
		}
	}
	if _, err := d.cancelRunning(ctx, reports); err != nil {
		return err
	}
	d.closeRunner()
	if err := d.setAside(ctx); err != nil {
		return err
	}
	return d.openRunner(ctx)
}

func (d *driver) reload(ctx context.Context) error {
	if err := d.store.Close(); err != nil {
		return err
	}
	return d.load(ctx)
}

// barren reports, of a study with no run done, that none may yet give a result,
// and that the study has stopped for it or was edited.
func (d *driver) barren(reports map[int]runner.Report, budget int) bool {
	for _, report := range reports {
		if report.State == runner.Running || report.State == runner.Ended && report.Failure == "" {
			return false
		}
	}
	counts := count(d.history.own)
	stopped := counts.Hopeless() || counts.Failed >= budget || d.history.Settings[allFailedSetting] != ""
	return stopped && counts.Failed > 0 || len(d.history.edits().all()) > 0
}

// takeUp decides what becomes of each pending run, and returns the records that remain.
func (d *driver) takeUp(ctx context.Context, records []store.Record) ([]store.Record, error) {
	reports, err := d.poll(ctx, records, isPending)
	if err != nil || count(records).Pending == 0 {
		return records, err
	}
	kept := make([]store.Record, 0, len(records))
	for _, record := range records {
		if record.Status != study.Pending {
			kept = append(kept, record)
			continue
		}
		report := reports[record.ID]
		switch unbegun := report.State == runner.Unknown && record.Attempt == 1; {
		case report.State == runner.Running || report.State == runner.Ended:
			d.active = append(d.active, new(record))
		case unbegun && (record.Edition != d.history.number || len(kept) >= d.budget) && !d.closed:
			// It was chosen for a study that has since been edited, or cut short.
			d.unsaved.Withdrawn = append(d.unsaved.Withdrawn, record.ID)
			continue
		default:
			if record.Inputs, err = d.file.Expand(d.file.Point(record.Inputs)); err != nil {
				return nil, InputError{err}
			}
			if outputs, failure := d.file.Foregone(record.Inputs); outputs != nil || failure != nil {
				settle(&record, outputs, failure)
				d.record(&record)
				break
			}
			if report.State == runner.Lost || record.Attempt == 0 {
				d.abandon(&record, cmp.Or(report.Failure, interrupted))
			}
			d.enqueue(new(record))
		}
		kept = append(kept, record)
	}
	return kept, nil
}
