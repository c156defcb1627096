package surrogate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/special"
)

// A Score compares predictions with outputs that they were not made from.
type Score struct {
	Runs int `json:"runs"`
	// Q2 is the share of the outputs' variance that the predictions explain. It is nil if they do not vary.
	Q2   *float64 `json:"q2"`
	RMSE float64  `json:"rmse"`
	// Coverage is the share of the outputs in their 95% intervals.
	Coverage float64 `json:"coverage"`
	// Worst lists the runs with the largest errors, the largest first.
	Worst []Miss `json:"worst"`

	// These have an entry for each run.
	Observed, Predicted, SD []float64 `json:"-"`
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

func newScore(observed, predicted, variance []float64) Score {
	n := len(observed)
	s := Score{Runs: n, Observed: observed, Predicted: predicted, SD: make([]float64, n)}
	z, rows := special.NormalQuantile(0.975), make([]int, n)
	miss := func(i int) float64 { return math.Abs(observed[i] - predicted[i]) }
	for i := range observed {
		if s.SD[i], rows[i] = math.Sqrt(variance[i]), i; miss(i) <= z*s.SD[i] {
			s.Coverage++
		}
	}
	s.Coverage /= float64(n)
	if s.RMSE = floats.Distance(observed, predicted, 2) / math.Sqrt(float64(n)); floats.Max(observed) > floats.Min(observed) {
		s.Q2 = s.explained(s.RMSE)
	}
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(miss(b), miss(a)) })
	for _, i := range rows[:min(n, worstShown)] {
		s.Worst = append(s.Worst, Miss{Row: i + 1, Observed: observed[i], Predicted: predicted[i], SD: s.SD[i]})
	}
	return s
}

// explained returns the Q² of an error.
func (s *Score) explained(rmse float64) *float64 {
	return new(1 - math.Pow(min(rmse/stat.PopStdDev(s.Observed, nil), 1e100), 2))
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
	mean, variance, err := model.CrossValidate(ctx, progress)
	if err != nil {
		return nil, err
	}
	_, y := model.Runs()
	v := &Validation{LeaveOneOut: newScore(y, mean, variance), Verdict: Good, Reasons: []string{}}
	if rmse, ok := model.HeldOutError(); ok && v.LeaveOneOut.Q2 != nil {
		v.HeldOutQ2 = v.LeaveOneOut.explained(rmse)
	}
	if test != nil && len(test.Points) > 0 {
		mean, variance = nil, nil
		for points := range slices.Chunk(test.Points, 4096) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			means, variances := m.Predict(output, points)
			mean, variance = append(mean, means...), append(variance, variances...)
		}
		v.Test = new(newScore(test.Outputs[output].Values, mean, variance))
	}
	v.judge(m.varying(), model.Distinct(), model.Noise())
	return v, nil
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
