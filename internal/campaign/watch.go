package campaign

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/store"
)

// chore is work that is done now and then, in at most a twentieth of the time.
type chore struct{ due time.Time }

func (c *chore) do(work func() error) error {
	start := time.Now()
	if start.Before(c.due) {
		return nil
	}
	defer func() { c.due = start.Add(max(20*time.Since(start), time.Millisecond)) }()
	return work()
}

// lookout is what a driver knows of whether more jobs should start.
type lookout struct {
	watching, measuring chore
	// jobSize is the most of the disk that a job's folder was seen to take.
	jobSize runner.Size
}

// watch refuses to start jobs if the simulator has been edited, or if the disk could not keep their results.
func (d *driver) watch(ctx context.Context, starting int) error {
	return d.watching.do(func() error { return cmp.Or(d.checkSimulator(ctx), d.checkDisk(ctx, starting)) })
}

func (d *driver) checkSimulator(ctx context.Context) error {
	now, err := d.history.watcher.Fingerprint(ctx)
	if err != nil {
		return InputError{err}
	}
	if edits := now.Changes(d.history.present.Simulator); len(edits) > 0 {
		return InputError{fmt.Errorf("%s: the simulator has changed while the study ran: %s\nNothing is lost. Run the study again to see how to go on", d.file.Path, strings.Join(edits, ", "))}
	}
	return nil
}

func (d *driver) checkDisk(ctx context.Context, starting int) error {
	// The jobs under way have written some of their files.
	const forStore, forJobUnderWay = 256 << 10, 1 << 20
	need := forStore + d.jobSize*runner.Size(starting) + min(d.jobSize, forJobUnderWay)*runner.Size(len(d.active))
	if room := runner.Room(string(d.state)); room < 0 || room >= need {
		return nil
	}
	// A commit removes the spent folders.
	if err := d.commit(ctx); err != nil {
		return err
	}
	if room := runner.Room(string(d.state)); room < need {
		return fmt.Errorf("the disk is full: %s has room for %v, and the next runs need %v\n%s", d.state, room, need, makeRoom)
	}
	return nil
}

// measure learns from a finished job how much room the next ones need.
func (d *driver) measure(record *store.Record) {
	_ = d.measuring.do(func() error {
		size, _ := runner.Measure(d.state.folder(record))
		d.jobSize = max(d.jobSize, size)
		return nil
	})
}
