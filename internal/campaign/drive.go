package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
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
	// mostAhead bounds the independent draws that are asked for ahead of need.
	mostAhead = 1 << 15
	// allFailedSetting is set once a driver has stopped because every run failed.
	allFailedSetting = "all failed"
)

// driver runs a study's jobs. A run is stored before its job is submitted, and
// a job's folder keeps its result until that is stored.
type driver struct {
	*writer
	parallel int
	runner   runner.Runner
	study    *study.Study
	// own counts the done and failed runs that were not imported.
	own study.Counts

	// queue holds the pending runs that wait for a slot, and active those that have a job.
	queue, active []*store.Record
	retries
	// unsavedIntent says that unsaved has a run of the queue.
	unsavedIntent bool
	// spent are the folders to remove once their results are stored.
	spent []string
	// sated says that the goal has wanted no run since the last result, and closed that it is not asked at all.
	sated, closed bool
	// halt is why no more runs may start. Those under way are still collected.
	halt error
	// ahead is how many independent draws were last asked for, at the time asked.
	ahead int
	asked time.Time
	// nextWatch is when the simulator's files are next looked at.
	nextWatch time.Time
}

func (d *driver) drive(ctx context.Context) error {
	err := d.loop(ctx)
	if ctx.Err() != nil && len(d.active) > 0 {
		err = errors.Join(err, d.leave(ctx))
	}
	if err = cmp.Or(err, d.halt, d.unfinished()); err == nil && d.own.Done == 0 && d.own.Failed > 0 && !d.file.ByHand() {
		d.unsaved.Settings = map[string]string{allFailedSetting: "yes"}
		err = d.allFailed(ctx)
	}
	return cmp.Or(d.save(), err)
}

// leave stops the jobs of an interrupted study, unless they are of a kind that goes on without it.
func (d *driver) leave(ctx context.Context) error {
	if remote, ok := d.runner.(interface{ Farewell(running int) string }); ok {
		d.observer.Note(remote.Farewell(len(d.active)))
		return nil
	}
	d.halt, ctx = ctx.Err(), context.WithoutCancel(ctx)
	return errors.Join(d.runner.Cancel(ctx, jobKeys(d.active)), d.collect(ctx))
}

func (d *driver) loop(ctx context.Context) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		for _, step := range []func(context.Context) error{context.Context.Err, d.collect, d.fill, d.saveIfDue} {
			if err := step(ctx); err != nil {
				return err
			}
		}
		d.observer.Progress(ctx, d.study)
		if len(d.active) == 0 && d.stopping() || d.busy()+len(d.queue) == 0 && d.sated {
			return nil
		}
		if d.busy() < d.parallel && (!d.sated || len(d.queue) > 0) && !d.stopping() {
			continue
		}
		patience := time.Second
		if !d.unsaved.Empty() {
			patience = commitInterval - time.Since(d.saved)
		}
		if len(d.resting) > 0 && !d.stopping() {
			patience = min(patience, time.Until(d.resting[0].until))
		}
		timer.Reset(patience)
		select {
		case <-d.runner.Wake():
		case <-timer.C:
		case <-ctx.Done():
		}
	}
}

// busy is the number of slots that are taken.
func (d *driver) busy() int { return len(d.active) + len(d.resting) }

// stopping may turn false again: a slow run can succeed after many quick ones have failed.
func (d *driver) stopping() bool {
	return d.halt != nil || d.own.Hopeless() || d.shelvedInARow >= mostShelvedInARow
}

func (d *driver) save() error {
	if err := d.writer.save(); err != nil {
		return err
	}
	for _, folder := range d.spent {
		_ = os.RemoveAll(folder) // One that stays does no harm.
	}
	d.unsavedIntent, d.spent = false, nil
	return nil
}

func (d *driver) saveIfDue(context.Context) error {
	if time.Since(d.saved) < commitInterval {
		return nil
	}
	return d.save()
}

func (d *driver) enqueue(record *store.Record) {
	d.record(record)
	d.queue, d.unsavedIntent = append(d.queue, record), true
}

// finish records a run's outputs, or its failure.
func (d *driver) finish(record *store.Record, outputs []float64, failure error) error {
	settle(record, outputs, failure)
	d.record(record)
	d.sated, d.shelvedInARow = false, 0
	if failure == nil {
		d.own.Done++
		d.discard(record, studyfile.KeepFailed, studyfile.KeepNone)
		return d.study.Tell(record.ID, outputs)
	}
	d.own.Failed++
	folder := d.state.keptFolder(record)
	// Until a run has worked, the failed ones are all that the user has to go by.
	if d.own.Done > 0 && d.discard(record, studyfile.KeepNone) {
		folder = ""
	}
	d.observer.Failed(record.ID, record.Reason, folder)
	return d.study.Fail(record.ID, record.Reason)
}

// discard has a run's folder removed at the next save, if the study has one of the policies.
func (d *driver) discard(record *store.Record, policies ...studyfile.Keep) bool {
	if record.Attempt == 0 || !slices.Contains(policies, d.file.Keep) {
		return false
	}
	d.spent = append(d.spent, d.state.folder(record))
	return true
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
		switch report := reports[i]; report.State {
		case runner.Running:
			running = append(running, record)
		case runner.Ended:
			outputs, failure := results(d.file, d.state.folder(record), record.Inputs, report)
			if failure == nil || !d.excuse(record, report, failure) {
				err = errors.Join(err, d.finish(record, outputs, failure))
			}
		case runner.Lost, runner.Unknown:
			if report.Failure != "" {
				d.retry(record, report.Failure, 0)
				break
			}
			d.discard(record, studyfile.KeepNone)
			d.abandon(record, interrupted)
			d.enqueue(record)
		}
	}
	d.active = running
	return err
}

// fill gives each free slot a run.
func (d *driver) fill(ctx context.Context) error {
	if d.stopping() {
		return nil
	}
	d.rouse()
	free := d.parallel - d.busy()
	if free <= 0 {
		return nil
	}
	if len(d.queue) < free && !d.sated {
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
	starting := d.queue[:min(free+d.room(), len(d.queue))]
	d.queue, d.active = d.queue[len(starting):], append(d.active, starting...)
	jobs := make([]runner.Job, len(starting))
	for i, record := range starting {
		jobs[i] = d.file.Simulator.Job(jobKey(record), studyfile.Placeholders(record.Inputs, record.ID, record.Seed))
	}
	if len(jobs) > free {
		d.runner.(*runner.Workers).Queue(jobs[free:])
	}
	return d.runner.Submit(ctx, jobs[:min(free, len(jobs))])
}

// room is how many runs very quick workers take ahead of their slots, so as not to wait for the driver after each.
func (d *driver) room() int {
	if workers, ok := d.runner.(*runner.Workers); ok {
		return workers.Room()
	}
	return 0
}

// ask has the goal choose n runs. Independent draws owe nothing to earlier
// results, so of those it takes enough to last between commits.
func (d *driver) ask(ctx context.Context, n int) error {
	if d.sated = d.closed; d.closed {
		return nil
	}
	if runs := d.study.Runs(); len(runs) > 0 && runs[len(runs)-1].Origin == study.Sampled {
		if time.Since(d.asked) < commitInterval {
			d.ahead = min(4*max(d.ahead, n), mostAhead)
		} else if time.Since(d.asked) > 10*commitInterval {
			d.ahead /= 2
		}
		n, d.asked = max(n, d.ahead, 4*d.room()), time.Now()
	}
	// Choosing may take long, and results should not wait for it.
	if err := d.saveIfDue(ctx); err != nil {
		return err
	}
	runs, err := d.study.Ask(ctx, n)
	if err != nil {
		return err
	}
	d.sated = len(runs) == 0
	for _, run := range runs {
		record, err := d.newRecord(run)
		if err != nil {
			d.halt = err
			return nil
		}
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
	i := slices.IndexFunc(contents.Records, func(r store.Record) bool { return r.Status == study.Failed && !isImported(r) })
	first := &contents.Records[max(i, 0)]
	message := fmt.Sprintf("every run has failed, so the study stopped after %d\nRun %d: %s", d.own.Failed, first.ID, first.Reason)
	if folder := d.state.keptFolder(first); folder != "" {
		message += "\nIts folder: " + folder + d.file.Advice(folder)
	}
	return errors.New(message + "\nOnce that is mended, the same command tries again.")
}

func jobKeys(records []*store.Record) []string {
	keys := make([]string, len(records))
	for i, record := range records {
		keys[i] = jobKey(record)
	}
	return keys
}
