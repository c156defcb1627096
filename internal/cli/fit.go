package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/table"
	"example.com/sonde/surrogate"
)

// A fitReport is what 'sonde fit' found.
type fitReport struct {
	Runs     int         `json:"runs"`
	Inputs   []string    `json:"inputs"`
	Outputs  []outputFit `json:"outputs"`
	Warnings []string    `json:"warnings"`
}

type outputFit struct {
	Name string `json:"name"`
	surrogate.Description
	*surrogate.Validation
	// knownNoise says that the table gave the noise.
	knownNoise bool
}

type fitCommand struct {
	columns          fitColumns
	model            krigingFlags
	format           *table.Options
	dir              *string
	target, testPath string
	asJSON           bool
	plot             plotFile
}

func newFit() *cobra.Command {
	c := &fitCommand{}
	cmd := &cobra.Command{
		Use:   "fit TABLE",
		Short: "Fit kriging to a table or a study, check it, and save it",
		Long: `Fit a kriging model to each output of a table or a study, and show how well it
predicts runs that were left out. It chooses the kernel, the trend and the noise
unless flags say otherwise.`,
		Example: `  sonde fit runs.csv -o model.json
  sonde fit runs.csv --output mass,stress --test more.csv -o model.json
  sonde fit runs.csv --kernel matern52 --trend constant --noise none --estimator likelihood`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one table or study, as in '%s runs.csv -o model.json'", cmd.CommandPath())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.target, "save", "o", "", "the file to save the model in")
	flags.StringVar(&c.testPath, "test", "", "a table or a study of other runs to check the model on")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	c.plot.register(cmd, "the predictions against the runs")
	c.columns.register(cmd)
	c.model.register(cmd)
	c.format, c.dir = tableFlags(cmd), dirFlag(cmd)
	return cmd
}

func (c *fitCommand) run(cmd *cobra.Command, path string) error {
	if err := checkTarget(c.target, path, c.testPath); err != nil {
		return badInput(err)
	}
	c.columns.exactLimit = c.model.ExactLimit
	runs, err := c.columns.read(cmd, path, *c.dir, *c.format)
	if err != nil {
		return err
	}
	options, err := c.model.options(cmd, runs.Inputs)
	if err != nil {
		return badInput(err)
	}
	var test *tableRuns
	if c.testPath != "" {
		if test, err = readTestRuns(cmd, c.testPath, runs, *c.format); err != nil {
			return err
		}
	}
	model, err := runs.fit(cmd, options)
	if err != nil {
		return err
	}
	if c.target != "" {
		if err := saveModel(cmd, c.target, model); err != nil {
			return err
		}
	}
	report, err := await(cmd, "checking", func(tell func(float64)) (*fitReport, error) { return validate(cmd.Context(), model, runs, test, tell) })
	if err != nil {
		return err
	}
	if c.asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.print(cmd.OutOrStdout(), model, c.target)
	}
	printWarnings(cmd, report.Warnings)
	return errors.Join(err, c.plot.draw(report.panels))
}

func validate(ctx context.Context, model *surrogate.Model, runs, test *tableRuns, tell func(share float64)) (*fitReport, error) {
	report := &fitReport{Runs: len(runs.Points), Inputs: inputNames(model.Inputs), Warnings: append([]string{}, runs.warnings...)}
	var testTable *surrogate.Table
	if test != nil {
		testTable, report.Warnings = &test.Table, append(report.Warnings, test.warnings...)
		if count := countTrue(model.Extrapolates(test.Points)); count > 0 {
			report.Warnings = append(report.Warnings, fmt.Sprintf("%d of the %d test runs are outside the runs that were fitted", count, len(test.Points)))
		}
	}
	for j, output := range model.Outputs {
		v, err := model.Validate(ctx, j, testTable, func(share float64) { tell((float64(j) + share) / float64(len(model.Outputs))) })
		if err != nil {
			return nil, err
		}
		if runs.locate(&v.LeaveOneOut); v.Test != nil {
			test.locate(v.Test)
		}
		report.Outputs = append(report.Outputs, outputFit{output.Name, model.Describe(j), v, runs.Outputs[j].NoiseVariances != nil})
		report.Warnings = append(report.Warnings, distrust(output.Name, v)...)
	}
	return report, nil
}

func distrust(output string, v *surrogate.Validation) []string {
	if v.Verdict != surrogate.Untrusted {
		return nil
	}
	return []string{fmt.Sprintf("the model of %s should not be trusted: %s", output, joinReasons(v))}
}

func inputNames(inputs []surrogate.Input) []string {
	names := make([]string, len(inputs))
	for k, input := range inputs {
		names[k] = input.Name
	}
	return names
}

func countTrue(flags []bool) int {
	return len(slices.DeleteFunc(slices.Clone(flags), func(flag bool) bool { return !flag }))
}

// userError marks an error as bad input, unless the command was interrupted.
func userError(cmd *cobra.Command, err error) error {
	if err == nil || errors.As(err, &inputError{}) {
		return err
	}
	return cmp.Or(cmd.Context().Err(), badInput(err))
}
