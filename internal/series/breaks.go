package series

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
)

// A threshold in a simulator makes a jump or a kink, for which smooth functions
// need many terms. So each input also has a jump and a kink at every knot. Each
// is a band by itself, and has the same number as a band and as a function.
const (
	firstJump = 1024
	firstKink = firstJump + 1024
)

func (f factor) isBreak() bool { return f.index >= firstJump }

// breakPrice is the evidence that finding a break's place uses up.
func (f factor) breakPrice() float64 {
	if f.index >= firstKink {
		return 3
	}
	return 6
}

// table returns the values at the knots of the function with the given number.
func (a *axis) table(index int) []float64 {
	if index < firstJump {
		return a.functions[index]
	}
	table := make([]float64, len(a.knots))
	for knot := range table {
		table[knot] = a.breakAt(index, float64(knot))
	}
	return table
}

// breakAt returns a break's value at a position that counts knots.
func (a *axis) breakAt(index int, position float64) float64 {
	if index >= firstKink {
		return 4*math.Abs(position-float64(index-firstKink))/float64(len(a.knots)) - 1
	}
	// Branches would go either way at random.
	return 2*num.Clamp(position-float64(index-firstJump), 0, 1) - 1
}

// breaks returns the jump and the kink in an input that would add most to the
// model's functions of it, given the pulls and their squares on the knots.
func (m *Model) breaks(axis int, pulls, squares []float64) []block {
	a := &m.basis.axes[axis]
	total := floats.Sum(squares)
	if !a.continuous || len(a.functions) < 2 || total == 0 {
		return nil
	}
	// The line and the parabola count even before they are in, so that a break competes with the waves from the start.
	tables := [][]float64{slices.Clone(a.functions[0]), slices.Clone(a.functions[1])}
	for _, f := range m.features {
		if len(f) == 1 && int(f[0].axis) == axis && f[0].index > 1 {
			tables = append(tables, slices.Clone(a.table(int(f[0].index))))
		}
	}
	weights := floats.ScaleTo(make([]float64, len(squares)), 1/total, squares)
	// Only the part of a break that is new counts, in the pull and in its variance.
	floats.AddScaled(pulls, -floats.Sum(pulls), weights)
	known := [][]float64{weights}
	for _, table := range orthonormal(tables, weights, len(tables)) {
		along := floats.Dot(pulls, table)
		floats.Mul(table, weights)
		floats.AddScaled(pulls, -along, table)
		known = append(known, table)
	}
	jumpPulls, kinkPulls, _ := sumsPast(pulls)
	jumpSquares, _, kinkSquares := sumsPast(weights)
	jumpNew, kinkNew := slices.Clone(jumpSquares), slices.Clone(kinkSquares)
	for _, table := range known {
		jumps, kinks, _ := sumsPast(table)
		for knot := range jumps {
			jumpNew[knot] -= jumps[knot] * jumps[knot]
			kinkNew[knot] -= kinks[knot] * kinks[knot]
		}
	}
	strongest := func(first int, pulls, whole, fresh []float64) block {
		best, most := 0, 0.0
		for knot, pull := range pulls {
			inside := jumpSquares[knot] > 0.01 && jumpSquares[knot] < 0.99
			if score := pull * pull / (total * fresh[knot]); inside && fresh[knot] > 1e-7*whole[knot] && score > most {
				best, most = knot, score
			}
		}
		b := m.basis.block(key{}.with(axis, first+best))
		b.evidence = evidenceOf(most, 1)
		return b
	}
	return []block{strongest(firstJump, jumpPulls, jumpSquares, jumpNew), strongest(firstKink, kinkPulls, kinkSquares, kinkNew)}
}

// sumsPast returns, for each knot, the sums of the values past it times their distance to the powers 0, 1 and 2.
func sumsPast(values []float64) (zeroth, first, second []float64) {
	n := len(values)
	zeroth, first, second = make([]float64, n), make([]float64, n), make([]float64, n)
	for knot := n - 2; knot >= 0; knot-- {
		zeroth[knot] = zeroth[knot+1] + values[knot+1]
		first[knot] = first[knot+1] + zeroth[knot]
		second[knot] = second[knot+1] + 2*first[knot+1] + zeroth[knot]
	}
	return zeroth, first, second
}
