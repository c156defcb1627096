package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

// Options adjust one call of Run. Their zero values leave the study file's.
type Options struct {
	Dir      string
	Budget   *int
	Seed     *uint64
	Parallel int
	// After an edit of the simulator, Restart sets the runs aside and KeepRuns goes on with them.
	Restart, KeepRuns bool
	Observer          Observer
}

// Observer hears how a study goes, on the goroutine of Run.
type Observer interface {
	// Note tells of something that the driver did.
	Note(message string)
	// Failed tells of a failed run. Its folder may be empty.
	Failed(id int, reason, folder string)
	// Progress comes after each change, and each second. The observer may read the study during the call.
	Progress(ctx context.Context, s *study.Study)
}

// Run runs a study, or resumes it, and returns its answer. If ctx ends first,
// the runs under way are stopped and stay pending.
func Run(ctx context.Context, file *studyfile.Study, options Options) (study.Answer, error) {
	d := &driver{file: file, state: stateOf(file, options.Dir), parallel: cmp.Or(options.Parallel, file.Parallel), observer: options.Observer}
	lock, err := d.state.lock(ctx, driverLock, "run")
	if err != nil {
		return study.Answer{}, err
	}
	defer lock.Close()
	defer func() {
		if d.store != nil {
			d.store.Close()
		}
	}()
	if d.runner, err = newRunner(file, d.state.path(runsFolder)); err != nil {
		return study.Answer{}, err
	}
	if err := d.resume(ctx, options); err != nil {
		return study.Answer{}, err
	}
	if err := d.drive(ctx); err != nil {
		return study.Answer{}, err
	}
	return d.study.Assess(ctx)
}

func (d *driver) load(ctx context.Context) (err error) {
	if !d.state.has(studyfile.StoreName) && d.state.has(runsFolder) {
		return InputError{fmt.Errorf("%s has a folder %q but no %s: move that folder away, or choose another --dir", d.state, runsFolder, studyfile.StoreName)}
	}
	if d.store, err = store.Open(ctx, d.state.path(studyfile.StoreName)); err != nil {
		return err
	}
	contents, err := d.store.Contents(ctx)
	if err != nil {
		return err
	}
	d.history, err = newHistory(d.file, contents)
	return err
}

func (d *driver) resume(ctx context.Context, options Options) error {
	if err := d.load(ctx); err != nil {
		return err
	}
	budget, seed := *cmp.Or(options.Budget, &d.file.Budget), d.history.setting("seed", d.file.Seed)
	reports, err := d.pollPending(ctx)
	if err != nil {
		return err
	}
	if len(d.history.Records) > 0 && (options.Restart || d.barren(reports, budget)) {
		if err := d.restart(ctx, reports); err != nil {
			return err
		}
		seed = d.file.Seed
	}
	records, err := d.history.accepted(options.KeepRuns)
	if err != nil {
		return err
	}
	seed = *cmp.Or(options.Seed, &seed)
	if before := d.history.Settings["seed"]; len(records) > 0 && before != fmt.Sprint(seed) {
		d.observer.Note(fmt.Sprintf("the runs made with seed %s are kept; for a separate study with seed %d, add --dir or --restart", before, seed))
	}
	if d.unsaved, err = d.history.opening(budget, seed); err != nil {
		return err
	}
	if records, err = d.takeUp(records, reports); err != nil {
		return err
	}
	if d.study, err = d.history.resume(records, budget, seed); err != nil {
		return err
	}
	d.history.Records = nil
	if len(records) > 0 {
		counts := d.study.Counts()
		d.observer.Note(fmt.Sprintf("resuming with %d runs done, %d failed and %d pending", counts.Done, counts.Failed, counts.Pending))
	}
	if slices.ContainsFunc(records, func(r store.Record) bool { return r.Origin == study.Stale }) {
		d.observer.Note("runs drawn under other laws are no sample of the present ones, but count in the budget")
	}
	return d.save()
}

// pollPending reports on the job of each pending run, by the run's ID.
func (d *driver) pollPending(ctx context.Context) (map[int]runner.Report, error) {
	reports := map[int]runner.Report{}
	var pending []*store.Record
	for i := range d.history.Records {
		if record := &d.history.Records[i]; record.Status == study.Pending && d.runner != nil {
			pending = append(pending, record)
		}
	}
	if len(pending) == 0 {
		return reports, nil
	}
	polled, err := d.runner.Poll(ctx, jobKeys(pending))
	for i, report := range polled {
		reports[pending[i].ID] = report
	}
	return reports, err
}

// barren reports that no stored run has given or may yet give a result, and that
// the study has stopped for it or was edited. The user is then trying again.
func (d *driver) barren(reports map[int]runner.Report, budget int) bool {
	for _, report := range reports {
		if report.State == runner.Running || report.State == runner.Ended && report.Failure == "" {
			return false
		}
	}
	records := d.history.Records
	counts := study.Counts{Done: count(records, study.Done), Failed: count(records, study.Failed)}
	stopped := counts.Hopeless() || counts.Failed >= budget || d.history.Settings[allFailedSetting] != ""
	return counts.Done == 0 && (stopped && counts.Failed > 0 || len(d.history.edits()) > 0)
}

func (d *driver) restart(ctx context.Context, reports map[int]runner.Report) error {
	var running []*store.Record
	for i := range d.history.Records {
		if record := &d.history.Records[i]; reports[record.ID].State == runner.Running {
			running = append(running, record)
		}
	}
	if len(running) > 0 {
		if err := d.runner.Cancel(ctx, jobKeys(running)); err != nil {
			return err
		}
	}
	if err := d.store.Close(); err != nil {
		return err
	}
	archive, err := d.state.archive()
	if err != nil {
		return err
	}
	d.observer.Note(fmt.Sprintf("beginning anew; the %d earlier runs are kept in %s, which 'sonde export' takes as --dir", len(d.history.Records), archive))
	return d.load(ctx)
}

// takeUp decides what becomes of each pending run, and returns the records that remain.
func (d *driver) takeUp(records []store.Record, reports map[int]runner.Report) ([]store.Record, error) {
	kept := records[:0]
	for _, record := range records {
		if record.Status == study.Pending {
			switch state := reports[record.ID].State; {
			case state == runner.Running || state == runner.Ended:
				d.active = append(d.active, new(record))
			case d.runner == nil || state == runner.Unknown && record.Attempt == 1 && record.Edition != d.history.number:
				// It never began, and was chosen for a study that has been edited since.
				d.unsaved.Withdrawn = append(d.unsaved.Withdrawn, record.ID)
				continue
			default:
				var err error
				if record.Inputs, err = d.file.Expand(d.file.Point(record.Inputs)); err != nil {
					return nil, InputError{err}
				}
				if state == runner.Lost {
					d.abandon(&record)
				}
				d.enqueue(new(record))
			}
		}
		kept = append(kept, record)
	}
	return kept, nil
}
