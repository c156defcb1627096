package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// A screen is standard error. On a terminal its last line is redrawn, and gives way to whatever is written.
type screen struct {
	out io.Writer
	// width returns the terminal's, or 0 if there is none.
	width  func() int
	now    func() time.Time
	opened time.Time

	mutex sync.Mutex
	// drawn is the length of the last line. working says that it tells of a work, and spoken that anything was shown.
	drawn           int
	working, spoken bool
	// works are those under way, the innermost last. The timer shows them.
	works []*progress
	timer *time.Timer
}

func newScreen(out io.Writer) *screen {
	return &screen{out: out, now: time.Now, opened: time.Now(), width: func() int {
		file, ok := out.(*os.File)
		if !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
			return 0
		}
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			return width
		}
		return 80
	}}
}

func screenOf(cmd *cobra.Command) *screen {
	if s, ok := cmd.ErrOrStderr().(*screen); ok {
		return s
	}
	return newScreen(cmd.ErrOrStderr())
}

func (s *screen) Write(text []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.erase()
	s.spoken = true
	return s.out.Write(text)
}

// show puts a line in the place of the last on a terminal, and else adds it.
func (s *screen) show(line string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.draw(line)
}

// clear takes the last line off a terminal.
func (s *screen) clear() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.erase()
}

func (s *screen) draw(line string) {
	s.spoken, s.working = true, false
	width := s.width()
	if width == 0 {
		fmt.Fprintln(s.out, line)
		return
	}
	shown := []rune(fmt.Sprintf("%-*s", s.drawn, line))
	// The echo of Ctrl-C needs room too, or the line wraps and cannot be cleared.
	shown = shown[:min(len(shown), max(1, width-3))]
	fmt.Fprint(s.out, "\r", string(shown))
	s.drawn = len(shown)
}

func (s *screen) erase() {
	if s.drawn > 0 {
		// The echo of Ctrl-C may follow the line.
		fmt.Fprintf(s.out, "\r%*s\r", s.drawn+len("^C"), "")
		s.drawn, s.working = 0, false
	}
}
