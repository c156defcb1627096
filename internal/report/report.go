// Package report writes a page as one HTML file that needs nothing else. It fits nothing.
package report

import (
	_ "embed"
	"encoding/base64"
	"errors"
	"html/template"
	"io"

	"example.com/sonde/internal/chart"
	"example.com/sonde/internal/parallel"
)

// A Page starts with its answer. All its text is shown as text.
type Page struct {
	Title, Status   string
	Answer          []string
	Warnings, Notes []string
	Sections        []Section
}

// A Section has any of these parts, in this order.
type Section struct {
	Title, Text string
	Panels      []chart.Panel
	// Table starts with its header.
	Table [][]string
	// Listing keeps its spacing.
	Listing string
}

//go:embed report.html
var layout string

type picture struct {
	Source template.URL
	Alt    string
}

// Write draws the page's panels and writes it.
func Write(w io.Writer, page Page) error {
	pictures, errs := make([][]picture, len(page.Sections)), make([]error, len(page.Sections))
	parallel.For(len(pictures), func(i int) {
		for _, panel := range page.Sections[i].Panels {
			svg, err := chart.Draw("svg", 1, panel)
			errs[i] = errors.Join(errs[i], err)
			// As an image, a drawing can run no script and load nothing.
			source := template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg))
			pictures[i] = append(pictures[i], picture{source, page.Sections[i].Title + ": " + panel.Y.Label + " against " + panel.X.Label})
		}
	})
	t, err := template.New("report").Parse(layout)
	if err = errors.Join(append(errs, err)...); err != nil {
		return err
	}
	return t.Execute(w, struct {
		Page
		Pictures [][]picture
	}{page, pictures})
}
