package overview

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/goal"
	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/report"
	"example.com/sonde/study"
)

// objectivesOf returns what a goal optimises. An empty text is the only output.
func objectivesOf(g study.Goal) []string {
	switch g := g.(type) {
	case goal.Minimize:
		return []string{g.Output}
	case goal.Maximize:
		return []string{g.Output}
	case goal.Pareto:
		return slices.Concat(g.Minimize, g.Maximize)
	}
	return nil
}

func (o *overview) ownPicture(m model) report.Section {
	switch g := o.Goal.(type) {
	case goal.Pareto:
		return o.front(objectivesOf(g))
	case goal.Conditional:
		return o.quantileBands(g)
	case goal.Calibrate:
		return o.formulaFit(g)
	case goal.Diversity:
		return o.outputSpread(g)
	case goal.Explore:
		return o.response(m)
	}
	return report.Section{}
}

func (o *overview) front(objectives []string) report.Section {
	all := chart.Group{Series: chart.Series{Kind: chart.Rings, Name: "run", Ink: chart.Grey}}
	best := chart.Group{Series: chart.Series{Kind: chart.Dots, Name: "Pareto set", Ink: chart.Red}}
	var axes []chart.Axis
	var columns []int
	for i, name := range objectives {
		axes, columns = append(axes, chart.Axis{Label: o.label(name)}), append(columns, i)
	}
	// An objective that is a formula or a measure has values for the Pareto set alone.
	row := func(valueOf func(name string) (float64, bool)) (values []float64) {
		for _, name := range objectives {
			value, known := valueOf(name)
			if !known {
				value = math.NaN()
			}
			values = append(values, value)
		}
		return values
	}
	for _, run := range o.done {
		all.Rows = append(all.Rows, row(func(name string) (float64, bool) {
			j := slices.Index(o.Outputs, name)
			return run.Outputs[max(j, 0)], j >= 0
		}))
	}
	for _, b := range o.Answer.Best {
		best.Rows = append(best.Rows, row(func(name string) (float64, bool) {
			value, known := b.Outputs[name]
			return value, known
		}))
	}
	return report.Section{Title: "The Pareto front", Panels: chart.Pairs(axes, columns, all, best)}
}

// along returns points across one input's range, with the others at their medians.
func (o *overview) along(input int) (points [][]float64, values []float64) {
	for _, level := range floats.Span(make([]float64, 60), 0.005, 0.995) {
		values = append(values, o.Space.Inputs()[input].Law.Quantile(level))
	}
	values = slices.Compact(values)
	for _, value := range values {
		points = append(points, o.Space.Medians())
		points[len(points)-1][input] = value
	}
	return points, values
}

// cuts returns a panel along each of the inputs that matter most, with the runs if there is only one.
func (o *overview) cuts(title string, panel func(input int) chart.Panel) report.Section {
	section := report.Section{Title: title, Text: "The inputs that are not shown are at their medians."}
	for _, input := range o.ranked[:min(4, len(o.ranked))] {
		section.Panels = append(section.Panels, panel(input))
	}
	if len(o.ranked) == 1 {
		runs := chart.Series{Kind: chart.Rings, Name: "run", Ink: chart.Black}.Scatter(slices.Concat(o.groups[0].Rows, o.groups[1].Rows), 0, 1+o.output)
		section.Text, section.Panels[0] = "", section.Panels[0].Add(runs)
	}
	return section
}

func (o *overview) quantileBands(g goal.Conditional) report.Section {
	fitted, err := g.Fit(o.ctx, o.Config, o.Study.Runs())
	if err != nil {
		return report.Section{}
	}
	return o.cuts("The tail at each input", func(input int) chart.Panel {
		points, _ := o.along(input)
		result, err := fitted.At(o.ctx, points, g.Question())
		if err != nil {
			return chart.Panel{Title: err.Error()}
		}
		return chart.Conditional(o.axes[input], o.outputAxis(), points, input, result)
	})
}

func (o *overview) response(m model) report.Section {
	if m.Model == nil {
		return report.Section{}
	}
	section := o.cuts("The response", func(input int) chart.Panel {
		points, values := o.along(input)
		mean, variance := m.Predict(0, points)
		s := chart.Series{Name: "prediction, in its 95% interval"}
		for i, value := range values {
			half := 1.96 * math.Sqrt(variance[i])
			s.Point(value, mean[i], mean[i]-half, mean[i]+half)
		}
		return chart.Panel{X: o.axes[input], Y: o.outputAxis()}.Add(s.Shaded()...)
	})
	if len(o.ranked) < 2 || o.Space.ModelDim() > o.Space.Dim() {
		return section
	}
	across, up := o.ranked[0], o.ranked[1]
	shades := &chart.Map{X: o.span(across, 60), Y: o.span(up, 60)}
	for _, y := range shades.Y {
		var points [][]float64
		for _, x := range shades.X {
			point := o.Space.Medians()
			point[across], point[up] = x, y
			points = append(points, point)
		}
		shades.Z = append(shades.Z, m.Mean(0, points))
	}
	panel := o.runsOver(shades, across, up)
	panel.Title = "Lighter is a higher " + o.Outputs[o.output]
	section.Panels = slices.Insert(section.Panels, 0, panel)
	return section
}

// runsOver draws the runs on a map of two inputs.
func (o *overview) runsOver(shades *chart.Map, across, up int) chart.Panel {
	panel := chart.Pairs(o.axes, []int{across, up}, o.groups...)[0]
	panel.X.Log, panel.Y.Log, panel.Map = false, false, shades
	return panel
}

func (o *overview) formulaFit(g goal.Calibrate) report.Section {
	if len(o.Answer.Results) < len(g.Parameters) {
		return report.Section{}
	}
	var parameters []float64
	for _, e := range o.Answer.Results[:len(g.Parameters)] {
		parameters = append(parameters, e.Value)
	}
	return o.cuts("The fitted formula", func(input int) chart.Panel {
		points, values := o.along(input)
		s := chart.Series{Name: "formula", X: values}
		for _, point := range points {
			s.Y = append(s.Y, g.At(point, parameters))
		}
		return chart.Panel{X: o.axes[input], Y: o.outputAxis()}.Add(s)
	})
}

func (o *overview) outputSpread(g goal.Diversity) report.Section {
	var columns []int
	for j, name := range o.Outputs {
		if len(columns) < 4 && (len(g.Outputs) == 0 || slices.Contains(g.Outputs, name)) {
			columns = append(columns, o.Space.Dim()+j)
		}
	}
	if len(columns) == 1 {
		columns = []int{o.ranked[0], columns[0]}
	}
	return report.Section{Title: "The spread of the outputs", Panels: chart.Pairs(o.axes, columns, o.groups[:2]...)}
}

// criterionMap shows where the goal would run next, in one or two inputs.
func (o *overview) criterionMap() report.Section {
	const decades = 4
	d := o.Space.Dim()
	if d > 2 || o.Space.ModelDim() > d || o.Space.Count() < math.Inf(1) {
		return report.Section{}
	}
	criterion, err := o.Study.Criterion(o.ctx)
	if criterion == nil || err != nil {
		return report.Section{}
	}
	score := criterion.Score
	if screener, ok := criterion.(study.Screener); ok {
		score = screener.Screen
	}
	sides := [][]float64{o.span(0, 240/d/d), {0}}
	if d == 2 {
		sides[1] = o.span(1, 60)
	}
	var points [][]float64
	for _, y := range sides[1] {
		for _, x := range sides[0] {
			points = append(points, o.Space.ToModel(nil, []float64{x, y}[:d]))
		}
	}
	worth, top := score(points), math.Inf(-1)
	for _, value := range worth {
		if value > top {
			top = value
		}
	}
	for i, value := range worth {
		if worth[i] = (value - top) / math.Ln10; !(worth[i] > -decades) {
			worth[i] = -decades
		}
	}
	section := report.Section{Title: "Where the next run would go", Text: fmt.Sprintf("The goal's criterion, over %d decades from its top.", decades)}
	if d == 1 {
		panel := chart.Panel{X: o.axes[0], Y: chart.Axis{Label: "log10 of the criterion"}}
		section.Panels = []chart.Panel{panel.Add(chart.Series{X: sides[0], Y: worth})}
		return section
	}
	section.Text += " Lighter is better."
	section.Panels = []chart.Panel{o.runsOver(&chart.Map{X: sides[0], Y: sides[1], Z: slices.Collect(slices.Chunk(worth, len(sides[0])))}, 0, 1)}
	return section
}

// span returns even values over an input's law and its runs.
func (o *overview) span(input, n int) []float64 {
	law := o.Space.Inputs()[input].Law
	low, high := law.Quantile(0.001), law.Quantile(0.999)
	for _, run := range o.Study.Runs() {
		low, high = min(low, run.Inputs[input]), max(high, run.Inputs[input])
	}
	return floats.Span(make([]float64, n), low, high)
}
