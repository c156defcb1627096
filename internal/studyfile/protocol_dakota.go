package studyfile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
)

// dakotaKeys have the names of the keywords in Dakota's interface block.
type dakotaKeys struct {
	Aprepro    bool     `key:"aprepro" doc:"whether Dakota's parameters file has the form { tag = value }"`
	Parameters runFile  `key:"parameters_file" doc:"the name of Dakota's parameters file, params.in unless set"`
	Results    runFile  `key:"results_file" doc:"the name of Dakota's results file, results.out unless set"`
	Components []string `key:"analysis_components" doc:"texts that Dakota's parameters file hands to the driver"`
	Verbatim   bool     `key:"verbatim" doc:"whether the command goes without the two files' names added to it"`
}

// dakotaCall is how an analysis driver is called.
type dakotaCall struct {
	dakotaKeys
	studyDir string
}

// readDakota makes the parameters file one more template, so that a run records the digits really written.
func (s *Study) readDakota(n node, keys dakotaKeys, driver string, returned []*Output) error {
	sim := s.Simulator
	keys.Parameters, keys.Results = cmp.Or(keys.Parameters, "params.in"), cmp.Or(keys.Results, "results.out")
	sim.dakota = dakotaCall{keys, s.Dir}
	switch {
	case len(returned) == 0:
		return n.child("protocol").errorf("the driver's results need an entry such as y = {} in [outputs] for each, in their order")
	case keys.Parameters == keys.Results:
		return n.child("results_file").errorf("it must differ from parameters_file")
	case strings.ContainsFunc(strings.Join(keys.Components, ""), unicode.IsControl):
		return n.child("analysis_components").errorf("it has a line break or another control character")
	}
	file := simio.DakotaParameters{Aprepro: keys.Aprepro, Components: keys.Components, Driver: strings.Join(strings.Fields(driver), " ")}
	for _, index := range sim.sent {
		variable := simio.DakotaVariable{Variable: sim.variables[index], Whole: true}
		if index < len(s.Inputs) {
			variable.Whole, variable.Continuous = s.Inputs[index].kind()
		}
		file.Variables = append(file.Variables, variable)
	}
	for _, output := range returned {
		file.Functions = append(file.Functions, output.Name)
	}
	for i, output := range returned {
		output.Source.File, output.Source.Finder = string(keys.Results), simio.DakotaResult{Functions: file.Functions, Index: i}
	}
	template, err := simio.ParseTemplate([]byte(file.Template()), sim.variables)
	if err != nil {
		return n.child("protocol").blame(err)
	}
	sim.Templates = append(sim.Templates, simio.File{Target: string(keys.Parameters), Mode: 0o644, Template: template})

	// An edited law may change how a value is written, but not what the driver makes of it.
	for i := range file.Variables {
		file.Variables[i] = simio.DakotaVariable{Variable: simio.Variable{Name: file.Variables[i].Name}}
	}
	sim.definitions["Dakota's parameters file"] = digest([]byte(file.Template()))
	return nil
}

// copyDrivers gives each run of a Dakota driver the scripts that the command names beside the study file, where Dakota would find them.
func (s *Study) copyDrivers() error {
	sim := s.Simulator
	if sim.protocol != dakota {
		return nil
	}
	for _, command := range sim.Commands {
		for _, word := range command.Words {
			given := slices.ContainsFunc(slices.Concat(sim.Copies, sim.Links, sim.Templates), func(file simio.File) bool {
				inner, err := filepath.Rel(file.Target, word)
				return err == nil && filepath.IsLocal(inner)
			})
			if given || !filepath.IsLocal(word) || command.Names(simio.StudyDir) || !s.isScript(s.resolve(word)) {
				continue
			}
			file, err := s.locate(word)
			if err != nil {
				return err
			}
			// A program may be large, and needs no copy of its own.
			if file.Size > 1<<20 {
				sim.Links = append(sim.Links, file)
			} else {
				sim.Copies = append(sim.Copies, file)
			}
		}
	}
	return nil
}

// complete gives a job the arguments and the environment that Dakota gives a driver.
func (c dakotaCall) complete(job *runner.Job) {
	parameters, results := runner.Quote(string(c.Parameters)), runner.Quote(string(c.Results))
	for i, line := range job.Commands {
		line = strings.ReplaceAll(strings.ReplaceAll(line, "{PARAMETERS}", parameters), "{RESULTS}", results)
		if job.Commands[i] = line; !c.Verbatim {
			job.Commands[i] = strings.TrimSpace(line) + " " + parameters + " " + results
		}
	}
	job.Env = append(job.Env, "DAKOTA_PARAMETERS_FILE="+string(c.Parameters), "DAKOTA_RESULTS_FILE="+string(c.Results),
		"PATH="+strings.Join([]string{".", c.studyDir, os.Getenv("PATH")}, string(os.PathListSeparator)))
}
