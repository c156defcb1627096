// Package campaign joins a study file, its store and a runner. It drives the
// study to its end, resumes it, and opens it for reading.
package campaign

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"example.com/sonde/internal/store"
	"example.com/sonde/internal/studyfile"
)

// InputError is an error that the user mends in the study's files or flags.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

// stateDir is the folder that holds a study's store and its runs' folders.
type stateDir string

const (
	driverLock = "driver.lock"
	// handLock makes ask and tell wait for each other.
	handLock   = "hand.lock"
	runsFolder = "runs"
)

// stateOf returns dir or, if that is empty, the folder NAME.sonde beside NAME.toml.
func stateOf(file *studyfile.Study, dir string) stateDir {
	if dir == "" {
		dir = strings.TrimSuffix(file.Path, filepath.Ext(file.Path)) + studyfile.StateSuffix
	}
	return stateDir(dir)
}

func (d stateDir) path(names ...string) string {
	return filepath.Join(append([]string{string(d)}, names...)...)
}

func (d stateDir) has(names ...string) bool {
	_, err := os.Lstat(d.path(names...))
	return err == nil
}

// jobKey names a run's latest job and its folder: 000017, then 000017.2 and so on.
func jobKey(record *store.Record) string {
	if record.Attempt > 1 {
		return fmt.Sprintf("%06d.%d", record.ID, record.Attempt)
	}
	return fmt.Sprintf("%06d", record.ID)
}

// folder is empty for a run that has none.
func (d stateDir) folder(record *store.Record) string {
	if record.Attempt == 0 {
		return ""
	}
	return d.path(runsFolder, jobKey(record))
}

// keptFolder is folder, or empty if that is not there.
func (d stateDir) keptFolder(record *store.Record) string {
	if record.Attempt == 0 || !d.has(runsFolder, jobKey(record)) {
		return ""
	}
	return d.folder(record)
}

// checkRoom returns an error if the disk takes no more.
func (d stateDir) checkRoom() error {
	probe := d.path("room")
	defer os.Remove(probe)
	return os.WriteFile(probe, make([]byte, 64<<10), 0o666)
}

// lock waits for a lock that the system frees when this process ends, however it ends.
func (d stateDir) lock(ctx context.Context, name string) (*flock.Flock, error) {
	if err := os.MkdirAll(string(d), 0o777); err != nil {
		return nil, err
	}
	lock := flock.New(d.path(name), flock.SetPermissions(0o666))
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	return lock, err
}

// seize is lock for one that a command holds for long.
func (d stateDir) seize(ctx context.Context, name, command string) (*flock.Flock, error) {
	// A reader holds the lock for an instant, to see whether a driver does.
	patience, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	lock, err := d.lock(patience, name)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("another 'sonde %s' is already running this study and has locked %s", command, d)
	}
	return lock, err
}

func (d stateDir) driven() bool {
	lock := flock.New(d.path(driverLock), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// archive moves the store and the runs' folders to earlier/N, which it returns.
func (d stateDir) archive() (string, error) {
	n := 1
	for d.has("earlier", strconv.Itoa(n), studyfile.StoreName) {
		n++
	}
	archive := d.path("earlier", strconv.Itoa(n))
	if err := os.MkdirAll(archive, 0o777); err != nil {
		return "", err
	}
	// The store goes last, so that a new one never finds old folders, even after a crash.
	for _, name := range []string{runsFolder, studyfile.StoreName} {
		if err := os.Rename(d.path(name), filepath.Join(archive, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return archive, nil
}

// needStore refuses a study that has not begun.
func (d stateDir) needStore(file *studyfile.Study) error {
	if d.has(studyfile.StoreName) {
		return nil
	}
	return InputError{fmt.Errorf("%s has no runs in %s yet; 'sonde run' and 'sonde ask' make them", file.Path, d)}
}
