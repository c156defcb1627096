package studyfile

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// hashLimit is the size above which a file is known by its size and date, not its contents.
const hashLimit = 64 << 20

// Fingerprint describes each part of a simulator, under the name that a message gives it.
type Fingerprint map[string]string

// optional starts the name of a part that counts as changed only if both fingerprints have it.
const optional = "?"

// Changes lists the parts in which two fingerprints differ.
func (f Fingerprint) Changes(other Fingerprint) []string {
	var parts []string
	for _, side := range []Fingerprint{f, other} {
		for part := range side {
			name, lenient := strings.CutPrefix(part, optional)
			if f[part] != other[part] && (!lenient || f[part] != "" && other[part] != "") {
				parts = append(parts, name)
			}
		}
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// Watcher takes fingerprints of a simulator. It reads a file again only when its size or date changes.
type Watcher struct {
	definitions map[string]string
	files       map[string]*watchedFile
}

type watchedFile struct {
	path, digest string
	size         int64
	modified     time.Time
}

// Watch returns a watcher of the command, the patterns, the templates, the
// files, the links, the scripts that the command names, and their modules.
func (s *Study) Watch() (*Watcher, error) {
	w := &Watcher{files: map[string]*watchedFile{}}
	if s.Simulator == nil {
		return w, nil
	}
	w.definitions = s.Simulator.definitions
	files := slices.Clone(s.Simulator.Copies)
	for _, link := range s.Simulator.Links {
		var err error
		if files, err = s.walk(link, files); err != nil {
			return nil, err
		}
	}
	given := map[string]bool{}
	for _, file := range slices.Concat(files, s.Simulator.Templates) {
		given[file.Target] = true
	}
	for _, file := range files {
		if !file.Mode.IsDir() {
			w.files["the file "+filepath.ToSlash(file.Target)] = &watchedFile{path: file.Source}
		}
	}
	for _, command := range s.Simulator.Commands {
		for _, word := range command.Words {
			// A run's folder is three levels below the study's.
			for _, path := range []string{s.resolve(word), filepath.Join(s.Dir, "state", "runs", "1", word)} {
				if !given[filepath.Clean(word)] && s.isScript(path) {
					w.files["the script "+strings.TrimPrefix(word, "./")] = &watchedFile{path: path}
					s.watchModules(w, path, given)
					break
				}
			}
		}
	}
	return w, nil
}

// watchModules adds the scripts beside a script that it imports or names, and theirs in turn.
func (s *Study) watchModules(w *Watcher, script string, seen map[string]bool) {
	if info, err := os.Stat(script); seen[script] || err != nil || info.Size() > 1<<20 {
		return
	}
	seen[script] = true
	text, _ := os.ReadFile(script) // The fingerprint reports the error.
	for _, match := range modulePattern().FindAllSubmatch(text, -1) {
		names := []string{string(match[2])}
		for module := range strings.SplitSeq(string(match[1]), ",") {
			module, _, _ = strings.Cut(strings.TrimSpace(module), " ")
			module = strings.ReplaceAll(module, ".", "/")
			names = append(names, module+".py", module+"/__init__.py")
		}
		for _, name := range names {
			if path := filepath.Join(filepath.Dir(script), name); !seen[path] && s.isScript(path) {
				relative, _ := filepath.Rel(s.Dir, path)
				w.files[optional+"the script "+filepath.ToSlash(relative)] = &watchedFile{path: path}
				s.watchModules(w, path, seen)
			}
		}
	}
}

// modulePattern finds Python's imports, and the files that R, Julia and shell scripts source.
var modulePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^[ \t]*(?:(?:from|import)[ \t]+([\w., ]+)|(?:source|include|\.)[ \t(][^#\n]*?([\w-]+\.(?:[Rr]|jl|sh|bash))\b)`)
})

// isScript tells a program from the logs and data that a command also names.
// Installed programs, outside the study's folder, are no part of the study.
func (s *Study) isScript(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	const suffixes = ".sh .bash .zsh .ksh .csh .py .r .m .jl .pl .rb .lua .tcl .awk .js .go .jar .sce .mos .edp .wls .bat .cmd .ps1 .exe"
	if slices.Contains(strings.Fields(suffixes), strings.ToLower(filepath.Ext(path))) {
		return true
	}
	inner, err := filepath.Rel(s.Dir, path)
	if err != nil || !filepath.IsLocal(inner) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, 4)
	_, _ = io.ReadFull(file, start) // A shorter file is no program.
	// Some file systems mark every file as executable, so the mark counts only without a suffix.
	return string(start[:2]) == "#!" || string(start) == "\x7fELF" || info.Mode()&0o111 != 0 && filepath.Ext(path) == ""
}

// Fingerprint describes the simulator as it is now.
func (w *Watcher) Fingerprint(ctx context.Context) (Fingerprint, error) {
	parts := Fingerprint{}
	maps.Copy(parts, w.definitions)
	for name, file := range w.files {
		if err := cmp.Or(file.refresh(), ctx.Err()); err != nil {
			return nil, err
		}
		parts[name] = file.digest
	}
	return parts, nil
}

func (f *watchedFile) refresh() error {
	info, err := os.Stat(f.path)
	if err != nil || info.Size() == f.size && info.ModTime().Equal(f.modified) {
		return err
	}
	f.size, f.modified = info.Size(), info.ModTime()
	if f.size > hashLimit {
		f.digest = fmt.Sprintf("%d bytes at %d", f.size, f.modified.Unix())
		return nil
	}
	data, err := os.ReadFile(f.path)
	f.digest = digest(data)
	return err
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
