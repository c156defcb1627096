package campaign

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
)

const (
	// interrupted is why a job was lost, where its runner cannot say more.
	interrupted = "interrupted"
	// mostShelvedInARow is how many runs must use up their attempts, with none
	// finished between them, before the cause is taken to lie with no one run.
	mostShelvedInARow = 3
)

// retries is what a driver knows of failures that say nothing about a run's inputs.
type retries struct {
	// setbacks counts them for each run, by its ID.
	setbacks map[int]int
	// resting runs keep their slot while they wait for their next attempt. The earliest is first.
	resting []rest
	// shelved runs have used up their attempts. They stay pending, for the next driver.
	shelved       []store.Attempt
	shelvedInARow int
}

type rest struct {
	record *store.Record
	until  time.Time
}

var noRoom = sync.OnceValue(func() *simio.Pattern {
	pattern, _ := simio.NewPattern(`No space left on device|Disk quota exceeded`, runner.StderrFile)
	return pattern
})

// excuse reports whether a job's failure is not its run's, and then sees to another attempt.
func (d *driver) excuse(ctx context.Context, record *store.Record, report runner.Report, failure error) bool {
	folder, policy := d.state.folder(record), d.file.Retry
	if err := d.state.checkRoom(); err != nil {
		// The store may take no more either, and the next driver must not find this failure.
		_ = os.RemoveAll(folder)
		d.postpone(record, "the disk was full", fmt.Errorf("run %d could not finish: %w\n%s", record.ID, err, makeRoom))
		return true
	}
	reason, passing := failure.Error(), slices.Contains(policy.ExitCodes, report.ExitCode)
	// The search is not cut short, lest a passing failure be recorded as the run's.
	files := d.file.Simulator.Folder(context.WithoutCancel(ctx), folder)
	for _, pattern := range []*simio.Pattern{policy.Pattern, noRoom()} {
		if pattern == nil || passing {
			continue
		}
		if line, _ := files.Find(pattern); line != "" {
			reason, passing = "it printed "+line, true
		}
	}
	if passing = passing || policy.Any && d.setbacks[record.ID] < policy.Times && !isExcess(failure); passing {
		d.retry(record, reason, policy.Wait)
	}
	return passing
}

const makeRoom = "Nothing is lost. Make room, and the same command goes on"

// postpone records a job that came to nothing, and stops the study. The next driver gives its run another.
func (d *driver) postpone(record *store.Record, reason string, halt error) {
	d.abandon(record, reason)
	d.record(record)
	d.halt = cmp.Or(d.halt, halt)
}

// retry records a job that came to nothing, and gives its run another after a wait, if it has any left.
func (d *driver) retry(record *store.Record, reason string, wait time.Duration) {
	d.discard(record, studyfile.KeepNone)
	d.abandon(record, reason)
	d.record(record)
	d.unsavedIntent = true
	d.setbacks[record.ID]++
	switch setbacks := d.setbacks[record.ID]; {
	case d.halt != nil:
	case setbacks > d.file.Retry.Times:
		d.shelved = append(d.shelved, store.Attempt{Run: record.ID, Number: setbacks, Reason: reason})
		d.shelvedInARow++
		d.observer.Note(fmt.Sprintf("run %d has no attempts left, and stays pending: %s", record.ID, reason))
	default:
		d.resting = append(d.resting, rest{record, time.Now().Add(wait)})
		slices.SortStableFunc(d.resting, func(a, b rest) int { return a.until.Compare(b.until) })
		d.observer.Note(fmt.Sprintf("run %d gets attempt %d of %d in %v: %s", record.ID, setbacks+1, d.file.Retry.Times+1, wait, reason))
	}
}

// rouse puts the runs that have waited long enough at the head of the queue.
func (d *driver) rouse() {
	for len(d.resting) > 0 && !time.Now().Before(d.resting[0].until) {
		d.queue, d.resting = slices.Insert(d.queue, 0, d.resting[0].record), d.resting[1:]
	}
}

// unfinished is nil unless runs were shelved.
func (d *driver) unfinished() error {
	if len(d.shelved) == 0 {
		return nil
	}
	first := d.shelved[0]
	return fmt.Errorf("the study is not finished: run %d met a passing failure in each of %d attempts: %s\n"+
		"Runs left so: %d. They stay pending and spend no budget, and the same command tries them again.\n"+
		"If a run's inputs are at fault after all, 'sonde tell' can mark it as failed", first.Run, first.Number, first.Reason, len(d.shelved))
}
