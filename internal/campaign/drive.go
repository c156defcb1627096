package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/study"
)

const (
	// commitInterval is the longest that a result waits for others to share its commit.
	commitInterval = 100 * time.Millisecond
	// mostAhead bounds the independent draws that are asked for ahead of need, and mostValuesAhead their numbers.
	mostAhead, mostValuesAhead = 1 << 15, 1 << 21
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
	// firstFailed is the failed run with the lowest ID. excess tells of the first that wrote too much.
	firstFailed store.Record
	excess      error

	// queue holds the pending runs that wait for a slot, and active those that have a job.
	queue, active []*store.Record
	retries
	// unsavedIntent says that unsaved has a run of the queue.
	unsavedIntent bool
	// sated says that the goal has wanted no run since the last result, and closed that it is not asked at all.
	sated, closed bool
	// halt is why no more runs may start. Those under way are still collected.
	halt error
	// ahead is how many independent draws were last asked for, at the time asked.
	ahead int
	asked time.Time
	lookout
	interim interim
}

func (d *driver) drive(ctx context.Context) error {
	err := d.loop(ctx)
	if ctx.Err() != nil && len(d.active) > 0 {
		err = errors.Join(err, d.leave(ctx))
	}
	if err = cmp.Or(err, d.halt, d.unfinished()); err == nil && d.own.Done == 0 && d.excess != nil {
		err = d.excess
	} else if err == nil && d.own.Done == 0 && d.own.Failed > 0 && !d.file.ByHand() {
		d.set(allFailedSetting, "yes")
		err = d.allFailed()
	}
	if err == nil {
		// The last results share the answer's commit.
		return nil
	}
	return cmp.Or(d.commit(ctx), err)
}

// leave stops the jobs of an interrupted study, unless they are of a kind that goes on without it.
func (d *driver) leave(ctx context.Context) error {
	if detached, ok := d.runner.(runner.Detached); ok {
		arguments := runner.Quote(d.file.Path)
		if filepath.Clean(string(d.state)) != filepath.Clean(string(stateOf(d.file, ""))) {
			arguments += " --dir " + runner.Quote(string(d.state))
		}
		d.observer.Note(fmt.Sprintf("the jobs of %d runs are left to %s\n  to resume:      sonde run %s\n  to cancel them: sonde cancel %[3]s", len(d.active), detached.Keeper(), arguments))
		return nil
	}
	defer d.observer.Busy("ending the jobs")()
	d.halt, ctx = ctx.Err(), context.WithoutCancel(ctx)
	err := d.runner.Cancel(ctx, jobKeys(d.active))
	// A result that takes longer to read waits in its folder for the next driver.
	ctx, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	return errors.Join(err, d.collect(ctx))
}

func (d *driver) loop(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		for _, step := range []func(context.Context) error{context.Context.Err, d.collect, d.fill, d.saveIfDue, d.publish} {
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
	return d.halt != nil || d.own.Hopeless() || d.own.Done == 0 && d.excess != nil || d.shelvedInARow >= mostShelvedInARow
}

// commit saves even after Ctrl-C: finished runs are worth the wait.
func (d *driver) commit(ctx context.Context) error {
	d.unsavedIntent = false
	return d.save(context.WithoutCancel(ctx))
}

func (d *driver) saveIfDue(ctx context.Context) error {
	if time.Since(d.saved) < commitInterval {
		return nil
	}
	return d.startSaving(context.WithoutCancel(ctx))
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
	if d.own.Failed++; d.own.Failed == 1 || record.ID < d.firstFailed.ID {
		d.firstFailed = *record
	}
	if d.excess == nil && isExcess(failure) {
		d.excess = InputError{fmt.Errorf("run %d failed: %w\nNo run has worked yet, so the study has stopped. The same command goes on with the next run", record.ID, failure)}
	}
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
	defer d.observer.Busy("collecting results")()
	reports, err := d.runner.Poll(ctx, jobKeys(d.active))
	if err != nil {
		return err
	}
	var running []*store.Record
	for i, record := range d.active {
		switch report := reports[i]; {
		case report.State == runner.Running:
			running = append(running, record)
		case report.State == runner.Ended:
			switch outputs, failure := results(ctx, d.file, d.state.folder(record), record.Inputs, report); {
			case ctx.Err() != nil && errors.Is(failure, ctx.Err()):
				running = append(running, record)
			case failure == nil || !d.excuse(ctx, record, report, failure):
				d.measure(record)
				err = errors.Join(err, d.finish(record, outputs, failure))
			}
		case report.Excess:
			d.postpone(record, report.Failure, InputError{fmt.Errorf("run %d could not finish: %s; see %s\n%s", record.ID, report.Failure, d.state.folder(record), makeRoom)})
		case report.Failure != "":
			d.retry(record, report.Failure, 0)
		default:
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
	if d.halt = cmp.Or(d.halt, d.watch(ctx, min(free, len(d.queue)))); d.halt != nil {
		return nil
	}
	if d.unsavedIntent {
		if err := d.commit(ctx); err != nil {
			return err
		}
	}
	starting := d.queue[:min(free+d.room(), len(d.queue))]
	d.queue, d.active = d.queue[len(starting):], append(d.active, starting...)
	jobs := make([]runner.Job, len(starting))
	for i, record := range starting {
		jobs[i] = d.file.Simulator.Job(ctx, jobKey(record), studyfile.Placeholders(record.Inputs, record.ID, record.Seed))
	}
	if len(jobs) > free {
		d.runner.(runner.Batcher).Queue(jobs[free:])
	}
	defer d.observer.Busy("starting runs")()
	return d.runner.Submit(ctx, jobs[:min(free, len(jobs))])
}

// room is how many runs the runner takes ahead of their slots.
func (d *driver) room() int {
	if batcher, ok := d.runner.(runner.Batcher); ok {
		return batcher.Room()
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
			d.ahead = min(4*max(d.ahead, n, 16), mostAhead, mostValuesAhead/d.file.Width())
		} else if time.Since(d.asked) > 10*commitInterval {
			d.ahead /= 2
		}
		n = max(n, d.ahead, 4*d.room())
	}
	d.asked = time.Now()
	// Choosing may take long, and results should not wait for it.
	if err := d.saveIfDue(ctx); err != nil {
		return err
	}
	defer d.observer.Busy("choosing runs")()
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
		if outputs, failure := d.file.Foregone(record.Inputs); outputs != nil || failure != nil {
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

func (d *driver) allFailed() error {
	first := &d.firstFailed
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
