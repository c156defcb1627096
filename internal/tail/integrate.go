package tail

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

const (
	// rounds is the number of equal parts whose scatter gives the sampling error.
	rounds     = 8
	aimBlocks  = 16
	safeBlocks = 2
	minBlock   = 1 << 7
	maxBlock   = 1 << 13
)

// integrate measures the model's mean by importance sampling with scrambled
// Sobol' points, on as many of them as bring the sampling error under tolerance.
func (v *view) integrate(p *pool, g gain, tolerance float64, random *rand.Rand) (value, se float64, err error) {
	s, err := v.sampler(v.aim(p, g, random), random)
	if err != nil {
		return 0, 0, err
	}
	block, largest := minBlock, maxBlock
	// The largest sample shrinks as the model grows, to bound the work.
	for work := v.state.Counts.Done * (v.state.Space.ModelDim() + 8); work > 4000 && largest > 4*minBlock; work /= 2 {
		largest /= 2
	}
	for {
		value, se = v.sample(s, block, g)
		if err := v.ctx.Err(); err != nil || !(se > tolerance) || block == largest || v.state.Rough {
			return value, se, err
		}
		// The error falls a little faster than for independent points.
		for expected := se; expected > tolerance && block < largest; expected /= 1.5 {
			block *= 2
		}
	}
}

// aim fits the mixture that suits the final sample.
func (v *view) aim(p *pool, g gain, random *rand.Rand) mixture {
	weights := p.tailWeights(0)
	if v.Measure == Superquantile {
		excess := make([]float64, len(weights))
		for j, weight := range weights {
			if weight > 0 {
				excess[j] = weight * (g.of(p.mean[j]) - g.of(p.edge))
			}
		}
		floats.Add(weights, normalized(excess))
	}
	return append(fitLobes(p.z, weights, aimBlocks-safeBlocks, random), v.safeguard(safeBlocks)...)
}

func (v *view) sample(s *sampler, block int, g gain) (value, se float64) {
	blocks := s.law.blocks()
	round := blocks * block
	atoms := make([]atom, rounds*round)
	// A piece is a power of two of points, so it lies within one block.
	piece := min(block, 512)
	parallel.Chunks(len(atoms), round/2, func(lo, hi int) {
		z, x := make([]float64, piece*v.dim()), num.Zeros(piece, v.state.Space.ModelDim())
		scores := num.Rows(z, v.dim())
		for at := lo; at < hi && v.ctx.Err() == nil; at += piece {
			s.draw(z, scores, x, at%round/piece, at/round, block/piece, func(j int, z []float64) {
				atoms[at+j].weight = 1 / (float64(rounds*block) * s.law.ratio(z))
			})
			for j, value := range v.outputs(v.surrogate.Mean(x), x, scores) {
				atoms[at+j].value = value
			}
		}
	})
	parts := make([]float64, rounds)
	parallel.For(rounds, func(r int) {
		if parts[r] = v.measure(atoms[r*round:(r+1)*round], v.Mass/rounds, g); v.Measure == Probability {
			parts[r] *= rounds
		}
	})
	value, se = stat.MeanStdDev(parts, nil)
	se /= math.Sqrt(rounds)
	switch v.Measure {
	case Probability:
		if mass, _, smoothSE := smoothMass(atoms, v.edge(nil)); smoothSE < se && math.Abs(mass-value) < 3*se {
			return mass, smoothSE
		}
	case Quantile:
		if mass, density, smoothSE := smoothMass(atoms, value); smoothSE < se*density && math.Abs(mass-v.Mass) < 3*se*density {
			return value + (mass-v.Mass)/density, smoothSE / density
		}
	}
	return v.measure(atoms, v.Mass, g), se
}

// finest is the sampling error that is not worth lowering: what a change of 0.03% in the tail's probability would make.
func (v *view) finest(p *pool, g gain) float64 {
	const share = 3e-4
	if v.Measure == Probability {
		return share * massAbove(p.atoms(), v.edge(nil))
	}
	inner := cut(p.atoms(), v.Mass/math.E)
	if v.Measure == Superquantile {
		return share * (g.of(inner) - g.of(p.edge))
	}
	return share * (inner - p.edge)
}
