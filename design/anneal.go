package design

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

// exponentials are the quantiles of the exponential law, for Metropolis's rule.
var exponentials = sync.OnceValue(func() (table *[256]float32) {
	table = new([256]float32)
	for i := range table {
		table[i] = float32(-math.Log((float64(i) + 0.5) / 256))
	}
	return table
})

// An annealer treats the points of a hypercube as soft balls, whose energy is
// the sum over pairs of (target − squared distance)₊². Lengths are in slices,
// so that float32 holds the distances of an ordinary hypercube exactly.
type annealer struct {
	hypercube
	grid
	// slack has a row of target − squared distance for each new point.
	slack  []float32
	target float32
	// sides is scratch space for the trade of a label.
	sides []float32

	best       [][]float64
	separation float32
}

func (j *job) newAnnealer(points [][]float64, random *rand.Rand) *annealer {
	a := &annealer{hypercube: j.newHypercube(points, random), grid: j.newGrid(j.withExisting(points)), separation: -1}
	a.slack, a.sides, a.best = make([]float32, j.n*a.stride), make([]float32, a.stride), num.Clone(points)
	a.measure()
	return a
}

func (a *annealer) row(i int) []float32 { return a.slack[i*a.stride:][:a.stride] }

// measure computes the slacks afresh.
func (a *annealer) measure() {
	for i := range a.n {
		a.slacks(a.row(i), i, 0, a.target)
	}
}

// pairs calls visit with the slacks of each new point with the points after it.
func (a *annealer) pairs(visit func(slacks []float32)) {
	for i := range a.n {
		visit(a.row(i)[i+1 : a.total()])
	}
}

// record keeps the design if it is the best so far.
func (a *annealer) record() {
	most := float32(apart)
	a.pairs(func(slacks []float32) {
		for _, slack := range slacks {
			if slack > most {
				most = slack
			}
		}
	})
	if a.target-most > a.separation {
		a.separation = a.target - most
		for i, point := range a.points {
			copy(a.best[i], point)
		}
	}
}

func (a *annealer) aim(target float32) {
	shift := target - a.target
	for i := range a.slack {
		a.slack[i] += shift
	}
	a.target = target
}

// press takes a Newton step towards the target at which the slacks above 0 sum to overlap for each point.
func (a *annealer) press(overlap float64) {
	var sum, count float32
	a.pairs(func(slacks []float32) {
		for _, slack := range slacks {
			if slack > 0 {
				sum, count = sum+slack, count+1
			}
		}
	})
	step := min((overlap*float64(a.n)-float64(sum))/float64(max(count, 1)), 2*overlap+1)
	a.aim(a.target + float32(math.Round(4*step)/4))
}

// energy is the sum of the squares of the slacks above 0.
func (a *annealer) energy() (sum float32) {
	a.pairs(func(slacks []float32) {
		for _, slack := range slacks {
			if slack > 0 {
				sum += slack * slack
			}
		}
	})
	return sum
}

// walk tries trades at one temperature, until they are used up or have shed the given energy.
// It returns how many are left.
func (a *annealer) walk(trades int, temperature, energy float32) (left int) {
	thresholds, accepted := exponentials(), 0
	for left = trades; left > 0 && energy > 0; left-- {
		t, luck := a.propose()
		values := a.column(t.k)
		from, to := values[t.a], values[t.b]
		if from == to {
			continue
		}
		// The squared distance from a to a point at x grows by slope·x + offset, and that from b shrinks by as much.
		slope, offset, gap := 2*(from-to), (to-from)*(to+from), (to-from)*(to-from)
		if a.axes[t.k].unordered {
			values, slope, offset, gap = labelSides(a.sides, values, from, to), a.labelGap, 0, a.labelGap
		}
		rowA, rowB := a.row(t.a), a.row(t.b)
		// The distance between a and b stays, though the kernel takes it to shrink.
		between := rowA[t.b]
		change := simd.TradeEnergy(rowA, rowB, values, slope, offset) - 2*(squarePositive(between+gap)-squarePositive(between))
		if change > temperature*thresholds[luck] || !a.swap(t) {
			continue
		}
		a.settle(t, values, slope, offset)
		rowA[t.b], rowB[t.a] = between, between
		a.column(t.k)[t.a], a.column(t.k)[t.b] = to, from
		energy += change
		accepted++
	}
	a.steer(accepted, trades-left)
	return left
}

// settle updates the slacks of the two points of a trade.
func (a *annealer) settle(t trade, values []float32, slope, offset float32) {
	rowA, rowB := a.row(t.a), a.row(t.b)
	simd.Trade(rowA, rowB, values, slope, offset)
	columnA, columnB, stride, at := a.slack[t.a:], a.slack[t.b:], a.stride, 0
	for i, slack := range rowA[:a.n] {
		columnA[at], columnB[at] = slack, rowB[i]
		at += stride
	}
	rowA[t.a], rowB[t.b] = apart, apart
}

func squarePositive(x float32) float32 {
	x += math.Float32frombits(math.Float32bits(x) &^ (1 << 31))
	return x * x / 4
}

// typical returns the median squared distance from a point to its nearest neighbour.
func (a *annealer) typical() float64 {
	nearest := make([]float32, a.n)
	for i := range nearest {
		nearest[i] = a.target - slices.Max(a.row(i))
	}
	slices.Sort(nearest)
	return max(float64(nearest[a.n/2]), float64(a.dim))
}

// anneal cools and hardens the balls over a number of trades, from a given
// point of the schedule on: 0 melts the design. It reports share of the job's work.
func (a *annealer) anneal(trades int, begin, share float64) {
	// This share of the stages goes on cooling.
	const cooling = 0.94
	stages := min(max(trades/(8*a.total()+200), 8), 400+trades>>18)
	a.aim(float32(math.Round(a.typical())))
	a.record()
	for stage := 0; stage < stages && a.advance(share/float64(stages)); stage++ {
		if stage%64 == 63 {
			a.measure()
		}
		scale := max(float64(a.target), float64(a.dim))
		// One step of rank changes the squared distance to a neighbour by about twice this.
		grain := math.Sqrt(scale / float64(a.dim))
		t := float64(stage) / float64(stages) / cooling
		t = begin + (1-begin)*t
		overlap := between(0.45*scale, 0.5*grain, min(t, 1))
		heat := between(0.25*scale/float64(a.dim), 0.4*grain, min(t, 1))
		temperature := float32(overlap * heat)
		if t < 1 {
			a.press(overlap)
			a.walk(trades/stages, temperature, float32(math.Inf(1)))
			a.record()
			continue
		}
		// The last stages aim just above the best design so far, and raise the aim each time they reach it.
		for left := trades / stages; left > 0; left-- {
			a.aim(a.separation + float32(grain/2) + 1)
			left = a.walk(left, temperature, a.energy())
			a.record()
		}
	}
}

// between interpolates geometrically.
func between(first, last, t float64) float64 { return first * math.Pow(last/first, t) }
