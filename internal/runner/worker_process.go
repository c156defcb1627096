package runner

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

const (
	// workerPrefix and a number name a worker's folder.
	workerPrefix = "worker-"
	// maxLineBytes bounds a line that a worker prints.
	maxLineBytes = 64 << 20
	// leaveTime is how long a worker has to end once its input has.
	leaveTime = 3 * time.Second
	replyForm = `{"run": 1, "outputs": {"y": 2.5}}`
	// lastWords follow a worker's output, which a child that it left behind may keep open.
	lastWords = "sonde: the worker has ended"
	// workerScript has tee log the replies, since it goes on when the driver dies.
	workerScript = "{\n" + runSteps + "\nprintf '\\n" + lastWords + "\\n'\n} | (trap '' PIPE; exec tee " + StdoutFile + " 2>/dev/null)"
)

// worker is one long-lived process.
type worker struct {
	folder jobFolder
	pid    int
	// journal gets the key and the run of each job, before the job is sent.
	journal, input, output *os.File
	lines                  *bufio.Scanner
	exited                 chan struct{}
	// quickRuns counts the runs that took less than quickRun. Each slower one halves it.
	quickRuns int
	// sent counts the exchanges, and excess is set if the worker was ended for writing too much in one.
	sent   atomic.Int64
	excess atomic.Pointer[outcome]
}

func (w *Workers) spawn() (*worker, error) {
	folder, err := w.newFolder()
	if err != nil {
		return nil, err
	}
	p := &worker{folder: folder, exited: make(chan struct{})}
	if p.journal, err = os.Create(folder.path(journalFile)); err != nil {
		return nil, err
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	p.input, p.output, p.lines = input, output, replyLines(output)

	shell := w.command(workerScript, w.start)
	shell.Stdin, shell.Stdout = stdin, stdout
	// A reply that Python kept in its buffer would never come.
	owner, err := w.launch(folder, shell, append([]string{"PYTHONUNBUFFERED=1"}, w.start.Env...))
	if err != nil {
		p.closeFiles()
		return nil, err
	}
	p.pid = owner.pid
	written, sent := &gauge{Config: w.Config, folder: folder}, int64(1)
	recall := patrol(func() bool {
		if now := p.sent.Load(); now > sent {
			sent = now
			written.rebase()
		}
		end := written.read()
		if end != "" {
			p.excess.Store(&end)
			endTree(p.pid, folder.path(lockFile))
			written.trim(end.report())
		}
		return end == ""
	})
	go func() {
		_ = shell.Wait() // The exit file has the outcome.
		recall()
		close(p.exited)
	}()
	return p, nil
}

// newFolder makes the folder of the next worker.
func (w *Workers) newFolder() (jobFolder, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for {
		w.started++
		folder := folderOf(w.Root, workerPrefix+strconv.Itoa(w.started))
		if !folder.has(".") {
			w.own[folder] = true
			return folder, folder.create(w.start)
		}
	}
}

// exchange sends some jobs at once and returns their replies, which are too few if the worker ended first.
// late says that the limit or ctx ran out, which ends the worker. What it prints from then on does not count.
func (p *worker) exchange(ctx context.Context, tasks []task, limit time.Duration) (replies [][]byte, late bool, err error) {
	var keys, requests []byte
	for _, t := range tasks {
		keys, requests = fmt.Appendln(keys, t.Key, t.Run), append(requests, t.Request...)
	}
	if _, err := p.journal.Write(keys); err != nil {
		return nil, false, err
	}
	p.sent.Add(1)
	start := time.Now()
	limited, release := within(ctx, start, limit)
	defer release()
	late = guard(limited, func() {
		_, _ = p.input.Write(requests) // A worker that has ended gives no reply.
		for len(replies) < len(tasks) && p.lines.Scan() && limited.Err() == nil && string(p.lines.Bytes()) != lastWords {
			if isReply(p.lines.Bytes()) {
				replies = append(replies, bytes.Clone(p.lines.Bytes()))
			}
		}
	}, p.end)
	if p.quickRuns += len(tasks); time.Since(start) > quickRun*time.Duration(len(tasks)) {
		p.quickRuns = (p.quickRuns - len(tasks)) / 2
	}
	return replies, late, nil
}

// replyLines splits a worker's output, and passes over most lines that are neither a reply nor
// lastWords. A last line that lacks its end may have been cut short, and is dropped.
func replyLines(output io.Reader) *bufio.Scanner {
	lines, searched := bufio.NewScanner(output), 0
	lines.Buffer(make([]byte, 16<<10), maxLineBytes)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		chatter, _, _ := bytes.Cut(data, []byte("{"))
		chatter, _, _ = bytes.Cut(chatter, []byte(lastWords))
		skipped := bytes.LastIndexByte(chatter, '\n') + 1
		n, line, err := bufio.ScanLines(data[skipped:], false)
		return skipped + n, line, err
	})
	return lines
}

// isReply tells a reply from whatever else a simulator prints.
func isReply(line []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) }

// replyFault says why a reply is not that to a run, or is empty.
func replyFault(reply []byte, run int) string {
	if gjson.GetBytes(reply, "run").Float() == float64(run) {
		return ""
	}
	return fmt.Sprintf("the worker printed %.200q, which does not name run %d; a reply is one line such as %s", reply, run, replyForm)
}

// death says why a worker gave no reply. The worker has ended.
func (p *worker) death(ctx context.Context) (outcome, error) {
	if end := p.excess.Load(); end != nil {
		<-p.exited
		return *end, nil
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return excess(fmt.Sprintf("the worker printed a line longer than the limit of %d MB", maxLineBytes>>20)), nil
	}
	text, err := os.ReadFile(p.folder.path(exitFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	end := outcome(strings.TrimSpace(string(text)))
	switch report := end.report(); {
	case report.succeeded():
		return failed("the worker ended without a reply"), nil
	case report.State == Unknown:
		end = failed("the worker was killed")
	case !report.fromOutside():
		return end, nil
	}
	if !pause(ctx, shutdownWindow) {
		return interrupted, nil
	}
	return end, nil
}

// dismiss ends a worker's input, and the worker too if that is not enough.
func (p *worker) dismiss() {
	p.input.Close()
	select {
	case <-p.exited:
		p.closeFiles()
	case <-time.After(leaveTime):
		p.end()
	}
}

func (p *worker) end() {
	endTree(p.pid, p.folder.path(lockFile))
	p.closeFiles()
}

func (p *worker) closeFiles() {
	p.journal.Close()
	p.input.Close()
	p.output.Close()
}
