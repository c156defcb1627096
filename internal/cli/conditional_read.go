package cli

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"example.com/sonde/conditional"
	"example.com/sonde/goal"
	"example.com/sonde/internal/spell"
	"example.com/sonde/internal/table"
	"example.com/sonde/study"
)

// followGoal takes from a study's goal whatever no flag has set.
func (r *conditionalRequest) followGoal(cmd *cobra.Command, asked study.Goal) {
	g, ok := asked.(goal.Conditional)
	if !ok {
		return
	}
	for flag, take := range map[string]func(){
		"output":     func() { r.output = g.Output },
		"level":      func() { r.question.Levels = g.Levels },
		"tail":       func() { r.question.Tail = g.Tail },
		"bregman":    func() { r.question.Bregman = g.Bregman },
		"confidence": func() { r.question.Confidence = g.Confidence },
		"sided":      func() { r.question.Sided = g.Sided },
		"method":     func() { r.options.Method = g.Method },
	} {
		if !cmd.Flags().Changed(flag) {
			take()
		}
	}
}

// choices numbers the texts of an input that has no order. Letter case does not tell them apart.
type choices struct {
	texts []string
	// run says which a run has made.
	run     []bool
	numbers map[string]int
}

// A runSource reads runs, and points with the same inputs.
type runSource struct {
	*table.Reader
	inputs []int
	output int
	names  []string
	// labels has the choices of each input that is text, and nil for the others.
	labels          []*choices
	skipMissing     bool
	failed, pending int
}

func newRunSource(reader *table.Reader, r *conditionalRequest) (*runSource, error) {
	var outputNames []string
	if r.output != "" {
		outputNames = []string{r.output}
	}
	inputs, outputs, err := reader.Roles(r.inputs, outputNames)
	switch {
	case err != nil:
		return nil, err
	case len(outputs) > 1:
		return nil, fmt.Errorf("%s has the outputs %s: name one with --output", reader.Name, strings.Join(reader.NamesOf(outputs), ", "))
	case len(inputs) == 0:
		return nil, fmt.Errorf("%s has no column besides the output %q to be an input; 'sonde risk' measures a plain sample", reader.Name, reader.Names[outputs[0]])
	case len(inputs) > conditional.MaxInputs:
		return nil, fmt.Errorf("%s has %d inputs, and the limit is %d; --inputs chooses some", reader.Name, len(inputs), conditional.MaxInputs)
	}
	s := &runSource{Reader: reader, inputs: inputs, output: outputs[0], names: reader.NamesOf(inputs), skipMissing: r.table.SkipMissing}
	s.labels = make([]*choices, len(inputs))
	for j, column := range inputs {
		if reader.IsText(column) {
			s.labels[j] = &choices{numbers: map[string]int{}}
		}
	}
	return s, nil
}

func (s *runSource) unordered() (unordered []bool) {
	for _, labels := range s.labels {
		unordered = append(unordered, labels != nil)
	}
	return unordered
}

// selection returns that of the inputs, given their columns in some table.
func (s *runSource) selection(columns []int) (selection table.Selection) {
	for j, column := range columns {
		if s.labels[j] == nil {
			selection.Numbers = append(selection.Numbers, column)
		} else {
			selection.Texts = append(selection.Texts, column)
		}
	}
	return selection
}

// point reads the inputs of a row into dst. It returns false for a row that is to be left out.
func (s *runSource) point(dst []float64, reader *table.Reader, columns []int, b *table.Block, row int) (bool, error) {
	numbers, texts := b.Numbers, b.Texts
	for j, labels := range s.labels {
		var err error
		if labels == nil {
			dst[j], numbers = numbers[0][row], numbers[1:]
		} else if dst[j], err = labels.number(texts[0][row], reader == s.Reader); err != nil {
			return false, reader.ErrorAt(b.Line(row), columns[j], err.Error())
		} else {
			texts = texts[1:]
		}
		if ok, err := s.usable(dst[j], reader, b.Line, row, columns[j]); !ok {
			return false, err
		}
	}
	return true, nil
}

func (s *runSource) usable(value float64, reader *table.Reader, line func(int) int, row, column int) (bool, error) {
	switch {
	case math.Abs(value) <= conditional.MaxMagnitude:
		return true, nil
	case !math.IsNaN(value):
		return false, reader.ErrorAt(line(row), column, fmt.Sprintf("%v is larger than the limit of %v", value, conditional.MaxMagnitude))
	case !s.skipMissing:
		return false, reader.ErrorAt(line(row), column, "the value is missing; --skip-missing leaves such rows out")
	}
	reader.Skipped++
	return false, nil
}

// number returns that of a text, or NaN for none.
func (c *choices) number(text string, isRun bool) (float64, error) {
	key := strings.ToLower(norm.NFC.String(strings.TrimSpace(text)))
	if key == "" || text == "NA" {
		return math.NaN(), nil
	}
	number, known := c.numbers[key]
	if !known {
		if number = len(c.texts); number == conditional.MaxChoices {
			return 0, fmt.Errorf("the column has more than the limit of %d different texts; --inputs chooses the columns that are inputs", conditional.MaxChoices)
		}
		c.numbers[strings.Clone(key)], c.texts, c.run = number, append(c.texts, strings.Clone(text)), append(c.run, false)
	}
	c.run[number] = c.run[number] || isRun
	return float64(number), nil
}

// checkChoices refuses a point's choice that no run has made.
func (s *runSource) checkChoices() error {
	for j, labels := range s.labels {
		if labels == nil || !slices.Contains(labels.run, false) || !slices.Contains(labels.run, true) {
			continue
		}
		var made []string
		for number, text := range labels.texts {
			if labels.run[number] {
				made = append(made, text)
			}
		}
		text := labels.texts[slices.Index(labels.run, false)]
		return fmt.Errorf("--at asks for %s = %q, which no run of %s has%s", s.names[j], text, s.Name, spell.Hint(text, made))
	}
	return nil
}

// readPoints returns those of a table, and warnings. Its columns are matched by name or, if it has no header, by position.
func (s *runSource) readPoints(ctx context.Context, path string, options table.Options) (points [][]float64, warnings []string, err error) {
	options.HeaderLine, options.Sheet = 0, ""
	reader, err := table.Open(path, options)
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	columns := reader.Variables()
	if reader.Named || len(columns) != len(s.names) {
		if columns, err = reader.Columns(s.names); err != nil {
			return nil, nil, fmt.Errorf("%w; --at needs the inputs %s, and --inputs chooses others", err, strings.Join(s.names, ", "))
		}
	}
	err = reader.Each(ctx, s.selection(columns), func(b *table.Block) error {
		for row := range b.Len() {
			point := make([]float64, len(columns))
			if ok, err := s.point(point, reader, columns, b, row); err != nil {
				return err
			} else if ok {
				points = append(points, point)
			}
		}
		if 2*len(points) > conditional.MaxValues || len(points)*len(columns) > maxRunValues {
			return fmt.Errorf("%s has more than the limit of %d points", reader.Name, min(conditional.MaxValues/2, maxRunValues/len(columns)))
		}
		return nil
	})
	if err == nil && len(points) == 0 {
		err = fmt.Errorf("%s has no points to answer for", reader.Name)
	}
	return points, append([]string{}, leftOut(reader)...), err
}

// each gives the runs to use, some at a time. The output of a failed run is NaN.
func (s *runSource) each(cmd *cobra.Command, use func(x [][]float64, y []float64) error) error {
	selection := s.selection(s.inputs)
	selection.Numbers = append(selection.Numbers, s.output)
	if s.IsExport() {
		selection.Texts, selection.KeepMissing = append(selection.Texts, table.StatusColumn), true
	}
	bar, count := newProgress(cmd, "reading"), 0
	defer bar.Clear()
	return s.Each(cmd.Context(), selection, func(b *table.Block) error {
		x, y, err := s.runs(b)
		if err != nil {
			return err
		}
		if count += len(y); s.Progress() > 0 {
			bar.Show(s.Progress())
		} else {
			bar.Count(count)
		}
		return use(x, y)
	})
}

func (s *runSource) runs(b *table.Block) (x [][]float64, y []float64, err error) {
	d, line := len(s.inputs), b.Line
	x, y = make([][]float64, 0, b.Len()), make([]float64, 0, b.Len())
	cells := make([]float64, d*b.Len())
	for row, output := range b.Numbers[len(b.Numbers)-1] {
		status, point := study.Done, cells[row*d:(row+1)*d]
		if s.IsExport() {
			status = study.Status(strings.ToLower(b.Texts[len(b.Texts)-1][row]))
		}
		ok := false
		switch status {
		case study.Pending:
			s.pending++
		case study.Failed:
			ok, output, s.failed = true, math.NaN(), s.failed+1
		case study.Done:
			ok, err = s.usable(output, s.Reader, line, row, s.output)
		default:
			err = s.ErrorAt(line(row), table.StatusColumn, fmt.Sprintf("%q is not done, failed or pending", status))
		}
		if ok {
			ok, err = s.point(point, s.Reader, s.inputs, b, row)
		}
		if err != nil {
			return nil, nil, err
		} else if ok {
			x, y = append(x, point), append(y, output)
		}
	}
	return x, y, nil
}

func (s *runSource) warnings() []string {
	warnings := leftOut(s.Reader)
	if s.pending > 0 {
		warnings = append(warnings, fmt.Sprintf("pending runs left out: %d", s.pending))
	}
	return warnings
}
