package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/design"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/spell"
	"example.com/sonde/internal/table"
)

// A designMethod is a METHOD of 'sonde design'.
type designMethod struct {
	name, about string
	// find is nil for the method that needs a model.
	find design.Method
	// flags are those that not every method takes.
	flags []string
}

var designMethods = []designMethod{
	{"random", "independent draws", design.Random, nil},
	{"lhs", "a Latin hypercube: one point in each slice of each input", design.LHS, nil},
	{"maximin-lhs", "a Latin hypercube whose points are far apart; the usual choice", design.MaximinLHS, []string{"aperiodic"}},
	{"maxpro", "a Latin hypercube that stays spread in every subset of the inputs", design.MaxPro, nil},
	{"sobol", "a scrambled Sobol' sequence, most even when N is a power of 2", design.Sobol, []string{"unscrambled"}},
	{"halton", "a scrambled Halton sequence", design.Halton, nil},
	{"maximin", "points as far apart as possible, many on the boundary", design.Maximin, nil},
	{"minimax", "points from which no place is far", design.Minimax, nil},
	{"imse", "the least average kriging variance", design.IMSE, []string{"range"}},
	{"mmse", "the least largest kriging variance", design.MMSE, []string{"range"}},
	{"d-optimal", "the best estimates of a polynomial's or a formula's parameters", nil, []string{"degree", "model", "parameters", "weights", "sequential"}},
}

// designFlags are those of 'sonde design'.
type designFlags struct {
	*regionFlags
	*modelFlags
	plot                     plotFile
	extend                   string
	all, unscrambled, asJSON bool
}

// A madeDesign is what 'sonde design' writes.
type madeDesign struct {
	method string
	inputs *designInputs
	// rows hold the value of every variable.
	rows [][]float64
	// weights is nil unless the rows have their own.
	weights []float64
	// optimality is nil unless the design is D-optimal.
	optimality *optimality
}

func newDesign() *cobra.Command {
	var about strings.Builder
	var names []string
	for _, method := range designMethods {
		fmt.Fprintf(&about, "\n  %-12s %s", method.name, method.about)
		names = append(names, method.name)
	}
	cmd := &cobra.Command{
		Use:   "design METHOD -n N (-d D | --study STUDY)",
		Short: "Choose the points of an experiment, and write them as CSV",
		Long:  "Choose the points of an experiment, and write them as CSV.\n\nMethods:" + about.String(),
		Example: `  sonde design maximin-lhs -n 40 -d 5 > design.csv
  sonde design maximin-lhs -n 20 --extend design.csv
  sonde design minimax -n 30 --study study.toml --constraint "r * c <= 1e-3"
  sonde design d-optimal -n 12 -d 1 --model "a * exp(-b * x1)" --parameters a=1,b=4`,
		ValidArgs: names,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one method: %s", strings.Join(names, ", "))
			} else if !slices.Contains(names, strings.ToLower(args[0])) {
				return fmt.Errorf("unknown method %q%s", args[0], spell.Hint(args[0], names))
			}
			return nil
		},
	}
	f, flags := &designFlags{regionFlags: newRegionFlags(cmd), modelFlags: newModelFlags(cmd)}, cmd.Flags()
	flags.IntVarP(&f.request.N, "points", "n", 0, "the number of new points")
	flags.IntVarP(&f.dim, "dim", "d", 0, "the number of inputs, x1 to xD, each from 0 to 1")
	flags.StringVar(&f.extend, "extend", "", "a table or a study whose points the new ones complement")
	flags.BoolVar(&f.all, "all", false, "with --extend, write the earlier points before the new ones")
	flags.BoolVar(&f.unscrambled, "unscrambled", false, "for sobol, the published sequence from the origin on")
	flags.BoolVar(&f.request.Aperiodic, "aperiodic", false, "for maximin-lhs, never a lattice, on which a wave can pass for a slower one")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
	f.plot.register(cmd, "the points over pairs of inputs")
	cmd.MarkFlagsMutuallyExclusive("dim", "study")
	cmd.MarkFlagsMutuallyExclusive("all", "weights")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		method := designMethods[slices.Index(names, strings.ToLower(args[0]))]
		if err := f.check(cmd, method); err != nil {
			return badInput(err)
		}
		inputs, err := f.load(cmd, f.extend, maxTableRows)
		if err != nil {
			return err
		}
		if err := f.checkSize(inputs); err != nil {
			return badInput(err)
		}
		printWarnings(cmd, inputs.warnings)
		if f.extend != "" {
			fmt.Fprintf(cmd.ErrOrStderr(), "Extending %d points of %s. Scale: %s.\n", len(inputs.request.Existing), strings.Join(inputs.varying(), ", "), inputs.scale)
		}
		made, err := await(cmd, "searching", func(tell func(float64)) (*madeDesign, error) { return f.find(cmd.Context(), method, inputs, tell) })
		if err != nil {
			return badInput(err)
		}
		if f.asJSON {
			return errors.Join(made.writeJSON(cmd), f.plot.draw(made.panels))
		}
		return errors.Join(made.writeCSV(cmd), f.plot.draw(made.panels))
	}
	return cmd
}

func (f *designFlags) check(cmd *cobra.Command, method designMethod) error {
	changed := cmd.Flags().Changed
	for _, other := range designMethods {
		for _, flag := range other.flags {
			if changed(flag) && !slices.Contains(method.flags, flag) {
				return fmt.Errorf("--%s is for %s, not for %s", flag, other.name, method.name)
			}
		}
	}
	switch {
	case f.extend == "" && (f.all || changed("inputs")):
		return errors.New("--all and --inputs need a table to --extend")
	case changed("points") || f.weights && f.extend == "":
		return nil
	case method.find == nil && f.extend == "":
		return errors.New("give the number of points with -n, or ask for their best shares with --weights")
	}
	return errors.New("give the number of new points with -n")
}

// checkSize counts the constant and computed inputs too.
func (f *designFlags) checkSize(inputs *designInputs) error {
	const maxJSONValues = 2_000_000
	rows, columns := f.request.N, len(inputs.variables)
	if f.all {
		rows = min(rows, design.MaxValues) + len(inputs.request.Existing)
	}
	switch {
	case f.asJSON && rows > maxJSONValues/columns:
		return fmt.Errorf("--json takes designs of up to %d values; write a larger one as CSV", maxJSONValues)
	case rows > design.MaxValues/columns:
		return fmt.Errorf("a design has at most %d points of %d columns", design.MaxValues/columns, columns)
	}
	return nil
}

func (f *designFlags) find(ctx context.Context, method designMethod, inputs *designInputs, tell func(float64)) (made *madeDesign, err error) {
	request := inputs.request
	request.Progress = tell
	made = &madeDesign{method: method.name, inputs: inputs}
	switch {
	case method.find == nil:
		err = f.findOptimal(ctx, made, request)
	case f.unscrambled:
		made.rows, err = design.UnscrambledSobol(ctx, request)
	default:
		made.rows, err = method.find(ctx, request)
	}
	if err != nil {
		return nil, err
	}
	if f.all {
		made.rows = slices.Concat(request.Existing, made.rows)
	}
	return made, made.expand()
}

// expand gives the rows their constant and computed inputs.
func (d *madeDesign) expand() error {
	for i, point := range d.rows {
		row := d.inputs.expand(point)
		if k := slices.IndexFunc(row, func(x float64) bool { return !num.Finite(x) }); k >= 0 {
			return fmt.Errorf("the input %s is %v at %v; keep such points out with --constraint", d.inputs.variables[k].Name, row[k], point)
		}
		d.rows[i] = row
	}
	return nil
}

func (d *madeDesign) writeCSV(cmd *cobra.Command) error {
	names := d.inputs.names()
	if d.weights != nil {
		name := "weight"
		for slices.Contains(names, name) {
			name = "design_" + name
		}
		names = append(names, name)
	}
	w, bar := table.NewWriter(cmd.OutOrStdout(), names), newProgress(cmd, "writing")
	defer bar.Clear()
	err := w.Rows(cmd.Context(), len(d.rows), bar.Show, func(w *table.Writer, i int) {
		for k, value := range d.rows[i] {
			writeValue(w, d.inputs.variables[k].Labels, value)
		}
		if d.weights != nil {
			w.Number(d.weights[i])
		}
	})
	if err != nil {
		return err
	}
	err = w.Flush()
	if d.optimality != nil {
		d.optimality.print(cmd.ErrOrStderr())
	}
	return err
}

func (d *madeDesign) writeJSON(cmd *cobra.Command) error {
	points := make([][]any, len(d.rows))
	for i, row := range d.rows {
		for k, value := range row {
			if labels := d.inputs.variables[k].Labels; labels != nil {
				points[i] = append(points[i], labels[int(value)])
			} else {
				points[i] = append(points[i], value)
			}
		}
	}
	return printJSON(cmd.OutOrStdout(), struct {
		Method string `json:"method"`
		*optimality
		Inputs   []string  `json:"inputs"`
		Points   [][]any   `json:"points"`
		Weights  []float64 `json:"weights,omitempty"`
		Warnings []string  `json:"warnings"`
	}{d.method, d.optimality, d.inputs.names(), points, d.weights, append([]string{}, d.inputs.warnings...)})
}
