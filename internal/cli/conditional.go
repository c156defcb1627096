package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/conditional"
	"example.com/sonde/internal/table"
	"example.com/sonde/risk"
)

// conditionalRequest is what 'sonde conditional' is asked.
type conditionalRequest struct {
	path, at, dir, output string
	inputs                []string
	table                 table.Options
	question              risk.Options
	options               conditional.Options
	stream                bool
	plot                  plotFile
}

func newConditional() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "conditional TABLE",
		Short: "Estimate the quantile and superquantile of a stochastic simulator at any input",
		Long: `Estimate the quantile and superquantile of a stochastic simulator at any input.

TABLE holds the runs, which need no repeats. It may be - for standard input, or a study.
The result is CSV, with a row for each point of --at and each level. Standard error
says which method was chosen and how it fared on held-out runs. Without --at, that
summary is the result.`,
		Example: `  sonde conditional runs.csv --level 0.95 --at points.csv
  sonde conditional runs.csv --output profit --level 0.01,0.05 --at offers.csv
  sonde conditional study.toml --at offers.csv
  ./simulate | sonde conditional - --stream --level 0.95 --at points.csv`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one table or study of runs, not %d arguments; the points to answer for follow --at", len(args))
			}
			return nil
		},
	}
	request := conditionalFlags(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		r, err := request(args[0])
		if err != nil {
			return badInput(err)
		}
		reader, file, err := openRuns(cmd, r.path, r.dir, r.table)
		if err != nil {
			return err
		}
		defer reader.Close()
		if file != nil {
			r.followGoal(cmd, file.Goal)
		}
		answer, err := r.answer(cmd, reader)
		if err != nil {
			return badInput(err)
		}
		defer printWarnings(cmd, answer.Warnings)
		if err := r.plot.draw(answer.panels); err != nil {
			return err
		}
		switch {
		case *asJSON:
			return answer.printJSON(cmd)
		case r.at == "":
			return answer.printSummary(cmd.OutOrStdout())
		}
		return errors.Join(answer.printSummary(cmd.ErrOrStderr()), answer.printTable(cmd))
	}
	return cmd
}

// conditionalFlags adds the flags, and returns the function that reads them.
func conditionalFlags(cmd *cobra.Command) func(path string) (*conditionalRequest, error) {
	var r conditionalRequest
	flags, tuning := cmd.Flags(), &r.options.Recursion
	flags.StringVar(&r.at, "at", "", "the table of the inputs at which to answer, matched by name")
	flags.StringVar(&r.output, "output", "", "the output's column (default: the last, or the goal's)")
	flags.StringSliceVar(&r.inputs, "inputs", nil, "the inputs' columns (default: the others, or a study's inputs)")
	question := measureFlags(cmd, "0.95")
	method := flags.String("method", "auto", strings.Join(conditional.MethodNames(), ", "))
	flags.BoolVar(&r.stream, "stream", false, "read the runs once, in their order, and keep few, with the recursion scale-free or textbook")
	r.plot.register(cmd, "the estimates at the points of --at")
	flags.Uint64Var(&r.options.Seed, "seed", 0, "decides which runs are held out together, and breaks ties")
	flags.Float64Var(&tuning.Gamma, "gamma", 0, "textbook's steps are constant × n^−gamma (default: 1/(1+d) for d inputs)")
	flags.Float64Var(&tuning.Beta, "beta", 0, "a recursion uses the nearest n^beta of n runs (default: gamma + 0.05, or 2/(2+d) for scale-free)")
	flags.Float64Var(&tuning.SuperGamma, "super-gamma", 0, "the exponent of the superquantile's steps (default: gamma, or 1 for scale-free)")
	flags.Float64Var(&tuning.SuperBeta, "super-beta", 0, "the exponent of the superquantile's neighbourhood (default: beta)")
	flags.Float64Var(&tuning.Constant, "constant", 0, "textbook's first step, in the output's units (default: 1)")
	flags.Float64Var(&tuning.Start, "start", 0, "textbook's first guess")
	flags.IntVar(&tuning.Pilot, "pilot", 0, "the runs that start a recursion (default: a fifth, or 2,000 of a stream)")
	tableOptions, dir := tableFlags(cmd), dirFlag(cmd)

	return func(path string) (_ *conditionalRequest, err error) {
		r.path, r.dir, r.table = path, *dir, *tableOptions
		if r.question, err = question(); err != nil {
			return nil, err
		}
		if r.options.Method, err = conditional.ParseMethod(*method); err != nil {
			return nil, err
		}
		for _, name := range []string{"gamma", "beta", "super-gamma", "super-beta", "constant"} {
			if value, _ := flags.GetFloat64(name); flags.Changed(name) && value == 0 {
				return nil, fmt.Errorf("--%s must be above 0", name)
			}
		}
		switch {
		case path == "-" && r.at == "-":
			return nil, errors.New("only one of the runs and --at can be standard input")
		case r.plot != "" && r.at == "":
			return nil, errors.New("--plot needs --at, the points to draw")
		case r.stream && r.at == "":
			return nil, errors.New("--stream needs --at, the points to follow")
		}
		return &r, nil
	}
}

func (r *conditionalRequest) answer(cmd *cobra.Command, reader *table.Reader) (*conditionalAnswer, error) {
	runs, err := newRunSource(reader, r)
	if err != nil {
		return nil, err
	}
	a := &conditionalAnswer{Output: reader.Names[runs.columns.Outputs[0]], Inputs: runs.names, labels: runs.columns.Labels, Warnings: []string{}}
	for _, labels := range a.labels {
		r.options.Unordered = append(r.options.Unordered, labels != nil)
	}
	if r.at != "" {
		if a.points, a.Warnings, err = runs.readPoints(cmd, r); err != nil {
			return nil, err
		}
	}
	if r.stream {
		err = r.follow(cmd, runs, a)
	} else {
		err = r.fit(cmd, runs, a)
	}
	if err != nil {
		return nil, err
	}
	a.Warnings = append(append(a.Warnings, leftOut(reader, false)...), a.result.Warnings...)
	a.Calibration = a.result.Calibration
	for _, c := range a.Calibration {
		if warning := c.Warning(); warning != "" {
			a.Warnings = append(a.Warnings, warning)
		}
	}
	a.Failed = runs.Failed
	return a, nil
}

func (r *conditionalRequest) fit(cmd *cobra.Command, runs *runSource, a *conditionalAnswer) error {
	if err := r.options.Recursion.Check(r.options.Method); err != nil {
		return err
	}
	x, y, err := runs.all(cmd)
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	model, err := await(cmd, "fitting", func(tell func(float64)) (*conditional.Model, error) {
		r.options.Progress = tell
		return conditional.Fit(ctx, x, y, r.options)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", runs.Name, err)
	}
	a.N, a.Choice, a.description = model.Len(), model.Choice(), model.Describe()
	a.result, err = await(cmd, "estimating", func(tell func(float64)) (*conditional.Result, error) {
		result, err := model.WithProgress(tell).At(ctx, a.points, r.question)
		if err == nil {
			result.Calibration, err = model.Calibrate(ctx, r.question.Levels)
		}
		return result, err
	})
	return err
}

// follow gives the runs to a recursion as they are read.
func (r *conditionalRequest) follow(cmd *cobra.Command, runs *runSource, a *conditionalAnswer) error {
	const heldOut = 500
	var tell func(share float64)
	r.options.Progress = func(share float64) { tell(share) }
	stream, err := conditional.NewStream(a.points, r.question, r.options)
	if err != nil {
		return err
	}
	stream.HoldOut(heldOut)
	if err := runs.each(cmd, func(x [][]float64, y []float64) error { return stream.Add(cmd.Context(), x, y) }); err != nil {
		return err
	}
	a.result, err = await(cmd, "fitting", func(told func(float64)) (*conditional.Result, error) {
		tell = told
		return stream.Result(cmd.Context())
	})
	if errors.Is(err, conditional.ErrOrder) {
		return fmt.Errorf("%s: %w; without --stream they are shuffled", runs.Name, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", runs.Name, err)
	}
	a.N, a.Method, a.description = stream.Len(), stream.Method(), stream.Describe()
	return nil
}
