//go:build unix && !linux

package runner

import (
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

// listProcesses marks those in the leader's session.
func listProcesses(leader int, _ string) []process {
	listing, _ := exec.Command("ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "stat=").Output()
	var processes []process
	for line := range strings.Lines(string(listing)) {
		var (
			p     process
			state string
		)
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &state); err != nil || state[0] == 'Z' {
			continue
		}
		session, err := unix.Getsid(p.pid)
		p.ofJob = err == nil && session == leader
		processes = append(processes, p)
	}
	return processes
}
