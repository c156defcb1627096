package tail

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/rng"
	"example.com/sonde/study"
)

// An opinion is what one rival says of the points of a pool.
type opinion struct {
	study.Rival
	noise *noise
	// offset is its signed value less the pool's, and sd the deviation of its mean.
	offset, sd []float64
	// squares are the mean squares of the errors that it expects in the pool's values.
	squares []float64
}

// opinion takes the normal score of each point's noise.
func (v *view) opinion(rank int, p *pool, scores []float64, random *rand.Rand) (o opinion, err error) {
	o = opinion{Rival: v.surrogate.Rivals[rank], noise: v.noises[rank]}
	mean, variance := p.predicted, floats.MulTo(make([]float64, len(p.sd)), p.sd, p.sd)
	if rank > 0 {
		if mean, variance, err = v.predict(o.Model, p.x); err != nil {
			return o, err
		}
	}
	offsets := func(theta []float64) []float64 {
		values := slices.Clone(mean)
		o.noise.add(values, theta, p.x, mean, func(j int) float64 { return scores[j] })
		floats.Scale(v.Sign, values)
		floats.Sub(values, p.mean)
		return values
	}
	o.offset, o.sd, o.squares = offsets(o.noise.likeliest()), make([]float64, len(mean)), variance
	for j, square := range variance {
		o.sd[j] = math.Sqrt(square)
	}
	drawn := [][]float64{o.offset}
	for o.noise != nil && len(drawn) < 2+int(6*o.Weight) {
		drawn = append(drawn, offsets(o.noise.draw(random)))
	}
	for _, offset := range drawn {
		for j, e := range offset {
			o.squares[j] += e * e / float64(len(drawn))
		}
	}
	return o, v.ctx.Err()
}

// coherence is the part of each point's deviation that all points are taken to
// share. A model expects its errors to cancel along the tail's edge far better
// than they do when the response is of another kind than its kernel's.
const coherence = 0.06

// modelErrors draws the true measure less that of the kriging mean, by
// conditional simulation of each of the surrogate's rivals on a band.
func (v *view) modelErrors(p *pool, g gain, size, paths int, random *rand.Rand) ([]float64, error) {
	// A rival may have noise where the pool has no score for it.
	scores := make([]float64, len(p.z))
	for j, z := range p.z {
		if scores[j] = z[len(z)-1]; v.noise == nil {
			scores[j] = random.NormFloat64()
		}
	}
	var opinions []opinion
	spread := make([]float64, len(p.x))
	for rank := range v.surrogate.Rivals {
		o, err := v.opinion(rank, p, scores, random)
		if err != nil {
			return nil, err
		}
		floats.AddScaled(spread, o.Weight, o.squares)
		opinions = append(opinions, o)
	}
	for j := range spread {
		spread[j] = math.Sqrt(spread[j])
	}
	band := func(size int) band { return v.band(p, spread, size, random.Float64()) }
	small, usual, large := band(min(size, 384)), band(size), band(4*size)
	if len(small.x) == 0 {
		return make([]float64, paths), nil
	}
	seed, drawn := random.Uint64(), make([][]float64, len(opinions))
	parallel.For(len(opinions), func(r int) {
		o, b := opinions[r], usual
		if o.Weight < 0.2 {
			// Its few paths are not worth the factoring of a large covariance.
			b = small
		}
		random, atoms := rng.New(seed, "paths", r), make([]atom, len(b.x))
		// The larger band takes out most of the error of having so few points.
		base := v.drift(b, o, g) - v.drift(large, o, g) + v.measure(large.atoms(), large.mass, g)
		posterior := o.Model.At(b.x)
		mean, level := posterior.Mean(), make([]float64, len(b.x))
		for _, path := range posterior.Simulate(random, int(math.Ceil(o.Weight*float64(paths)/2))) {
			if v.ctx.Err() != nil {
				return
			}
			copy(level, mean)
			o.noise.add(level, o.noise.draw(random), b.x, mean, func(i int) float64 { return scores[b.index[i]] })
			shift := coherence * random.NormFloat64()
			// Each path serves again, mirrored about the mean.
			for _, side := range []float64{1, -1} {
				for i, j := range b.index {
					atoms[i] = atom{b.edge + b.gap[i] + v.Sign*level[i] - p.mean[j] + side*(path[i]-mean[i]+shift*o.sd[j]), b.weight[i]}
				}
				drawn[r] = append(drawn[r], v.measure(atoms, b.mass, g)-base)
			}
		}
	})
	return slices.Concat(drawn...), v.ctx.Err()
}

// drift is the measure of a band whose points each take all the values that a
// rival allows them. It is near the mean over simulations, and needs no covariances.
func (v *view) drift(b band, o opinion, g gain) float64 {
	nodes, weights := hermiteRule()
	atoms := make([]atom, 0, len(nodes)*len(b.index))
	for k, z := range nodes {
		for i, j := range b.index {
			atoms = append(atoms, atom{b.edge + b.gap[i] + o.offset[j] + z*o.sd[j], b.weight[i] * weights[k]})
		}
	}
	return v.measure(atoms, b.mass, g)
}

// drawScale draws the ratio of the true errors to those that the rivals expect.
// It is uncertain, as their variances are estimates. It grows with the share of
// the runs spent on parameters, and as belief gathers on one rival: that one is
// not the truth either, and no disagreement is left to show it.
func (v *view) drawScale(random *rand.Rand) float64 {
	s, agreement := v.surrogate, 0.0
	for _, rival := range s.Rivals {
		agreement += rival.Weight * rival.Weight
	}
	spent := min(0.5, float64(s.Dim()+len(s.Bends())+1)/float64(s.Len()))
	freedom := min(8, max(3, float64(s.Len()-s.Dim()-1)))
	return (0.7 + agreement) * math.Sqrt(freedom/distuv.ChiSquared{K: freedom, Src: random}.Rand()/(1-spent))
}

// extrapolation is the factor on the errors of a model that has few runs in the tail. The runs have then
// not put its assumptions to the test there, and it may be as wrong as it is about the outermost ones.
func (v *view) extrapolation(edge float64) (float64, error) {
	const enough, outermost = 8, 3
	_, y := v.surrogate.Runs()
	floats.Scale(v.Sign, y)
	inside := floats.Count(func(y float64) bool { return y >= edge }, y)
	if inside >= enough {
		return 1, nil
	}
	mean, variance, err := v.surrogate.CrossValidate(v.ctx, nil)
	order, square := make([]int, len(y)), 0.0
	floats.Argsort(y, order)
	for rank := max(len(y)-outermost, 0); rank < len(y) && err == nil; rank++ {
		if miss, i := y[rank]-v.Sign*mean[order[rank]], order[rank]; variance[i] > 0 {
			square += miss * miss / variance[i] / outermost
		}
	}
	return math.Sqrt(min(max(square, 1), 100) * (enough + 1) / float64(inside+1)), err
}
