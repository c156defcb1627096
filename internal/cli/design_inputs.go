package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"example.com/sonde/design"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/table"
	"example.com/sonde/space"
)

// regionFlags are those by which design and score learn where points can lie.
type regionFlags struct {
	dim         int
	study       string
	columns     []string
	constraints []string
	dir         *string
	table       *table.Options
	request     design.Request
}

func newRegionFlags(cmd *cobra.Command) *regionFlags {
	f, flags := &regionFlags{}, cmd.Flags()
	flags.StringVar(&f.study, "study", "", "a study file, whose inputs give the names, laws and units")
	flags.StringArrayVar(&f.constraints, "constraint", nil, `a condition on the inputs, such as "x1 + x2 <= 1"; can be repeated`)
	flags.StringSliceVar(&f.columns, "inputs", nil, "the columns of the table that are inputs")
	flags.Uint64Var(&f.request.Seed, "seed", 1, "the seed of every random choice; a study's own unless set")
	flags.Float64Var(&f.request.Effort, "effort", 1, "a factor on the work of a search")
	flags.Float64Var(&f.request.Range, "range", 0, "the kriging model's range, in the unit cube (default: from the size of the design)")
	f.dir, f.table = dirFlag(cmd), tableFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("study", "inputs")
	return f
}

// designInputs are the columns of a design, and the rows that a table has of them.
type designInputs struct {
	// request has the region, and the table's points as its existing ones.
	request   design.Request
	variables []formula.Variable
	// expand gives the value of every variable at a point, the constant and computed ones too.
	expand func(point []float64) []float64
	// scale says how the points get into the unit cube.
	scale    string
	warnings []string
}

// load reads the inputs and, unless path is empty, a table of up to limit rows. Its error has its exit code.
func (f *regionFlags) load(cmd *cobra.Command, path string, limit int) (*designInputs, error) {
	in := &designInputs{request: f.request, expand: func(point []float64) []float64 { return point }, scale: "the unit cube"}
	if f.request.Effort == 0 {
		return nil, badInput(errors.New("--effort must be above 0"))
	}
	var reader *table.Reader
	if path != "" {
		var err error
		var file *studyfile.Study
		if reader, file, err = openRuns(cmd, path, *f.dir, *f.table); err != nil {
			return nil, err
		}
		defer reader.Close()
		if file != nil && len(f.columns) == 0 {
			f.study = cmp.Or(f.study, path)
		}
	}
	source := designTable{Reader: reader, cmd: cmd, flags: f, limit: limit}
	var err error
	switch {
	case f.study != "":
		err = in.fromStudy(source)
	case reader != nil:
		err = in.fromTable(source)
	case f.dim < 1 || f.dim > space.MaxInputs:
		err = fmt.Errorf("give the number of inputs with -d, from 1 to %d, or a study with --study", space.MaxInputs)
	default:
		in.request.Dim = f.dim
		for k := range f.dim {
			in.variables = append(in.variables, formula.Variable{Name: unitName(k)})
		}
	}
	if err != nil {
		return nil, badInput(err)
	}
	if reader != nil {
		in.warnings = append(in.warnings, leftOut(reader, false)...)
	}
	return in, badInput(in.constrain(f.constraints))
}

func unitName(k int) string { return "x" + strconv.Itoa(k+1) }

func (in *designInputs) names() []string {
	names := make([]string, len(in.variables))
	for i, variable := range in.variables {
		names[i] = variable.Name
	}
	return names
}

// varying names the inputs that are dimensions of the design.
func (in *designInputs) varying() []string {
	if in.request.Space == nil {
		return in.names()
	}
	return in.request.Space.Names()
}

func (in *designInputs) constrain(texts []string) error {
	var margins []*formula.Formula
	for _, text := range texts {
		margin, err := formula.ParseInequality(text, in.variables)
		if err != nil {
			return fmt.Errorf("--constraint: %w", err)
		}
		margins = append(margins, margin)
	}
	if len(margins) > 0 {
		in.request.Feasible = func(point []float64) bool {
			values := in.expand(point)
			return !slices.ContainsFunc(margins, func(margin *formula.Formula) bool { return !(margin.Eval(values) >= 0) })
		}
	}
	return nil
}

func (in *designInputs) fromStudy(t designTable) error {
	file, err := studyfile.LoadInputs(t.flags.study)
	if err != nil {
		return err
	}
	in.request.Space, in.scale = file.Space, "each input's probabilities under its law"
	if !t.cmd.Flags().Changed("seed") {
		in.request.Seed = file.Seed
	}
	for _, input := range file.Inputs {
		in.variables = append(in.variables, formula.Variable(input.Variable))
	}
	if len(file.Inputs) > file.Space.Dim() {
		in.expand = func(point []float64) []float64 {
			// Only a template's format can fail, and none has been read.
			values, _ := file.Expand(point)
			return values
		}
	}
	if t.Reader == nil {
		return nil
	}
	rows, err := file.NewRows(t.Reader, false)
	if err != nil {
		return err
	}
	if err := rows.NeedInputs(); err != nil {
		return err
	}
	return in.readRuns(t, file, rows)
}

func (in *designInputs) readRuns(t designTable, file *studyfile.Study, rows *studyfile.Rows) error {
	laws, outside, skipped := file.Space.Inputs(), 0, 0
	defer func() { t.Skipped += skipped }()
	return rows.Each(t.cmd.Context(), func(row studyfile.Row) error {
		for i, input := range file.Inputs {
			if input.Axis < 0 || !math.IsNaN(row.Inputs[i]) {
				continue
			}
			if !t.flags.table.SkipMissing {
				return t.ErrorAt(row.Line, rows.InputColumn(i), "the cell has no value; --skip-missing leaves such rows out")
			}
			skipped++
			return nil
		}
		point := file.Point(row.Inputs)
		for k, input := range laws {
			if point[k] < input.Law.Quantile(0) || point[k] > input.Law.UpperQuantile(0) {
				if outside++; outside == 1 {
					in.warnings = append(in.warnings, t.ErrorAt(row.Line, -1, input.Name+" is outside its range; such values count as the nearer end").Error())
				}
			}
		}
		in.request.Existing = append(in.request.Existing, point)
		return t.checkSize(len(in.request.Existing), len(point))
	})
}
