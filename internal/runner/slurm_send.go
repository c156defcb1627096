package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	// maxArray fits Slurm's default MaxArraySize.
	maxArray = 1000
	// slurmScript is what a job runs. Its first line names the job's task.
	slurmScript = ".sonde-slurm"
	// slurmLog gets what Slurm and the set-up lines print.
	slurmLog = "slurm.txt"
)

// links is a folder with a link from each unsettled task to its job's folder.
// Slurm opens a task's log through the link, so a task without one cannot start.
func (s *Slurm) links() jobFolder { return folderOf(s.Root, ".slurm") }

// sending reports whether an sbatch of a driver that was killed is still under way.
func (s *Slurm) sending() bool {
	alive, _ := s.links().alive() // An unreadable lock fails the next batch.
	return alive
}

// task returns fs.ErrNotExist for a job that was never given to sbatch.
func (f jobFolder) task() (string, error) {
	text, err := os.ReadFile(f.path(slurmScript))
	line, _, _ := strings.Cut(string(text), "\n")
	return cmp.Or(strings.TrimPrefix(line, "# "), "unnamed"), err
}

// send gives Slurm the unsent jobs for which there is room.
func (s *Slurm) send(ctx context.Context) error {
	for room := s.MaxJobs - len(s.queued()); room > 0 && len(s.unsent) > 0 && !s.stalled; {
		if s.stalled = s.sending(); s.stalled {
			break
		}
		batch := s.unsent[:min(room, len(s.unsent), s.batchSize, s.arraySize)]
		name := "sonde-" + strings.ToLower(rand.Text()[:12])
		if err := s.stage(ctx, name, batch); err != nil {
			return errors.Join(err, s.withdraw(batch, true))
		}
		err := s.sbatch(ctx, name, len(batch))
		says := func(pattern string) bool { return err != nil && regexp.MustCompile(pattern).MatchString(err.Error()) }
		switch {
		case err == nil || ctx.Err() != nil:
			s.batchSize = min(2*s.batchSize, maxArray)
			for _, job := range batch {
				job.accepted = err == nil
			}
		case says(`(Max|Grp)Submit|Resource temporarily unavailable`):
			s.noteOnce("limit", fmt.Sprintf("%v; the other jobs wait for room, and max_jobs in [slurm] avoids this", err))
			s.batchSize, s.stalled = max(1, len(batch)/2), len(batch) == 1
			if err := s.withdraw(batch, false); err != nil {
				return err
			}
			continue
		case says(`Invalid job array`) && len(batch) > 1:
			s.arraySize = len(batch) / 2
			if err := s.withdraw(batch, false); err != nil {
				return err
			}
			continue
		case says(`(?i)unable to contact|timed out|zero bytes|connection (refused|reset|failure)|communication|unexpected message|transport endpoint|standby mode|signal: `):
			// Slurm may have taken the batch all the same. The next cycles will tell.
			s.setAway(err)
		case errors.Is(err, exec.ErrNotFound):
			return errors.Join(err, s.withdraw(batch, true))
		default:
			return errors.Join(SettingError{fmt.Errorf("%w\nNothing is lost: mend [slurm] and run the study again", err)}, s.withdraw(batch, true))
		}
		s.unsent, room = s.unsent[len(batch):], room-len(batch)
	}
	return ctx.Err()
}

// stage makes the folders of a batch, and puts them on the disk, so that they outlive this machine.
func (s *Slurm) stage(ctx context.Context, name string, batch []*slurmJob) error {
	if strings.Contains(s.Root, `\`) {
		return SettingError{fmt.Errorf("a job of Slurm's cannot write to %s, whose path has a backslash; choose another --dir", s.Root)}
	}
	if err := os.MkdirAll(string(s.links()), 0o777); err != nil {
		return err
	}
	for i, job := range batch {
		if err := ctx.Err(); err != nil {
			return err
		}
		if !job.prepared {
			if err := job.folder.create(job.Job); err != nil {
				return err
			}
			job.prepared = true
		}
		job.task, job.sent = fmt.Sprintf("%s.%d", name, i), time.Now()
		if err := os.Symlink(filepath.Join("..", job.Key), s.links().path(job.task)); err != nil {
			return err
		}
		if err := os.WriteFile(job.folder.path(slurmScript), []byte(s.jobScript(job)), 0o666); err != nil {
			return err
		}
	}
	var syncing errgroup.Group
	syncing.SetLimit(16)
	for _, job := range batch {
		syncing.Go(job.folder.sync)
	}
	return syncing.Wait()
}

func (f jobFolder) sync() error {
	return filepath.WalkDir(string(f), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		return cmp.Or(file.Sync(), file.Close())
	})
}

// withdraw undoes stage for a batch that Slurm has not taken. With wholly, the folders go too.
func (s *Slurm) withdraw(batch []*slurmJob, wholly bool) (err error) {
	for _, job := range batch {
		if job.task != "" {
			err = errors.Join(err, os.RemoveAll(job.folder.path(slurmScript)), os.RemoveAll(s.links().path(job.task)))
		}
		if job.task = ""; wholly && job.prepared {
			job.prepared, err = false, errors.Join(err, os.RemoveAll(string(job.folder)))
		}
	}
	return err
}

func (s *Slurm) sbatch(ctx context.Context, name string, size int) error {
	lock, err := createLocked(s.links().path(lockFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	links := s.links().path(name) + "."
	args := append([]string{"--job-name=" + name, "--chdir=" + s.Root}, s.arguments...)
	inPattern, inShell := "0", "0"
	if size > 1 {
		inPattern, inShell = "%a", "$SLURM_ARRAY_TASK_ID"
		args = append(args, fmt.Sprintf("--array=0-%d", size-1))
	}
	log := strings.ReplaceAll(links, "%", "%%") + inPattern + "/" + slurmLog
	args = append(args, "--output="+log, "--error="+log, "--open-mode=append")

	script := "#!/usr/bin/env bash\n"
	for _, option := range s.Options {
		script += "#SBATCH " + option + "\n"
	}
	script += "cd -P " + Quote(links) + inShell + " && . ./" + slurmScript + "\n"
	cmd := s.command(ctx, "sbatch", args...)
	cmd.Stdin, cmd.ExtraFiles = strings.NewReader(script), []*os.File{lock}
	_, err = output(cmd)
	return err
}

// jobScript is the bash script of one job.
func (s *Slurm) jobScript(job *slurmJob) string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line("# %s", job.task)
	line(`sonde_folder=$PWD`)
	line(`sonde_end() { cd "$sonde_folder" && { [ -s %s ] || echo "$1" >>%[1]s; }; }`, exitFile)
	line(`[ -s %s ] && exit`, exitFile)
	line(`[ "${SLURM_RESTART_COUNT:-0}" = 0 ] || { sonde_end %s; exit 1; }`, Quote(string(requeued)))
	for _, pair := range job.Env {
		line("export %s", Quote(pair))
	}
	for i, setup := range s.Setup {
		failure := lost(fmt.Sprintf("set-up line %d of [slurm] failed; see %s", i+1, job.folder.path(slurmLog)))
		line("eval %s || { sonde_end %s; exit 1; }", Quote(setup), Quote(string(failure)))
	}
	line(`set +e; cd "$sonde_folder" || exit`)

	// Slurm sends SIGCONT before SIGTERM. The pause lets SIGTERM end this shell
	// before it records a simulator that met the signal by exiting with 0.
	steps := "/bin/sh -c " + Quote("trap 'sleep 2' CONT\n"+runSteps+"\nexit $sonde_status") + " sh"
	for _, command := range job.Commands {
		steps += " " + Quote(command)
	}
	steps += " </dev/null >" + StdoutFile + " 2>" + StderrFile
	line("%s", s.patrolScript())
	if s.Timeout == 0 {
		line("sonde_patrol $$ &")
		line("%s; sonde_status=$?", steps)
	} else {
		// timeout leads a process group of its own.
		line("timeout %f %s & sonde_group=$!", s.Timeout.Seconds(), steps)
		line("sonde_patrol $sonde_group &")
		line("wait $sonde_group; sonde_status=$?")
		line("[ $sonde_status = 124 ] && { sonde_end %s; sleep 1; kill -KILL -- -$sonde_group 2>/dev/null; }", Quote(string(timedOut(s.Timeout))))
	}
	line("kill $! 2>/dev/null; exit $sonde_status")
	return b.String()
}

// Quote makes any text one word of a shell line.
func Quote(text string) string {
	if text != "" && strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./-") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
