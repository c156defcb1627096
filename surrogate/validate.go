package surrogate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/special"
	"example.com/sonde/kriging"
)

// A Score compares predictions with outputs that they were not made from.
type Score struct {
	// Runs counts the predictions. Those of a large model's runs are a sample that stands for all.
	Runs int `json:"runs"`
	// Q2 is the share of the outputs' variance that the predictions explain. It is nil if they do not vary.
	Q2   *float64 `json:"q2"`
	RMSE float64  `json:"rmse"`
	// Coverage is the share of the outputs in their 95% intervals.
	Coverage float64 `json:"coverage"`
	// Worst lists the runs with the largest errors, the largest first.
	Worst []Miss `json:"worst"`

	// These have an entry for each run that was predicted.
	Observed, Predicted, SD []float64 `json:"-"`

	spread float64
}

// A Miss is one run and its prediction.
type Miss struct {
	// Row counts the runs from 1, and Line is for a caller that read them from a file.
	Row       int     `json:"row"`
	Line      int     `json:"line,omitempty"`
	Observed  float64 `json:"observed"`
	Predicted float64 `json:"predicted"`
	SD        float64 `json:"sd"`
}

const worstShown = 5

// newScore compares the outputs y of all runs with the predictions of some.
func newScore(y []float64, c kriging.Check) Score {
	s := Score{Runs: len(c.Runs), Predicted: c.Mean, spread: stat.PopStdDev(y, nil)}
	z, count := special.NormalQuantile(0.975), floats.Sum(c.Weights)
	misses := make([]Miss, len(c.Runs))
	for i, run := range c.Runs {
		miss := Miss{Row: run + 1, Observed: y[run], Predicted: c.Mean[i], SD: math.Sqrt(c.Variance[i])}
		if miss.size() <= z*miss.SD {
			s.Coverage += c.Weights[i]
		}
		s.RMSE = math.Hypot(s.RMSE, miss.size()*math.Sqrt(c.Weights[i]/count))
		misses[i], s.Observed, s.SD = miss, append(s.Observed, miss.Observed), append(s.SD, miss.SD)
	}
	if s.Coverage /= count; floats.Max(y) > floats.Min(y) {
		s.Q2 = s.explained(s.RMSE)
	}
	slices.SortFunc(misses, func(a, b Miss) int { return cmp.Or(cmp.Compare(b.size(), a.size()), a.Row-b.Row) })
	s.Worst = slices.Clone(misses[:min(len(misses), worstShown)])
	return s
}

func (m Miss) size() float64 { return math.Abs(m.Observed - m.Predicted) }

// explained returns the Q² of an error.
func (s *Score) explained(rmse float64) *float64 {
	return new(1 - math.Pow(min(rmse/s.spread, 1e100), 2))
}

// A Verdict says how far a model can be trusted.
type Verdict string

// The verdicts.
const (
	Good Verdict = "good"
	// Rough shows the response's shape, with errors of a third to a half of its deviation.
	Rough     Verdict = "rough"
	Untrusted Verdict = "untrusted"
)

// A Validation says how well one output is modelled.
type Validation struct {
	LeaveOneOut Score `json:"leave_one_out"`
	// HeldOutQ2 is that of runs that were also left out of the estimation of the parameters, if that was measured.
	HeldOutQ2 *float64 `json:"held_out_q2,omitempty"`
	Test      *Score   `json:"test,omitempty"`
	Verdict   Verdict  `json:"verdict"`
	// Reasons explain a verdict other than Good.
	Reasons []string `json:"reasons"`
}

// Validate predicts each run of an output from the others, and the runs of test
// unless it is nil. Its inputs and outputs must be the model's, in their order.
// progress may be nil.
func (m *Model) Validate(ctx context.Context, output int, test *Table, progress func(share float64)) (*Validation, error) {
	model := m.Outputs[output].Kriging
	// A test run costs about as much as one left out.
	tested, told, work := 0, 0.0, parallel.NewMeter(progress)
	if test != nil {
		tested = len(test.Points)
	}
	total := float64(tested + min(model.Len(), 10_000))
	check, err := model.SpotCheck(ctx, func(share float64) {
		work.Advance((share - told) * (1 - float64(tested)/total))
		told = share
	})
	if err != nil {
		return nil, err
	}
	_, y := model.Runs()
	v := &Validation{LeaveOneOut: newScore(y, check), Verdict: Good, Reasons: []string{}}
	if rmse, ok := model.HeldOutError(); ok && v.LeaveOneOut.Q2 != nil {
		v.HeldOutQ2 = v.LeaveOneOut.explained(rmse)
	}
	if tested > 0 {
		if v.Test, err = m.test(ctx, output, test, func(runs int) { work.Advance(float64(runs) / total) }); err != nil {
			return nil, err
		}
	}
	v.judge(m.varying(), model.Distinct(), model.Noise())
	return v, nil
}

// test scores other runs. They have their own known noise, or else the fitted runs' mean.
func (m *Model) test(ctx context.Context, output int, t *Table, done func(runs int)) (*Score, error) {
	var c kriging.Check
	noise := t.Outputs[output].NoiseVariances
	if noise == nil {
		noise = num.Filled(len(t.Points), m.Outputs[output].Kriging.KnownNoise())
	}
	for points := range slices.Chunk(t.Points, 1024) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		mean, variance := m.Predict(output, points)
		for i := range points {
			run := len(c.Runs)
			c.Runs, c.Weights, c.Mean, c.Variance = append(c.Runs, run), append(c.Weights, 1), append(c.Mean, mean[i]), append(c.Variance, variance[i]+noise[run])
		}
		done(len(points))
	}
	return new(newScore(t.Outputs[output].Values, c)), nil
}

// varying counts the inputs that take more than one value.
func (m *Model) varying() (count int) {
	for _, in := range m.Inputs {
		if in.High > in.Low {
			count++
		}
	}
	return count
}

func (v *Validation) doubt(verdict Verdict, format string, args ...any) {
	if v.Reasons = append(v.Reasons, fmt.Sprintf(format, args...)); v.Verdict != Untrusted {
		v.Verdict = verdict
	}
}

func (v *Validation) judge(inputs, points int, noise float64) {
	if v.LeaveOneOut.Q2 == nil {
		v.doubt(Untrusted, "the output never varies in the runs, so they say nothing of how it could")
		return
	}
	if least := max(6, 3*inputs); points < least {
		v.doubt(Untrusted, "there are too few distinct points to check it (%d, where %d is the least and %d is usual)", points, least, max(10, 10*inputs))
	}
	q2, runs := *v.LeaveOneOut.Q2, "runs left out"
	if v.HeldOutQ2 != nil && *v.HeldOutQ2 < q2 {
		q2, runs = *v.HeldOutQ2, "runs left out of the estimation"
	}
	if noise > 0.5*v.LeaveOneOut.RMSE*v.LeaveOneOut.RMSE {
		runs += ", where most of the rest looks like noise"
	}
	v.judgeQ2(q2, runs)
	v.judgeCoverage(&v.LeaveOneOut, "runs left out")
	if v.Test != nil {
		if v.Test.Q2 != nil && v.Test.Runs >= 5 {
			v.judgeQ2(*v.Test.Q2, "the test runs")
		}
		v.judgeCoverage(v.Test, "test runs")
	}
}

func (v *Validation) judgeQ2(q2 float64, runs string) {
	switch {
	case q2 < 0.05:
		v.doubt(Untrusted, "it explains next to none of the variance of %s", runs)
	case q2 < 0.7:
		v.doubt(Untrusted, "it explains only %.0f%% of the variance of %s", math.Floor(100*q2), runs)
	case q2 < 0.9:
		v.doubt(Rough, "it explains %.0f%% of the variance of %s", math.Floor(100*q2), runs)
	}
}

func (v *Validation) judgeCoverage(s *Score, runs string) {
	if s.Coverage < min(0.8, 0.95-3*math.Sqrt(0.05*0.95/float64(s.Runs))) {
		v.doubt(Untrusted, "its 95%% intervals hold only %.0f%% of the %s", 100*s.Coverage, runs)
	}
}
