package studyfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/spell"
)

// StoreName is the file that marks a folder as a study's state.
const StoreName = "study.db"

// walk appends a file, or a folder and what it holds, following links. It
// leaves out the study's own file and state, and what tools leave behind.
func (s *Study) walk(file simio.File, files []simio.File) ([]simio.File, error) {
	if files = append(files, file); len(files) > maxFiles {
		return nil, fmt.Errorf("it holds more than the limit of %d files", maxFiles)
	}
	if !file.Mode.IsDir() {
		return files, nil
	}
	entries, err := os.ReadDir(file.Source)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		inner := simio.File{Source: filepath.Join(file.Source, name), Target: filepath.Join(file.Target, name)}
		if slices.Contains([]string{".git", "__pycache__", ".DS_Store"}, name) || inner.Source == filepath.Join(s.Dir, filepath.Base(s.Path)) {
			continue
		}
		info, err := os.Stat(inner.Source)
		if err != nil {
			return nil, err
		}
		if inner.Mode = info.Mode(); info.IsDir() && !isState(inner.Source) || inner.Mode.IsRegular() {
			if files, err = s.walk(inner, files); err != nil {
				return nil, err
			}
		}
	}
	return files, nil
}

func isState(folder string) bool {
	_, err := os.Stat(filepath.Join(folder, StoreName))
	return err == nil || strings.HasSuffix(folder, StateSuffix)
}

// nearestFile ends a message about a file that does not exist.
func nearestFile(path string) string {
	entries, _ := os.ReadDir(filepath.Dir(path))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	if nearest := spell.Nearest(filepath.Base(path), names); nearest != "" {
		return fmt.Sprintf("; did you mean %q?", nearest)
	}
	return ""
}

// Advice ends a message about a failed run, if the command names a file that
// lies beside the study file and did not reach the run's folder.
func (s *Study) Advice(folder string) string {
	if folder == "" {
		return ""
	}
	for _, command := range s.Simulator.Commands {
		for _, word := range command.Words {
			if !filepath.IsLocal(word) || command.Names(simio.StudyDir) {
				continue
			}
			_, missing := os.Stat(filepath.Join(folder, word))
			if info, err := os.Stat(s.resolve(word)); err == nil && !info.IsDir() && missing != nil {
				return fmt.Sprintf("\nThe command runs in a fresh folder, which has no %s. Add it to [simulator] with files = [%[1]q].", filepath.Clean(word))
			}
		}
	}
	return ""
}
