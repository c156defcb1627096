package overview

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/report"
	"example.com/sonde/internal/rng"
	"example.com/sonde/kriging"
	"example.com/sonde/risk"
	"example.com/sonde/study"
	"example.com/sonde/surrogate"
)

// A model of the main output, with its sections. Its Model is nil if none could be fitted.
type model struct {
	*surrogate.Model
	validation, sensitivity report.Section
}

const (
	mostFitted = 500
	// mostCompared is the number of runs up to which kinds of model are compared.
	mostCompared = 150
)

// model also ranks the inputs.
func (o *overview) model() (m model) {
	name := o.Outputs[o.output]
	t := surrogate.Table{Outputs: []surrogate.Column{{Name: name}}}
	for _, input := range o.Space.Inputs() {
		t.Inputs = append(t.Inputs, surrogate.Input{Name: input.Name, Labels: input.Labels, Law: surrogate.Tabulate(input.Law)})
	}
	for _, run := range chart.Thin(o.done, mostFitted) {
		t.Points, t.Outputs[0].Values = append(t.Points, run.Inputs), append(t.Outputs[0].Values, run.Outputs[o.output])
	}
	if len(t.Points) < 5 {
		return m
	}
	var options kriging.Options
	if len(t.Points) > mostCompared {
		options = kriging.Options{Kernels: []kriging.Kernel{kriging.Matern52}, Trends: []kriging.Trend{kriging.Constant}, Noise: kriging.EstimateNoise, Starts: 1, PlugIn: true}
	} else if o.Stochastic {
		options.Noise = kriging.EstimateNoise
	}
	fitted, err := surrogate.Fit(o.ctx, t, options)
	var v *surrogate.Validation
	if err == nil {
		v, err = fitted.Validate(o.ctx, 0, nil, nil)
	}
	if m.validation.Title = "How well a model predicts the runs"; err != nil {
		m.validation.Text = "No model could be fitted: " + err.Error()
		return m
	}
	m.Model = fitted
	m.validation.Text, m.validation.Panels = validationText(v), []chart.Panel{chart.Validation(o.label(name), v)}
	for k := range t.Inputs {
		if !o.Space.Independent(k) {
			return m
		}
	}
	effects, err := fitted.Sensitivity(o.ctx, 0, surrogate.SensitivityOptions{Seed: o.Seed})
	if err != nil || len(effects) < 2 {
		return m
	}
	slices.SortStableFunc(o.ranked, func(a, b int) int { return cmp.Compare(effects[b].Total.Value, effects[a].Total.Value) })
	m.sensitivity = report.Section{
		Title: "Which inputs matter", Panels: []chart.Panel{chart.Sensitivity(name, effects)},
		Text: "Sobol' indices of that model, with 95% intervals.",
	}
	return m
}

func validationText(v *surrogate.Validation) string {
	score := v.LeaveOneOut
	text := fmt.Sprintf("Kriging on %d runs, each left out in turn: RMSE %.3g", score.Runs, score.RMSE)
	if score.Q2 != nil {
		text += fmt.Sprintf(", Q² %.4f", math.Floor(1e4**score.Q2)/1e4)
	}
	if text += fmt.Sprintf(", and %.0f%% in their 95%% intervals.", 100*score.Coverage); v.Verdict != surrogate.Good {
		text += fmt.Sprintf(" It is %s: %s.", v.Verdict, strings.Join(v.Reasons, "; "))
	}
	return text
}

// distribution is that of the runs if they are a sample of the input law, and else the model's.
func (o *overview) distribution(m model) report.Section {
	var values []float64
	for _, run := range o.done {
		if run.Origin == study.Sampled {
			values = append(values, run.Outputs[o.output])
		}
	}
	text := fmt.Sprintf("From %d runs drawn from the inputs' laws.", len(values))
	if 2*len(values) <= len(o.done) {
		random := rng.New(o.Seed, "overview", 0)
		sequence, err := qmc.NewSobol(o.Space.Dim(), random)
		if m.Model == nil || err != nil {
			return report.Section{}
		}
		points := sequence.Points(0, 1<<14)
		for _, u := range points {
			o.Space.FromUnit(u, u)
		}
		values, text = m.Mean(0, points), "As a model predicts it under the inputs' laws. The runs are no sample of it."
		if description := m.Describe(0); description.Pole == nil {
			for i := range values {
				values[i] += description.NoiseSD * random.NormFloat64()
			}
		}
	}
	name := o.Outputs[o.output]
	// A conditional goal's results are for one input, not for this distribution.
	marked := slices.DeleteFunc(slices.Clone(o.Answer.Results), func(e risk.Estimate) bool {
		return e.Output != name || e.Level == 0 && e.Above == nil && e.Below == nil || !slices.Contains([]string{"quantile", "superquantile", "probability", "sample"}, o.Answer.Goal)
	})
	return report.Section{Title: "The distribution of " + name, Text: text, Panels: []chart.Panel{chart.Distribution(o.label(name), values, marked, o.Name)}}
}
