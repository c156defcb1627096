package study

import (
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
)

// data are finished runs, in model coordinates.
type data struct {
	x [][]float64
	y []float64
	// ranges, if set, hold all that each output tells of the response.
	ranges []span
}

const (
	// MaxChosen is the most runs that Choose picks for one study.
	MaxChosen = 5000
	// mostGiven bounds the imported and sampled runs that models learn from.
	mostGiven = 2000
)

// ErrTooManyRuns is the cause of Choose's refusal of a budget beyond MaxChosen.
var ErrTooManyRuns = fmt.Errorf("a goal that models the simulator picks at most %d runs; for a cheap simulator use the sample goal", MaxChosen)

// ErrHugeOutput is the cause of the refusal to model an output whose square could overflow.
var ErrHugeOutput = errors.New("a model takes values up to the limit of 1e150; if the simulator means a failure by it, record the run as failed")

func (s *State) checkSize(output int) error {
	for _, run := range s.modelled() {
		if run.Status == Done && math.Abs(run.Outputs[output]) > 1e150 {
			return fmt.Errorf("run %d gave %s = %g, but %w", run.ID, s.Outputs[output], run.Outputs[output], ErrHugeOutput)
		}
	}
	return nil
}

func (r Run) chosen() bool { return r.Origin == Initial || r.Origin == Adaptive }

// modelled returns every chosen run, and the others thinned evenly if they are many.
func (s *State) modelled() []Run {
	given := 0
	for _, run := range s.Runs {
		if !run.chosen() {
			given++
		}
	}
	if given <= mostGiven {
		return s.Runs
	}
	var runs []Run
	credit := 0
	for _, run := range s.Runs {
		if run.chosen() {
			runs = append(runs, run)
		} else if credit += mostGiven; credit >= given {
			runs, credit = append(runs, run), credit-given
		}
	}
	return runs
}

func (s *State) data(output int) (d data) {
	for _, run := range s.modelled() {
		if run.Status == Done {
			d.x, d.y = append(d.x, s.Space.ToModel(nil, run.Inputs)), append(d.y, run.Outputs[output])
		}
	}
	for i := 0; s.within != nil && i < len(d.y); i++ {
		low, high := s.within(d.y[i])
		d.ranges = append(d.ranges, span{low, high})
	}
	return d
}

// Finished returns the model coordinates of the runs that are done, and one of their outputs.
func (s *State) Finished(output int) (x [][]float64, y []float64) {
	d := s.data(output)
	return d.x, d.y
}

// evenly returns at most size of the first n places.
func evenly(n, size int) []int {
	places := make([]int, min(size, n))
	for i := range places {
		places[i] = i * n / len(places)
	}
	return places
}

func (d data) pick(places []int) (picked data) {
	for _, i := range places {
		if picked.x, picked.y = append(picked.x, d.x[i]), append(picked.y, d.y[i]); d.ranges != nil {
			picked.ranges = append(picked.ranges, d.ranges[i])
		}
	}
	return picked
}

// thinned keeps at most size of the first n runs, evenly.
func (d data) thinned(n, size int) data { return d.pick(evenly(n, size)) }

// without returns those of the first n runs that thinned leaves out.
func (d data) without(n, size int) data {
	kept := evenly(n, size)
	return d.pick(slices.DeleteFunc(evenly(n, n), func(i int) bool {
		_, found := slices.BinarySearch(kept, i)
		return found
	}))
}

func (d data) part(first, end int) data { return d.pick(evenly(end, end)[first:]) }

// fingerprint tells one set of runs from another.
func (d data) fingerprint() uint64 {
	var hash maphash.Hash
	hash.SetSeed(hashSeed)
	for _, values := range append([][]float64{d.y}, d.x...) {
		for _, value := range values {
			maphash.WriteComparable(&hash, value)
		}
	}
	for _, r := range d.ranges {
		maphash.WriteComparable(&hash, r)
	}
	return hash.Sum64()
}

var hashSeed = maphash.MakeSeed()

// A kept value is reused for as long as the runs behind it are the same.
type kept[T any] struct {
	fingerprint uint64
	value       T
}

func (k *kept[T]) get(d data, compute func() (T, error)) (T, error) {
	if fingerprint := d.fingerprint(); k.fingerprint != fingerprint {
		// The old value may be large, and is let go first.
		*k = kept[T]{}
		value, err := compute()
		if err != nil {
			return value, err
		}
		k.fingerprint, k.value = fingerprint, value
	}
	return k.value, nil
}
