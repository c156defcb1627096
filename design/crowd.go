package design

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// embed appends to dst scale times coordinates in which distance is Euclidean: each label has its own.
func (r *region) embed(dst, u []float64, scale float64) []float64 {
	for k, value := range u {
		a := &r.axes[k]
		if !a.unordered {
			dst = append(dst, scale*value)
			continue
		}
		first := len(dst)
		dst = append(dst, make([]float64, a.width())...)
		dst[first+int(a.discrete.Quantile(value))] = scale * math.Sqrt(labelDistance/2)
	}
	return dst
}

// width is the number of coordinates that embed gives an axis.
func (a *axis) width() int {
	if a.unordered {
		return 1 + int(a.discrete.UpperQuantile(0))
	}
	return 1
}

// panels lays out embedded points for the kernels, one to a column.
func (r *region) panels(points [][]float64, scale float64) []linalg.Panel {
	embedded := r.embed(nil, points[0], scale)
	panels := linalg.NewPanels(len(embedded), len(points))
	for i, point := range points {
		for row, value := range r.embed(embedded[:0], point, scale) {
			panels[i/simd.Width][row][i%simd.Width] = value
		}
	}
	return panels
}

// A crowd holds one or more sites so that a place is compared with many at a time. It serves one goroutine.
type crowd struct {
	*region
	sites  [][]float64
	panels []linalg.Panel
	// norms are the sites' squared lengths.
	norms                    []float64
	embedded, margins, rates []float64
}

func (r *region) newCrowd(sites [][]float64) *crowd {
	c := crowd{region: r, sites: sites, panels: r.panels(sites, 1)}
	c.norms = make([]float64, len(c.panels)*simd.Width)
	for p, panel := range c.panels {
		simd.Squares((*simd.Row)(c.norms[p*simd.Width:]), panel, 1)
	}
	return c.fork()
}

// fork returns the crowd for another goroutine.
func (c crowd) fork() *crowd {
	c.embedded, c.margins, c.rates = nil, slices.Clone(c.norms), slices.Clone(c.norms)
	return &c
}

// addProducts adds to dst factor times each site's product with c.embedded, and returns those of the sites.
func (c *crowd) addProducts(dst []float64, factor float64) []float64 {
	for p, panel := range c.panels {
		simd.Combine((*simd.Row)(dst[p*simd.Width:]), c.embedded, panel, factor)
	}
	return dst[:len(c.sites)]
}

// compare returns the site nearest to a place, and by how much each site's squared distance is larger. The next call reuses the slice.
func (c *crowd) compare(place []float64) (nearest int, margins []float64) {
	c.embedded = c.embed(c.embedded[:0], place, 1)
	copy(c.margins, c.norms)
	margins = c.addProducts(c.margins, -2)
	least := margins[0]
	for i, margin := range margins {
		if margin < least {
			nearest, least = i, margin
		}
	}
	floats.AddConst(-least, margins)
	return nearest, margins
}

// approach returns how fast each site's squared distance falls along a heading that changes no label, up to a constant.
func (c *crowd) approach(heading []float64) []float64 {
	c.embedded = c.embedded[:0]
	for k, value := range heading {
		for range c.axes[k].width() {
			c.embedded = append(c.embedded, value)
		}
	}
	clear(c.rates)
	return c.addProducts(c.rates, 2)
}

// depth returns the squared distance from a place to its nearest site.
func (c *crowd) depth(place []float64) float64 {
	nearest, _ := c.compare(place)
	return c.distance(place, c.sites[nearest])
}

// depths is depth for each of some places.
func (c *crowd) depths(places [][]float64) []float64 {
	depths := make([]float64, len(places))
	for i, place := range places {
		depths[i] = c.depth(place)
	}
	return depths
}
