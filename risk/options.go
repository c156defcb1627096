// Package risk measures the tails of a sample: quantiles, superquantiles and
// Bregman superquantiles, each with an interval.
//
// Measure takes a sample in memory. A Sample gives the same answers while it
// keeps only the tails, and a Stream gives close ones in constant memory.
package risk

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Limits on Options.
const (
	maxLevels     = 1000
	maxGenerators = 100
	// smallestTail is how near a level may come to 0 or 1.
	smallestTail = 1e-12
)

// Options say which measures are wanted. Each level gives a quantile, a
// superquantile and one estimate for each generator, in that order.
type Options struct {
	// Levels are probabilities of the distribution function: 0.05 is a low value.
	Levels  []float64
	Tail    Tail
	Bregman []Generator
	// Confidence is that of the intervals: 0.95 unless set.
	Confidence float64
	Sided      Sided
	// Failed counts the draws that gave no value. The intervals allow for their lying anywhere.
	Failed int
}

// CheckLevel refuses a level that is no probability, and shows how to spell it.
func CheckLevel(level float64) error {
	if err := checkProbability("level", level, 0.99); err != nil {
		return err
	}
	if min(level, 1-level) < 0.999*smallestTail {
		return fmt.Errorf("the level %v is nearer to 0 or 1 than the limit of %v", level, smallestTail)
	}
	return nil
}

// CheckConfidence refuses a confidence below 0.5 or from 1 up.
func CheckConfidence(confidence float64) error {
	if confidence > 0 && confidence < 0.5 {
		return fmt.Errorf("the confidence %v is below 0.5: for an interval that misses so often, write %.12g", confidence, 1-confidence)
	}
	return checkProbability("confidence", confidence, DefaultConfidence)
}

func checkProbability(name string, p, example float64) error {
	switch {
	case p > 0 && p < 1:
		return nil
	case p > 1 && p < 100:
		return fmt.Errorf("the %s must lie between 0 and 1: for %v%%, write %.12g", name, p, p/100)
	}
	return fmt.Errorf("the %s must lie strictly between 0 and 1, such as %v, not %v", name, example, p)
}

// Check refuses options that make no sense.
func (o Options) Check() error {
	switch {
	case len(o.Levels) == 0:
		return errors.New("a level is needed, such as 0.99")
	case len(o.Levels) > maxLevels:
		return fmt.Errorf("there are %d levels, and the limit is %d", len(o.Levels), maxLevels)
	case len(o.Bregman) > maxGenerators:
		return fmt.Errorf("there are %d Bregman generators, and the limit is %d", len(o.Bregman), maxGenerators)
	case !slices.Contains([]Tail{"", Upper, Lower}, o.Tail):
		return fmt.Errorf("the tail is %q, not upper or lower", o.Tail)
	case !slices.Contains([]Sided{"", Both, UpperOnly, LowerOnly}, o.Sided):
		return fmt.Errorf("sided is %q, not both, upper or lower", o.Sided)
	case o.Failed < 0:
		return errors.New("the number of failed draws is negative")
	}
	err := CheckConfidence(o.confidence())
	for _, level := range o.Levels {
		err = cmp.Or(err, CheckLevel(level))
	}
	for _, g := range o.Bregman {
		err = cmp.Or(err, g.Check())
	}
	return err
}

func (o Options) confidence() float64 { return cmp.Or(o.Confidence, DefaultConfidence) }

// generators are those of every superquantile, the classical one first and none twice.
func (o Options) generators() []Generator {
	all := []Generator{Classical}
	for _, g := range o.Bregman {
		if !slices.ContainsFunc(all, func(other Generator) bool { return g.about != nil && other.Name == g.Name }) {
			all = append(all, g)
		}
	}
	return all
}

// sign is the factor that makes a resolved tail the upper one.
func (t Tail) sign() float64 {
	if t == Lower {
		return -1
	}
	return 1
}

// share is the probability of a resolved tail.
func (t Tail) share(level float64) float64 {
	if t == Lower {
		return level
	}
	return 1 - level
}
