//go:build unix

package runner

import (
	"errors"
	"os"
	"sync"
	"syscall"
	"time"
)

const (
	shellName = "/bin/sh"
	ownPID    = "echo $$"
	// shellYouth is how long a shell takes new jobs.
	shellYouth = 500 * time.Millisecond
	// grace is how long a job's processes have to tidy up, such as to return a licence.
	grace = time.Second
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Room returns what the disk of a folder can still take, or −1 if it does not say.
func Room(folder string) Size {
	var disk syscall.Statfs_t
	if syscall.Statfs(folder, &disk) != nil || disk.Blocks == 0 {
		return -1
	}
	return Size(min(float64(disk.Bavail)*float64(disk.Bsize), 1<<60))
}

// occupied is what a file takes of a disk. Its holes take nothing, and nor does a further link to it.
func occupied(info os.FileInfo) Size {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && (stat.Nlink == 1 || info.IsDir()) {
		return Size(stat.Blocks) * 512
	}
	return 0
}

// createLocked uses flock, whose lock passes to child processes with the descriptor.
func createLocked(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, &os.PathError{Op: "lock", Path: path, Err: err}
	}
	return file, nil
}

func isLocked(path string) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return true, nil
	}
	return false, err
}

// process is a live process. lock is the lock file of a job that it holds, if any is known.
type process struct {
	pid, parent, session int
	lock                 os.FileInfo
}

// listing is the latest list of processes, and when it was begun.
var listing struct {
	sync.Mutex
	processes []process
	begun     time.Time
}

// liveProcesses returns a list that was begun after the call. Jobs that end together share one.
func liveProcesses() []process {
	asked := time.Now()
	listing.Lock()
	defer listing.Unlock()
	if !listing.begun.After(asked) {
		listing.begun = time.Now()
		listing.processes = listProcesses()
	}
	return listing.processes
}

// endTree ends every process of the job that leader began, with SIGTERM and then SIGKILL.
// Those are the ones in its session, those that hold its lock, and their descendants.
func endTree(leader int, lock string) {
	tree := map[int]bool{}
	locked, _ := os.Stat(lock)
	// signal reports whether any process was left. The tree remembers those that have since been orphaned.
	signal := func(signals ...syscall.Signal) bool {
		processes, alive := liveProcesses(), map[int]bool{}
		for grown := true; grown; {
			grown = false
			for _, p := range processes {
				if !alive[p.pid] && (p.session == leader || tree[p.pid] || alive[p.parent] || p.lock != nil && os.SameFile(p.lock, locked)) {
					alive[p.pid], grown = true, true
				}
			}
		}
		tree = alive
		// The wrapper goes first, lest it record the signal as the job's own outcome.
		if tree[leader] {
			_ = syscall.Kill(leader, syscall.SIGKILL)
		}
		for _, sig := range signals {
			for pid := range tree {
				_ = syscall.Kill(pid, sig) // It may just have ended.
			}
		}
		return len(tree) > 0
	}
	const pause = 20 * time.Millisecond
	// All get SIGTERM while stopped, lest one see its child die and go on to give a result.
	left := signal(syscall.SIGSTOP, syscall.SIGTERM, syscall.SIGCONT)
	for _, sig := range []syscall.Signal{0, syscall.SIGKILL} {
		for deadline := time.Now().Add(grace); left && time.Now().Before(deadline); left = signal(sig) {
			time.Sleep(pause)
		}
	}
	// This reaches most of the job even where processes cannot be listed.
	_ = syscall.Kill(-leader, syscall.SIGKILL)
}
