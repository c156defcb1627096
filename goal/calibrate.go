package goal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"example.com/sonde/internal/calibrate"
	"example.com/sonde/internal/domain"
	"example.com/sonde/internal/num"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

const mostParameters = 50

// Calibrate asks for the parameters of a known formula. After each run it
// estimates them by least squares, and runs next where they would gain most.
type Calibrate struct {
	// Output may be empty if the study has only one.
	Output string
	// Model is the formula at the physical values x. It must be safe for concurrent use.
	Model func(x, parameters []float64) float64
	// Gradient, if set, stands in for Model and also writes its derivative in each parameter.
	Gradient   func(x, parameters, gradient []float64) float64
	Parameters []Parameter
	// Confidence is that of the intervals: 0.95 unless set.
	Confidence float64
	Sided      risk.Sided
}

// Parameter is an unknown of a formula.
type Parameter struct {
	Name string
	// Start is a first guess. Other values are tried too.
	Start float64
	// Min and Max may be infinite. If both are 0 there are no bounds.
	Min, Max float64
}

func (g Calibrate) problem() *calibrate.Problem {
	p := &calibrate.Problem{Model: g.Gradient}
	for _, parameter := range g.Parameters {
		if parameter.Min == 0 && parameter.Max == 0 {
			parameter.Min, parameter.Max = math.Inf(-1), math.Inf(1)
		}
		p.Names, p.Start = append(p.Names, parameter.Name), append(p.Start, min(max(parameter.Start, parameter.Min), parameter.Max))
		p.Low, p.High = append(p.Low, parameter.Min), append(p.High, parameter.Max)
	}
	if p.Model == nil {
		p.Model = calibrate.Differences(g.Model, p.Start)
	}
	return p
}

// At returns the formula's value at the physical values x.
func (g Calibrate) At(x, parameters []float64) float64 {
	if g.Gradient == nil {
		return g.Model(x, parameters)
	}
	return g.Gradient(x, parameters, make([]float64, len(parameters)))
}

// Check implements study.Goal.
func (g Calibrate) Check(config study.Config) error {
	switch {
	case g.Model == nil && g.Gradient == nil:
		return errors.New("a calibration needs a Model")
	case len(g.Parameters) == 0 || len(g.Parameters) > mostParameters:
		return fmt.Errorf("a calibration takes from 1 to %d parameters, not %d", mostParameters, len(g.Parameters))
	}
	p := g.problem()
	for k, name := range p.Names {
		switch {
		case name == "" || slices.Index(p.Names, name) != k:
			return fmt.Errorf("each parameter needs a name of its own, and %q is none", name)
		case !(p.Low[k] < p.High[k]):
			return fmt.Errorf("the min of %s is %v, not below its max of %v", name, p.Low[k], p.High[k])
		case !num.Finite(p.Start[k]):
			return fmt.Errorf("the start of %s is not finite", name)
		}
	}
	_, err := config.Output(g.Output)
	// The options check a level too, which a calibration does not have.
	return cmp.Or(err, risk.Options{Levels: []float64{0.5}, Confidence: g.Confidence, Sided: g.Sided}.Check(), checkModelDim("calibrate", config))
}

// Propose implements study.Goal.
func (g Calibrate) Propose(ctx context.Context, state *study.State, n int) ([]study.Proposal, error) {
	output, _ := state.Output(g.Output)
	complete := false
	optimal := sync.OnceValues(func() (criterion study.Criterion, err error) {
		criterion, complete, err = g.problem().Criterion(ctx, state, output)
		return criterion, err
	})
	// While some parameter seems to have no effect of its own, every third run looks for one elsewhere.
	third := func() (study.Criterion, error) {
		if criterion, err := optimal(); complete || err != nil {
			return criterion, err
		}
		return nil, nil
	}
	return state.Choose(ctx, n, study.Plan{Allowed: domain.New(state.Space).Contains, Criteria: []func() (study.Criterion, error){optimal, optimal, third}})
}

// Assess implements study.Goal.
func (g Calibrate) Assess(ctx context.Context, state *study.State) (study.Answer, error) {
	answer, p := study.Answer{Goal: "calibrate"}, g.problem()
	if tooFewRuns(&answer, state, p.FewestRuns()) {
		return answer, nil
	}
	output, _ := state.Output(g.Output)
	name, confidence := state.Outputs[output], cmp.Or(g.Confidence, risk.DefaultConfidence)
	below, above := g.Sided.Misses(confidence)
	r, err := p.Assess(ctx, state, output, below, above)
	if errors.Is(err, calibrate.ErrUndefined) {
		answer.Warnings = []string{err.Error() + ": check it, the inputs' ranges and the parameters' starts"}
		return answer, nil
	} else if err != nil {
		return answer, err
	}
	c := &study.Calibration{Parameters: []string{}, Covariance: append([][]float64{}, r.Covariance...), Residual: r.Residual, Fits: r.Fits, Efficiency: r.Efficiency}
	if answer.Calibration = c; !math.IsNaN(r.LackOfFit) {
		c.LackOfFit = &r.LackOfFit
	}
	for i, x := range r.Optimum.Points {
		c.Optimal = append(c.Optimal, study.Support{Inputs: state.Space.Named(x), Weight: r.Optimum.Weights[i]})
	}
	for k, parameter := range p.Names {
		answer.Results = append(answer.Results, risk.Estimate{
			Measure: "parameter", Name: parameter, Output: name, Method: "profile likelihood",
			Value: r.Values[k], Low: r.Low[k], High: r.High[k], Confidence: confidence,
		})
	}
	explainFit(&answer, state, p, r, name)
	explainParameters(&answer, p, r, below > 0 && r.Fits, above > 0 && r.Fits)
	return answer, warnOfFailures(ctx, state, &answer, "the efficiency is beside a design that may use it")
}

func explainFit(answer *study.Answer, state *study.State, p *calibrate.Problem, r calibrate.Result, output string) {
	note := func(format string, args ...any) { answer.Notes = append(answer.Notes, fmt.Sprintf(format, args...)) }
	warn := func(format string, args ...any) {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf(format, args...))
	}
	departure := fmt.Sprintf("%.2g, or %.2g%% of their deviation", r.Residual, math.Round(1e6*r.Share)/1e4)
	if r.Share >= 0.995 {
		departure = fmt.Sprintf("%.2g, which is all of their deviation", r.Residual)
	}
	switch {
	case r.Exact:
		note("the formula reproduces the runs but for rounding, so more runs would add nothing")
	case !r.Fits:
		warn("the formula does not fit %s: the runs depart from it by %s, in a pattern that noise does not explain (p = %.1g); "+
			"the values are those that fit these runs best, and have no intervals", output, departure, r.LackOfFit)
	case math.IsNaN(r.LackOfFit):
		warn("the runs are too few to test whether the formula fits %s", output)
	case !state.Stochastic:
		warn("%s looks noisy: the runs scatter around the formula by %s; if the simulator is random, set stochastic = true "+
			"so that runs can repeat, and if it is not, the formula is not exact", output, departure)
	}
	if r.Uneven {
		note("the noise of %s varies with its size, and the intervals allow for that; calibrating its logarithm may take fewer runs", output)
	}
	var rival []string
	for k, value := range r.Rival {
		rival = append(rival, fmt.Sprintf("%s = %.4g", p.Names[k], value))
	}
	if r.Tied {
		note("%s fits exactly as well; the answer is the solution nearer to the starts, and bounds can rule out the other", strings.Join(rival, ", "))
	} else if rival != nil {
		note("%s fits nearly as well, so the intervals hold that too", strings.Join(rival, ", "))
	}
}

// explainParameters says which parameters the runs do not pin down, on the sides that were asked for.
func explainParameters(answer *study.Answer, p *calibrate.Problem, r calibrate.Result, below, above bool) {
	warn := func(format string, args ...any) {
		answer.Warnings = append(answer.Warnings, fmt.Sprintf(format, args...))
	}
	c := answer.Calibration
	var confounded, open []string
	for k, name := range p.Names {
		if r.Confounded[k] {
			confounded, c.Unidentified = append(confounded, name), append(c.Unidentified, name)
			continue
		}
		if r.Fits {
			c.Parameters = append(c.Parameters, name)
		}
		openBelow, openAbove := below && r.Low[k] == p.Low[k], above && r.High[k] == p.High[k]
		switch {
		case openBelow && (openAbove || math.IsInf(r.Low[k], 0)) || openAbove && math.IsInf(r.High[k], 0):
			open, c.Unidentified = append(open, name), append(c.Unidentified, name)
		case r.Values[k] == p.Low[k] || r.Values[k] == p.High[k]:
			warn("the estimate of %s is at its bound of %v, and the runs would take it beyond", name, r.Values[k])
		case openBelow || openAbove:
			warn("the interval of %s ends at its bound, so the runs set no limit on that side", name)
		}
	}
	if open != nil {
		warn("%s cannot be identified from these runs, which leave the interval open; try more runs, wider inputs or fewer parameters", strings.Join(open, ", "))
	}
	switch len(confounded) {
	case 0:
	case 1:
		warn("%s cannot be identified: it has no effect on the formula at these runs", confounded[0])
	default:
		warn("%s cannot be identified: the formula stays the same when they change together, so give one a fixed value", strings.Join(confounded, ", "))
	}
}
