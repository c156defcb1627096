//go:build unix && !linux

package runner

import (
	"fmt"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

func listProcesses() []process {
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
		p.session, _ = unix.Getsid(p.pid) // It may just have ended.
		processes = append(processes, p)
	}
	return processes
}
