package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/rng"
	"example.com/sonde/risk"
)

// plotFile is the value of --plot. It is empty if no picture is wanted.
type plotFile string

func (p *plotFile) register(cmd *cobra.Command, what string) {
	cmd.Flags().Var(p, "plot", "draw "+what+" in a .svg, .png or .pdf file")
}

func (p *plotFile) String() string { return string(*p) }
func (p *plotFile) Type() string   { return "file" }

func (p *plotFile) format() string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(string(*p)), "."))
}

// Set refuses a path before the work, not after it.
func (p *plotFile) Set(path string) error {
	if *p = plotFile(path); !slices.Contains(chart.Formats, p.format()) {
		return fmt.Errorf("the name must end in .%s", strings.Join(chart.Formats, " or ."))
	}
	return checkTarget(path)
}

const mostPanels = 12

// draw writes the first of the panels, which it asks for only if they are wanted.
func (p *plotFile) draw(panels func() []chart.Panel) error {
	if *p == "" {
		return nil
	}
	all, columns := panels(), 2
	if len(all) == 3 || len(all) > 4 {
		columns = 3
	}
	drawing, err := chart.Draw(p.format(), columns, all[:min(len(all), mostPanels)]...)
	if err != nil {
		return err
	}
	return os.WriteFile(string(*p), drawing, 0o644)
}

// A sketch passes values on to an estimator, and keeps a uniform sample of them to draw.
type sketch struct {
	estimator
	kept   []float64
	seen   int
	random *rand.Rand
}

func (s *sketch) Add(values ...float64) {
	const size = 50_000
	for _, value := range values {
		if s.seen++; s.seen <= size {
			s.kept = append(s.kept, value)
		} else if i := s.random.IntN(s.seen); i < size {
			s.kept[i] = value
		}
	}
	s.estimator.Add(values...)
}

func newSketch(e estimator) *sketch { return &sketch{estimator: e, random: rng.New(0, "sketch", 0)} }

func (s *sketch) panel(column string, estimates []risk.Estimate) chart.Panel {
	// Quantiles come first, as they mark where the tails start.
	estimates = slices.Clone(estimates)
	slices.SortStableFunc(estimates, func(a, b risk.Estimate) int {
		return strings.Compare(strings.TrimPrefix(a.Measure, "quantile"), strings.TrimPrefix(b.Measure, "quantile"))
	})
	return chart.Distribution(column, s.kept, estimates, func(e risk.Estimate) string { return fmt.Sprintf("%.12g%% %s", 100*e.Level, e.Measure) })
}

func (d *madeDesign) panels() []chart.Panel {
	var axes []chart.Axis
	var columns []int
	for k, variable := range d.inputs.variables {
		if axes = append(axes, chart.Axis{Label: variable.Name, Names: variable.Labels}); len(columns) < 4 && slices.Contains(d.inputs.varying(), variable.Name) {
			columns = append(columns, k)
		}
	}
	points := chart.Group{Series: chart.Series{Kind: chart.Dots}, Rows: d.rows}
	if len(columns) == 1 {
		axes, points.Rows = []chart.Axis{axes[columns[0]], {Label: "point"}}, nil
		for i, row := range d.rows {
			points.Rows = append(points.Rows, []float64{row[columns[0]], float64(i + 1)})
		}
		columns = []int{0, 1}
	}
	// The first points of a sequence are even, where every so many of them need not be.
	if sequence := d.method == "sobol" || d.method == "halton"; sequence {
		points.Rows = points.Rows[:min(len(points.Rows), chart.MostMarks)]
	}
	return chart.Pairs(axes, columns, points)
}

func (r *fitReport) panels() (panels []chart.Panel) {
	for _, output := range r.Outputs {
		panels = append(panels, chart.Validation(output.Name, output.Validation))
	}
	return panels
}

func (r *sensitivityReport) panels() (panels []chart.Panel) {
	for _, output := range r.Outputs {
		panels = append(panels, chart.Sensitivity(output.Name, output.Indices))
	}
	return panels
}

func (a *conditionalAnswer) panels() (panels []chart.Panel) {
	for k, name := range a.Inputs {
		if last := k == len(a.Inputs)-1; last && panels == nil || slices.ContainsFunc(a.points, func(point []float64) bool { return point[k] != a.points[0][k] }) {
			x := chart.Axis{Label: name}
			if a.labels[k] != nil {
				x.Names = a.labels[k].Texts
			}
			panels = append(panels, chart.Conditional(x, chart.Axis{Label: a.Output}, a.points, k, a.result))
		}
	}
	return panels
}
