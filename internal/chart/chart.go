// Package chart draws plain data with gonum/plot, in one style.
package chart

import (
	"bytes"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// A Panel is one pair of axes with what is drawn on them.
type Panel struct {
	Title  string
	X, Y   Axis
	Map    *Map
	Series []Series
}

// Add appends series, and returns the panel.
func (p Panel) Add(series ...Series) Panel {
	p.Series = slices.Concat(p.Series, series)
	return p
}

// Kind says how a series is drawn.
type Kind int

// The kinds. Each kind of mark has its own shape, so that no meaning rests on colour alone.
const (
	Line Kind = iota
	Dashed
	Dots
	Rings
	Crosses
	// Band fills from Low to High at each X.
	Band
	// Bars draws a dot with a line from Low to High along Y, and SideBars along X.
	Bars
	SideBars
	// Rules are vertical lines at each X, and Levels horizontal ones at each Y.
	Rules
	Levels
)

// A Series is some points. Those that are not finite are left out, but an infinite Low or High reaches the panel's edge.
type Series struct {
	Kind Kind
	// Name, if set, puts the series in the legend.
	Name            string
	Ink             Ink
	X, Y, Low, High []float64
}

// A Map colours a grid, from dark to light as Z grows. Z has a row for each Y.
type Map struct {
	X, Y []float64
	Z    [][]float64
}

// Ink is a colour of Okabe and Ito's palette, which colour-blind readers can tell apart.
type Ink int

// The inks.
const (
	Blue Ink = iota
	Red
	Green
	Orange
	Purple
	Grey
	Black
)

// Nth returns an ink for each of several like series.
func Nth(i int) Ink { return Ink(i % int(Grey)) }

func (ink Ink) with(opacity uint8) color.Color {
	rgb := [...]uint32{0x0072b2, 0xd55e00, 0x009e73, 0xe69f00, 0xcc79a7, 0x808080, 0x202020}[ink]
	return color.NRGBA{R: uint8(rgb >> 16), G: uint8(rgb >> 8), B: uint8(rgb), A: opacity}
}

// Formats are those that Draw writes.
var Formats = []string{"svg", "png", "pdf"}

const (
	panelWidth  = 320
	panelHeight = 230
	gap         = 8
)

// Draw lays out panels in rows of at most the given number of columns.
func Draw(format string, columns int, panels ...Panel) ([]byte, error) {
	columns = max(1, min(columns, len(panels)))
	tiles := draw.Tiles{Cols: columns, Rows: max(1, (len(panels)+columns-1)/columns), PadX: 2 * gap, PadY: 2 * gap, PadTop: gap / 2, PadBottom: gap / 2, PadLeft: gap, PadRight: 2 * gap}
	width, height := vg.Length(tiles.Cols*panelWidth), vg.Length(tiles.Rows*panelHeight)
	canvas, err := draw.NewFormattedCanvas(width, height, format)
	if err != nil {
		return nil, err
	}
	if format == "png" {
		canvas = vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(144))}
	}
	for i, panel := range panels {
		panel.draw(tiles.At(draw.New(canvas), i%columns, i/columns))
	}
	var drawn bytes.Buffer
	if _, err := canvas.WriteTo(&drawn); err != nil || format != "svg" {
		return drawn.Bytes(), err
	}
	return []byte(strings.NewReplacer(
		// Arial and Helvetica have the same widths as the font that the layout used.
		"font-family:Liberation Sans", "font-family:Liberation Sans,Arial,Helvetica,sans-serif",
		// A map must fill its box, whatever the shape of its grid.
		"<image ", `<image preserveAspectRatio="none" `,
	).Replace(drawn.String())), nil
}

func style(size vg.Length) text.Style {
	return text.Style{Color: Black.with(255), Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// fit makes users' text printable, and cuts it to a length.
func fit(s string, length int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, s))
	if len(runes) > length {
		return string(runes[:length-3]) + "..."
	}
	return string(runes)
}

func (p Panel) draw(c draw.Canvas) {
	page := plot.New()
	page.Title.Text, page.Title.TextStyle.Font, page.Title.Padding = fit(p.Title, 54), style(10.5).Font, 4
	var xs, ys []float64
	if p.Map != nil {
		low, high, bottom, top := p.Map.plotter().DataRange()
		xs, ys = append(xs, low, high), append(ys, bottom, top)
		page.Add(p.Map.plotter())
	}
	for _, s := range p.Series {
		xs, ys = append(xs, s.X...), append(ys, s.Y...)
		if ends := slices.Concat(s.Low, s.High); s.Kind == SideBars {
			xs = append(xs, ends...)
		} else {
			ys = append(ys, ends...)
		}
		page.Add(marks{s})
	}
	p.X.apply(&page.X, xs, 52, 48/min(max(len(p.X.Names), 3), 12))
	p.Y.apply(&page.Y, ys, 32, 18)
	// On a log axis, gonum/plot would keep room above the panel for this label.
	label, name := style(10), page.Y.Label.Text
	label.Rotation, label.XAlign, label.YAlign, page.Y.Label.Text = math.Pi/2, text.XCenter, text.YTop, ""
	room := draw.Crop(p.legend(c), 2*gap, 0, 0, 0)
	page.Draw(room)
	c.FillText(label, vg.Point{X: c.Min.X, Y: room.Center().Y + gap}, name)
}

// legend draws the names of the series in rows below the panel, where they hide nothing, and returns the room that is left.
func (p Panel) legend(c draw.Canvas) draw.Canvas {
	const rowHeight, swatch = 12, 16
	label := style(9)
	label.YAlign = text.YCenter
	type entry struct {
		Series
		x   vg.Length
		row int
	}
	var entries []entry
	x, rows := vg.Length(math.Inf(1)), 0
	for _, s := range p.Series {
		if s.Name = fit(s.Name, 50); s.Name == "" || len(s.X)+len(s.Y) == 0 {
			continue
		}
		// A reader's font may be wider than this one.
		width := swatch + 4 + 1.2*label.Width(s.Name)
		if x+width > c.Max.X {
			x, rows = c.Min.X+2*gap, rows+1
		}
		entries, x = append(entries, entry{s, x, rows}), x+width+gap
	}
	for _, e := range entries {
		y := c.Min.Y + (vg.Length(rows-e.row)+0.5)*rowHeight
		marks{e.Series}.swatch(c, vg.Point{X: e.x, Y: y}, vg.Point{X: e.x + swatch, Y: y})
		c.FillText(label, vg.Point{X: e.x + swatch + 4, Y: y}, e.Name)
	}
	return draw.Crop(c, 0, 0, vg.Length(rows)*rowHeight+2, 0)
}
