//go:build unix

package runner

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestLocal(t *testing.T) {
	t.Parallel()
	together(t, map[string]func(*testing.T){
		"commands stop at the first that fails": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			check(t, r.Submit(t.Context(), []Job{{Key: "a", Commands: []string{"cd /; echo one", "echo two >&2; cat; exit 3", "echo three"}}}))
			r.expect("a", Ended, "command 2 of 3 ended with exit code 3")
			if f := folderOf(r.root, "a"); string(f.tail(StdoutFile)) != "one" || string(f.tail(StderrFile)) != "two" {
				t.Errorf("it printed %q and %q", f.tail(StdoutFile), f.tail(StderrFile))
			}
		},
		"quick jobs share a shell and nothing else": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			for pair, shared := 0, false; !shared; pair++ {
				first, second := fmt.Sprint("a", pair), fmt.Sprint("b", pair)
				check(t, r.Submit(t.Context(), []Job{{Key: first, Commands: []string{`B=2; cd /; echo "$$ $A"`}, Env: []string{"A=it's"}}}))
				r.expectOutput(first, " it's")
				check(t, r.Submit(t.Context(), []Job{{Key: second, Commands: []string{`echo "$$ [$A$B$*] ${PWD##*/}"`}}}))
				r.expectOutput(second, " [] "+second)
				pid, _, _ := strings.Cut(string(folderOf(r.root, first).tail(StdoutFile)), " ")
				if shared = strings.HasPrefix(string(folderOf(r.root, second).tail(StdoutFile)), pid+" "); pair == 100 {
					t.Fatal("each job got a new shell")
				}
			}
			// A later runner finds a job in a shared shell, and can end it.
			r.submit("long", stubborn)
			r.untilWritten("pids")
			r.restart()
			check(t, r.Cancel(t.Context(), []string{"long"}))
			r.expect("long", Lost, "")
			r.untilGone("pids")
		},
		"no line changes the shell of the next": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			leave := func(folder string) error { return os.WriteFile(folder+"/leave", []byte("cd /; exit 0"), 0o666) }
			check(t, r.Submit(t.Context(), []Job{{Key: "a", Prepare: leave, Commands: []string{". ./leave", "/bin/echo  two   words", "/bin/sh ./leave", "/bin/ls leave", "./absent"}}}))
			r.expect("a", Ended, "command 5 of 5 ended with exit code 127")
			if printed := string(folderOf(r.root, "a").tail(StdoutFile)); printed != "two words\nleave" {
				t.Errorf("it printed %q", printed)
			}
		},
		"a line that the shell cannot read fails its job": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			check(t, r.Submit(t.Context(), []Job{{Key: "a", Commands: []string{"if then"}}}))
			r.expect("a", Ended, "exit code")
		},
		"a crash names its signal": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			r.submit("a", "ulimit -c 0; kill -SEGV $$")
			r.expect("a", Ended, "segmentation fault")
		},
		"a timeout reaches a daemon in another session": func(t *testing.T) {
			if runtime.GOOS != "linux" {
				t.Skip("only Linux shows who holds a file")
			}
			r := newRig(t, localBackend, 700*time.Millisecond)
			r.submit("a", `(setsid sh -c 'echo $$ >pids; exec sleep 100' &); sleep 100`)
			r.expect("a", Ended, "timeout")
			r.untilGone("pids")
		},
		"a later runner keeps the timeout": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			r.submit("a", stubborn)
			r.untilWritten("pids")
			r.timeout = 100 * time.Millisecond
			r.restart()
			r.expect("a", Ended, "timeout")
			r.untilGone("pids")
		},
		"a job that goes down with its machine is lost": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			r.submit("a", gated)
			r.untilWritten("starts")
			owner := must(must(thisMachine())(t).ownerOf(folderOf(r.root, "a")))(t)
			r.restart()
			check(t, syscall.Kill(-owner.pid, syscall.SIGKILL))
			r.expect("a", Lost, "")
		},
		"a full disk is no failure of the run": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			// No file may grow, the exit file included.
			local := r.Runner.(*Local)
			local.shell = r.dir + "/sh"
			check(t, os.WriteFile(local.shell, []byte("#!/bin/sh\ntrap '' XFSZ; ulimit -f 0; exec /bin/sh \"$@\"\n"), 0o777))
			r.until("the script is closed", func() bool {
				os.RemoveAll(r.root)
				return !errors.Is(r.Submit(t.Context(), []Job{r.scripted("a", "echo 1")}), syscall.ETXTBSY)
			})
			<-r.Wake()
			if _, err := r.Poll(t.Context(), []string{"a"}); !strings.Contains(fmt.Sprint(err), "is the disk full") {
				t.Errorf("the error is %v", err)
			}
			r.expect("a", Lost, "")
		},
		"a truncated or damaged exit file is no result": func(t *testing.T) {
			r := newRig(t, localBackend, 0)
			folder := folderOf(r.root, "a")
			check(t, folder.create(Job{}))
			for _, text := range []string{"", "exit 0 1 1", "exit 0\n", "\x00\x00\x00\n"} {
				check(t, os.WriteFile(folder.path(exitFile), []byte(text), 0o666))
				r.expect("a", Lost, "")
			}
		},
	})
}
