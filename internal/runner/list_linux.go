package runner

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

// listProcesses marks those in the leader's session and those that hold the job's lock.
func listProcesses(leader int, lock string) []process {
	locked, _ := os.Stat(lock)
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
		// The driver's other children hold its descriptors for an instant as they start.
		holdsLock := parent != os.Getpid() && isLock("/proc/"+entry.Name()+"/fd/9", locked)
		processes = append(processes, process{pid, parent, session == leader || holdsLock})
	}
	return processes
}

// isLock reports whether a descriptor is the lock file, under any of its names.
// It looks at no other file, whose server might not answer.
func isLock(descriptor string, lock os.FileInfo) bool {
	if name, _ := os.Readlink(descriptor); !strings.Contains(name, lockFile) {
		return false
	}
	held, err := os.Stat(descriptor)
	return err == nil && os.SameFile(held, lock)
}
