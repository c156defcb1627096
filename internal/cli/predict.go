package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/special"
	"example.com/sonde/internal/table"
	"example.com/sonde/surrogate"
)

type predictCommand struct {
	outputs, kept []string
	confidence    float64
	withoutNoise  bool
	format        *table.Options
	dir           *string
}

func newPredict() *cobra.Command {
	c := &predictCommand{}
	cmd := &cobra.Command{
		Use:   "predict MODEL TABLE",
		Short: "Predict a model's outputs at the rows of a table",
		Long: `Write CSV with the inputs of each row, then C_mean, C_sd, C_low and C_high for each
output C, then 'extrapolated', which is 1 outside the runs that were fitted.
Columns are matched by name. MODEL is what 'sonde fit' saved, or a study.`,
		Example: "  sonde predict model.json points.csv > predictions.csv",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("give a model and a table, as in '%s model.json points.csv'", cmd.CommandPath())
			}
			if args[0] == "-" && args[1] == "-" {
				return errors.New("standard input can hold the model or the table, not both")
			}
			return checkConfidence(c.confidence)
		},
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0], args[1]) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&c.outputs, "output", nil, "the outputs to predict (default: all)")
	flags.StringSliceVar(&c.kept, "keep", nil, "other columns of the table to copy to the end of each row")
	flags.Float64Var(&c.confidence, "confidence", 0.95, "of the intervals")
	flags.BoolVar(&c.withoutNoise, "without-noise", false, "give the uncertainty of the mean response, not of a new run with its noise")
	c.format, c.dir = tableFlags(cmd), dirFlag(cmd)
	return cmd
}

func checkConfidence(confidence float64) error {
	if !(confidence > 0 && confidence < 1) {
		return fmt.Errorf("--confidence is a probability, such as 0.95, not %g", confidence)
	}
	return nil
}

func (c *predictCommand) run(cmd *cobra.Command, modelPath, tablePath string) error {
	model, err := openModel(cmd, modelPath, *c.dir, c.outputs)
	if err != nil {
		return err
	}
	bar, part := newProgress(cmd, "predicting"), rowsAtOnce(model)
	defer bar.Clear()
	c.format.Progress = bar
	reader, _, err := openRuns(cmd, tablePath, "", *c.format)
	if err != nil {
		return err
	}
	defer reader.Close()
	header := inputNames(model.Inputs)
	columns, err := reader.Match(header)
	if err != nil {
		return badInput(err)
	}
	kept, err := reader.Columns(c.kept)
	if err != nil {
		return badInput(err)
	}
	for _, output := range model.Outputs {
		header = append(header, output.Name+"_mean", output.Name+"_sd", output.Name+"_low", output.Name+"_high")
	}
	w := table.NewWriter(cmd.OutOrStdout(), slices.Concat(header, []string{"extrapolated"}, reader.NamesOf(kept)))
	var written, outside int
	var writeErr error
	err = reader.Runs(cmd.Context(), table.RunColumns{Inputs: columns, Labels: fittedLabels(model.Inputs), Texts: kept}, func(x [][]float64, block *table.Block) error {
		for lo := 0; lo < len(x) && writeErr == nil; lo += part {
			hi := min(lo+part, len(x))
			extrapolated := model.Extrapolates(x[lo:hi])
			written, outside = written+hi-lo, outside+countTrue(extrapolated)
			writeErr = c.write(cmd.Context(), w, model, x[lo:hi], extrapolated, block.Texts, lo)
			if reader.LikelyRows > 0 {
				bar.Show(min(1, float64(written)/float64(reader.LikelyRows)))
			} else {
				bar.Count(written)
			}
		}
		return writeErr
	})
	if err != nil && written == 0 {
		return userError(cmd, err)
	}
	if err := cmp.Or(writeErr, w.Flush(), userError(cmd, err)); err != nil {
		return err
	}
	warnings := leftOut(reader, false)
	if outside > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d rows are outside the runs that were fitted, where the model extrapolates; the column 'extrapolated' marks them", outside, written))
	}
	printWarnings(cmd, warnings)
	return nil
}

// rowsAtOnce returns how many rows take a fraction of a second, so that a slow model can be interrupted.
func rowsAtOnce(model *surrogate.Model) int {
	cost := 0.0
	for _, output := range model.Outputs {
		n := float64(output.Kriging.Guide().Len())
		cost += n*(n+float64(10*output.Kriging.Dim())) + 1e5*float64(output.Kriging.Neighbors())
	}
	return 96 * int(num.Clamp(1e8/cost, 1, 170))
}

// write predicts at some points, which come from the rows of the kept columns from first on.
func (c *predictCommand) write(ctx context.Context, w *table.Writer, model *surrogate.Model, points [][]float64, extrapolated []bool, kept [][]string, first int) error {
	means, variances := make([][]float64, len(model.Outputs)), make([][]float64, len(model.Outputs))
	coordinates := model.Coordinates(points)
	for j, output := range model.Outputs {
		if err := ctx.Err(); err != nil {
			return err
		}
		if c.withoutNoise {
			means[j], variances[j] = output.Kriging.Predict(coordinates)
		} else {
			means[j], variances[j] = output.Kriging.PredictRuns(coordinates)
		}
	}
	z := special.NormalQuantile((1 + c.confidence) / 2)
	return w.Rows(ctx, len(points), nil, func(w *table.Writer, i int) {
		for k, value := range points[i] {
			writeValue(w, model.Inputs[k].Labels, value)
		}
		for j := range means {
			mean, sd := means[j][i], math.Sqrt(variances[j][i])
			w.Number(mean, sd, mean-z*sd, mean+z*sd)
		}
		if extrapolated[i] {
			w.Number(1)
		} else {
			w.Number(0)
		}
		for _, texts := range kept {
			w.Text(texts[first+i])
		}
	})
}
