package tail

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
	"example.com/sonde/internal/qmc"
	"example.com/sonde/internal/special"
	"example.com/sonde/space"
)

// A pool is an importance sample of the input law that covers where the model
// puts the tail, and where it might.
type pool struct {
	// z holds independent normal scores, and x their model coordinates.
	z, x [][]float64
	// mean is signed, and includes the noise.
	mean, sd, weight []float64
	// predicted is the mean as the model gives it.
	predicted []float64
	// law is the mixture that the points came from, and block its size of block.
	law   mixture
	block int
	// edge is where the tail starts, or the furthest value reached if the model never gets there.
	edge    float64
	scratch []atom
}

const (
	stageBlocks = 8
	maxStages   = 12
	// stageDepth is the share of one stage's points at which the next one aims.
	stageDepth = 0.04
)

// explore draws the pool in stages, each aimed at the top of the one before, as
// in the cross-entropy method. Every stage stays in the pool.
func (v *view) explore(block int, random *rand.Rand) (*pool, error) {
	usual := 3 * stageBlocks * block
	p := &pool{
		block: block, z: make([][]float64, 0, usual), x: make([][]float64, 0, usual), scratch: make([]atom, 0, usual),
		mean: make([]float64, 0, usual), sd: make([]float64, 0, usual), weight: make([]float64, 0, usual),
	}
	stage := v.safeguard(stageBlocks)
	for count, reached := 1, false; ; count++ {
		if err := v.grow(p, stage, random); err != nil {
			return nil, err
		}
		latest := p.atoms()[len(p.mean)-stageBlocks*block:]
		for i := range latest {
			latest[i].weight = 1
		}
		aim := cut(latest, stageDepth*float64(len(latest)))
		edge := v.edge(p.atoms())
		stalled := count > 1 && (aim <= p.edge || massAbove(p.atoms(), aim) < 1e-13)
		if p.edge = min(aim, edge); reached || stalled || count == maxStages {
			if v.Measure != Probability || massAbove(p.atoms(), edge) > 0 {
				p.edge = edge
			}
			return p, nil
		}
		reached = edge <= aim
		sure, possible := p.tailWeights(0), p.tailWeights(1)
		floats.Add(sure, possible)
		stage = fitLobes(p.z, sure, stageBlocks, random)
	}
}

// safeguard is the part of a mixture that owes nothing to the model: the input
// law, and the same law widened to reach the tail in every direction.
func (v *view) safeguard(blocks int) mixture {
	d := v.dim()
	wide := v.Spread(d)
	return mixture{{sd: 1, share: blocks / 2}, {sd: wide, logVolume: float64(d) * math.Log(wide), share: blocks / 2}}
}

func (v *view) grow(p *pool, stage mixture, random *rand.Rand) error {
	s, err := v.sampler(stage, random)
	if err != nil {
		return err
	}
	old, added := len(p.z), stage.blocks()*p.block
	p.law = append(p.law, stage...)
	p.z, p.x = append(p.z, num.Zeros(added, v.dim())...), append(p.x, num.Zeros(added, v.state.Space.ModelDim())...)
	p.weight = append(p.weight, make([]float64, added)...)
	parallel.Chunks(len(p.z), p.block, func(lo, hi int) {
		if lo >= old {
			scratch := make([]float64, p.block*v.dim())
			s.draw(scratch, num.Rows(scratch, v.dim()), p.x[lo:hi], (lo-old)/p.block, 0, 1, func(j int, z []float64) {
				copy(p.z[lo+j], z)
				p.weight[lo+j] = 1 / (float64(p.block) * p.law.ratio(z))
			})
			return
		}
		for j := lo; j < hi; j++ {
			p.weight[j] = 1 / (1/p.weight[j] + float64(p.block)*stage.ratio(p.z[j]))
		}
	})
	mean, variance, err := v.predict(v.surrogate.Model, p.x[old:])
	if err != nil {
		return err
	}
	p.predicted = append(p.predicted, mean...)
	p.mean = append(p.mean, v.outputs(mean, p.x[old:], p.z[old:])...)
	for _, square := range variance {
		p.sd = append(p.sd, math.Sqrt(square))
	}
	return nil
}

// atoms holds until the next call.
func (p *pool) atoms() []atom {
	p.scratch = p.scratch[:0]
	for j, mean := range p.mean {
		p.scratch = append(p.scratch, atom{mean, p.weight[j]})
	}
	return p.scratch
}

// tailWeights are the points' shares of the tail, with the model's deviations scaled by doubt.
func (p *pool) tailWeights(doubt float64) []float64 {
	weights := make([]float64, len(p.mean))
	for j := range weights {
		weights[j] = p.weight[j] * chanceAbove(p.mean[j]-p.edge, doubt*p.sd[j])
	}
	return normalized(weights)
}

// doubt returns the mass of the tail, and the mass that is expected to be on the wrong side of its edge.
func (p *pool) doubt() (tail, wrong float64) {
	for j, weight := range p.weight {
		wrong += weight * chanceAbove(-math.Abs(p.mean[j]-p.edge), p.sd[j])
	}
	return massAbove(p.atoms(), p.edge), wrong
}

// chanceAbove is the chance that a normal variable is 0 or more.
func chanceAbove(mean, sd float64) float64 {
	switch {
	case mean >= 6*sd:
		return 1
	case mean < -6*sd:
		return 0
	}
	return special.NormalCDF(mean / sd)
}

func normalized(weights []float64) []float64 {
	if sum := floats.Sum(weights); sum > 1e-300 {
		floats.Scale(1/sum, weights)
	}
	return weights
}

// A sampler draws from a mixture, each lobe from its own scrambled Sobol' sequence.
type sampler struct {
	space     *space.Space
	law       mixture
	sequences []*qmc.Sobol
}

func (v *view) sampler(law mixture, random *rand.Rand) (*sampler, error) {
	s := &sampler{space: v.state.Space, law: law}
	for range law {
		sequence, err := qmc.NewSobol(v.dim(), random)
		if err != nil {
			return nil, err
		}
		s.sequences = append(s.sequences, sequence)
	}
	return s, nil
}

// draw fills the flat z, whose rows are points, with one piece of one round, and x with its model
// coordinates, and calls visit on each point. A round has the given number of
// pieces for each share of the mixture.
func (s *sampler) draw(z []float64, points, x [][]float64, piece, round, pieces int, visit func(j int, z []float64)) {
	k := 0
	for ; piece >= s.law[k].share*pieces; k++ {
		piece -= s.law[k].share * pieces
	}
	s.sequences[k].Fill(z, (round*s.law[k].share*pieces+piece)*len(x))
	special.NormalQuantiles(z)
	for j, point := range points {
		s.law[k].place(point)
		visit(j, point)
	}
	s.space.NormalToModel(x, points)
}
