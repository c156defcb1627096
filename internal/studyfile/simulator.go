package studyfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/umbridge"
)

const (
	maxTemplateBytes = 1 << 30
	// maxFiles bounds what `files` or `links` hold.
	maxFiles = 1_000_000
)

// Simulator is the [simulator] table.
type Simulator struct {
	simio.Deck
	// Success and Failure are nil unless set.
	Success, Failure *simio.Pattern
	// Timeout is 0 for none.
	Timeout time.Duration

	Protocol Protocol
	// Startup is what a worker's first run gets beyond Timeout.
	Startup time.Duration
	// Server is set for UM-Bridge.
	Server umbridge.Client
	// Slurm is nil for runs on this machine.
	Slurm *runner.SlurmConfig

	// sent indexes the variables that the protocol sends.
	variables []simio.Variable
	sent      []int
	dakota    dakotaCall
	// definitions spell the keys that decide a run's outputs.
	definitions map[string]string
}

type simulatorKeys struct {
	Command   []string     `key:"command" doc:"a shell line, or a list of them, run in a fresh folder"`
	Templates []string     `key:"templates" doc:"files written to the run's folder with each {{name}} replaced"`
	Files     []string     `key:"files" doc:"files and folders copied to the run's folder"`
	Links     []string     `key:"links" doc:"files and folders linked from the run's folder"`
	Success   *patternKeys `key:"success" doc:"text without which a run has failed"`
	Failure   *patternKeys `key:"failure" doc:"text with which a run has failed"`
	Timeout   duration     `key:"timeout" doc:"how long a run may take, such as \"10m\""`
	runKeys
	protocolKeys
}

type patternKeys struct {
	Regex string  `key:"regex,required" doc:"a regular expression"`
	File  runFile `key:"file" doc:"the file to search, standard output and error unless set"`
}

// duration is a key such as "1h30m", or a number of seconds.
type duration time.Duration

func (d *duration) decode(n node) error {
	text := strings.ReplaceAll(fmt.Sprint(n.value), " ", "")
	if seconds, err := n.number(); err == nil {
		text = fmt.Sprintf("%fs", seconds)
	}
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return n.wrongType(`a length of time such as "90s", "10m" or "1h30m"`)
	}
	*d = duration(value)
	return nil
}

func (s *Study) readSimulator(n node) error {
	if n.value == nil {
		return nil
	}
	var keys simulatorKeys
	if names, _ := n.names(); slices.Equal(names, []string{"stochastic"}) {
		// The user makes the runs, and only says what they are like.
		return n.child("stochastic").into(reflect.ValueOf(&s.Stochastic).Elem(), nil)
	}
	if err := n.decode(&keys); err != nil {
		return err
	}
	if err := s.readRunKeys(n, keys.runKeys); err != nil {
		return err
	}
	sim := &Simulator{Timeout: time.Duration(keys.Timeout), definitions: map[string]string{"the command": fmt.Sprintf("%q", keys.Command)}}
	s.Simulator = sim
	sim.variables = s.placeholders()

	if n.has("command") && len(keys.Command) == 0 {
		return n.child("command").errorf("it is empty")
	}
	for _, line := range keys.Command {
		command, err := simio.ParseCommand(line, sim.variables)
		if err != nil {
			return n.child("command").blame(err)
		}
		sim.Commands = append(sim.Commands, command)
	}
	if err := s.readProtocol(n, keys); err != nil {
		return err
	}
	for _, path := range keys.Templates {
		file, err := s.readTemplate(path, sim.variables)
		if problem, ok := errors.AsType[*simio.LineError](err); ok {
			return fmt.Errorf("%s:%d: %w", s.shown(file.Source), problem.Line, err)
		} else if err != nil {
			return n.child("templates").blame(err)
		}
		sim.Templates = append(sim.Templates, file)
	}
	if err := s.readCopies(keys.Files); err != nil {
		return n.child("files").blame(err)
	}
	if err := s.readLinks(keys.Links); err != nil {
		return n.child("links").blame(err)
	}
	if err := s.copyDrivers(); err != nil {
		return n.child("command").blame(err)
	}
	var err error
	if sim.Success, err = sim.readPattern(n, "success", keys.Success); err != nil {
		return err
	}
	if sim.Failure, err = sim.readPattern(n, "failure", keys.Failure); err != nil {
		return err
	}
	for i := range s.Inputs {
		s.Inputs[i].rounding, s.Inputs[i].written = sim.Rounding(i), sim.Uses(i) || slices.Contains(sim.sent, i)
	}
	return nil
}

func (sim *Simulator) readPattern(n node, key string, keys *patternKeys) (*simio.Pattern, error) {
	if keys == nil {
		return nil, nil
	}
	sim.definitions["the "+key+" pattern"] = canonical(n.child(key).value)
	return keys.compile(n.child(key))
}

func (keys *patternKeys) compile(n node) (*simio.Pattern, error) {
	files := []string{runner.StdoutFile, runner.StderrFile}
	if keys.File != "" {
		files = []string{string(keys.File)}
	}
	if _, err := regexp.Compile(keys.Regex); err != nil {
		return nil, n.child("regex").blame(err)
	}
	return &simio.Pattern{Regex: regexp.MustCompile("(?m)" + keys.Regex), Files: files}, nil
}

// shown is an absolute path as the user would write it.
func (s *Study) shown(path string) string {
	if relative, err := filepath.Rel(s.Dir, path); err == nil {
		return filepath.Join(filepath.Dir(s.Path), relative)
	}
	return path
}

// locate finds a file of the study. It keeps its path in the run's folder, or only its name if it lies outside the study's.
func (s *Study) locate(path string) (simio.File, error) {
	file := simio.File{Source: s.resolve(path), Target: filepath.Clean(path)}
	if !filepath.IsLocal(path) {
		file.Target = filepath.Base(file.Source)
	}
	info, err := os.Stat(file.Source)
	if errors.Is(err, fs.ErrNotExist) {
		return file, fmt.Errorf("%s does not exist%s", s.shown(file.Source), nearestFile(file.Source))
	} else if err != nil {
		return file, err
	}
	file.Mode = info.Mode()
	return file, nil
}

func (s *Study) readTemplate(path string, variables []simio.Variable) (simio.File, error) {
	file, err := s.locate(path)
	if err != nil {
		return file, err
	}
	if suffix := filepath.Ext(file.Target); slices.Contains([]string{".tmpl", ".template", ".tpl"}, strings.ToLower(suffix)) {
		file.Target = strings.TrimSuffix(file.Target, suffix)
	}
	if slices.ContainsFunc(s.Simulator.Templates, func(other simio.File) bool { return other.Target == file.Target }) {
		return file, fmt.Errorf("two templates would be written to %s", file.Target)
	}
	text, err := readUpTo(file.Source, maxTemplateBytes)
	if err != nil {
		return file, err
	}
	s.Simulator.definitions["the template of "+filepath.ToSlash(file.Target)] = digest(text)
	file.Template, err = simio.ParseTemplate(string(text), variables)
	return file, err
}

func (s *Study) readCopies(paths []string) error {
	for _, path := range paths {
		top, err := s.locate(path)
		if err != nil {
			return err
		}
		files, err := s.walk(top, nil)
		if err != nil {
			return err
		}
		// A result left in a copied folder would pass for that of a run that wrote none.
		files = slices.DeleteFunc(files, func(file simio.File) bool {
			return top.Mode.IsDir() && slices.Contains(s.resultFiles(), file.Target)
		})
		s.Simulator.Copies = append(s.Simulator.Copies, files...)
	}
	return nil
}

func (s *Study) readLinks(paths []string) error {
	sim := s.Simulator
	written := s.resultFiles()
	for _, file := range slices.Concat(sim.Templates, sim.Copies) {
		written = append(written, file.Target)
	}
	for _, path := range paths {
		link, err := s.locate(path)
		if err != nil {
			return err
		}
		for _, target := range written {
			if inner, err := filepath.Rel(link.Target, target); err == nil && filepath.IsLocal(inner) {
				return fmt.Errorf("each run needs its own %s, which the link %s would share; copy it with files", target, path)
			}
		}
		sim.Links, written = append(sim.Links, link), append(written, link.Target)
	}
	return nil
}

// resultFiles are those that outputs are read from.
func (s *Study) resultFiles() []string {
	files := []string{runner.StdoutFile, runner.StderrFile}
	for _, output := range s.Outputs {
		if output.Source != nil {
			files = append(files, output.Source.File)
		}
	}
	return files
}
