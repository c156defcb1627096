// Package overview computes what a study's report shows.
package overview

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/report"
	"example.com/sonde/risk"
	"example.com/sonde/study"
)

// A Subject is a study with its answer.
type Subject struct {
	Study  *study.Study
	Answer study.Answer
	// Units holds those of the inputs and outputs that have any.
	Units map[string]string
	// Name words an estimate.
	Name func(risk.Estimate) string
}

type overview struct {
	Subject
	study.Config
	ctx  context.Context
	done []study.Run
	// output is the one that the goal is most about.
	output int
	// axes and the groups' rows have the inputs and then the outputs.
	axes   []chart.Axis
	groups []chart.Group
	// ranked lists the inputs, those that matter most first.
	ranked []int
}

// Sections returns those that the runs so far allow.
func Sections(ctx context.Context, subject Subject) ([]report.Section, error) {
	o := &overview{Subject: subject, Config: subject.Study.Config(), ctx: ctx}
	o.sort()
	if len(o.done) == 0 {
		return nil, nil
	}
	var history, criterion report.Section
	var tasks sync.WaitGroup
	tasks.Go(func() { history = o.history() })
	tasks.Go(func() { criterion = o.criterionMap() })
	m := o.model()
	tasks.Wait()
	sections := []report.Section{history, o.ownPicture(m), o.distribution(m), criterion, m.validation, m.sensitivity, o.pairs()}
	return slices.DeleteFunc(sections, func(s report.Section) bool { return s.Title == "" }), ctx.Err()
}

// HasUnit reports whether an estimate is in the units of its output.
func HasUnit(e risk.Estimate) bool {
	return e.Name == "" && !slices.Contains([]string{"probability", "q2", "fill_distance"}, e.Measure)
}

func (o *overview) label(name string) string {
	if unit := o.Units[name]; unit != "" {
		return name + " (" + unit + ")"
	}
	return name
}

func (o *overview) sort() {
	for i, input := range o.Space.Inputs() {
		low := input.Law.Quantile(0.01)
		o.axes = append(o.axes, chart.Axis{Label: o.label(input.Name), Names: input.Labels, Log: low > 0 && input.Law.Quantile(0.99) > 10*input.Law.Quantile(0.5)})
		o.ranked = append(o.ranked, i)
	}
	for _, name := range o.Outputs {
		o.axes = append(o.axes, chart.Axis{Label: o.label(name)})
	}
	o.output = max(0, slices.Index(o.Outputs, o.mainOutput()))
	o.groups = []chart.Group{
		{Series: chart.Series{Kind: chart.Rings, Name: "space-filling or given", Ink: chart.Black}},
		{Series: chart.Series{Kind: chart.Dots, Name: "chosen by the goal", Ink: chart.Blue}},
		{Series: chart.Series{Kind: chart.Crosses, Name: "failed", Ink: chart.Red}},
	}
	for _, run := range o.Study.Runs() {
		group := &o.groups[0]
		switch {
		case run.Status == study.Pending:
			continue
		case run.Status == study.Failed:
			o.groups[2].Rows = append(o.groups[2].Rows, run.Inputs)
			continue
		case run.Origin == study.Adaptive:
			group = &o.groups[1]
		}
		o.done, group.Rows = append(o.done, run), append(group.Rows, slices.Concat(run.Inputs, run.Outputs))
	}
}

func (o *overview) mainOutput() string {
	if objectives := objectivesOf(o.Goal); len(objectives) > 0 && slices.Contains(o.Outputs, objectives[0]) {
		return objectives[0]
	}
	for _, e := range o.Answer.Results {
		if slices.Contains(o.Outputs, e.Output) {
			return e.Output
		}
	}
	return ""
}

func (o *overview) outputAxis() chart.Axis { return o.axes[o.Space.Dim()+o.output] }

func (o *overview) pairs() report.Section {
	const most = 4
	section := report.Section{Title: "The runs"}
	if d := o.Space.Dim(); d == 1 {
		section.Panels = chart.Pairs(o.axes, []int{0, 1 + o.output}, o.groups[:2]...)
		if failed := o.groups[2].Scatter(o.groups[2].Rows, 0, 0); len(failed.X) > 0 {
			section.Panels[0] = section.Panels[0].Add(chart.Series{Kind: chart.Rules, Name: failed.Name, Ink: failed.Ink, X: failed.X})
		}
	} else if section.Panels = chart.Pairs(o.axes, o.ranked[:min(most, d)], o.groups...); d > most {
		section.Text = fmt.Sprintf("Over %d of the %d inputs, those that matter most. ", most, d)
	}
	if slices.ContainsFunc(o.groups, func(g chart.Group) bool { return len(g.Rows) > chart.MostMarks }) {
		section.Text += fmt.Sprintf("At most %d runs of each kind are shown.", chart.MostMarks)
	}
	return section
}

// Failures lists the failed runs, and has no title if there are none.
func Failures(runs []study.Run) (section report.Section) {
	const most = 50
	failed := slices.DeleteFunc(slices.Clone(runs), func(run study.Run) bool { return run.Status != study.Failed })
	if len(failed) == 0 {
		return section
	}
	section = report.Section{Title: "Failed runs", Table: [][]string{{"Run", "Reason"}}}
	for _, run := range failed[:min(most, len(failed))] {
		section.Table = append(section.Table, []string{fmt.Sprint(run.ID), fmt.Sprintf("%.500s", report.WithoutSecrets(cmp.Or(run.Reason, "none was given")))})
	}
	if len(failed) > most {
		section.Text = fmt.Sprintf("The first %d of %d. 'sonde export' lists them all.", most, len(failed))
	}
	return section
}
