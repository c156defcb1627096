package risk

import (
	"errors"
	"math"
	"slices"
)

// ErrOrder says that a Sample has dropped values that it turned out to need.
// One that expects the true number of values cannot.
var ErrOrder = errors.New("the most extreme values came first, and too few of them were kept")

// Sample gives the estimates of Measure, to the last bit, for values that come a
// few at a time. It holds only the tails: up to three times what they need.
type Sample struct {
	options  Options
	expected int
	n        int
	tails    map[Tail]*keeper
	err      error
}

// keeper is extremes that are trimmed whenever they have grown by half.
type keeper struct {
	extremes
	limit int
}

func (k *keeper) tidy(keep int) {
	if len(k.above) > max(k.limit, keep+keep/2) {
		k.trim(keep)
		k.limit = len(k.above) + len(k.above)/2
	}
}

// NewSample returns an empty sample. Up to the expected number, which may be 0,
// its values may come in any order; past it, a sorted one may end in ErrOrder.
func NewSample(options Options, expected int) (*Sample, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	s := &Sample{options: options, expected: expected, tails: map[Tail]*keeper{}}
	for _, level := range options.Levels {
		tail := options.Tail.At(level)
		s.tails[tail] = &keeper{extremes: newExtremes(tail)}
	}
	return s, nil
}

// TailSize is a little more than the number of values, of n, that the exact estimates need.
func (o Options) TailSize(n int) int { return o.tailSize(n, Upper) + o.tailSize(n, Lower) }

func (o Options) tailSize(n int, tail Tail) (size int) {
	for _, level := range o.Levels {
		if o.Tail.At(level) == tail {
			mass := float64(n+o.Failed) * tail.share(level)
			size = max(size, mostForIndex+1, int(mass+10*math.Sqrt(mass))+30)
		}
	}
	return size
}

// Add takes more values. One that is not finite makes Estimates fail.
func (s *Sample) Add(values ...float64) {
	for block := range slices.Chunk(values, 1<<14) {
		s.n += len(block)
		for tail, k := range s.tails {
			if !k.add(block) {
				s.err = errNotFinite
			}
			if len(k.above) > k.limit {
				keep := s.options.tailSize(s.expected, tail)
				if s.n > s.expected {
					keep = max(keep, 2*s.options.tailSize(s.n, tail))
				}
				k.tidy(keep)
			}
		}
	}
}

// AddFailed counts draws that gave no value.
func (s *Sample) AddFailed(count int) { s.options.Failed += max(0, count) }

// Kept is the number of values in memory.
func (s *Sample) Kept() (kept int) {
	for _, k := range s.tails {
		kept += len(k.above)
	}
	return kept
}

// Estimates returns what Measure would for the values so far, or ErrOrder.
func (s *Sample) Estimates() ([]Estimate, error) {
	if s.err != nil {
		return nil, s.err
	}
	if s.n == 0 {
		return nil, errEmpty
	}
	cuts, tails := s.options.cuts(s.n), map[Tail]*extremes{}
	for tail, depths := range neededDepths(cuts) {
		if s.tails[tail].count() <= depths[len(depths)-1] {
			return nil, ErrOrder
		}
		tails[tail] = &s.tails[tail].extremes
	}
	return exactEstimates(tails, cuts, s.options.generators())
}
