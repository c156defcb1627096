package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"path/filepath"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"example.com/sonde/bench/internal/bench"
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

// ownWidth is the median of each point's half-width over its error. It differs from width where the noise has two sizes.
func (t *tally) ownWidth() float64 {
	return median(floats.DivTo(make([]float64, len(t.errors)), t.halfWidths, t.errors))
}

func estimate(x [][]float64, y []float64, at [][]float64, levels ...float64) (*conditional.Model, *conditional.Result) {
	ctx := context.Background()
	fitted := bench.Must(conditional.Fit(ctx, x, y, conditional.Options{Method: conditional.Method(*method)}))
	return fitted, bench.Must(fitted.At(ctx, at, risk.Options{Levels: levels, Tail: risk.Upper}))
}

func chosenModels() []model {
	wanted := regexp.MustCompile(*only)
	return slices.DeleteFunc(models(), func(m model) bool { return !wanted.MatchString(m.group) && !wanted.MatchString(m.name) })
}

func accuracy() {
	fmt.Println("| Model | Inputs | Neighbours | Boosting | Sonde | Ratio | Covered | Width | Sound | Superquantile | Covered | Width | Quantile's width, point by point | Chosen |")
	for _, m := range chosenModels() {
		m.measure()
	}
}

// measure prints a row. The errors beside the baselines' come from the same data sets; the intervals from all.
func (m model) measure() {
	const points = 1000
	var quantiles, superquantiles tally
	var neighbours, boosting []float64
	var chosen []string
	// sound counts the data sets whose own intervals cover 88% at no more than 5 times the error.
	sound := 0
	for seed := range uint64(*seeds) {
		x, y, _, _ := m.draw(*runs, seed, "runs", 0)
		at, _, quantile, superquantile := m.draw(points, seed, "points", *level)
		fitted, result := estimate(x, y, at, *level)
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
			results := baselines("truth", *level, csv(x, y), csv(at, quantile))
			neighbours, boosting = append(neighbours, results[0].Error), append(boosting, results[1].Error)
		}
	}
	own := rootMeanSquare(quantiles.errors)
	if len(boosting) > 0 {
		own = rootMeanSquare(quantiles.errors[:points*len(boosting)])
	}
	fmt.Printf("| %s | %d | %.3g | %.3g | %.3g | %.2f | %s | %d/%d | %.3g | %s | %.1f | %v |\n", m.name, m.dim,
		rootMeanSquare(neighbours), rootMeanSquare(boosting), own, own/min(rootMeanSquare(neighbours), rootMeanSquare(boosting)),
		quantiles.intervals(), sound, *seeds, rootMeanSquare(superquantiles.errors), superquantiles.intervals(), quantiles.ownWidth(), slices.Compact(chosen))
}

// realTables cross-validates on tables whose last column is the output. Every method sees the same folds.
func realTables() {
	const folds = 10
	levels := []float64{0.05, 0.5, 0.9, 0.95}
	fmt.Println("| Table | Level | Neighbours | Boosting | Sonde | Ratio to boosting |")
	for _, path := range flag.Args()[1:] {
		x, y := readTable(path)
		losses := make([][3]float64, len(levels))
		for seed := range uint64(*seeds) {
			fold := make([]float64, len(y))
			for i, place := range rng.New(seed, "folds", 0).Perm(len(y)) {
				fold[i] = float64(place % folds)
			}
			own := crossValidate(x, y, fold, folds, levels)
			for k, level := range levels {
				results := make([]baseline, 2)
				if int(seed) < *peers {
					results = baselines("folds", level, csv(x, y, fold))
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
}

func crossValidate(x [][]float64, y, fold []float64, folds int, levels []float64) []float64 {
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
		_, result := estimate(trainX, trainY, testX, levels...)
		for i, row := range result.Values {
			for j, level := range levels {
				losses[j] += conditional.Pinball(level, row[2*j].Value, testY[i]) / float64(len(y))
			}
		}
	}
	return losses
}

func readTable(path string) (x [][]float64, y []float64) {
	reader := bench.Must(table.Open(path, table.Options{}))
	defer reader.Close()
	columns := reader.Variables()
	block := bench.Must(reader.ReadAll(context.Background(), table.Selection{Numbers: columns}))
	return block.Points(0, len(columns)-1), block.Numbers[len(columns)-1]
}
