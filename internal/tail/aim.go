package tail

import (
	"math"
	"math/rand/v2"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/special"
)

// An Aim is an importance law over independent normal scores, which covers the
// upper tail of some function of them.
type Aim struct {
	dim int
	law mixture
}

// drawBlocks is the number of blocks in a sample of an Aim.
const drawBlocks = 8

// NoAim returns the standard normal law itself.
func NoAim(dim int) Aim { return Aim{dim, mixture{{sd: 1, share: drawBlocks}}} }

// AimAt finds the question's tail of f by the cross-entropy method. A quarter
// of the law stays wide, for the tails of functions that are only like f.
func AimAt(q Question, dim int, f func(z [][]float64) []float64, random *rand.Rand) (Aim, error) {
	const block, elite = 48, 0.1
	sd := q.Spread(dim)
	wide := lobe{sd: sd, logVolume: float64(dim) * math.Log(sd), share: drawBlocks}
	aim := Aim{dim, mixture{wide}}
	wide.share /= 4
	for stage, reached := 0, 0; stage < maxStages && reached < 2; stage++ {
		z, weights, err := aim.Draw(block*drawBlocks, random)
		if err != nil {
			return aim, err
		}
		values := f(z)
		weighed, counted := make([]atom, len(z)), make([]atom, len(z))
		for j, value := range values {
			weighed[j], counted[j] = atom{value, weights[j]}, atom{value, 1}
		}
		edge, step := q.Threshold, cut(counted, elite*float64(len(z)))
		if q.Measure != Probability {
			edge = cut(weighed, q.Mass)
		}
		if edge <= step || massAbove(weighed, step) < 1e-13 {
			reached++
		}
		for j, value := range values {
			if value < min(edge, step) {
				weights[j] = 0
			}
		}
		aim.law = append(mixture{wide}, fitLobes(z, normalized(weights), drawBlocks-wide.share, random)...)
	}
	return aim, nil
}

// Draw returns n points, a multiple of 8, whose weights make them a sample of the standard normal law.
func (a Aim) Draw(n int, random *rand.Rand) (z [][]float64, weights []float64, err error) {
	block := n / drawBlocks
	for i := range a.law {
		sequence, err := qmc.NewSobol(a.dim, random)
		if err != nil {
			return nil, nil, err
		}
		flat := make([]float64, a.law[i].share*block*a.dim)
		sequence.Fill(flat, 0)
		special.NormalQuantiles(flat)
		for _, point := range num.Rows(flat, a.dim) {
			a.law[i].place(point)
			z, weights = append(z, point), append(weights, 1/(float64(block)*a.law.ratio(point)))
		}
	}
	return z, weights, nil
}
