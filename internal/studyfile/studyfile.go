// Package studyfile reads and validates a study file. Every error names the
// file, the line and the key at fault.
package studyfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/sonde/internal/simio"
	"example.com/sonde/space"
	"example.com/sonde/study"
)

// DefaultName is the study file that a folder stands for.
const DefaultName = "study.toml"

// StateSuffix ends the name of the folder that holds a study's state.
const StateSuffix = ".sonde"

// Study is what a study file defines.
type Study struct {
	// Path is the file as the user named it, and Dir the absolute path of its folder.
	Path, Dir string
	Seed      uint64
	// Initial is 0 unless the file sets it.
	Budget, Initial, Parallel int
	// Inputs are in the file's order. Space has those that vary.
	Inputs []Input
	Space  *space.Space
	// Correlations spells the copula in one way, so that an edit can be noticed.
	Correlations string
	Outputs      []Output
	// Simulator is nil if every output is a formula, or if the user makes the runs.
	Simulator *Simulator
	// Stochastic says that the outputs differ between runs at one point.
	Stochastic bool
	Retry      Retry
	Keep       Keep
	Goal       study.Goal
	// Units holds those of the inputs and outputs that name any.
	Units map[string]string
	// Warnings point to what is allowed but seldom meant.
	Warnings []string
	// Imported are the runs of the import key, with the values of every input and without IDs.
	Imported []study.Run
	// Digest changes with the file and with any other that it names.
	Digest string

	// sources has that of each output.
	sources []*simio.Source
	// named are the paths that the file names.
	named []string
}

type studyKeys struct {
	Seed        int  `key:"seed" doc:"the seed of every random choice"`
	Budget      int  `key:"budget,required" doc:"the number of simulator runs in all"`
	Initial     int  `key:"initial" doc:"how many of the runs fill the space before the goal chooses"`
	Parallel    int  `key:"parallel" doc:"the number of runs at a time"`
	Import      node `key:"import" doc:"a table of earlier runs, which spend no budget"`
	Correlation node `key:"correlation" doc:"the inputs that are not independent"`
	Inputs      node `key:"inputs,required" doc:"a table with the law of each input"`
	Simulator   node `key:"simulator" doc:"how to make one run"`
	Outputs     node `key:"outputs,required" doc:"a table that says how to get each output"`
	Goal        node `key:"goal,required" doc:"a table with the question to answer"`
}

// FileOf returns path or, if that is a folder, its file named DefaultName.
func FileOf(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, DefaultName)
	}
	return path
}

// Load reads the study file that path stands for.
func Load(path string) (*Study, error) { return load(path, parse) }

// LoadInputs reads only the seed, the inputs and their correlations, which are
// all that a design needs. The file can lack the rest of a study.
func LoadInputs(path string) (*Study, error) { return load(path, parseInputs) }

func load(path string, parse func(path string, data []byte) (*Study, error)) (*Study, error) {
	path = FileOf(path)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist%s", path, cmp.Or(nearestFile(path), "; 'sonde init' writes a study to start from"))
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MB", path, maxBytes>>20)
	}
	s, err := parse(path, data)
	// A message may quote the user's text, which can have any length.
	if text := fmt.Sprint(err); len(text) > 1000 {
		err = errors.New(strings.ToValidUTF8(text[:250]+" ... "+text[len(text)-200:], ""))
	}
	return s, err
}

// begin reads a study's settings and inputs.
func begin(path string, root node) (*Study, studyKeys, error) {
	keys := studyKeys{Seed: 1, Parallel: 1}
	if err := root.decode(&keys, runnerKeys()); err != nil {
		return nil, keys, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err = cmp.Or(err, root.child("budget").blame(within(keys.Budget, 0, MaxBudget)),
		root.child("initial").blame(within(keys.Initial, 0, study.MaxChosen)), root.child("parallel").blame(CheckParallel(keys.Parallel))); err != nil {
		return nil, keys, err
	}
	s := &Study{Path: path, Dir: dir, Seed: uint64(keys.Seed), Budget: keys.Budget, Initial: keys.Initial, Parallel: keys.Parallel, Units: map[string]string{}}
	return s, keys, s.readInputs(keys.Inputs)
}

func parseInputs(path string, data []byte) (*Study, error) {
	root, err := parseDocument(path, data)
	if err != nil {
		return nil, err
	}
	top := root.value.(map[string]any)
	top["budget"], top["outputs"], top["goal"] = int64(0), map[string]any{}, map[string]any{}
	s, keys, err := begin(path, root)
	if err != nil {
		return nil, err
	}
	return s, s.readCorrelations(keys.Correlation)
}

func parse(path string, data []byte) (*Study, error) {
	root, err := parseDocument(path, data)
	if err != nil {
		return nil, err
	}
	s, keys, err := begin(path, root)
	if err != nil {
		return nil, err
	}
	for _, part := range []struct {
		read func(node) error
		n    node
	}{
		{s.readCorrelations, keys.Correlation},
		{s.readOutputs, keys.Outputs},
		{s.readSimulator, keys.Simulator},
		{s.readRunner, root},
		{s.readGoal, keys.Goal},
		{s.readImport, keys.Import},
	} {
		if err := part.read(part.n); err != nil {
			return nil, err
		}
	}
	if err := s.CheckBudget(s.Budget); err != nil {
		return nil, root.child("budget").blame(err)
	}
	data = slices.Clip(data)
	for _, named := range s.named {
		if info, err := os.Stat(named); err == nil && !info.IsDir() {
			data = fmt.Append(data, info.Size(), info.ModTime().UnixNano())
		}
	}
	s.Digest = digest(data)
	s.warnOfUnusedInputs(keys.Inputs)
	return s, nil
}

// Config is the study for the sequential loop, with a budget that may differ from the file's.
func (s *Study) Config(budget int, seed uint64) study.Config {
	// A smaller budget makes the first runs of the whole study.
	planned := max(budget, s.Budget)
	return study.Config{
		Space: s.Space, Outputs: s.outputNames(), Goal: s.Goal, Seed: seed, Stochastic: s.Stochastic, Round: s.round,
		Budget: budget, Planned: planned, Initial: cmp.Or(s.Initial, study.DefaultInitial(s.Space, planned)),
	}
}

// entries returns the keys of [inputs] or [outputs], once they are fit for placeholders, formulas and exports.
func (s *Study) entries(table node) ([]string, error) {
	names, err := table.names()
	if err != nil {
		return nil, err
	}
	if len(names) == 0 || len(names) > maxNames {
		return nil, table.errorf("must have from 1 to %d entries, not %d", maxNames, len(names))
	}
	reserved := []string{"run", "seed", simio.StudyDir, "status", "origin", "reason", "attempts"}
	for _, name := range names {
		odd := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		switch {
		case name == "" || unicode.IsDigit([]rune(name)[0]) || strings.ContainsFunc(name, odd):
			return nil, table.child(name).errorf("a name has only letters, digits and _, and does not start with a digit")
		case slices.Contains(reserved, name):
			return nil, table.child(name).errorf("choose another name: Sonde itself uses %s", strings.Join(reserved, ", "))
		case len(s.Inputs) > 0 && table.doc.root.child("inputs").has(name):
			return nil, table.child(name).errorf("an input has this name too")
		}
		if err := s.takeUnit(name, table.child(name)); err != nil {
			return nil, err
		}
	}
	return names, nil
}

type unitKeys struct {
	Unit string `key:"unit" doc:"the unit that reports show"`
}

// takeUnit removes an entry's unit, which is no part of its definition.
func (s *Study) takeUnit(name string, n node) (err error) {
	if entry, ok := n.value.(map[string]any); ok && n.has("unit") {
		s.Units[name], err = n.child("unit").word(nil)
		delete(entry, "unit")
	}
	return err
}

// resolve makes a path of the study file absolute.
func (s *Study) resolve(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Dir, path)
	}
	if s.Digest == "" {
		s.named = append(s.named, path)
	}
	return filepath.Clean(path)
}
