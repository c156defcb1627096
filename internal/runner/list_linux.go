package runner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// listProcesses marks those in the leader's session and those that hold the job's lock.
func listProcesses(leader int, lock string) []process {
	lock, _ = filepath.Abs(lock)
	lock, _ = filepath.EvalSymlinks(lock)
	entries, _ := os.ReadDir("/proc")
	var processes []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		var (
			state                  string
			parent, group, session int
		)
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		if _, err := fmt.Sscan(string(afterName), &state, &parent, &group, &session); err != nil || state == "Z" {
			continue
		}
		held, err := os.Readlink("/proc/" + entry.Name() + "/fd/9")
		// The driver's other children hold its descriptors for an instant as they start.
		holdsLock := err == nil && held == lock && parent != os.Getpid()
		processes = append(processes, process{pid, parent, session == leader || holdsLock})
	}
	return processes
}
