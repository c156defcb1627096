package overview

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/goal"
	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/report"
	"example.com/sonde/study"
)

// counts returns the numbers of done runs at which the history is sampled. The last is all of them.
func (o *overview) counts() []int {
	n, points := len(o.done), 10
	if _, cheap := o.Goal.(goal.Sample); cheap {
		points = 24
	} else if n > 150 {
		points = 6
	}
	var counts []int
	for _, count := range floats.LogSpan(make([]float64, points), float64(min(n, max(o.Initial, n/1000, 5))), float64(n)) {
		counts = append(counts, int(math.Round(count)))
	}
	return slices.Compact(counts)
}

// answers returns the answer at each count. One that cannot be had is empty.
func (o *overview) answers(counts []int) []study.Answer {
	answers, runs := make([]study.Answer, len(counts)), o.Study.Runs()
	answers[len(counts)-1] = o.Answer
	parallel.For(len(counts)-1, func(i int) {
		end := slices.IndexFunc(runs, func(run study.Run) bool { return run.ID == o.done[counts[i]-1].ID })
		earlier, err := study.New(o.Config, runs[:end+1]...)
		if err != nil {
			return
		}
		assess := earlier.Glance
		// This goal has no quicker answer than its full one.
		if _, ok := o.Goal.(goal.Conditional); ok {
			assess = earlier.Assess
		}
		answers[i], _ = assess(o.ctx)
	})
	return answers
}

func (o *overview) history() report.Section {
	const most = 4
	counts := o.counts()
	if objectives := objectivesOf(o.Goal); len(objectives) == 1 && len(o.Answer.Best) > 0 && len(o.Answer.Results) == 0 {
		return o.bestSoFar(objectives[0], counts)
	}
	if len(o.Answer.Results) == 0 || len(counts) < 2 {
		return report.Section{}
	}
	section := report.Section{Title: "The estimate against the number of runs", Text: "Earlier estimates are computed more roughly than the last."}
	answers := o.answers(counts)
	for _, final := range o.Answer.Results[:min(most, len(o.Answer.Results))] {
		if final.Measure == "smallest" || final.Measure == "largest" {
			continue
		}
		var s chart.Series
		panel := chart.Panel{Title: o.Name(final), X: chart.Axis{Label: "runs", Log: len(o.done) > 300}, Y: chart.Axis{Label: strings.ReplaceAll(final.Measure, "_", " ")}}
		if final.Name != "" {
			panel.Y.Label = final.Name
		} else if HasUnit(final) {
			panel.Y.Label = o.label(final.Output)
		}
		// Early intervals may be far wider than the axis should be.
		low, high := math.Inf(1), math.Inf(-1)
		for i, answer := range answers {
			for _, e := range answer.Results {
				if o.Name(e) != panel.Title {
					continue
				}
				if e.Confidence == 0 {
					e.Low, e.High = e.Value, e.Value
				}
				s.Point(float64(counts[i]), e.Value, e.Low, e.High)
				for k, value := range []float64{e.Value, e.Low, e.High} {
					if math.Abs(value) < math.MaxFloat64 && (k == 0 || 3*i >= len(counts)) {
						low, high = min(low, value), max(high, value)
					}
				}
			}
		}
		if panel.Y.Low, panel.Y.High = low, high; final.Confidence > 0 {
			s.Name = "estimate, in its interval"
		}
		if len(s.X) > 1 {
			section.Panels = append(section.Panels, panel.Add(s.Shaded()...).Add(chart.Series{Kind: chart.Dots, X: s.X, Y: s.Y}))
		}
	}
	if section.Panels == nil {
		return report.Section{}
	}
	return section
}

// bestSoFar follows the best run, which only the goal can tell, since it must meet the constraints.
func (o *overview) bestSoFar(objective string, counts []int) report.Section {
	best, all := chart.Series{Kind: chart.Line, Name: "best so far", Ink: chart.Red}, chart.Series{Kind: chart.Rings, Name: "run"}
	output := slices.Index(o.Outputs, objective)
	for i, answer := range o.answers(counts) {
		if len(answer.Best) == 0 {
			continue
		}
		value, known := answer.Best[0].Outputs[objective]
		if !known {
			continue
		}
		if since := float64(answer.Best[0].Run); len(best.X) > 0 && since >= best.X[len(best.X)-1] {
			best.X, best.Y = append(best.X, since, since), append(best.Y, best.Y[len(best.Y)-1], value)
		}
		best.X, best.Y = append(best.X, float64(o.done[counts[i]-1].ID)), append(best.Y, value)
	}
	for _, run := range chart.Thin(o.done, chart.MostMarks) {
		if output >= 0 {
			all.X, all.Y = append(all.X, float64(run.ID)), append(all.Y, run.Outputs[output])
		}
	}
	panel := chart.Panel{X: chart.Axis{Label: "run"}, Y: chart.Axis{Label: o.label(objective), Log: true}}.Add(all, best)
	return report.Section{Title: "The best value so far", Text: "The line follows the best run that meets any constraints, at a few stages of the study.", Panels: []chart.Panel{panel}}
}
