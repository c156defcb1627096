package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/design"
	"example.com/sonde/internal/formula"
	"example.com/sonde/internal/table"
)

// modelFlags are those of a D-optimal design.
type modelFlags struct {
	degree              int
	model               string
	parameters          []string
	weights, sequential bool
}

func newModelFlags(cmd *cobra.Command) *modelFlags {
	f, flags := &modelFlags{}, cmd.Flags()
	flags.IntVar(&f.degree, "degree", 2, "for d-optimal, the degree of the polynomial")
	flags.StringVar(&f.model, "model", "", "for d-optimal, a formula of the inputs and the parameters")
	flags.StringSliceVar(&f.parameters, "parameters", nil, "the formula's parameters and their likely values, as in a=1,b=0.5")
	flags.BoolVar(&f.weights, "weights", false, "for d-optimal, the best points and their shares of the runs, whatever their number")
	flags.BoolVar(&f.sequential, "sequential", false, "for d-optimal, points in an order that is good wherever the runs stop")
	cmd.MarkFlagsMutuallyExclusive("degree", "model")
	cmd.MarkFlagsMutuallyExclusive("weights", "sequential")
	cmd.MarkFlagsRequiredTogether("model", "parameters")
	return f
}

// optimality says how good a D-optimal design is.
type optimality struct {
	Model      string   `json:"model"`
	Parameters []string `json:"parameters"`
	// Det is nil if a float cannot hold it.
	Det                *float64 `json:"det"`
	LogDet             float64  `json:"log_det"`
	LargestSensitivity float64  `json:"largest_sensitivity"`
	Efficiency         float64  `json:"efficiency_bound"`
}

func (o *optimality) print(w io.Writer) {
	det := fmt.Sprintf("log det M = %.6g", o.LogDet)
	if o.Det != nil {
		det = fmt.Sprintf("det M = %.6g", *o.Det)
	}
	// The last digit of a bound is rounded down.
	fmt.Fprintf(w, "Model: %s\n%d parameters, %s, largest sensitivity %.6g, D-efficiency at least %.6f\n",
		o.Model, len(o.Parameters), det, o.LargestSensitivity, math.Floor(o.Efficiency*1e6+1e-6)/1e6)
}

func (f *modelFlags) findOptimal(ctx context.Context, made *madeDesign, request design.Request) error {
	model, err := f.newModel(made.inputs)
	if err != nil {
		return err
	}
	find := design.DOptimal
	if f.weights {
		find = design.DOptimalWeights
	} else if f.sequential {
		find = design.DOptimalSequence
	}
	optimum, err := find(ctx, model, request)
	if made.rows = optimum.Points; f.weights {
		made.weights = optimum.Weights
	}
	made.optimality = &optimality{
		Model:      cmp.Or(f.model, fmt.Sprint("the polynomial of degree ", f.degree)),
		Parameters: model.Parameters, LogDet: optimum.LogDet, LargestSensitivity: optimum.LargestSensitivity, Efficiency: optimum.Efficiency,
	}
	if math.Abs(optimum.LogDet) < 700 {
		made.optimality.Det = new(math.Exp(optimum.LogDet))
	}
	return err
}

func (f *modelFlags) newModel(inputs *designInputs) (model design.Model, err error) {
	if f.model == "" && f.parameters == nil {
		return design.Polynomial(f.degree, inputs.request)
	}
	var values []float64
	for _, entry := range f.parameters {
		name, text, _ := strings.Cut(entry, "=")
		value, ok := table.ParseNumber(strings.TrimSpace(text))
		if name = strings.TrimSpace(name); !ok || name == "" {
			return model, fmt.Errorf("--parameters: %q is not a name and a number, as in a=1.5", entry)
		}
		if slices.Contains(model.Parameters, name) || slices.Contains(inputs.names(), name) {
			return model, fmt.Errorf("--parameters: %s already names an input or a parameter", name)
		}
		model.Parameters, values = append(model.Parameters, name), append(values, value)
	}
	response, err := formula.Parse(f.model, slices.Concat(inputs.variables, formula.Variables(model.Parameters...)))
	if err != nil {
		return model, fmt.Errorf("--model: %w", err)
	}
	gradient := response.ParameterGradient(values)
	model.Gradient = func(point, grad []float64) { gradient(inputs.expand(point), grad) }
	return model, nil
}
