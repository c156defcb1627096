package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"example.com/sonde/conditional"
	"example.com/sonde/internal/rng"
	"example.com/sonde/internal/table"
	"example.com/sonde/risk"
)

// A tally gathers the errors and intervals of one measure.
type tally struct {
	errors, halfWidths []float64
	covered            float64
}

func (t *tally) add(v conditional.Interval, truth float64) {
	t.errors, t.halfWidths = append(t.errors, math.Abs(v.Value-truth)), append(t.halfWidths, (v.High-v.Low)/2)
	if v.Low <= truth && truth <= v.High {
		t.covered++
	}
}

func rootMeanSquare(values []float64) float64 {
	sum := 0.0
	for _, value := range values {
		sum += value * value
	}
	return math.Sqrt(sum / float64(len(values)))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

func (t *tally) coverage() float64 { return t.covered / float64(len(t.errors)) }

// width is the median half-width over the median error.
func (t *tally) width() float64 { return median(t.halfWidths) / median(t.errors) }

func (t *tally) intervals() string {
	return fmt.Sprintf("%.0f%% | %.1f", 100*t.coverage(), t.width())
}

func estimate(x [][]float64, y []float64, at [][]float64, levels ...float64) (*conditional.Model, *conditional.Result, error) {
	ctx := context.Background()
	fitted, err := conditional.Fit(ctx, x, y, conditional.Options{Method: conditional.Method(*method)})
	if err != nil {
		return nil, nil, err
	}
	result, err := fitted.At(ctx, at, risk.Options{Levels: levels, Tail: risk.Upper})
	return fitted, result, err
}

func accuracy() error {
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	fmt.Println("| Model | Inputs | Neighbours | Boosting | Sonde | Ratio | Covered | Width | Sound | Superquantile | Covered | Width | Chosen |")
	for _, m := range models() {
		if wanted.MatchString(m.group) || wanted.MatchString(m.name) {
			if err := m.measure(); err != nil {
				return fmt.Errorf("%s: %w", m.name, err)
			}
		}
	}
	return nil
}

// measure prints a row. The errors beside the baselines' come from the same data sets; the intervals from all.
func (m model) measure() error {
	const points = 1000
	var quantiles, superquantiles tally
	var neighbours, boosting []float64
	var chosen []string
	// sound counts the data sets whose own intervals cover 88% at no more than 5 times the error.
	sound := 0
	for seed := range uint64(*seeds) {
		x, y, _, _ := m.draw(*runs, seed, "runs", 0)
		at, _, quantile, superquantile := m.draw(points, seed, "points", *level)
		fitted, result, err := estimate(x, y, at, *level)
		if err != nil {
			return err
		}
		var alone tally
		for i, row := range result.Values {
			alone.add(row[0], quantile[i])
			quantiles.add(row[0], quantile[i])
			superquantiles.add(row[1], superquantile[i])
		}
		if *verbose {
			fmt.Printf("  seed %d: %.3g | %s\n", seed, rootMeanSquare(alone.errors), alone.intervals())
		}
		if alone.coverage() >= 0.88 && alone.width() <= 5 {
			sound++
		}
		chosen = append(chosen, fmt.Sprint(conditional.Trial{Method: fitted.Choice().Method, Log: fitted.Choice().Log}.Name(), " ", fitted.Choice().Neighbours))
		if int(seed) < *peers {
			results, err := baselines("truth", *level, csv(x, y), csv(at, quantile))
			if err != nil {
				return err
			}
			neighbours, boosting = append(neighbours, results[0].Error), append(boosting, results[1].Error)
		}
	}
	own := rootMeanSquare(quantiles.errors)
	if len(boosting) > 0 {
		own = rootMeanSquare(quantiles.errors[:points*len(boosting)])
	}
	fmt.Printf("| %s | %d | %.3g | %.3g | %.3g | %.2f | %s | %d/%d | %.3g | %s | %v |\n", m.name, m.dim,
		rootMeanSquare(neighbours), rootMeanSquare(boosting), own, own/min(rootMeanSquare(neighbours), rootMeanSquare(boosting)),
		quantiles.intervals(), sound, *seeds, rootMeanSquare(superquantiles.errors), superquantiles.intervals(), slices.Compact(chosen))
	return nil
}

// realTables cross-validates on tables whose last column is the output. Every method sees the same folds.
func realTables() error {
	const folds = 10
	levels := []float64{0.05, 0.5, 0.9, 0.95}
	fmt.Println("| Table | Level | Neighbours | Boosting | Sonde | Ratio to boosting |")
	for _, path := range flag.Args()[1:] {
		x, y, err := readTable(path)
		if err != nil {
			return err
		}
		losses := make([][3]float64, len(levels))
		for seed := range uint64(*seeds) {
			fold := make([]float64, len(y))
			for i, place := range rng.New(seed, "folds", 0).Perm(len(y)) {
				fold[i] = float64(place % folds)
			}
			own, err := crossValidate(x, y, fold, folds, levels)
			if err != nil {
				return err
			}
			for k, level := range levels {
				results, err := baselines("folds", level, csv(x, y, fold))
				if err != nil {
					return err
				}
				for j, loss := range []float64{results[0].Error, results[1].Error, own[k]} {
					losses[k][j] += loss / float64(*seeds)
				}
			}
		}
		for k, loss := range losses {
			fmt.Printf("| %s | %v | %.3g | %.3g | %.3g | %.2f |\n", filepath.Base(path), levels[k], loss[0], loss[1], loss[2], loss[2]/loss[1])
		}
	}
	return nil
}

func crossValidate(x [][]float64, y, fold []float64, folds int, levels []float64) ([]float64, error) {
	losses := make([]float64, len(levels))
	for k := range folds {
		var trainX, testX [][]float64
		var trainY, testY []float64
		for i := range y {
			if int(fold[i]) == k {
				testX, testY = append(testX, x[i]), append(testY, y[i])
			} else {
				trainX, trainY = append(trainX, x[i]), append(trainY, y[i])
			}
		}
		_, result, err := estimate(trainX, trainY, testX, levels...)
		if err != nil {
			return nil, err
		}
		for i, row := range result.Values {
			for j, level := range levels {
				losses[j] += conditional.Pinball(level, row[2*j].Value, testY[i]) / float64(len(y))
			}
		}
	}
	return losses, nil
}

func readTable(path string) (x [][]float64, y []float64, err error) {
	reader, err := table.Open(path, table.Options{})
	if err != nil {
		return nil, nil, err
	}
	defer reader.Close()
	columns := reader.Variables()
	block, err := reader.ReadAll(context.Background(), table.Selection{Numbers: columns})
	if err != nil {
		return nil, nil, err
	}
	return block.Points(0, len(columns)-1), block.Numbers[len(columns)-1], nil
}
