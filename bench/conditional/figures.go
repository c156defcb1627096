package main

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"os"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	experiment "example.com/sonde/bench/internal/recursion"
)

// A measure picks one of the experiment's two.
type measure struct {
	name  string
	truth float64
	of    func(experiment.Pair) float64
}

var measures = []measure{
	{"quantile", experiment.Quantile, func(p experiment.Pair) float64 { return p.Quantile }},
	{"superquantile", experiment.Superquantile, func(p experiment.Pair) float64 { return p.Superquantile }},
}

// save draws a figure with a row for each measure and the given number of columns.
func save(name string, columns int, panel func(m measure, column int) *plot.Plot) error {
	plots := make([][]*plot.Plot, len(measures))
	for i, m := range measures {
		for column := range columns {
			plots[i] = append(plots[i], panel(m, column))
		}
	}
	image := vgimg.New(vg.Length(columns)*3.6*vg.Inch, 6.6*vg.Inch)
	const gap = 3 * vg.Millimeter
	tiles := draw.Tiles{Rows: len(plots), Cols: columns, PadX: gap, PadY: gap, PadTop: gap, PadRight: gap, PadLeft: gap, PadBottom: gap}
	for i, row := range plot.Align(plots, tiles, draw.New(image)) {
		for j, canvas := range row {
			plots[i][j].Draw(canvas)
		}
	}
	file, err := os.Create(filepath.Join(*output, name))
	if err != nil {
		return err
	}
	_, err = vgimg.PngCanvas{Canvas: image}.WriteTo(file)
	return cmp.Or(err, file.Close())
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	return p
}

func addLine(p *plot.Plot, name string, ink color.Color, dashed bool, points plotter.XYs) {
	line := &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: ink, Width: 1.3}}
	if dashed {
		line.Dashes = plotutil.Dashes(1)
	}
	if p.Add(line); name != "" {
		p.Legend.Add(name, line)
	}
}

func overRuns(p *plot.Plot, sizes []int, value func(k int) float64) (points plotter.XYs) {
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: -1}
	for k, size := range sizes {
		points = append(points, plotter.XY{X: float64(size), Y: value(k)})
	}
	return points
}

// logErrors is a map as a grid, with β across and γ up.
type logErrors struct {
	experiment.Map
	measure
}

func (g logErrors) Dims() (int, int)   { return len(g.Exponents), len(g.Exponents) }
func (g logErrors) X(c int) float64    { return g.Exponents[c] }
func (g logErrors) Y(r int) float64    { return g.Exponents[r] }
func (g logErrors) Z(c, r int) float64 { return math.Log10(g.of(g.Errors[r][c])) }

func drawMaps(maps []experiment.Map) error {
	return save("conditional-maps.png", len(maps), func(m measure, column int) *plot.Plot {
		d := dimensions[column]
		p, grid := newPlot(fmt.Sprintf("100 × RMSE of the %s, d = %d", m.name, d), "β", "γ"), logErrors{maps[column], m}
		heat := plotter.NewHeatMap(grid, moreland.SmoothBlueRed().Palette(64))
		colours := heat.Palette.Colors()
		heat.Min, heat.Max, heat.Underflow, heat.Overflow = -2.5, 0.5, colours[0], colours[len(colours)-1]
		var cells plotter.XYLabels
		for r, row := range grid.Errors {
			for c, pair := range row {
				cells.XYs, cells.Labels = append(cells.XYs, plotter.XY{X: grid.X(c), Y: grid.Y(r)}), append(cells.Labels, fmt.Sprintf("%.0f", 100*m.of(pair)))
			}
		}
		labels, _ := plotter.NewLabels(cells) // the points are finite, and each has a label
		for i := range labels.TextStyle {
			style := &labels.TextStyle[i]
			style.Font.Size, style.XAlign, style.YAlign = 8, draw.XCenter, draw.YCenter
		}
		best := 1 / float64(1+d)
		ring := &plotter.Scatter{XYs: plotter.XYs{{X: best + 0.05, Y: best}}, GlyphStyle: draw.GlyphStyle{Color: color.Black, Radius: 4, Shape: draw.RingGlyph{}}}
		p.Add(heat, labels, ring)
		addLine(p, "", color.Black, false, plotter.XYs{{X: 0.5, Y: 0.5}, {X: 1, Y: 0.5}, {X: 1, Y: 1}, {X: 0.5, Y: 0.5}})
		return p
	})
}

// rateCurves are the errors over the numbers of runs.
type rateCurves struct {
	dim                 int
	textbook, scaleFree []experiment.Pair
}

func drawRates(sizes []int, curves []rateCurves) error {
	return save("conditional-rates.png", len(curves), func(m measure, column int) *plot.Plot {
		c := curves[column]
		p := newPlot(fmt.Sprintf("The %s, d = %d", m.name, c.dim), "runs", "RMSE")
		p.Y.Scale, p.Y.Tick.Marker, p.Legend.Left = plot.LogScale{}, plot.LogTicks{Prec: -1}, true
		addLine(p, "textbook", plotutil.DarkColors[0], false, overRuns(p, sizes, func(k int) float64 { return m.of(c.textbook[k]) }))
		addLine(p, "scale-free", plotutil.DarkColors[2], false, overRuns(p, sizes, func(k int) float64 { return m.of(c.scaleFree[k]) }))
		addLine(p, "slope of the bound", color.Black, true, overRuns(p, sizes, func(k int) float64 {
			return m.of(c.textbook[0]) * math.Pow(float64(sizes[k])/float64(sizes[0]), -0.5/float64(1+c.dim))
		}))
		p.Y.Min, p.Y.Max = 0.001, 3
		return p
	})
}

// drawTrajectories takes a path for each regime and dimension.
func drawTrajectories(sizes []int, regimes []regime, paths [][][]experiment.Pair) error {
	return save("conditional-trajectories.png", len(regimes), func(m measure, column int) *plot.Plot {
		r := regimes[column]
		p := newPlot(fmt.Sprintf("γ = %v, β = %v (%s)", r.gamma, r.beta, r.name), "runs", m.name)
		for i, path := range paths[column] {
			addLine(p, fmt.Sprint("d = ", dimensions[i]), plotutil.DarkColors[i], false, overRuns(p, sizes, func(k int) float64 { return m.of(path[k]) }))
		}
		addLine(p, "truth", color.Black, true, overRuns(p, sizes, func(int) float64 { return m.truth }))
		p.Legend.Top, p.Y.Max = true, p.Y.Max+0.4*(p.Y.Max-p.Y.Min)
		return p
	})
}
