package studyfile

import (
	"path/filepath"
	"slices"

	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/runner"
	"example.com/sonde/internal/simio"
)

// Output is an entry of [outputs]: it is read from a run's folder, or computed.
type Output struct {
	Name string
	// Source is nil for a formula.
	Source *simio.Source
	// Definition spells the entry in one way, so that an edit can be noticed.
	Definition string

	formula *formula.Formula
}

type outputKeys struct {
	File   runFile         `key:"file" doc:"the file to read, standard output unless set"`
	Regex  *string         `key:"regex" doc:"a regular expression whose first group is the number"`
	JSON   *string         `key:"json" doc:"the path to the number in a JSON document"`
	Column node            `key:"column" doc:"the name of a table's column, or its position from 1"`
	Where  string          `key:"where" doc:"a condition on the columns that picks the rows"`
	Reduce simio.Reduction `key:"reduce" oneof:"last first max min mean" doc:"how many numbers become one, last unless set"`
	tableKeys
	// Formula is here to be offered for a misspelling. An entry that has it is read as formulaKeys.
	Formula string `key:"formula" doc:"a formula of the inputs and other outputs"`
}

// runFile is a key that names a file within a run's folder.
type runFile string

func (f *runFile) decode(n node) error {
	path, err := n.word(nil)
	if err == nil && !filepath.IsLocal(path) {
		return n.errorf("must be a path within the run's folder, not %q", path)
	}
	*f = runFile(filepath.Clean(path))
	return err
}

// outputNames returns the outputs' names in the file's order.
func (s *Study) outputNames() []string {
	names := make([]string, len(s.Outputs))
	for i, output := range s.Outputs {
		names[i] = output.Name
	}
	return names
}

// Simulated reports whether some output comes from a simulator, the study's own or one that its user runs.
func (s *Study) Simulated() bool {
	return s.Simulator != nil || slices.ContainsFunc(s.Outputs, func(o Output) bool { return o.Source != nil })
}

// ByHand reports that the study cannot make runs itself: its user makes them.
func (s *Study) ByHand() bool { return s.Simulator == nil && s.Simulated() }

func (s *Study) readOutputs(table node) error {
	names, err := s.entries(table)
	if err != nil {
		return err
	}
	table.doc.outputs = names
	for _, name := range names {
		n := table.child(name)
		output := Output{Name: name, Definition: canonical(n.value)}
		if !n.has("formula") {
			if output.Source, err = readSource(n); err != nil {
				return err
			}
		}
		s.Outputs, s.sources = append(s.Outputs, output), append(s.sources, output.Source)
	}
	formulas, err := readFormulas(table, names, s.variables(), len(s.Inputs))
	for i, f := range formulas {
		s.Outputs[i].formula = f
	}
	return err
}

func readSource(n node) (*simio.Source, error) {
	if _, ok := n.value.(map[string]any); !ok {
		return nil, n.wrongType(`a table, such as {} or { regex = 'result = (\S+)' } or { formula = "2 * x" }`)
	}
	keys := outputKeys{File: runner.StdoutFile, Reduce: simio.Last}
	if err := n.decode(&keys); err != nil {
		return nil, err
	}
	way := ""
	for _, key := range []string{"regex", "json", "column"} {
		if n.has(key) && way != "" {
			return nil, n.errorf("it has both %s and %s; keep one", way, key)
		} else if n.has(key) {
			way = key
		}
	}
	if n.has("where") && way != "column" {
		return nil, n.child("where").errorf("it picks rows of a table, so it needs a column")
	}
	source := &simio.Source{File: string(keys.File), Reduce: keys.Reduce, Layout: keys.options()}
	var err error
	switch way {
	case "regex":
		source.Finder, err = simio.Regex(*keys.Regex)
	case "json":
		source.Finder, err = simio.JSONPath(*keys.JSON)
	case "column":
		name, named := keys.Column.value.(string)
		position, _ := keys.Column.value.(int64)
		if named && name == "" || !named && position < 1 {
			return nil, keys.Column.wrongType("a column's name, or its position from 1")
		}
		source.Finder, err = simio.Column(name, int(position), keys.Where)
		way = "where"
	default:
		if n.has("reduce") {
			return nil, n.child("reduce").errorf("it needs a regex, a json path or a column")
		}
		source.Finder = simio.LastLine{}
	}
	return source, n.child(way).blame(err)
}
