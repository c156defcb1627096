package chart

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// marks draws a series.
type marks struct{ Series }

const bandOpacity = 70

func (m marks) line() draw.LineStyle {
	line := draw.LineStyle{Color: m.Ink.with(255), Width: 1.3}
	if m.Kind == Dashed || m.Kind == Levels {
		line.Dashes = []vg.Length{4, 3}
	}
	return line
}

func (m marks) glyph() draw.GlyphStyle {
	glyph := draw.GlyphStyle{Color: m.Ink.with(230), Radius: 2.4, Shape: draw.CircleGlyph{}}
	switch m.Kind {
	case Rings:
		glyph.Shape, glyph.Radius = draw.RingGlyph{}, 2.8
	case Crosses:
		glyph.Shape, glyph.Radius = draw.CrossGlyph{}, 4
	}
	if len(m.X) > 150 {
		glyph.Radius *= 0.6
	}
	return glyph
}

// Plot implements plot.Plotter.
func (m marks) Plot(c draw.Canvas, page *plot.Plot) {
	toX, toY := page.Transforms(&c)
	// Far values are drawn in a little, so that clipping has finite numbers to work with.
	at := func(x, y float64) vg.Point {
		return vg.Point{X: min(max(toX(x), -1e5), 1e5), Y: min(max(toY(y), -1e5), 1e5)}
	}
	segment := func(from, to vg.Point) { c.StrokeLines(m.line(), c.ClipLinesXY([]vg.Point{from, to})...) }
	var path, back []vg.Point
	for i := range max(len(m.X), len(m.Y)) {
		switch {
		case m.X != nil && !finite(m.X[i]), m.Y != nil && !finite(m.Y[i]), m.Low != nil && math.IsNaN(m.Low[i]) || m.High != nil && math.IsNaN(m.High[i]):
		case m.Kind == Rules:
			segment(at(m.X[i], page.Y.Min), at(m.X[i], page.Y.Max))
		case m.Kind == Levels:
			segment(at(page.X.Min, m.Y[i]), at(page.X.Max, m.Y[i]))
		case m.Kind == Band:
			path, back = append(path, at(m.X[i], m.Low[i])), append(back, at(m.X[i], m.High[i]))
		default:
			if path = append(path, at(m.X[i], m.Y[i])); m.Kind == Bars {
				segment(at(m.X[i], m.Low[i]), at(m.X[i], m.High[i]))
			} else if m.Kind == SideBars {
				segment(at(m.Low[i], m.Y[i]), at(m.High[i], m.Y[i]))
			}
		}
	}
	switch {
	case m.Kind == Band:
		slices.Reverse(back)
		c.FillPolygon(m.Ink.with(bandOpacity), c.ClipPolygonXY(append(path, back...)))
	case m.Kind <= Dashed && len(path) > 1:
		c.StrokeLines(m.line(), c.ClipLinesXY(path)...)
	default:
		for _, point := range path {
			c.DrawGlyph(m.glyph(), point)
		}
	}
}

func (m marks) swatch(c draw.Canvas, from, to vg.Point) {
	switch m.Kind {
	case Band:
		c.StrokeLines(draw.LineStyle{Color: m.Ink.with(bandOpacity), Width: 8}, []vg.Point{from, to})
	case Line, Dashed, Rules, Levels:
		c.StrokeLines(m.line(), []vg.Point{from, to})
	default:
		c.DrawGlyph(m.glyph(), from.Add(to).Scale(0.5))
	}
}

// grid is a Map as a plotter.GridXYZ.
type grid struct{ of *Map }

func (g grid) Dims() (columns, rows int) { return len(g.of.X), len(g.of.Y) }
func (g grid) X(column int) float64      { return g.of.X[column] }
func (g grid) Y(row int) float64         { return g.of.Y[row] }
func (g grid) Z(column, row int) float64 { return g.of.Z[row][column] }

func (m *Map) plotter() *plotter.HeatMap {
	// The colours differ in lightness alone, and stay light enough for marks to show on them.
	shades, _ := moreland.NewLuminance([]color.Color{color.NRGBA{R: 0x7f, G: 0xa6, B: 0xcf, A: 255}, color.NRGBA{R: 0xff, G: 0xfb, B: 0xd8, A: 255}})
	shades.SetMax(1)
	heat := plotter.NewHeatMap(grid{m}, shades.Palette(24))
	if heat.Rasterized = len(m.X) > 20; !(heat.Min < heat.Max) {
		heat.Min, heat.Max = 0, 1
	}
	return heat
}
