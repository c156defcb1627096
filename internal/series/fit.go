package series

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

// maxFeatures is the most coefficients of a model.
const maxFeatures = 600

// A Problem is values to fit, in random order.
type Problem struct {
	Points *Points
	Values []float64
	// InverseScale is one over the size of each value's noise, up to a common factor.
	InverseScale []float64
	Loss         Loss
	// Rounds is the most Newton steps, and Searches how many of them may add terms.
	Rounds, Searches int
}

// A fit is the state of Model.Fit between its rounds.
type fit struct {
	*Model
	Problem
	fitted, z, pulls []float64
	score            *score
	gram             [][]float64
	// refused holds the evidence that each block showed when it was last tried.
	refused map[key]float64
}

// Fit moves the model towards the problem's solution. fitted holds the model's
// values at the points, and is kept up to date.
func (m *Model) Fit(ctx context.Context, problem Problem, fitted []float64) {
	n := len(fitted)
	f := &fit{Model: m, Problem: problem, fitted: fitted, z: make([]float64, n), pulls: make([]float64, n), refused: map[key]float64{}}
	for round := 0; round < f.Rounds && ctx.Err() == nil; round++ {
		floats.Mul(floats.SubTo(f.z, f.Values, fitted), f.InverseScale)
		if f.score = newScore(f.Loss, f.z, f.pulls, m.freedom); f.score == nil {
			return
		}
		if f.Loss != Huber && (round > 0 || f.Searches < 2) {
			f.score.origin = 0
		}
		floats.Mul(f.pulls, f.InverseScale)
		before := m.structure()
		if grown := round < f.Searches && f.grow(before, f.Loss == Huber && round < 3); grown || f.gram == nil {
			f.gram = gram(f.Points, m.features, f.InverseScale)
		}
		moved := f.step()
		if moved < 1+0.1*m.freedom && !slices.ContainsFunc(m.blocks, func(b block) bool { return !before.has[b.key] }) {
			return
		}
	}
}

// grow adds the blocks that may repay their price, and reports whether there were any.
func (f *fit) grow(s structure, everyPair bool) bool {
	blocks := slices.DeleteFunc(f.screen(f.Points, f.pulls, s, everyPair), func(b block) bool {
		last, tried := f.refused[b.key]
		// The screen underrates a block that resembles others in the model.
		return b.evidence == 0 || b.evidence < 0.5*s.price(b.key) || tried && b.evidence < 1+1.5*last
	})
	slices.SortStableFunc(blocks, func(a, b block) int { return cmp.Compare(b.evidence, a.evidence) })
	count := len(f.features)
	limit := min(maxFeatures, 2*len(f.z)/5, 2*count+64)
	for _, b := range blocks {
		if len(f.features)+len(b.features) <= limit {
			f.refused[b.key] = b.evidence
			f.blocks, f.features = append(f.blocks, b), append(f.features, b.features...)
			f.coefficients = append(f.coefficients, make([]float64, len(b.features))...)
		}
	}
	return len(f.features) > count
}

// step makes one step of Fisher's scoring, and returns its squared length in standard errors.
func (f *fit) step() float64 {
	slope, variance := f.score.slope, f.score.variance
	if origin := f.score.origin; origin != 0 {
		floats.AddScaled(f.pulls, slope*origin, f.InverseScale)
	}
	target := f.Points.sum(len(f.features), func(c *chunk, sums []float64) {
		for k, feature := range f.features {
			sums[k] += floats.Dot(f.pulls[c.lo:c.hi], c.values(feature))
		}
	})
	information := slope * slope / variance
	for k, row := range f.gram {
		target[k] = target[k]*slope/variance + information*floats.Dot(row, f.coefficients)
	}
	solution := f.shrink(information, target)
	if solution == nil {
		return 0
	}
	start := f.coefficients
	f.coefficients = solution
	fitted := f.At(f.Points)

	// Where the loss bends more than it does on average, the full step overshoots.
	var length, expected, actual float64
	for i, z := range f.z {
		move := (fitted[i] - f.fitted[i]) * f.InverseScale[i]
		length += move * move
		if move -= f.score.origin; i < 8*lossRuns {
			expected += slope * move * move
			actual += (f.score.at(z) - f.score.at(z-move)) * move
		}
	}
	if share := expected / actual; share < 0.75 {
		floats.Scale(share, f.coefficients)
		floats.AddScaled(f.coefficients, 1-share, start)
		fitted = f.At(f.Points)
	}
	copy(f.fitted, fitted)
	return information * length
}

// shrink sets each block's prior by MacKay's rule, drops the blocks that do not
// repay their price, and returns the posterior mean of the coefficients.
func (f *fit) shrink(information float64, target []float64) []float64 {
	first := 0
	for i, b := range f.blocks {
		if b.precision == 0 && i > 0 {
			f.blocks[i].precision = information * f.gram[first][first] / (1 + 2*b.evidence)
		}
		first += len(b.features)
	}
	var inverse *linalg.Inverse
	for settled, order := 0, 0; ; settled++ {
		if !f.factor(information) {
			return nil
		}
		mean := slices.Clone(target)
		f.posterior.Forward(mean)
		f.posterior.Backward(mean)
		if settled == 3 {
			return mean
		}
		if order != len(mean) {
			order, inverse = len(mean), linalg.NewInverse(len(mean))
		}
		inverse.Invert(f.posterior, func() bool { return false })
		distinct := f.weigh(information, mean, inverse.Diagonal())
		if settled == 0 {
			continue
		}
		if kept := f.prune(distinct); kept != nil {
			target, settled = num.Pick(target, kept), min(settled, 1)
		}
	}
}

func (f *fit) factor(information float64) bool {
	p := len(f.features)
	diagonal := make([]float64, 0, p)
	for _, b := range f.blocks {
		for range b.features {
			k := len(diagonal)
			// The trace of a ridge keeps inputs that copy each other from breaking the factor.
			diagonal = append(diagonal, b.precision+1e-11*information*(f.gram[k][k]+f.gram[0][0]))
		}
	}
	f.posterior = linalg.NewCholesky(p)
	ok := f.posterior.Factor(func(j int, panel linalg.Panel) bool {
		lo, hi := linalg.Span(j, p)
		for i := range panel {
			floats.ScaleTo(panel[i][:hi-lo], information, f.gram[i][lo:hi])
			if i >= lo {
				panel[i][i%simd.Width] += diagonal[i]
			}
		}
		return true
	})
	if !ok {
		f.posterior = nil
	}
	return ok
}

// weigh updates each block's precision and evidence from the posterior. It returns
// whether the block is distinct: whether the others could not stand in for it.
func (f *fit) weigh(information float64, mean, variances []float64) (distinct []bool) {
	distinct, f.freedom = make([]bool, len(f.blocks)), 1
	k := 1
	for i := 1; i < len(f.blocks); i++ {
		b := &f.blocks[i]
		var freedom, squares, own, whole float64
		b.evidence = 0
		for range b.features {
			prior := min(1, b.precision*variances[k])
			freedom += 1 - prior
			squares += mean[k] * mean[k]
			own += (1 - prior) / variances[k]
			whole += information * f.gram[k][k]
			b.evidence += (mean[k]*mean[k]/variances[k] + math.Log(prior)) / 2
			k++
		}
		if freedom > 0 && squares > 0 {
			b.precision = freedom / squares
		}
		distinct[i] = own > 0.3*whole || freedom < 0.2*float64(len(b.features))
		f.freedom += freedom
	}
	return distinct
}

// prune drops blocks whose evidence is below their price, and returns which
// features are left, or nil if all are. Blocks that stand in for each other all
// look useless, so only the weakest third of those go at a time.
func (f *fit) prune(distinct []bool) (kept []int) {
	s := f.structure()
	margins := make([]float64, len(f.blocks))
	var shared []float64
	for i := 1; i < len(f.blocks); i++ {
		if margins[i] = f.blocks[i].evidence - s.price(f.blocks[i].key); margins[i] < 0 && !distinct[i] {
			shared = append(shared, margins[i])
		}
	}
	if floats.Min(margins) >= 0 {
		return nil
	}
	slices.Sort(shared)
	var blocks []block
	first, quota := 0, 1+(len(shared)-1)/3
	for i, b := range f.blocks {
		if margins[i] < 0 && !distinct[i] && quota > 0 && margins[i] <= shared[(len(shared)-1)/3] {
			quota--
		} else if !(margins[i] < 0 && distinct[i]) {
			blocks = append(blocks, b)
			for k := range b.features {
				kept = append(kept, first+k)
			}
		}
		first += len(b.features)
	}
	if len(blocks) == len(f.blocks) {
		return nil
	}
	f.blocks, f.features, f.coefficients, f.gram = blocks, num.Pick(f.features, kept), num.Pick(f.coefficients, kept), num.Pick(f.gram, kept)
	for k, row := range f.gram {
		f.gram[k] = num.Pick(row, kept)
	}
	return kept
}

// Residuals returns about what each value's residual would be had it been left out of the fit.
func (m *Model) Residuals(problem Problem, fitted []float64) []float64 {
	n := len(fitted)
	residuals := floats.SubTo(make([]float64, n), problem.Values, fitted)
	if 300*m.freedom < float64(n) {
		return residuals
	}
	pulls := make([]float64, n)
	s := newScore(problem.Loss, floats.MulTo(make([]float64, n), residuals, problem.InverseScale), pulls, m.freedom)
	if s == nil {
		return residuals
	}
	for i, variance := range m.variances(problem.Points, 0) {
		weight := problem.InverseScale[i]
		leverage := min(0.9, variance*weight*weight*s.slope*s.slope/s.variance)
		residuals[i] += leverage / (1 - leverage) * pulls[i] / (s.slope * weight)
	}
	return residuals
}
