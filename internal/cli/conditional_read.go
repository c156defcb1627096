package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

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

// Limits on the runs that are held in memory. Those of a table whose size shows only as it is read, and of the points, are lower.
const (
	maxRuns, maxRunNumbers                  = 20_000_000, 100_000_000
	maxUnforeseenRuns, maxUnforeseenNumbers = 2_000_000, 12_000_000
)

// A runSource reads runs, and points with the same inputs.
type runSource struct {
	*table.Reader
	columns table.RunColumns
	names   []string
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
	columns := table.RunColumns{Inputs: inputs, Labels: reader.TextLabels(inputs, conditional.MaxChoices), Outputs: outputs, KeepFailed: true}
	return &runSource{reader, columns, reader.NamesOf(inputs)}, nil
}

// readPoints returns those of a table, and warnings.
func (s *runSource) readPoints(cmd *cobra.Command, r *conditionalRequest) (points [][]float64, warnings []string, err error) {
	reader, err := openTable(cmd, r.at, secondTable(r.table))
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	columns, err := reader.Match(s.names)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; --at needs the inputs %s, and --inputs chooses others", err, strings.Join(s.names, ", "))
	}
	var blocks [][][]float64
	count, limit := 0, min(maxUnforeseenRuns, maxUnforeseenNumbers/len(columns))
	err = reader.Runs(cmd.Context(), table.RunColumns{Inputs: columns, Labels: s.columns.Labels}, func(more [][]float64, _ *table.Block) error {
		if blocks, count = append(blocks, more), count+len(more); reader.Exceeds(count, limit) {
			return fmt.Errorf("%s has more than the limit of %d points", reader.Name, limit)
		}
		if err := conditional.CheckSize(count, r.question); err != nil {
			return fmt.Errorf("%s: %w", reader.Name, err)
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	} else if count == 0 {
		return nil, nil, fmt.Errorf("%s has no points to answer for", reader.Name)
	}
	return slices.Concat(blocks...), append([]string{}, leftOut(reader, false)...), nil
}

// all returns the runs that each gives.
func (s *runSource) all(cmd *cobra.Command) (x [][]float64, y []float64, err error) {
	width, advice := 1+len(s.names), "--stream takes any number"
	limit := min(maxRuns, maxRunNumbers/width)
	if s.LikelyRows == 0 {
		limit, advice = min(maxUnforeseenRuns, maxUnforeseenNumbers/width), "a plain file may have more, and "+advice
	}
	// The blocks are joined at the end, since growing one slice would take four times the memory.
	var xs [][][]float64
	var ys [][]float64
	count := 0
	err = s.each(cmd, func(points [][]float64, outputs []float64) error {
		if count += len(outputs); s.Exceeds(count, limit) {
			return fmt.Errorf("%s has more than the limit of %d runs of %d columns; %s", s.Name, limit, width, advice)
		}
		xs, ys = append(xs, points), append(ys, slices.Clone(outputs))
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return slices.Concat(xs...), slices.Concat(ys...), nil
}

// each gives the runs to use, some at a time. The output of a failed run is NaN.
// At the end it refuses a point's choice that no run has made.
func (s *runSource) each(cmd *cobra.Command, use func(x [][]float64, y []float64) error) error {
	for _, labels := range s.columns.Labels {
		if labels != nil {
			clear(labels.Counts)
		}
	}
	if err := s.Runs(cmd.Context(), s.columns, func(x [][]float64, b *table.Block) error { return use(x, b.Numbers[0]) }); err != nil {
		return err
	}
	for j, labels := range s.columns.Labels {
		if labels == nil {
			continue
		}
		var made []string
		for number, count := range labels.Counts {
			if count > 0 {
				made = append(made, labels.Texts[number])
			}
		}
		if lacking := slices.Index(labels.Counts, 0); lacking >= 0 && made != nil {
			text := labels.Texts[lacking]
			return fmt.Errorf("--at asks for %s = %q, which no run of %s has%s", s.names[j], text, s.Name, spell.Hint(text, made))
		}
	}
	return nil
}
