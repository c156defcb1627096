package conditional

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/special"
	"example.com/sonde/risk"
)

// A Measure is one thing that is estimated at every point.
type Measure struct {
	// Name is "quantile", "superquantile" or a Bregman generator's name.
	Name  string    `json:"measure"`
	Level float64   `json:"level"`
	Tail  risk.Tail `json:"tail"`
}

// An Interval is a value with its bounds. A bound that does not exist is
// infinite, and a Bregman measure of a tail outside its domain is NaN.
type Interval struct{ Value, Low, High float64 }

func undefined() Interval { return Interval{math.NaN(), math.Inf(-1), math.Inf(1)} }

// A Result holds the estimates at some points. Quantiles rise with the level,
// and every mean of a tail lies beyond its quantile.
type Result struct {
	// Measures lists, for each level, the quantile, the superquantile and each Bregman measure.
	Measures   []Measure
	Confidence float64
	// Values has a row for each point, with an entry for each measure.
	Values [][]Interval
	// Far marks the points that lie outside the runs or in a gap between them. They have no bounds.
	Far      []bool
	Warnings []string
	// Calibration is that of a Stream that holds runs out. A Model has Calibrate.
	Calibration []Calibration
}

// Estimates returns the values at one point, for an output of the given name.
func (r *Result) Estimates(point int, output string) []risk.Estimate {
	estimates := make([]risk.Estimate, len(r.Measures))
	for m, v := range r.Values[point] {
		measure := r.Measures[m]
		estimates[m] = risk.Estimate{
			Measure: measure.Name, Output: output, Level: measure.Level, Tail: measure.Tail,
			Value: v.Value, Low: v.Low, High: v.High, Confidence: r.Confidence,
		}
	}
	return estimates
}

// CheckSize refuses a question that would have more than maxValues at so many points.
func CheckSize(points int, options risk.Options) error {
	if measures := len(options.Levels) * (2 + len(options.Bregman)); points*measures > maxValues {
		return fmt.Errorf("%d points with %d measures make %d values, and the limit is %d", points, measures, points*measures, maxValues)
	}
	return nil
}

func (r *Result) warn(format string, arguments ...any) {
	if warning := fmt.Sprintf(format, arguments...); !slices.Contains(r.Warnings, warning) {
		r.Warnings = append(r.Warnings, warning)
	}
}

// A question is what is asked at every point.
type question struct {
	risk.Options
	// generators starts with the classical one.
	generators []risk.Generator
	// below and above are the half-widths of a normal interval in standard errors, infinite for a bound that is not wanted.
	below, above float64
	// failed is the share of failed runs around each point. It may be nil.
	failed []float64
	meter  *parallel.Meter
}

// ask checks a question, and makes room for its result.
func ask(points [][]float64, dim int, options risk.Options) (*question, *Result, error) {
	options.Failed, options.Confidence = 0, cmp.Or(options.Confidence, risk.DefaultConfidence)
	if err := cmp.Or(options.Check(), CheckSize(len(points), options), checkPoints("point", points, dim)); err != nil {
		return nil, nil, err
	}
	q := &question{Options: options, generators: []risk.Generator{risk.Classical}}
	for _, g := range options.Bregman {
		if !slices.ContainsFunc(q.generators, func(other risk.Generator) bool { return other.Name == g.Name }) {
			q.generators = append(q.generators, g)
		}
	}
	q.Bregman = q.generators[1:]
	below, above := q.Sided.Misses(q.Confidence)
	q.below, q.above = -special.NormalQuantile(below), -special.NormalQuantile(above)

	result := &Result{Confidence: q.Confidence}
	for _, level := range q.Levels {
		result.Measures = append(result.Measures, Measure{"quantile", level, q.Tail.At(level)})
		for _, g := range q.generators {
			result.Measures = append(result.Measures, Measure{g.Name, level, q.Tail.At(level)})
		}
	}
	result.Values = slices.Collect(slices.Chunk(make([]Interval, len(points)*len(result.Measures)), len(result.Measures)))
	return q, result, nil
}

// level returns a point's values at the k-th level: the quantile, and then the means of the tail.
func (q *question) level(row []Interval, k int) []Interval {
	size := 1 + len(q.generators)
	return row[k*size : (k+1)*size]
}

func (q *question) upper(level float64) bool { return q.Tail.At(level) == risk.Upper }

// share is the probability of the tail at a level.
func (q *question) share(level float64) float64 {
	if q.upper(level) {
		return 1 - level
	}
	return level
}

func (q *question) failedAt(point int) float64 {
	if q.failed == nil {
		return 0
	}
	return q.failed[point]
}

// finish puts the values in the order that their definitions imply, and warns of what is amiss.
func (q *question) finish(result *Result) {
	rising := make([]int, len(q.Levels))
	floats.ArgsortStable(slices.Clone(q.Levels), rising)
	var far, nearFailures int
	undefined := make([]int, len(result.Measures))
	for i, row := range result.Values {
		q.order(row, rising, q.failedAt(i) > 0, result.Far[i])
		for m, v := range row {
			if math.IsNaN(v.Value) {
				undefined[m]++
			}
		}
		if result.Far[i] {
			far++
		}
		if q.failedAt(i) > 0 {
			nearFailures++
		}
	}
	total := len(result.Values)
	if far > 0 {
		result.warn("%d of %d points lie far from the runs, so their values are extrapolations and have no bounds", far, total)
	}
	if nearFailures > 0 {
		result.warn("runs failed near %d of %d points; the values are those of the other runs, and the intervals allow for any result of the failed ones", nearFailures, total)
	}
	for m, count := range undefined {
		if measure := result.Measures[m]; count > 0 {
			result.warn("at %d of %d points the tail at level %v is outside the domain of the %s measure", count, total, measure.Level, measure.Name)
		}
	}
}

// order makes one point's values rise with the level and lie within their bounds.
func (q *question) order(row []Interval, rising []int, nearFailures, far bool) {
	for rank, k := range rising {
		values, upper := q.level(row, k), q.upper(q.Levels[k])
		for m := range values {
			v := &values[m]
			if math.IsNaN(v.Value) {
				*v = undefined()
				continue
			}
			if rank > 0 && (m == 0 || upper == q.upper(q.Levels[rising[rank-1]])) {
				if before := q.level(row, rising[rank-1])[m].Value; before > v.Value {
					v.Value = before
				}
			}
			switch quantile := values[0]; {
			case m == 0:
			case upper:
				v.Value, v.High = max(v.Value, quantile.Value), max(v.High, quantile.High)
			default:
				v.Value, v.Low = min(v.Value, quantile.Value), min(v.Low, quantile.Low)
			}
			// A failed run could have taken the mean of a tail anywhere.
			if m > 0 && nearFailures && upper || far || math.IsInf(q.above, 1) {
				v.High = math.Inf(1)
			}
			if m > 0 && nearFailures && !upper || far || math.IsInf(q.below, 1) {
				v.Low = math.Inf(-1)
			}
			v.Low, v.High = min(v.Low, v.Value), max(v.High, v.Value)
		}
	}
}
