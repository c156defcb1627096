package runner

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func listProcesses() []process {
	entries, _ := os.ReadDir("/proc")
	var processes []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil || pid == os.Getpid() {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		p, state, group := process{pid: pid}, "", 0
		afterName := stat[bytes.LastIndexByte(stat, ')')+1:]
		if _, err := fmt.Sscan(string(afterName), &state, &p.parent, &group, &p.session); err != nil || state == "Z" {
			continue
		}
		// The driver's other children hold its descriptors for an instant as they start.
		// No other file than a lock is looked at, since its server might not answer.
		descriptor := "/proc/" + entry.Name() + "/fd/9"
		if name, _ := os.Readlink(descriptor); p.parent != os.Getpid() && strings.Contains(name, lockFile) {
			p.lock, _ = os.Stat(descriptor)
		}
		processes = append(processes, p)
	}
	return processes
}
