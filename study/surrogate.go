package study

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"example.com/sonde/kriging"
)

// Surrogate is a kriging model of one output. It takes the space's model
// coordinates, and its values are on the scale of Warp.
type Surrogate struct {
	*kriging.Model
	Warp Warp
	// Rivals are the models that the runs do not rule out, this one first.
	// Their disagreement is part of the uncertainty.
	Rivals []Rival
}

// Rival is one of the models that could explain the runs.
type Rival struct {
	Model *kriging.Model
	// Weight is its share of belief.
	Weight float64
}

// DrawScale draws the ratio of the true errors to those that the model expects,
// whose size is itself only an estimate.
func (s *Surrogate) DrawScale(random *rand.Rand) float64 {
	freedom := min(8, max(3, float64(s.Len()-s.Dim()-1)))
	return 1.1 * math.Sqrt(freedom/distuv.ChiSquared{K: freedom, Src: random}.Rand())
}

// Nugget is the variance that a new run has beyond the response's own.
func Nugget(model *kriging.Model) float64 { return model.Noise() + model.Jitter()*model.Variance() }

// data are finished runs, in model coordinates.
type data struct {
	x [][]float64
	y []float64
}

func (s *State) data(output int) (d data) {
	for _, run := range s.Runs {
		if run.Status == Done {
			d.x, d.y = append(d.x, s.Space.ToModel(nil, run.Inputs)), append(d.y, run.Outputs[output])
		}
	}
	return d
}

// thinned keeps at most size of the first n runs, evenly.
func (d data) thinned(n, size int) (kept data) {
	size = min(size, n)
	for i := range size {
		kept.x, kept.y = append(kept.x, d.x[i*n/size]), append(kept.y, d.y[i*n/size])
	}
	return kept
}

// fingerprint tells one set of runs from another.
func (d data) fingerprint() uint64 {
	hash := fnv.New64a()
	for i, x := range d.x {
		_ = binary.Write(hash, binary.LittleEndian, append(slices.Clip(x), d.y[i]))
	}
	return hash.Sum64()
}

// A kept value is reused for as long as the runs behind it are the same.
type kept[T any] struct {
	fingerprint uint64
	value       *T
}

func (k *kept[T]) get(d data, compute func() (*T, error)) (*T, error) {
	if fingerprint := d.fingerprint(); k.value == nil || k.fingerprint != fingerprint {
		value, err := compute()
		if err != nil {
			return nil, err
		}
		k.fingerprint, k.value = fingerprint, value
	}
	return k.value, nil
}

// mostForChoice bounds the runs on which kinds of model are compared.
const mostForChoice = 240

// Surrogate models an output for choosing runs. It has no rivals but itself.
//
// Comparing kinds of model is slow, so that is done on the first runs up to the
// latest of a growing series of counts, and only the winner is fitted to all.
// The result is still a function of the runs alone.
func (s *State) Surrogate(ctx context.Context, output int) (*Surrogate, error) {
	return s.surrogate(ctx, output, true, 1)
}

// Ensemble models an output for answering, with every rival.
func (s *State) Ensemble(ctx context.Context, output int) (*Surrogate, error) {
	return s.surrogate(ctx, output, s.Rough, math.MaxInt)
}

func (s *State) surrogate(ctx context.Context, output int, quick bool, rivals int) (*Surrogate, error) {
	all := s.data(output)
	if len(all.y) == 0 {
		return nil, errors.New("no run has finished")
	}
	count := len(all.y)
	if quick {
		count = min(s.Initial, count)
		for next := count; next <= len(all.y); next += max(2, next/5) {
			count = next
		}
	}
	type key struct {
		output int
		quick  bool
	}
	first, f := all.thinned(count, mostForChoice), s.fitter(ctx)
	choice, err := Memo[kept[[]form]](s, key{output, quick}).get(first, func() (*[]form, error) {
		forms, err := f.compare(first)
		return &forms, err
	})
	if err != nil {
		return nil, err
	}
	forms := slices.Clone((*choice)[:min(rivals, len(*choice))])
	if len(first.y) < len(all.y) {
		for i, old := range forms {
			forms[i] = f.refit(all, old, old.warp)
		}
		if forms, err = f.ranked(forms); err != nil {
			return nil, err
		}
	}
	return weigh(forms), nil
}

// weigh shares belief among the forms, best first, by a tempered likelihood: no
// kernel is the truth, so the plain likelihood is surer than it should be.
func weigh(forms []form) *Surrogate {
	s := &Surrogate{Model: forms[0].model, Warp: forms[0].warp}
	temper, total := 1+float64(s.Len())/60, 0.0
	for _, f := range forms {
		if weight := math.Exp((f.score - forms[0].score) / temper); weight > 0.01 || s.Rivals == nil {
			s.Rivals = append(s.Rivals, Rival{Model: f.model, Weight: max(weight, 0.01)})
			total += weight
		}
	}
	for i := range s.Rivals {
		s.Rivals[i].Weight /= total
	}
	return s
}

// Extent returns the smallest box of model coordinates that holds the runs.
func (s *Surrogate) Extent() (low, high []float64) {
	x, _ := s.Runs()
	low, high = slices.Clone(x[0]), slices.Clone(x[0])
	for _, point := range x {
		for k, m := range point {
			low[k], high[k] = min(low[k], m), max(high[k], m)
		}
	}
	return low, high
}
