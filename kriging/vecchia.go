package kriging

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/internal/nearest"
	"example.com/sonde/internal/num"
	"example.com/sonde/internal/parallel"
)

// A group is the sites of one leaf of a tree, after the nearest sites of the
// leaves before it. Vecchia's likelihood is the product of the densities of
// the leaves, each given those sites.
type group struct {
	sites []int
	given int
}

// groups returns at most count groups, evenly from a random order of the leaves.
func groups(tree *nearest.Tree, m metric, units [][]float64, count int) []group {
	order, rank := shuffled(tree.Leaves()), make([]int, tree.Leaves())
	for i, leaf := range order {
		rank[leaf] = i
	}
	all := make([]group, min(count, len(order)))
	parallel.For(len(all), func(i int) {
		leaf, searcher, center := order[(i+1)*len(order)/len(all)-1], tree.NewSearcher(), make([]float64, len(m.rates))
		own := tree.Leaf(leaf)
		for _, site := range own {
			floats.AddScaled(center, 1/float64(len(own)), units[site])
		}
		searcher.Allowed = func(other int) bool { return rank[other] < rank[leaf] }
		given := searcher.Nearest(floats.MulTo(center, center, m.rates), givenSites, none)
		all[i] = group{slices.Concat(given, own), len(given)}
	})
	return all
}

// A vecchia is minus the log-likelihood of some groups: that of each whole, less that of its given sites.
type vecchia struct {
	objectives []*objective
	signs      []float64
	// variance is that of the last evaluation.
	variance float64
}

func newVecchia(ctx context.Context, shape form, s *sites, all []group, profiled bool) *vecchia {
	v := &vecchia{}
	for _, g := range all {
		for side, members := range [][]int{g.sites, g.sites[:g.given]} {
			if len(members) > 0 {
				v.objectives = append(v.objectives, newObjective(ctx, shape, s.subset(members), Likelihood, profiled))
				v.signs = append(v.signs, float64(1-2*side))
			}
		}
	}
	return v
}

func (v *vecchia) evaluate(theta, gradient []float64) float64 {
	parts, gradients := make([]deviance, len(v.objectives)), num.Zeros(len(v.objectives), len(theta))
	parallel.For(len(parts), func(i int) {
		var ok bool
		if parts[i], ok = v.objectives[i].measure(theta, true); !ok {
			parts[i].logDet = math.NaN()
		}
	})
	var total deviance
	for i, part := range parts {
		total = deviance{total.count + v.signs[i]*part.count, total.logDet + v.signs[i]*part.logDet, total.misfit + v.signs[i]*part.misfit}
	}
	first := v.objectives[0]
	if math.IsNaN(total.logDet) || first.stopped() {
		return math.Inf(1)
	}
	if v.variance = first.variance; first.profiled {
		v.variance = total.best()
	}
	parallel.For(len(parts), func(i int) {
		v.objectives[i].variance = v.variance
		v.objectives[i].differentiate(parts[i], gradients[i])
	})
	clear(gradient)
	for i, part := range gradients {
		floats.AddScaled(gradient, v.signs[i], part)
	}
	return total.at(v.variance)
}

// inform adds the average information at the last evaluation to a matrix.
func (v *vecchia) inform(theta []float64, matrix [][]float64) {
	var parts [8][][]float64
	parallel.For(len(parts), func(part int) {
		parts[part] = num.Zeros(len(theta), len(theta))
		for i := part * len(v.signs) / len(parts); i < (part+1)*len(v.signs)/len(parts); i++ {
			v.objectives[i].inform(parts[part], v.signs[i])
		}
	})
	for _, part := range parts {
		for k, row := range part {
			floats.Add(matrix[k], row)
		}
	}
	if first := v.objectives[0]; first.profiled {
		profile(matrix, len(first.system.rates)+logVariance)
	}
}

// deviance returns minus twice Vecchia's log-likelihood of all the sites.
func (l *local) deviance() float64 {
	all := groups(l.tree, l.metric, l.sites.x, math.MaxInt)
	parts := make([]float64, len(all))
	of := func(members []int) float64 {
		if len(members) == 0 {
			return 0
		}
		s := newSystem(num.Pick(l.sites.x, members), num.Pick(l.sites.y, members), nil)
		s.nuggets = num.Pick(l.nuggets, members)
		s.solve(context.Background(), l.metric, l.parameters.Jitter)
		return s.deviance(l.parameters.Variance)
	}
	parallel.For(len(all), func(i int) { parts[i] = of(all[i].sites) - of(all[i].sites[:all[i].given]) })
	return floats.Sum(parts)
}
