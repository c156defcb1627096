package main

import (
	"errors"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"sonde": main})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"bomb": bomb, "exits": exits, "refused": refused},
	})
}

// exits CODE PROGRAM ARGS... runs the program and requires that exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// refused PATTERN PROGRAM ARGS... requires exit code 2 and a short message that matches, within
// 2 GB of address space and 2 s of processor time, which unlike the clock does not depend on the load.
func refused(ts *testscript.TestScript, _ bool, args []string) {
	// Where the build links to glibc, each thread would reserve 64 MB for an arena that it hardly uses.
	capped := `export MALLOC_ARENA_MAX=1; [ "$(uname)" != Linux ] || ulimit -v 2097152; ulimit -t 2; exec "$@"`
	exits(ts, false, append([]string{"2", "sh", "-c", capped, "sh"}, args[1:]...))
	if message := ts.ReadFile("stderr"); len(message) > 500 || !regexp.MustCompile(args[0]).MatchString(message) {
		ts.Fatalf("want a short message that matches %q", args[0])
	}
}
