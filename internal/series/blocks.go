package series

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"example.com/sonde/internal/num"
	"example.com/sonde/internal/simd"
)

const (
	// maxOrder is the most inputs in one product.
	maxOrder = 5
	// maxScreened is the most products that are tested in one round.
	maxScreened = 1500
)

// A factor is one function of one input or, in a key, one band of them.
type factor struct{ axis, index int16 }

// A feature is a product of functions of different inputs.
type feature []factor

// A key names a block by a band of each of its inputs, in the order of the inputs.
type key struct {
	order int
	bands [maxOrder]factor
}

func (k key) factors() []factor { return k.bands[:k.order] }

// with returns the key in which an input, new or not, has the given band.
func (k key) with(axis, band int) key {
	at, found := slices.BinarySearchFunc(k.factors(), axis, func(f factor, axis int) int { return int(f.axis) - axis })
	if !found {
		copy(k.bands[at+1:], k.bands[at:k.order])
		k.order++
	}
	k.bands[at] = factor{int16(axis), int16(band)}
	return k
}

// neighbours calls visit on the keys that differ by up to two bands of one input.
// Two, because a symmetric function lacks every other band.
func (k key) neighbours(visit func(key)) {
	for _, f := range k.factors() {
		for _, step := range []int{1, 2, -1, -2} {
			if band := int(f.index) + step; band >= 0 && !f.isBreak() {
				visit(k.with(int(f.axis), band))
			}
		}
	}
}

// A block is a set of features whose coefficients share one normal prior.
type block struct {
	key      key
	features []feature
	// precision is that of the prior, and evidence the log of the factor by
	// which the block makes the data more likely.
	precision, evidence float64
}

// size returns the number of features that a key names, which is zero if a band does not exist.
func (b *Basis) size(k key) int {
	size := 1
	for _, f := range k.factors() {
		lo, hi := b.band(f)
		size *= hi - lo
	}
	return size
}

// band returns the range of the functions in a band.
func (b *Basis) band(f factor) (lo, hi int) {
	if a := &b.axes[f.axis]; f.isBreak() {
		return int(f.index), int(f.index) + 1
	} else if int(f.index) < a.bands() {
		return a.edges[f.index], a.edges[f.index+1]
	}
	return 0, 0
}

func (b *Basis) block(k key) block {
	features := []feature{nil}
	for _, f := range k.factors() {
		lo, hi := b.band(f)
		var longer []feature
		for _, shorter := range features {
			for index := lo; index < hi; index++ {
				longer = append(longer, append(slices.Clip(shorter), factor{f.axis, int16(index)}))
			}
		}
		features = longer
	}
	return block{key: k, features: features}
}

// A structure tells which blocks and inputs a model has.
type structure struct {
	has  map[key]bool
	uses []int
}

func (m *Model) structure() structure {
	s := structure{map[key]bool{}, make([]int, len(m.basis.axes))}
	for _, b := range m.blocks {
		s.has[b.key] = true
		for _, f := range b.key.factors() {
			s.uses[f.axis]++
		}
	}
	return s
}

// price is the evidence that a block must bring. It grows with the number of
// blocks that were as likely beforehand, so that chance lets few in.
func (s structure) price(k key) float64 {
	adjoins := false
	k.neighbours(func(other key) { adjoins = adjoins || s.has[other] })
	if adjoins {
		return 0.75 * float64(k.order)
	}
	price, own := float64(k.order), 0
	if s.has[k] {
		own = 1
	}
	used := 0
	for _, uses := range s.uses {
		used += min(uses, 1)
	}
	known := 0
	for _, f := range k.factors() {
		if f.isBreak() {
			price += f.breakPrice()
		} else {
			price += math.Log(1 + float64(f.index))
		}
		if s.uses[f.axis] > own {
			known++
		} else {
			price += math.Log(float64(len(s.uses)))
		}
	}
	return price + combin.LogGeneralizedBinomial(float64(used), float64(known))
}

// products returns the blocks of several inputs that are worth a test: those
// next to the model's strongest, and the simplest of each pair. Among many inputs
// that is each pair of which one is in use, unless everyPair is set.
func (m *Model) products(s structure, everyPair bool) []block {
	var blocks []block
	seen, room := map[key]bool{}, maxScreened
	offer := func(k key) {
		if size := m.basis.size(k); k.order > 1 && size > 0 && size <= room && !s.has[k] && !seen[k] {
			seen[k], room, blocks = true, room-size, append(blocks, m.basis.block(k))
		}
	}
	strongest := slices.Clone(m.blocks[1:])
	slices.SortStableFunc(strongest, func(a, b block) int { return cmp.Compare(b.evidence, a.evidence) })
	pairs := func(bands int, among func(i, j int) bool) {
		for i := range s.uses {
			for j := range i {
				for n := 0; n < bands*bands && among(i, j); n++ {
					offer(key{}.with(i, n/bands).with(j, n%bands))
				}
			}
		}
	}
	bothUsed := func(i, j int) bool { return s.uses[i] > 0 && s.uses[j] > 0 }
	pairs(1, bothUsed)
	for _, b := range strongest {
		b.key.neighbours(offer)
	}
	pairs(1, func(i, j int) bool { return s.uses[i]+s.uses[j] > 0 || len(s.uses) <= 40 })
	pairs(2, bothUsed)
	for _, b := range strongest {
		if b.key.order == maxOrder || b.evidence < 10 {
			continue
		}
		for axis, uses := range s.uses {
			if uses > 0 || len(s.uses) <= 12 {
				offer(b.key.with(axis, 0))
				offer(b.key.with(axis, 1))
			}
		}
	}
	if everyPair && len(s.uses) > 40 {
		room = len(s.uses) * len(s.uses)
		pairs(1, func(int, int) bool { return true })
	}
	// Waves in two or three inputs can leave no trace in any fewer.
	if d := len(s.uses); d <= 12 {
		pairs(3, func(i, j int) bool { return d <= 6 || bothUsed(i, j) })
		for i := 0; d >= 3 && i < combin.Binomial(d, 3); i++ {
			axes := combin.IndexToCombination(nil, i, d, 3)
			offer(key{}.with(axes[0], 0).with(axes[1], 0).with(axes[2], 0))
		}
	}
	return blocks
}

// evidenceOf returns the evidence for a block of unrelated features whose squared z-scores have the given sum.
func evidenceOf(squares float64, size int) float64 {
	ratio := max(1, squares/float64(size))
	return float64(size) * (ratio - 1 - math.Log(ratio)) / 2
}

// screen returns the blocks outside the model, each with the evidence that
// its correlation with the pulls of the residuals suggests.
func (m *Model) screen(points *Points, pulls []float64, s structure, everyPair bool) []block {
	blocks := m.products(s, everyPair)
	sums := points.sum(2*len(featuresOf(blocks)), func(c *chunk, sums []float64) {
		for _, b := range blocks {
			for _, f := range b.features {
				sum, squares := simd.Moments(pulls[c.lo:c.hi], c.values(f[1:]), c.function(f[0]))
				sums[0], sums[1], sums = sums[0]+sum, sums[1]+squares, sums[2:]
			}
		}
	})
	for i, b := range blocks {
		squares := 0.0
		for range b.features {
			squares, sums = squares+squaredScore(sums[0], sums[1]), sums[2:]
		}
		blocks[i].evidence = evidenceOf(squares, len(b.features))
	}
	for axis := range m.basis.axes {
		gathered, squared := points.gather(axis, pulls)
		for band, squares := range m.basis.axes[axis].bandScores(gathered, squared) {
			if k := (key{}).with(axis, band); !s.has[k] {
				b := m.basis.block(k)
				b.evidence = evidenceOf(squares, len(b.features))
				blocks = append(blocks, b)
			}
		}
		blocks = append(blocks, slices.DeleteFunc(m.breaks(axis, gathered, squared), func(b block) bool { return s.has[b.key] })...)
	}
	return blocks
}

func squaredScore(sum, squares float64) float64 {
	if squares == 0 {
		return 0
	}
	return sum * sum / squares
}

// gather shares values and their squares among an input's knots, so that one pass serves all its functions.
func (p *Points) gather(axis int, values []float64) (gathered, squared []float64) {
	a := &p.basis.axes[axis]
	gathered, squared = make([]float64, len(a.knots)), make([]float64, len(a.knots))
	shares := p.share[axis]
	for i, at := range p.at[axis] {
		value := values[i]
		upper := value * float64(shares[i])
		gathered[at] += value - upper
		gathered[at+1] += upper
		squared[at] += value * (value - upper)
		squared[at+1] += value * upper
	}
	return gathered, squared
}

// bandScores returns, for each band, the sum of its functions' squared z-scores against gathered values of mean zero.
func (a *axis) bandScores(gathered, squared []float64) []float64 {
	scores, roots, ones := make([]float64, a.bands()), make([]float64, len(squared)), num.Filled(len(squared), 1)
	for knot, square := range squared {
		roots[knot] = math.Sqrt(max(0, square))
	}
	for band := range scores {
		for _, function := range a.functions[a.edges[band]:a.edges[band+1]] {
			_, squares := simd.Moments(function, roots, ones)
			scores[band] += squaredScore(floats.Dot(function, gathered), squares)
		}
	}
	return scores
}

// Dependence measures how fast several columns of values of mean zero change with
// each input, beyond what chance would give. Its unit is a squared z-score.
func (p *Points) Dependence(columns [][]float64) []float64 {
	dependence := make([]float64, len(p.at))
	for axis := range dependence {
		a := &p.basis.axes[axis]
		means := make([]float64, a.bands())
		for _, values := range columns {
			for band, squares := range a.bandScores(p.gather(axis, values)) {
				means[band] += squares / float64(len(columns))
			}
		}
		for band, squares := range means {
			size := float64(a.edges[band+1] - a.edges[band])
			dependence[axis] += max(0, squares-size-(2+float64(band)/2)*math.Sqrt(size)) * float64(1+a.edges[band])
		}
	}
	return dependence
}

func featuresOf(blocks []block) (features []feature) {
	for _, b := range blocks {
		features = append(features, b.features...)
	}
	return features
}
