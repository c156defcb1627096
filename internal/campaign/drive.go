package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

const (
	// commitInterval is the longest that a result waits for others to share its commit.
	commitInterval = 100 * time.Millisecond
	// The most independent draws that are asked for ahead of need, with and without a simulator.
	jobsAhead, formulasAhead = 256, 1 << 15
	// allFailedSetting is set once a driver has stopped because every run failed.
	allFailedSetting = "all failed"
)

// driver is the one writer of a study's state. A run is stored before its job
// is submitted, and a job's folder keeps its result until that is stored.
type driver struct {
	file     *studyfile.Study
	state    stateDir
	parallel int
	observer Observer
	runner   runner.Runner
	store    *store.Store
	history  *history
	study    *study.Study

	// queue holds the pending runs that wait for a slot, and active those that have one.
	queue, active []*store.Record
	unsaved       store.Change
	// unsavedIntent says that unsaved has a run of the queue.
	unsavedIntent bool
	saved         time.Time
	// sated says that the goal has wanted no run since the last result.
	sated bool
	// halt is why no more runs may start. Those under way are still collected.
	halt error
	// nextWatch is when the simulator's files are next looked at.
	nextWatch time.Time
}

func (d *driver) drive(ctx context.Context) error {
	err := d.loop(ctx)
	if ctx.Err() != nil && len(d.active) > 0 {
		calm := context.WithoutCancel(ctx)
		err = errors.Join(err, d.runner.Cancel(calm, jobKeys(d.active)), d.collect(calm))
	}
	if counts := d.study.Counts(); err == nil && d.halt == nil && counts.Done == 0 && counts.Failed > 0 {
		d.unsaved.Settings = map[string]string{allFailedSetting: "yes"}
		err = d.allFailed(ctx)
	}
	return cmp.Or(d.save(), err, d.halt)
}

func (d *driver) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := d.collect(ctx); err != nil {
			return err
		}
		if err := d.fill(ctx); err != nil {
			return err
		}
		if err := d.saveIfDue(); err != nil {
			return err
		}
		d.observer.Progress(ctx, d.study)
		if len(d.active) == 0 && (d.stopping() || d.sated && len(d.queue) == 0) {
			return nil
		}
		if len(d.active) == 0 || len(d.active) < d.parallel && !d.sated && !d.stopping() {
			continue
		}
		if timer.Reset(time.Second); !d.unsaved.Empty() {
			timer.Reset(commitInterval - time.Since(d.saved))
		}
		select {
		case <-d.runner.Wake():
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// stopping may turn false again: a slow run can succeed after many quick ones have failed.
func (d *driver) stopping() bool { return d.halt != nil || d.study.Counts().Hopeless() }

func (d *driver) save() error {
	if d.unsaved.Empty() {
		return nil
	}
	if err := d.store.Commit(d.unsaved); err != nil {
		return err
	}
	d.unsaved = store.Change{Contents: store.Contents{Records: d.unsaved.Records[:0]}}
	d.unsavedIntent, d.saved = false, time.Now()
	return nil
}

func (d *driver) saveIfDue() error {
	if time.Since(d.saved) < commitInterval {
		return nil
	}
	return d.save()
}

func (d *driver) record(record *store.Record) {
	record.Edition = d.history.number
	d.unsaved.Records = append(d.unsaved.Records, *record)
}

func (d *driver) enqueue(record *store.Record) {
	d.record(record)
	d.queue, d.unsavedIntent = append(d.queue, record), true
}

// abandon gives up a run's lost job, so that it can have another.
func (d *driver) abandon(record *store.Record) {
	d.unsaved.Abandoned = append(d.unsaved.Abandoned, store.Attempt{Run: record.ID, Number: record.Attempt, Reason: "interrupted"})
	record.Attempt++
}

// finish records a run's outputs, or its failure.
func (d *driver) finish(record *store.Record, outputs []float64, failure error) (err error) {
	if failure == nil {
		record.Status, record.Outputs = study.Done, outputs
		err = d.study.Tell(record.ID, outputs)
	} else {
		record.Status, record.Reason = study.Failed, failure.Error()
		err = d.study.Fail(record.ID, record.Reason)
		d.observer.Failed(record.ID, record.Reason, d.state.folder(record))
	}
	d.record(record)
	d.sated = false
	return err
}

// collect takes the results of the jobs that have ended.
func (d *driver) collect(ctx context.Context) error {
	if len(d.active) == 0 {
		return nil
	}
	reports, err := d.runner.Poll(ctx, jobKeys(d.active))
	if err != nil {
		return err
	}
	var running []*store.Record
	for i, record := range d.active {
		switch reports[i].State {
		case runner.Running:
			running = append(running, record)
		case runner.Ended:
			outputs, failure := results(d.file, d.state.folder(record), record.Inputs, reports[i])
			err = errors.Join(err, d.finish(record, outputs, failure))
		case runner.Lost, runner.Unknown:
			d.abandon(record)
			d.enqueue(record)
		}
	}
	d.active = running
	return err
}

// fill gives each free slot a run.
func (d *driver) fill(ctx context.Context) error {
	free := d.parallel - len(d.active)
	if free <= 0 || d.stopping() {
		return nil
	}
	if len(d.queue) < free && !d.sated {
		// Choosing may take long, and results should not wait for it.
		if err := d.saveIfDue(); err != nil {
			return err
		}
		if err := d.ask(ctx, free-len(d.queue)); err != nil {
			return err
		}
	}
	if len(d.queue) == 0 {
		return nil
	}
	if d.halt = cmp.Or(d.halt, d.watch()); d.halt != nil {
		return nil
	}
	if d.unsavedIntent {
		if err := d.save(); err != nil {
			return err
		}
	}
	starting := d.queue[:min(free, len(d.queue))]
	d.queue, d.active = d.queue[len(starting):], append(d.active, starting...)
	jobs := make([]runner.Job, len(starting))
	for i, record := range starting {
		jobs[i] = newJob(d.file, jobKey(record), studyfile.Placeholders(record.Inputs, record.ID, record.Seed))
	}
	return d.runner.Submit(ctx, jobs)
}

// ask has the goal choose n runs. Independent draws owe nothing to earlier
// results, so of those it takes more, to share one commit.
func (d *driver) ask(ctx context.Context, n int) error {
	if runs := d.study.Runs(); len(runs) > 0 && runs[len(runs)-1].Origin == study.Sampled {
		ahead := jobsAhead
		if d.runner == nil {
			ahead = formulasAhead
		}
		n = max(n, min(len(runs)/8, ahead))
	}
	runs, err := d.study.Ask(ctx, n)
	if err != nil {
		return err
	}
	d.sated = len(runs) == 0
	for _, run := range runs {
		record, point := store.Record{Run: run}, run.Inputs
		if record.Inputs, err = d.file.Expand(point); err != nil {
			d.halt = InputError{fmt.Errorf("%s: run %d cannot be written: %w", d.file.Path, run.ID, err)}
			return nil
		}
		// The study shares the point's memory, and so learns the values really written.
		copy(point, d.file.Point(record.Inputs))
		if undefined := d.file.Undefined(record.Inputs); undefined != nil {
			err = d.finish(&record, nil, undefined)
		} else if d.runner == nil {
			outputs, failure := d.file.Results("", record.Inputs)
			err = d.finish(&record, outputs, failure)
		} else {
			record.Attempt = 1
			d.enqueue(new(record))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// watch notices a file of the simulator that was edited while the study ran. It takes at most a twentieth of the time.
func (d *driver) watch() error {
	start := time.Now()
	if start.Before(d.nextWatch) {
		return nil
	}
	now, err := d.history.watcher.Fingerprint()
	d.nextWatch = start.Add(20 * time.Since(start))
	if err != nil {
		return InputError{err}
	}
	if edits := now.Changes(d.history.present.Simulator); len(edits) > 0 {
		return InputError{fmt.Errorf("%s: the simulator has changed while the study ran: %s\nNothing is lost. Run the study again to see how to go on", d.file.Path, strings.Join(edits, ", "))}
	}
	return nil
}

func (d *driver) allFailed(ctx context.Context) error {
	if err := d.save(); err != nil {
		return err
	}
	contents, err := d.store.Contents(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(contents.Records, func(r store.Record) bool { return r.Status == study.Failed })
	first := &contents.Records[max(i, 0)]
	message := fmt.Sprintf("every run has failed, so the study stopped after %d\nRun %d: %s", d.study.Counts().Failed, first.ID, first.Reason)
	if folder := d.state.folder(first); folder != "" {
		message += "\nIts folder: " + folder + d.file.Advice(folder)
	}
	return errors.New(message + "\nOnce that is mended, the same command begins anew.")
}

func jobKeys(records []*store.Record) []string {
	keys := make([]string, len(records))
	for i, record := range records {
		keys[i] = jobKey(record)
	}
	return keys
}
