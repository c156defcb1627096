package series

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/parallel"
)

// Points are places at which a basis can be evaluated quickly.
type Points struct {
	basis *Basis
	n     int
	// For each input and point: the interval between knots, and how far along it the point is.
	at    [][]uint16
	share [][]float32
	// outside says that some points may lie beyond the knots.
	outside bool
}

// Locate prepares points, given as a column for each input.
func (b *Basis) Locate(columns [][]float64) *Points {
	p := &Points{b, len(columns[0]), make([][]uint16, len(columns)), make([][]float32, len(columns)), false}
	parallel.For(len(columns), func(j int) {
		p.at[j], p.share[j] = make([]uint16, p.n), make([]float32, p.n)
		for i, x := range columns[j] {
			at, share := b.axes[j].locate(x)
			p.at[j][i], p.share[j][i] = uint16(at), float32(max(-1e9, min(share, 1e9)))
		}
	})
	p.outside = slices.ContainsFunc(p.share, func(shares []float32) bool { return slices.Min(shares) < 0 || slices.Max(shares) > 1 })
	return p
}

// Len returns the number of points.
func (p *Points) Len() int { return p.n }

// Slice returns the points from lo up to hi.
func (p *Points) Slice(lo, hi int) *Points {
	s := &Points{basis: p.basis, n: hi - lo, outside: p.outside}
	for j := range p.at {
		s.at, s.share = append(s.at, p.at[j][lo:hi]), append(s.share, p.share[j][lo:hi])
	}
	return s
}

// Without returns all points but those from lo up to hi.
func (p *Points) Without(lo, hi int) *Points {
	s := &Points{basis: p.basis, n: p.n - (hi - lo), outside: p.outside}
	for j := range p.at {
		s.at, s.share = append(s.at, Without(p.at[j], lo, hi)), append(s.share, Without(p.share[j], lo, hi))
	}
	return s
}

// Without returns all values but those from lo up to hi. The result may share their memory.
func Without[T any](values []T, lo, hi int) []T {
	if lo == 0 {
		return values[hi:]
	}
	return append(values[:lo:lo], values[hi:]...)
}

// chunkSize is the number of points that are evaluated together, within the processor's cache.
const chunkSize = 480

// A chunk evaluates functions at consecutive points, and keeps those of one input.
type chunk struct {
	points *Points
	lo, hi int
	known  map[int32][]float64
	spare  [][]float64
	buffer [chunkSize]float64
}

var chunks = sync.Pool{New: func() any { return &chunk{known: map[int32][]float64{}} }}

// parts is the number of pieces into which work on the points is cut. It does
// not depend on the number of cores, so neither do sums.
func (p *Points) parts() int { return min(8, 1+p.n/16384) }

// each visits the points a chunk at a time: the parts in parallel, and each part in order.
func (p *Points) each(visit func(part int, c *chunk)) {
	parts := p.parts()
	parallel.For(parts, func(part int) {
		c := chunks.Get().(*chunk)
		defer chunks.Put(c)
		c.points = p
		for lo, end := part*p.n/parts, (part+1)*p.n/parts; lo < end; lo += chunkSize {
			c.lo, c.hi = lo, min(end, lo+chunkSize)
			visit(part, c)
			for _, values := range c.known {
				c.spare = append(c.spare, values)
			}
			clear(c.known)
		}
		c.points = nil
	})
}

// sum adds up what visit accumulates over all chunks.
func (p *Points) sum(size int, visit func(c *chunk, sums []float64)) []float64 {
	sums := make([]float64, p.parts()*size)
	p.each(func(part int, c *chunk) { visit(c, sums[part*size:(part+1)*size]) })
	for part := 1; part < p.parts(); part++ {
		floats.Add(sums[:size], sums[part*size:(part+1)*size])
	}
	return sums[:size]
}

// function returns the values of a function of one input. Beyond the runs the
// line and the kinks go on, and the others stay level.
func (c *chunk) function(f factor) []float64 {
	name := int32(f.axis)<<16 | int32(f.index)
	if values := c.known[name]; values != nil {
		return values
	}
	if len(c.spare) == 0 {
		c.spare = append(c.spare, make([]float64, chunkSize))
	}
	values := c.spare[len(c.spare)-1][:c.hi-c.lo]
	c.spare, c.known[name] = c.spare[:len(c.spare)-1], values
	a, ats, shares := &c.points.basis.axes[f.axis], c.points.at[f.axis][c.lo:c.hi], c.points.share[f.axis][c.lo:c.hi]
	values, shares = values[:len(ats)], shares[:len(ats)]
	if f.isBreak() {
		for i, at := range ats {
			values[i] = a.breakAt(int(f.index), float64(at)+float64(shares[i]))
		}
		return values
	}
	table := a.functions[f.index]
	for i, at := range ats {
		low := table[at]
		values[i] = low + float64(shares[i])*(table[int(at)+1]-low)
	}
	for i := 0; f.index > 0 && c.points.outside && i < len(ats); i++ {
		if shares[i] < 0 {
			values[i] = table[0]
		} else if shares[i] > 1 {
			values[i] = table[len(table)-1]
		}
	}
	return values
}

// values returns those of a feature, which last until the next call.
func (c *chunk) values(f feature) []float64 {
	product := c.buffer[:c.hi-c.lo]
	if len(f) == 0 {
		for i := range product {
			product[i] = 1
		}
		return product
	}
	values, rest := c.function(f[0]), f[1:]
	// Two factors in one pass cost hardly more than one.
	for ; len(rest) >= 2; values, rest = product, rest[2:] {
		multiply(product, values, c.function(rest[0]), c.function(rest[1]))
	}
	if len(rest) == 1 {
		return floats.MulTo(product, values, c.function(rest[0]))
	}
	return values
}

func multiply(dst, a, b, c []float64) {
	a, b, c = a[:len(dst)], b[:len(dst)], c[:len(dst)]
	for i := range dst {
		dst[i] = a[i] * b[i] * c[i]
	}
}
