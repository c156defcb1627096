package studyfile

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// hashLimit is the size above which a file is known by its size and date, not its contents.
const hashLimit = 64 << 20

// Fingerprint describes each part of a simulator, under the name that a message gives it.
type Fingerprint map[string]string

// Changes lists the parts in which two fingerprints differ.
func (f Fingerprint) Changes(other Fingerprint) []string {
	var parts []string
	for part := range f {
		if f[part] != other[part] {
			parts = append(parts, part)
		}
	}
	for part := range other {
		if _, ok := f[part]; !ok {
			parts = append(parts, part)
		}
	}
	slices.Sort(parts)
	return parts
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
// files, the links and the scripts that the command names.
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
					break
				}
			}
		}
	}
	return w, nil
}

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
func (w *Watcher) Fingerprint() (Fingerprint, error) {
	parts := Fingerprint{}
	maps.Copy(parts, w.definitions)
	for name, file := range w.files {
		if err := file.refresh(); err != nil {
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
