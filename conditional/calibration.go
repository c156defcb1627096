package conditional

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"example.com/sonde/internal/num"
	"example.com/sonde/risk"
)

// A Calibration says how the quantile at one level fared on runs that were held out of its estimate.
type Calibration struct {
	Level   float64 `json:"level"`
	HeldOut int     `json:"held_out"`
	// Below is the share of the runs below their quantile, and Tied the share equal to it.
	// The level should be near Below or, with ties, from Below to Below + Tied.
	Below float64 `json:"below"`
	Tied  float64 `json:"tied,omitempty"`
	// Thirds is Below among the runs with the lowest, the middle and the highest quantiles.
	Thirds [3]float64 `json:"thirds"`
	// Pinball is the mean pinball loss.
	Pinball float64 `json:"pinball"`
}

// String says how many held-out runs fell below the quantile.
func (c Calibration) String() string {
	tied := ""
	if c.Tied >= max(0.001, 2.5/float64(c.HeldOut)) {
		tied = fmt.Sprintf(" and %.1f%% on it", 100*c.Tied)
	}
	return fmt.Sprintf("%.*f%% of %d held-out runs lie below the %.12g%% quantile%s (%.1f%%, %.1f%% and %.1f%% where it is low, middling and high)",
		max(1, int(-math.Log10(min(c.Level, 1-c.Level))-0.01)), 100*c.Below, c.HeldOut, 100*c.Level, tied, 100*c.Thirds[0], 100*c.Thirds[1], 100*c.Thirds[2])
}

// miss returns how far the shares are from the level, in all or in a third, or 0 if chance explains that.
func (c Calibration) miss() (most float64) {
	judge := func(below, tied float64, runs int) {
		slack := 4*math.Sqrt(c.Level*(1-c.Level)/float64(runs)) + 2/float64(runs) + 0.2*min(c.Level, 1-c.Level)
		if miss := max(below-c.Level, c.Level-below-tied); miss > slack {
			most = max(most, miss)
		}
	}
	judge(c.Below, c.Tied, c.HeldOut)
	for _, below := range c.Thirds {
		judge(below, 3*c.Tied, c.HeldOut/3)
	}
	return most
}

// Warning says so if the shares are further from the level than chance explains, and is otherwise empty.
func (c Calibration) Warning() string {
	if c.miss() == 0 {
		return ""
	}
	return fmt.Sprintf("the share of held-out runs below the quantile is up to %.2g from the level %v; the intervals allow for that", c.miss(), c.Level)
}

const (
	// recursionChecks is how many runs are held out of a recursion, and checkedValues how many runs times levels of any method.
	recursionChecks = 1000
	checkedValues   = 4_000_000
)

// Calibrate returns the calibration at each level.
func (m *Model) Calibrate(ctx context.Context, levels []float64) ([]Calibration, error) {
	if err := (risk.Options{Levels: levels}).Check(); err != nil {
		return nil, err
	}
	count := m.Len()
	if m.choice.Method.streams() {
		count = min(count, recursionChecks)
	}
	return m.runs.calibrate(ctx, m.estimator, levels, count)
}

// calibrate judges an estimator on up to count runs.
func (r runs) calibrate(ctx context.Context, e estimator, levels []float64, count int) ([]Calibration, error) {
	count = min(count, checkedValues/len(levels))
	quantiles := num.Zeros(len(levels), count)
	err := e.heldOut(ctx, levels, count, func(run int, values []float64) {
		for k, value := range values {
			quantiles[k][run] = value
		}
	})
	calibrations := make([]Calibration, len(levels))
	for k, level := range levels {
		calibrations[k] = calibrate(level, quantiles[k], r.y)
	}
	return calibrations, cmp.Or(err, ctx.Err())
}

func calibrate(level float64, quantiles, y []float64) Calibration {
	c := Calibration{Level: level, HeldOut: len(quantiles)}
	sample := slices.Sorted(slices.Values(quantiles[:min(len(quantiles), 4096)]))
	cuts := []float64{sample[len(sample)/3], sample[2*len(sample)/3]}
	var sizes [3]float64
	for i, quantile := range quantiles {
		third, _ := slices.BinarySearch(cuts, quantile)
		if sizes[third]++; y[i] < quantile {
			c.Below++
			c.Thirds[third]++
		} else if y[i] == quantile {
			c.Tied++
		}
		c.Pinball += Pinball(level, quantile, y[i])
	}
	n := float64(len(quantiles))
	c.Below, c.Tied, c.Pinball = c.Below/n, c.Tied/n, c.Pinball/n
	for third, size := range sizes {
		// Equal quantiles can leave a third all but empty.
		if c.Thirds[third] /= size; size < n/6 {
			c.Thirds[third] = c.Below
		}
	}
	return c
}
