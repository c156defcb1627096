// Package domain is the part of a space over which a goal ranges when it is not
// after a tail.
package domain

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/special"
	"example.com/sonde/space"
)

// mass is the probability that a Domain holds, if it leaves any out.
const mass = 0.995

// Domain is the whole range of each bounded, independent input. The others keep
// to the ball of normal scores that holds most of their probability: a criterion
// that grows with the distance from the runs would else go ever further out.
type Domain struct {
	space *space.Space
	// openBelow and openAbove mark the sides of each input that count towards the ball.
	openBelow, openAbove []bool
	// limit is the ball's squared radius, and 0 if no side is open.
	limit float64
}

// New returns the domain of a space.
func New(s *space.Space) *Domain {
	d, open := &Domain{space: s}, 0.0
	for i := range s.Dim() {
		low, high := s.Ends(i)
		below, above := math.IsInf(low, 0) || !s.Independent(i), math.IsInf(high, 0) || !s.Independent(i)
		if d.openBelow, d.openAbove = append(d.openBelow, below), append(d.openAbove, above); below || above {
			open++
		}
	}
	if open > 0 {
		d.limit = distuv.ChiSquared{K: open}.Quantile(mass)
	}
	return d
}

// Contains reports whether physical values are in the domain.
func (d *Domain) Contains(x []float64) bool {
	if d.limit == 0 {
		return true
	}
	squares := 0.0
	for i, u := range d.space.ToUnit(nil, x) {
		if z := special.NormalQuantile(u); z < 0 && d.openBelow[i] || z > 0 && d.openAbove[i] {
			squares += z * z
		}
	}
	return squares <= d.limit
}

// Sample returns the model coordinates of n points that follow the input law evenly.
func (d *Domain) Sample(n int, random *rand.Rand) [][]float64 {
	// A space has fewer inputs than the sequence can have dimensions.
	sobol, _ := qmc.NewSobol(d.space.Dim(), random)
	scores := make([]float64, n*d.space.Dim())
	sobol.Fill(scores, 0)
	special.NormalQuantiles(scores)
	points := num.Zeros(n, d.space.ModelDim())
	d.space.NormalToModel(points, num.Rows(scores, d.space.Dim()))
	return points
}

// Candidates is Sample, with a quarter of the points drawn towards the faces,
// edges and corners, where many criteria peak and no sample goes.
func (d *Domain) Candidates(n int, random *rand.Rand) [][]float64 {
	points := d.Sample(n, random)
	low, high := d.space.ModelBounds()
	for _, point := range points[n-n/4:] {
		share := 0.7 * random.Float64()
		for i := range d.space.Dim() {
			switch k, end := d.space.ModelRange(i); {
			case end > k+1:
			case point[k] < share && point[k] < 0.5 && !d.openBelow[i]:
				point[k] = low[k]
			case point[k] > 1-share && point[k] >= 0.5 && !d.openAbove[i]:
				point[k] = high[k]
			}
		}
	}
	return points
}
