package tail

import (
	"cmp"
	"math"
	"slices"

	"example.com/sonde/internal/special"
)

// A line is the kriging mean at one point after the next run, b + a·z, as a
// function of that run's standardised output z. Its weight is the point's mass.
type line struct{ b, a, weight float64 }

// A piece is a range of z, ending at end, on which the quantile is one line.
type piece struct {
	end   float64
	level line
	// above sums the lines over the level, each times its weight.
	above line
}

func (sum *line) add(l line, sign float64) {
	weight := sign * l.weight
	sum.b, sum.a, sum.weight = sum.b+weight*l.b, sum.a+weight*l.a, sum.weight+weight
}

// A tracer follows the weighted level of a set of lines. It holds scratch space.
type tracer struct {
	mass   float64
	pieces []piece
	stack  []line
	atoms  []atom
}

const (
	fewLines = 40
	maxDepth = 8
)

// trace returns the pieces of the level that has the given mass at or above it.
// It follows z as far as reach, and the outer pieces run on to infinity. They hold until the next call.
func (t *tracer) trace(lines []line, mass, reach float64) []piece {
	t.mass, t.pieces, t.stack = mass, t.pieces[:0], t.stack[:0]
	t.bisect(lines, line{}, -reach, reach, 0)
	t.pieces[len(t.pieces)-1].end = math.Inf(1)
	return t.pieces
}

// bisect drops the lines that cannot meet the level between u and v, and halves
// the range until few remain.
func (t *tracer) bisect(lines []line, above line, u, v float64, depth int) {
	middle, half := (u+v)/2, (v-u)/2
	bound := func(side float64) float64 {
		t.atoms = t.atoms[:0]
		for _, l := range lines {
			t.atoms = append(t.atoms, atom{l.b + l.a*middle + side*math.Abs(l.a), l.weight})
		}
		return cut(t.atoms, t.mass-above.weight)
	}
	floor, ceiling := bound(-half), bound(half)
	first := len(t.stack)
	for _, l := range lines {
		switch centre := l.b + l.a*middle; {
		case centre+-half*math.Abs(l.a) > ceiling:
			above.add(l, 1)
		case centre+half*math.Abs(l.a) >= floor:
			t.stack = append(t.stack, l)
		}
	}
	if kept := t.stack[first:]; len(kept) <= fewLines || depth == maxDepth || floor == ceiling {
		t.walk(kept, above, u, v)
	} else {
		t.bisect(kept, above, u, middle, depth+1)
		t.bisect(kept, above, middle, v, depth+1)
	}
	t.stack = t.stack[:first]
}

// walk follows the level from one crossing to the next. The lines before
// position c are above the level, and those after it are below.
func (t *tracer) walk(lines []line, above line, z, v float64) {
	slices.SortFunc(lines, func(p, q line) int { return cmp.Compare(q.b+q.a*z, p.b+p.a*z) })
	c := 0
	for ; c < len(lines)-1 && above.weight+lines[c].weight < t.mass; c++ {
		above.add(lines[c], 1)
	}
	for {
		level, next, end := lines[c], -1, v
		for j, l := range lines {
			if j < c && l.a < level.a || j > c && l.a > level.a {
				if crossing := (l.b - level.b) / (level.a - l.a); crossing < end {
					next, end = j, crossing
				}
			}
		}
		if end > z {
			t.pieces, z = append(t.pieces, piece{end, level, above}), end
		}
		if next < 0 {
			return
		}
		// The two lines trade places, and the level stays with whichever then holds the mass.
		if other := lines[next]; next < c {
			above.add(other, -1)
			lines[next] = lines[c-1]
			lines[c-1], lines[c] = level, other
			if above.weight+level.weight >= t.mass {
				c--
			} else {
				above.add(level, 1)
			}
		} else {
			lines[next] = lines[c+1]
			lines[c], lines[c+1] = other, level
			if above.weight+other.weight < t.mass {
				above.add(other, 1)
				c++
			}
		}
	}
}

// moments returns the mean and variance, for standard normal z, of the function
// that is the line of(p) on each piece p.
func moments(pieces []piece, of func(piece) line) (mean, variance float64) {
	// Centring first keeps a small variance from cancelling.
	centre := of(pieces[slices.IndexFunc(pieces, func(p piece) bool { return p.end >= 0 })]).b
	var cdf, pdf, zPDF, square float64
	for _, p := range pieces {
		nextCDF, nextPDF, nextZPDF := 1.0, 0.0, 0.0
		if !math.IsInf(p.end, 1) {
			nextCDF, nextPDF = special.NormalCDF(p.end), special.NormalPDF(p.end)
			nextZPDF = p.end * nextPDF
		}
		m0, m1 := nextCDF-cdf, pdf-nextPDF
		m2 := m0 + zPDF - nextZPDF
		l := of(p)
		b := l.b - centre
		mean += b*m0 + l.a*m1
		square += b*b*m0 + 2*l.a*b*m1 + l.a*l.a*m2
		cdf, pdf, zPDF = nextCDF, nextPDF, nextZPDF
	}
	return centre + mean, max(square-mean*mean, 0)
}

func quantileLine(p piece) line { return p.level }

// superquantileLine gives the mean of the top mass on each piece.
func superquantileLine(mass float64) func(piece) line {
	return func(p piece) line {
		rest := mass - p.above.weight
		return line{b: (p.above.b + rest*p.level.b) / mass, a: (p.above.a + rest*p.level.a) / mass}
	}
}

// expectedExcess is the mass that the true output is expected to have above the
// quantile estimated after the next run. variance holds the lines' present variances.
func expectedExcess(pieces []piece, lines []line, variance []float64) (mass float64) {
	start := math.Inf(-1)
	for _, p := range pieces {
		chance := special.NormalCDF(p.end) - special.NormalCDF(start)
		for j, l := range lines {
			gap, slope := l.b-p.level.b, p.level.a-l.a
			switch w := math.Sqrt(max(variance[j]-l.a*l.a, 0) + slope*slope); {
			case w > 0 && math.Abs(gap) < 7*w:
				e, rho := gap/w, slope/w
				mass += l.weight * (special.BivariateNormalCDF(e, p.end, rho) - special.BivariateNormalCDF(e, start, rho))
			case gap >= 0:
				mass += l.weight * chance
			}
		}
		start = p.end
	}
	return mass
}
