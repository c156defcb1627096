package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"example.com/sonde/dist"
	"example.com/sonde/internal/studyfile"
	"example.com/sonde/internal/table"
	"example.com/sonde/surrogate"
)

// A sensitivityReport is what 'sonde sensitivity' found.
type sensitivityReport struct {
	Confidence float64 `json:"confidence"`
	// Laws says how each input was taken to vary.
	Laws     map[string]string   `json:"laws"`
	Outputs  []outputSensitivity `json:"outputs"`
	Warnings []string            `json:"warnings"`
}

type outputSensitivity struct {
	Name    string             `json:"name"`
	Indices []surrogate.Effect `json:"indices"`
}

type sensitivityCommand struct {
	options             surrogate.SensitivityOptions
	outputs, uniform    []string
	lawsPath            string
	dir                 *string
	asJSON, independent bool
	plot                plotFile
}

func newSensitivity() *cobra.Command {
	c := &sensitivityCommand{}
	cmd := &cobra.Command{
		Use:   "sensitivity MODEL",
		Short: "Say how much of an output's variance each input causes",
		Long: `Give the first-order and total Sobol' indices of a model, with intervals that
include the model's error. MODEL is what 'sonde fit' saved, or a study. Inputs
follow the study's laws, or else are spread as they are in the table.`,
		Example: "  sonde sensitivity model.json\n  sonde sensitivity model.json --uniform width=2:5",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one model or study, as in '%s model.json'", cmd.CommandPath())
			}
			return checkConfidence(c.options.Confidence)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.outputs, "output", nil, "the outputs to analyse (default: all)")
	flags.StringVar(&c.lawsPath, "study", "", "a study file whose laws the inputs follow")
	flags.StringSliceVar(&c.uniform, "uniform", nil, "make inputs uniform: NAME=LOW:HIGH, or LOW:HIGH for all")
	flags.BoolVar(&c.independent, "independent", false, "take inputs that are correlated in the study or the table as independent")
	flags.Float64Var(&c.options.Confidence, "confidence", 0.95, "of the intervals")
	flags.Uint64Var(&c.options.Seed, "seed", 1, "of the random numbers")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	c.plot.register(cmd, "the indices")
	c.dir = dirFlag(cmd)
	return cmd
}

func (c *sensitivityCommand) run(cmd *cobra.Command, path string) error {
	model, err := openModel(cmd, path, *c.dir, c.outputs)
	if err != nil {
		return err
	}
	if err := c.setLaws(model); err != nil {
		return badInput(err)
	}
	if c.independent {
		model.Dependent = nil
	}
	report, err := await(cmd, "analysing", func(tell func(float64)) (*sensitivityReport, error) { return c.analyse(cmd.Context(), model, tell) })
	if err != nil {
		return userError(cmd, err)
	}
	if c.asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		err = report.print(cmd.OutOrStdout())
	}
	printWarnings(cmd, report.Warnings)
	return errors.Join(err, c.plot.draw(report.panels))
}

func (c *sensitivityCommand) setLaws(model *surrogate.Model) error {
	if c.lawsPath != "" {
		file, err := studyfile.Load(c.lawsPath)
		if err != nil {
			return err
		}
		for k := range model.Inputs {
			input := &model.Inputs[k]
			if law, ok := studyLaw(file.Space, input); ok {
				input.Law = law
			} else if input.High > input.Low {
				return fmt.Errorf("%s gives no law that suits the model's input %q", c.lawsPath, input.Name)
			}
		}
		model.Dependent = correlatedInputs(file.Space)
	}
	return eachSetting(c.uniform, model.Inputs, func(k int, text string) error {
		first, second, _ := strings.Cut(text, ":")
		low, isLow := table.ParseNumber(strings.TrimSpace(first))
		high, isHigh := table.ParseNumber(strings.TrimSpace(second))
		law, err := dist.Uniform(low, high)
		if !isLow || !isHigh || err != nil {
			return fmt.Errorf("--uniform: %q is not LOW:HIGH with LOW below HIGH", text)
		}
		if model.Inputs[k].Labels != nil {
			return fmt.Errorf("--uniform: %s is listed, and has no range", model.Inputs[k].Name)
		}
		model.Inputs[k].Law = surrogate.Tabulate(law)
		return nil
	})
}

func (c *sensitivityCommand) analyse(ctx context.Context, model *surrogate.Model, tell func(share float64)) (*sensitivityReport, error) {
	report := &sensitivityReport{Confidence: c.options.Confidence, Laws: map[string]string{}, Warnings: []string{}}
	for _, input := range model.Inputs {
		report.Laws[input.Name] = lawText(input)
	}
	for j, output := range model.Outputs {
		show := func(from, part float64) func(float64) {
			return func(share float64) { tell((float64(j) + from + part*share) / float64(len(model.Outputs))) }
		}
		c.options.Progress = show(0, 0.7)
		effects, err := model.Sensitivity(ctx, j, c.options)
		if errors.Is(err, surrogate.ErrConstant) && len(model.Outputs) > 1 {
			report.Warnings = append(report.Warnings, fmt.Sprintf("%s has no indices: %v", output.Name, err))
			continue
		}
		if errors.Is(err, surrogate.ErrDependent) {
			return nil, fmt.Errorf("%w; --independent gives those of the same inputs made independent", err)
		}
		if err != nil {
			return nil, fmt.Errorf("%s has no indices: %w", output.Name, err)
		}
		v, err := model.Validate(ctx, j, nil, show(0.7, 0.3))
		if err != nil {
			return nil, err
		}
		report.Outputs, report.Warnings = append(report.Outputs, outputSensitivity{output.Name, effects}), append(report.Warnings, distrust(output.Name, v)...)
	}
	return report, nil
}

func lawText(input surrogate.Input) string {
	law := input.Law
	switch {
	case len(law.Values) == 1:
		return "constant"
	case len(law.Edges) == 2:
		return fmt.Sprintf("uniform from %.5g to %.5g", law.Edges[0], law.Edges[1])
	case law.Source == surrogate.Given:
		return "the study's law"
	case law.Source == surrogate.Even:
		return fmt.Sprintf("%d values, equally likely", len(law.Values))
	}
	return "as in the runs"
}

func (r *sensitivityReport) print(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for j, output := range r.Outputs {
		if j > 0 {
			fmt.Fprintln(w)
		}
		fmt.Fprintf(w, "Sobol' indices of %s, with %.4g%% intervals\n\n  Input\tFirst order\t\tTotal\t\tLaw\n", output.Name, 100*r.Confidence)
		for _, e := range output.Indices {
			fmt.Fprintf(w, "  %s", e.Input)
			for _, index := range []surrogate.Index{e.First, e.Total} {
				fmt.Fprintf(w, "\t%.3f\t%.3f to %.3f", index.Value, index.Low, index.High)
			}
			fmt.Fprintf(w, "\t%s\n", r.Laws[e.Input])
		}
	}
	return w.Flush()
}
