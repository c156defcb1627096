package chart

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/risk"
	"example.com/sonde/surrogate"
)

// MostMarks bounds the points of one kind in a panel, which keeps a drawing legible and small.
const MostMarks = 500

// Thin returns at most n of the items, evenly.
func Thin[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	kept := make([]T, n)
	for i := range kept {
		kept[i] = items[i*len(items)/n]
	}
	return kept
}

// Scatter sets the series' points to two columns of some rows.
func (s Series) Scatter(rows [][]float64, across, up int) Series {
	for _, row := range Thin(rows, MostMarks) {
		s.X, s.Y = append(s.X, row[across]), append(s.Y, row[up])
	}
	return s
}

// A Group is rows that are marked alike.
type Group struct {
	Series
	Rows [][]float64
}

// Pairs returns a panel for each pair of some columns, of which axes has an entry for all.
func Pairs(axes []Axis, columns []int, groups ...Group) (panels []Panel) {
	for i, across := range columns {
		for _, up := range columns[i+1:] {
			panel := Panel{X: axes[across], Y: axes[up]}
			for _, group := range groups {
				panel = panel.Add(group.Scatter(group.Rows, across, up))
			}
			panels = append(panels, panel)
		}
	}
	return panels
}

// Distribution is the histogram of a sample, with the tails of some estimates marked. It sorts the values.
func Distribution(label string, values []float64, estimates []risk.Estimate, name func(risk.Estimate) string) Panel {
	panel := Panel{X: Axis{Label: label}, Y: Axis{Label: "share of the outputs"}}
	if slices.Sort(values); len(values) == 0 {
		return panel
	}
	estimates = estimates[:min(len(estimates), 4)]
	at := func(p float64) float64 { return stat.Quantile(p, stat.Empirical, values, nil) }
	low, high := at(0.001), at(0.999)
	for _, e := range estimates {
		if mark := markOf(e); finite(mark) {
			low, high = min(low, mark), max(high, mark)
		}
	}
	edges := make([]float64, 2+min(50, int(math.Sqrt(float64(len(values))))))
	if panel.X.Log = low > 0 && high > 50*at(0.5); panel.X.Log {
		floats.LogSpan(edges, low, high)
	} else {
		floats.Span(edges, low, high)
	}
	edges[0], edges[len(edges)-1] = low, math.Nextafter(high, math.Inf(1))
	// bars fills the histogram from one value to another.
	bars := func(ink Ink, from, to float64) Series {
		s := Series{Kind: Band, Ink: ink}
		for i, end := range edges[1:] {
			first, _ := slices.BinarySearch(values, edges[i])
			last, _ := slices.BinarySearch(values, end)
			if share := float64(last-first) / float64(len(values)); end >= from && edges[i] <= to {
				s.X, s.Low, s.High = append(s.X, max(edges[i], from), min(end, to)), append(s.Low, 0, 0), append(s.High, share, share)
			}
		}
		return s
	}
	from, to := low, high
	var rules []Series
	for i, e := range estimates {
		mark := markOf(e)
		rules = append(rules, Series{Kind: Rules, Name: name(e), Ink: Nth(i + 1), X: []float64{mark}})
		switch startsTail := finite(mark) && (e.Measure == "quantile" || e.Level == 0); {
		case startsTail && (e.Tail == risk.Lower || e.Below != nil):
			from = max(from, mark)
		case startsTail:
			to = min(to, mark)
		}
	}
	// A band is faint, and two on top of each other show well.
	all := []Series{bars(Red, low, from), bars(Blue, from, to), bars(Red, to, high)}
	return panel.Add(slices.Concat(all, all, rules)...)
}

// markOf is where an estimate lies on its output's axis.
func markOf(e risk.Estimate) float64 {
	switch {
	case e.Above != nil:
		return *e.Above
	case e.Below != nil:
		return *e.Below
	}
	return e.Value
}

// Validation sets each run's output against its prediction from the others.
func Validation(label string, v *surrogate.Validation) Panel {
	seen := v.LeaveOneOut.Observed
	ends := []float64{floats.Min(seen), floats.Max(seen)}
	panel := Panel{X: Axis{Label: "observed " + label}, Y: Axis{Label: "predicted " + label}}.Add(
		Series{Kind: Dashed, Ink: Grey, X: ends, Y: ends},
		Series{Kind: Dots, Name: "run left out", X: Thin(seen, MostMarks), Y: Thin(v.LeaveOneOut.Predicted, MostMarks)})
	if v.Test != nil {
		panel = panel.Add(Series{Kind: Rings, Name: "test run", Ink: Red, X: Thin(v.Test.Observed, MostMarks), Y: Thin(v.Test.Predicted, MostMarks)})
	}
	return panel
}

// Sensitivity shows the Sobol' indices of the twelve inputs that matter most.
func Sensitivity(output string, effects []surrogate.Effect) Panel {
	effects = slices.Clone(effects)
	slices.SortStableFunc(effects, func(a, b surrogate.Effect) int { return int(1e9 * (a.Total.Value - b.Total.Value)) })
	panel := Panel{X: Axis{Label: "share of the variance of " + output}}
	first, total := Series{Kind: SideBars, Name: "alone"}, Series{Kind: SideBars, Name: "with its interactions", Ink: Orange}
	for i, e := range effects[max(0, len(effects)-12):] {
		panel.Y.Names = append(panel.Y.Names, e.Input)
		first.Point(e.First.Value, float64(i)+0.15, e.First.Low, e.First.High)
		total.Point(e.Total.Value, float64(i)-0.15, e.Total.Low, e.Total.High)
	}
	return panel.Add(Series{Kind: Rules, Ink: Grey, X: []float64{0}}, first, total)
}

// Point appends a point with its interval.
func (s *Series) Point(x, y, low, high float64) {
	s.X, s.Y, s.Low, s.High = append(s.X, x), append(s.Y, y), append(s.Low, low), append(s.High, high)
}

// Shaded returns the series as a line in the band of its intervals.
func (s Series) Shaded() []Series {
	return []Series{{Kind: Band, Ink: s.Ink, X: s.X, Low: s.Low, High: s.High}, {Kind: Line, Name: s.Name, Ink: s.Ink, X: s.X, Y: s.Y}}
}
