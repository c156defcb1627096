package studyfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.com/sonde/dist"
	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
	"example.com/sonde/internal/umbridge"
)

// Simulator is the [simulator] table.
type Simulator struct {
	simio.Deck
	// success and failure are nil unless set.
	success, failure *simio.Pattern
	// timeout is 0 for none. startup is what a worker's first run gets beyond it.
	timeout, startup time.Duration
	maxOutput        runner.Size

	protocol protocol
	// server is set for UM-Bridge.
	server umbridge.Client
	// kind is nil for runs on this machine.
	kind runner.Kind

	// sent indexes the variables that the protocol sends.
	variables []simio.Variable
	sent      []int
	dakota    dakotaCall
	// definitions spell the keys that decide a run's outputs.
	definitions map[string]string
}

type simulatorKeys struct {
	Command   []string      `key:"command" doc:"a shell line, or a list of them, run in a fresh folder"`
	Templates []string      `key:"templates" doc:"files written to the run's folder with each {{name}} replaced"`
	Files     []string      `key:"files" doc:"files and folders copied to the run's folder"`
	Links     []string      `key:"links" doc:"files and folders linked from the run's folder"`
	Success   *patternKeys  `key:"success" doc:"text without which a run has failed"`
	Failure   *patternKeys  `key:"failure" doc:"text with which a run has failed"`
	Timeout   time.Duration `key:"timeout" doc:"how long a run may take, such as \"10m\""`
	MaxOutput runner.Size   `key:"max_output" doc:"how large what a run prints, and each file that is read from it, may grow; \"1G\" unless set"`
	runKeys
	protocolKeys
}

type patternKeys struct {
	Regex string  `key:"regex,required" doc:"a regular expression"`
	File  runFile `key:"file" doc:"the file to search, standard output and error unless set"`
}

func (s *Study) readSimulator(n node) error {
	if n.value == nil {
		return nil
	}
	keys := simulatorKeys{MaxOutput: 1 << 30}
	if names, _ := n.names(); slices.Equal(names, []string{"stochastic"}) {
		// The user makes the runs, and only says what they are like.
		return n.child("stochastic").into(reflect.ValueOf(&s.Stochastic).Elem(), nil)
	}
	if err := n.decode(&keys); err != nil {
		return err
	}
	for _, key := range []string{"command", "templates", "files", "links"} {
		if len(n.child(key).items()) > maxListed {
			return n.child(key).errorf("it has more than the limit of %d entries", maxListed)
		}
	}
	if err := s.readRunKeys(n, keys.runKeys); err != nil {
		return err
	}
	if keys.MaxOutput == 0 {
		return n.child("max_output").wrongType("above 0")
	}
	sim := &Simulator{timeout: keys.Timeout, maxOutput: keys.MaxOutput, definitions: map[string]string{"the command": fmt.Sprintf("%q", keys.Command)}}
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
	if err := s.readTemplates(n.child("templates"), keys.Templates); err != nil {
		return err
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
	if sim.success, err = sim.readPattern(n, "success", keys.Success); err != nil {
		return err
	}
	if sim.failure, err = sim.readPattern(n, "failure", keys.Failure); err != nil {
		return err
	}
	for i := range s.Inputs {
		input := &s.Inputs[i]
		input.rounding, input.written = sim.Rounding(i), sim.Uses(i) || slices.Contains(sim.sent, i)
		// The values that the user lists keep every digit.
		if _, listed := input.law.(dist.Discrete); input.rounding == nil && len(keys.Templates) > 0 && !listed && !input.Constant() {
			input.rounding = simio.FitExponent
		}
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
	pattern, err := simio.NewPattern(keys.Regex, files...)
	return pattern, n.child("regex").blame(err)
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
	if file.Mode, file.Size = info.Mode(), info.Size(); !info.IsDir() && !file.Mode.IsRegular() {
		return file, fmt.Errorf("%s is a pipe or a device, and a study needs a file that it can read again", s.shown(file.Source))
	}
	return file, nil
}

func (s *Study) readTemplates(n node, paths []string) error {
	sim := s.Simulator
	first, size := len(sim.Templates), int64(0)
	for _, path := range paths {
		file, err := s.locate(path)
		if err != nil {
			return n.blame(err)
		}
		if suffix := filepath.Ext(file.Target); slices.Contains([]string{".tmpl", ".template", ".tpl"}, strings.ToLower(suffix)) {
			file.Target = strings.TrimSuffix(file.Target, suffix)
		}
		if slices.ContainsFunc(sim.Templates, func(other simio.File) bool { return other.Target == file.Target }) {
			return n.errorf("two templates would be written to %s", file.Target)
		}
		if size += file.Size; size > maxTemplateBytes {
			return n.errorf("together they are larger than the limit of %d GB", maxTemplateBytes>>30)
		}
		sim.Templates = append(sim.Templates, file)
	}
	for i := first; i < len(sim.Templates); i++ {
		file := &sim.Templates[i]
		text, err := os.ReadFile(file.Source)
		if err != nil {
			return n.blame(err)
		}
		file.Template, err = simio.ParseTemplate(text, sim.variables)
		if problem, ok := errors.AsType[*simio.LineError](err); ok {
			return fmt.Errorf("%s:%d: %w", s.shown(file.Source), problem.Line, err)
		}
		sim.definitions["the template of "+filepath.ToSlash(file.Target)] = digest(text)
	}
	return nil
}

func (s *Study) readCopies(paths []string) error {
	sim, results := s.Simulator, s.resultFiles()
	for _, path := range paths {
		top, err := s.locate(path)
		if err != nil {
			return err
		}
		first := len(sim.Copies)
		if sim.Copies, err = s.walk(top, sim.Copies); err != nil {
			return err
		}
		// A result left in a copied folder would pass for that of a run that wrote none.
		kept := slices.DeleteFunc(sim.Copies[first:], func(file simio.File) bool { return top.Mode.IsDir() && slices.Contains(results, file.Target) })
		sim.Copies = sim.Copies[:first+len(kept)]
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
	slices.Sort(files)
	return slices.Compact(files)
}
