package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/table"
	"example.com/sonde/kriging"
	"example.com/sonde/space"
	"example.com/sonde/surrogate"
)

// fitColumns are the flags that say what the columns of a table of runs are.
type fitColumns struct {
	inputs, outputs, listed []string
	noiseSD, noiseVariance  []string
	// exactLimit bears on how many runs and outputs a table may have.
	exactLimit int
}

func (c *fitColumns) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&c.outputs, "output", nil, "the output columns (default: the last, or a study's outputs)")
	flags.StringSliceVar(&c.inputs, "inputs", nil, "the input columns (default: the others)")
	flags.StringSliceVar(&c.listed, "listed", nil, "inputs whose numbers are labels with no order; columns of text always are")
	flags.StringSliceVar(&c.noiseSD, "noise-sd", nil, "the known deviation of each run's noise: a column or a number for each output")
	flags.StringSliceVar(&c.noiseVariance, "noise-variance", nil, "the same, as a variance")
}

// tableRuns are runs, and where they were read.
type tableRuns struct {
	surrogate.Table
	name string
	// lines is nil for a study, which has ids in their place.
	lines, ids []int
	// space is nil unless the runs are a study's.
	space      *space.Space
	stochastic bool
	warnings   []string
}

// read reads a table or a study. The error has its exit code.
func (c *fitColumns) read(cmd *cobra.Command, path, dir string, format table.Options) (*tableRuns, error) {
	runs := &tableRuns{name: path}
	reader, file, err := openRuns(cmd, path, dir, format)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if file != nil {
		runs.space, runs.stochastic = file.Space, file.Stochastic
	}
	return runs, userError(cmd, c.fill(cmd, runs, reader))
}

// A noiseSource is a column, or a value if that is −1.
type noiseSource struct {
	column int
	value  float64
}

func (c *fitColumns) noiseSources(reader *table.Reader) (sources []noiseSource, columns []int, err error) {
	for _, text := range slices.Concat(c.noiseSD, c.noiseVariance) {
		if value, ok := table.ParseNumber(strings.TrimSpace(text)); ok && !slices.Contains(reader.Names, text) {
			if !(value >= 0) {
				return nil, nil, fmt.Errorf("the noise cannot be %s", text)
			}
			sources = append(sources, noiseSource{-1, value})
			continue
		}
		column, err := reader.Column(text)
		if err != nil {
			return nil, nil, err
		}
		if sources = append(sources, noiseSource{column: column}); !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return sources, columns, nil
}

// roles is Reader.Roles for a table in which some columns are neither inputs nor outputs.
func (c *fitColumns) roles(reader *table.Reader, others []int) (inputs, outputs []int, err error) {
	outputNames := c.outputs
	if len(others) > 0 && outputNames == nil {
		if _, outputs, err = reader.Roles(slices.Concat(c.inputs, reader.NamesOf(others)), nil); err != nil {
			return nil, nil, err
		}
		outputNames = reader.NamesOf(outputs)
	}
	inputs, outputs, err = reader.Roles(c.inputs, outputNames)
	return slices.DeleteFunc(inputs, func(column int) bool { return slices.Contains(others, column) }), outputs, err
}

func (c *fitColumns) fill(cmd *cobra.Command, runs *tableRuns, reader *table.Reader) error {
	sources, noiseColumns, err := c.noiseSources(reader)
	if err != nil {
		return err
	}
	inputs, outputs, err := c.roles(reader, noiseColumns)
	if err != nil {
		return err
	}
	if len(inputs) == 0 {
		return fmt.Errorf("%s has no input: it needs a column beside the output, %s", reader.Name, reader.Names[outputs[0]])
	}
	// Names must tell the columns apart, because predictions match by name.
	if _, err := reader.Columns(reader.NamesOf(slices.Concat(inputs, outputs))); err != nil {
		return err
	}
	if sources != nil && len(sources) != len(outputs) {
		return fmt.Errorf("the known noise needs one column or number for each of %s", strings.Join(reader.NamesOf(outputs), ", "))
	}
	listed, err := reader.Columns(c.listed)
	if err != nil {
		return err
	}
	labels := reader.TextLabels(inputs, kriging.MaxInputs)
	for k, column := range inputs {
		if slices.Contains(listed, column) {
			labels[k] = &table.Labels{Most: kriging.MaxInputs}
		}
		runs.Inputs = append(runs.Inputs, surrogate.Input{Name: reader.Names[column]})
	}
	values, err := runs.collect(cmd, reader, table.RunColumns{Inputs: inputs, Labels: labels, Outputs: slices.Concat(outputs, noiseColumns)}, func(count int) error {
		return surrogate.CheckSize(count, len(inputs), len(outputs), c.exactLimit)
	})
	if err != nil {
		return err
	}
	for j, name := range reader.NamesOf(outputs) {
		runs.Outputs = append(runs.Outputs, surrogate.Column{Name: name, Values: values[j]})
	}
	for j, source := range sources {
		noise := num.Filled(len(runs.Points), source.value)
		if source.column >= 0 {
			copy(noise, values[len(outputs)+slices.Index(noiseColumns, source.column)])
		}
		for i, value := range noise {
			if value < 0 {
				return reader.ErrorAt(runs.lines[i], source.column, "a noise cannot be negative")
			} else if c.noiseSD != nil {
				noise[i] *= value
			}
		}
		runs.Outputs[j].NoiseVariances = noise
	}
	return runs.settleInputs(labels)
}

// collect reads all the points, and returns the values of the outputs.
func (runs *tableRuns) collect(cmd *cobra.Command, reader *table.Reader, columns table.RunColumns, checkSize func(runs int) error) ([][]float64, error) {
	values := make([][]float64, len(columns.Outputs))
	if runs.name = reader.Name; runs.space != nil {
		columns.Outputs = append(columns.Outputs, table.RunColumn)
	}
	err := reader.Runs(cmd.Context(), columns, func(points [][]float64, block *table.Block) error {
		runs.Points = append(runs.Points, points...)
		// The table's size may show beyond doubt that more rows are to come.
		if err := checkSize(max(len(runs.Points), reader.LikelyRows-reader.LikelyRows/9)); err != nil {
			return fmt.Errorf("%s: %w", reader.Name, err)
		}
		for j := range values {
			values[j] = append(values[j], block.Numbers[j]...)
		}
		for row := range points {
			if runs.lines = append(runs.lines, block.Line(row)); runs.space != nil {
				runs.ids = append(runs.ids, int(block.Numbers[len(values)][row]))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(runs.Points) == 0 {
		return nil, fmt.Errorf("%s has no finished runs", reader.Name)
	}
	runs.warnings = leftOut(reader, true)
	return values, nil
}

// fittedLabels returns the labels that the inputs of a model can take.
func fittedLabels(inputs []surrogate.Input) []*table.Labels {
	labels := make([]*table.Labels, len(inputs))
	for k, input := range inputs {
		if input.Labels != nil {
			labels[k] = &table.Labels{Texts: input.Labels}
		}
	}
	return labels
}

// settleInputs sorts labels, so that the order of the rows does not matter, and takes a study's laws.
func (runs *tableRuns) settleInputs(labels []*table.Labels) error {
	for k := range runs.Inputs {
		input := &runs.Inputs[k]
		if labels[k] != nil {
			input.Labels = labels[k].Texts
		}
		if n := len(runs.Points); n > 4 && len(input.Labels) == n && runs.space == nil {
			return fmt.Errorf("%s: column %q has another text in every row, so it cannot be an input; --inputs names those that are", runs.name, input.Name)
		}
		if input.Labels != nil {
			sorted, counts := slices.Sorted(slices.Values(input.Labels)), make([]int, len(input.Labels))
			for _, point := range runs.Points {
				place, _ := slices.BinarySearch(sorted, input.Labels[int(point[k])])
				point[k] = float64(place)
				counts[place]++
			}
			if lone := slices.Index(counts, 1); lone >= 0 && runs.space == nil {
				runs.warnings = append(runs.warnings, fmt.Sprintf("only one run has %s = %q; check its spelling, or leave the column out with --inputs", input.Name, sorted[lone]))
			}
			input.Labels = sorted
		}
		input.Law, _ = studyLaw(runs.space, input)
	}
	return nil
}

// fit models the runs, and shows its progress. The error has its exit code.
func (runs *tableRuns) fit(cmd *cobra.Command, options kriging.Options) (*surrogate.Model, error) {
	if runs.stochastic && options.Noise == kriging.ChooseNoise {
		options.Noise = kriging.EstimateNoise
	}
	model, err := await(cmd, "fitting", func(tell func(float64)) (*surrogate.Model, error) {
		options.Progress = tell
		return surrogate.Fit(cmd.Context(), runs.Table, options)
	})
	if err != nil {
		return nil, userError(cmd, fmt.Errorf("%s: %w", runs.name, err))
	}
	if runs.space != nil {
		model.Dependent = correlatedInputs(runs.space)
	}
	for j, output := range model.Outputs {
		if output.Kriging.Conflicting() {
			runs.warnings = append(runs.warnings, fmt.Sprintf("runs at the same point give different values of %s, which is taken as noise", runs.Outputs[j].Name))
		}
	}
	return model, nil
}

// locate says where a score's worst runs are: on which lines of a table, or under which numbers in a study.
func (runs *tableRuns) locate(score *surrogate.Score) {
	for i, miss := range score.Worst {
		if runs.ids != nil {
			score.Worst[i].Row = runs.ids[miss.Row-1]
		} else {
			score.Worst[i].Line = runs.lines[miss.Row-1]
		}
	}
}

// readTestRuns reads the columns of fitted from another table. The error has its exit code.
func readTestRuns(cmd *cobra.Command, path string, fitted *tableRuns, format table.Options) (*tableRuns, error) {
	reader, _, err := openRuns(cmd, path, "", secondTable(format))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	names, d := inputNames(fitted.Inputs), len(fitted.Inputs)
	for _, output := range fitted.Outputs {
		names = append(names, output.Name)
	}
	columns, err := reader.Match(names)
	if err != nil {
		return nil, badInput(errors.Join(err, errors.New("a test table needs the inputs and the outputs of the fitted one")))
	}
	runs := &tableRuns{}
	values, err := runs.collect(cmd, reader, table.RunColumns{Inputs: columns[:d], Labels: fittedLabels(fitted.Inputs), Outputs: columns[d:]}, func(count int) error {
		if most := min(kriging.MaxRuns, surrogate.MaxValues/len(columns)); count > most {
			return fmt.Errorf("there are more than the limit of %d test runs", most)
		}
		return nil
	})
	for j := range values {
		runs.Outputs = append(runs.Outputs, surrogate.Column{Name: names[d+j], Values: values[j]})
	}
	return runs, userError(cmd, err)
}
