package kriging

import (
	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/linalg"
	"example.com/sonde/internal/simd"
)

// inform adds sign times the average information at the last evaluation to a
// matrix. With α = Py and vₖ = (dC/dθₖ)α it is ½ vₖᵀPvₗ/σ²: near the objective's
// second derivatives, never indefinite, and quadratic in the number of sites.
func (o *objective) inform(matrix [][]float64, sign float64) {
	s, d := o.system, len(o.sites.x[0])
	count := d + extras
	if o.bent {
		count += d
	}
	if o.moves == nil {
		o.moves, o.repeated = linalg.NewPanels(s.depth(), count), make(linalg.Panel, len(s.x))
	}
	o.differentiateCovariance()
	for j := range o.moves {
		o.whiten(j)
	}
	n, block := len(s.x), o.blocks[0][:width]
	for i, a := range o.moves {
		top, bottom := linalg.Span(i, count)
		for j, b := range o.moves {
			clear(block)
			simd.MulAdd(block[:bottom-top], a[:n], b[:n], 1)
			simd.MulAdd(block[:bottom-top], a[n:], b[n:], -1)
			lo, hi := linalg.Span(j, count)
			for k := top; k < bottom; k++ {
				floats.AddScaled(matrix[k][lo:hi], sign/2/o.variance, block[k-top][:hi-lo])
			}
		}
	}
	if o.noisy {
		for k := range 4 {
			matrix[d+k/2][d+k%2] += sign / 2 / o.variance * o.sites.squares / o.nugget
		}
	}
}

// differentiateCovariance writes each vₖ to a column of o.moves, but for the variance's part that whiten adds.
func (o *objective) differentiateCovariance() {
	s, n, d := o.system, len(o.sites.x), len(o.sites.x[0])
	for i := range o.repeated {
		for k := range width {
			o.repeated[i][k] = s.weights[i]
		}
	}
	linalg.EachPanel(n, func(j int) {
		clear(o.sums[j])
		for i := 0; i < len(o.sums) && !o.stopped(); i++ {
			lo, hi := linalg.Span(i, n)
			o.stretch(o.repeated[lo:hi], i, j)
		}
		lo, hi := linalg.Span(j, n)
		for i := lo; i < hi; i++ {
			set := func(k int, value float64) { o.moves[k/width][i][k%width] = value }
			for k, rate := range s.rates {
				if set(k, o.sums[j][k][i-lo]); o.bent {
					set(d+extras+k, -rate*o.sums[j][d+k][i-lo])
				}
			}
			set(d+logNugget, s.nuggets[i]*s.weights[i])
			if set(d+logVariance, 0); !o.noisy {
				set(d+logVariance, -s.nuggets[i]*s.weights[i])
			}
			set(d+warpAngle, -2*o.byWarp[i]*(1-o.warp.Curve*o.warp.Curve))
		}
	})
}

// whiten replaces a panel V of o.moves by U⁻ᵀV, and writes QᵀU⁻ᵀV below that.
func (o *objective) whiten(j int) {
	s, panel, at := o.system, o.moves[j], len(o.sites.x[0])+logVariance
	s.factor.ForwardPanel(panel[:len(s.x)])
	for i := 0; at/width == j && i < len(s.x); i++ {
		panel[i][at%width] += s.residual[i]
	}
	clear(panel[len(s.x):])
	for k, q := range s.q {
		simd.Combine(&panel[len(s.x)+k], q, panel, 1)
	}
}

// profile turns an information into that of the other parameters when one is always at its best.
func profile(matrix [][]float64, at int) {
	for k, row := range matrix {
		if k != at && matrix[at][at] > 0 {
			floats.AddScaled(row, -row[at]/matrix[at][at], matrix[at])
		}
	}
}
