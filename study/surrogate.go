package study

import (
	"context"
	"errors"
	"math"
	"slices"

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

// Nugget is the variance that a new run has beyond the response's own.
func Nugget(model *kriging.Model) float64 { return model.Noise() + model.Jitter()*model.Variance() }

const (
	// mostForChoice bounds the runs on which kinds of model are compared.
	mostForChoice = 200
	// mostForRanges bounds the runs from which a model's parameters are estimated.
	mostForRanges = 1000
	// alwaysRefit is the number of runs up to which each new one changes the parameters.
	alwaysRefit = 120
	// mostAtOnce bounds the runs that are added to a model between two looks at the context.
	mostAtOnce = 128
)

// Surrogate models an output for choosing runs. It has no rivals but itself.
//
// Comparing kinds of model is slow, so that is done on the first runs up to the
// latest of a growing series of counts, and only the winner is fitted to all.
// With many runs, its parameters too are estimated only at such counts. The
// result is still a function of the runs alone.
func (s *State) Surrogate(ctx context.Context, output int) (*Surrogate, error) {
	return s.surrogate(ctx, output, true, 0, 1)
}

// Hedge is Surrogate, but the three likeliest kinds of model take turns from
// run to run, so that the runs do not rest on one kernel's assumptions.
func (s *State) Hedge(ctx context.Context, output int) (*Surrogate, error) {
	if s.Counts.Done >= mostForRanges {
		return s.Surrogate(ctx, output)
	}
	return s.surrogate(ctx, output, true, len(s.Runs)%3, 1)
}

// Ensemble models an output for answering, with every rival.
func (s *State) Ensemble(ctx context.Context, output int) (*Surrogate, error) {
	return s.surrogate(ctx, output, s.Rough, 0, math.MaxInt)
}

// checkpoint is the last count up to n in a series that grows from first by a part of itself.
func checkpoint(first, part, n int) int {
	count := min(first, n)
	for next := count; next <= n; next += max(2, next/part) {
		count = next
	}
	return count
}

// A stage is a step towards a surrogate, whose result a study keeps.
type stage struct {
	name                 string
	output, skip, rivals int
	quick                bool
}

func (s *State) surrogate(ctx context.Context, output int, quick bool, skip, rivals int) (*Surrogate, error) {
	if err := s.checkSize(output); err != nil {
		return nil, err
	}
	all := s.data(output)
	n := len(all.y)
	if n == 0 {
		return nil, errors.New("no run has finished")
	}
	compared, estimated := n, n
	if quick {
		compared = checkpoint(s.Initial, 5, n)
		estimated = max(compared, checkpoint(alwaysRefit, 20, n))
	}
	first, most, f := all.thinned(compared, mostForChoice), all.thinned(estimated, mostForRanges), s.fitter(ctx)
	forms, err := Memo[kept[[]form]](s, stage{"compared", output, 0, 0, quick}).get(first, func() ([]form, error) {
		forms, err := f.compare(first)
		if err != nil {
			return nil, err
		}
		return slices.Clone(forms[:max(len(plausible(forms, len(first.y))), min(3, len(forms)))]), nil
	})
	if err != nil {
		return nil, err
	}
	forms = forms[skip%len(forms):]
	forms = forms[:min(rivals, len(forms))]
	if len(most.y) == mostForRanges {
		// Each rival now takes hundreds of megabytes, and the runs have long told them apart.
		forms = forms[:min(2, len(forms))]
	}
	if settled := all.thinned(estimated, estimated); len(first.y) < estimated {
		forms, err = Memo[kept[[]form]](s, stage{"estimated", output, skip, rivals, quick}).get(settled, func() ([]form, error) {
			refitted, err := f.each(plausible(forms, len(first.y)), func(old form) form { return f.refit(most, old, old.warp) })
			if err != nil {
				return nil, err
			}
			return f.extended(plausible(refitted, len(most.y)), all.without(estimated, mostForRanges))
		})
		if err != nil {
			return nil, err
		}
	}
	if forms, err = f.extended(plausible(forms, len(most.y)), all.part(estimated, n)); err != nil {
		return nil, err
	}
	return weigh(forms, len(most.y)), nil
}

// belief is a form's weight beside the best, by a tempered likelihood of n runs:
// no kernel is the truth, so the plain likelihood is surer than it should be.
func belief(f, best form, n int) float64 {
	return math.Exp((f.score - best.score) / (1 + float64(n)/60))
}

// plausible drops, from ranked forms, those that n runs rule out.
func plausible(forms []form, n int) []form {
	count := 1
	for count < len(forms) && belief(forms[count], forms[0], n) > 0.01 {
		count++
	}
	return forms[:count]
}

func weigh(forms []form, n int) *Surrogate {
	s := &Surrogate{Model: forms[0].model, Warp: forms[0].warp, Rivals: []Rival{{forms[0].model, 1}}}
	total := 1.0
	for _, f := range plausible(forms, n)[1:] {
		weight := belief(f, forms[0], n)
		s.Rivals, total = append(s.Rivals, Rival{f.model, weight}), total+weight
	}
	for i := range s.Rivals {
		s.Rivals[i].Weight /= total
	}
	return s
}

// Believe returns the model with runs under way at the points. It takes the model's own mean
// for their outputs, which leaves every mean as it is and lowers the variances as the runs will.
func Believe(model *kriging.Model, points [][]float64) (*kriging.Model, error) {
	return model.Condition(points, model.Mean(points), nil)
}
